// Every draft, so that none is lost with the entry or the section that it was for.

import { Dialog } from "../dialog.js";
import { dropDraft } from "../drafts.js";
import { html } from "../parts.js";
import { state } from "../store.js";

export function DraftsDialog() {
  const drafts = Object.entries(state.drafts);
  return html`
    <${Dialog} title="Drafts">
      ${drafts.length === 0 && html`<p class="quiet">There are none.</p>`}
      ${drafts.map(
        ([key, draft]) => html`
          <section key=${key} class="draft">
            <h3>${draft.label}</h3>
            <pre>${draft.values.content}</pre>
            <div class="actions">
              <a class="button" href=${draft.address}>Go on with it</a>
              <button onClick=${() => dropDraft(key)}>Discard</button>
            </div>
          </section>
        `,
      )}
    <//>
  `;
}
