// What an assistant would be told for a task.

import { EmptyBank, Prose, Unloaded, html } from "../parts.js";
import { amend } from "../place.js";
import { useView } from "../server.js";
import { state } from "../store.js";

export function Brief() {
  const { task = "" } = state.place;
  const { data, error } = useView("brief", { task });
  return html`
    <div class="controls">
      <input
        type="search"
        aria-label="Task"
        placeholder="Type a task to see what bears on it"
        value=${task}
        onInput=${({ target }) => amend({ task: target.value })}
      />
    </div>
    ${data ? html`<${Page} brief=${data} />` : html`<${Unloaded} error=${error} />`}
  `;
}

function Page({ brief }) {
  if (brief.is_empty) return html`<${EmptyBank} />`;
  return html`<div class="card page"><${Prose} markup=${brief.html} /></div>`;
}
