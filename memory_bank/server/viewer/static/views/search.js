// Hits as you type.

import { CardList } from "../cards.js";
import { Empty, EmptyBank, Message, Select, ShowMore, Unloaded } from "../parts.js";
import { html, inWords, limitOr } from "../parts.js";
import { amend } from "../place.js";
import { useView } from "../server.js";
import { state } from "../store.js";
import { useLayoutEffect, useRef } from "../vendor/preact-hooks.js";

const STATUSES = [
  "open",
  "pinned",
  "active",
  "done",
  "resolved",
  "dropped",
  "superseded",
  "archived",
];
const PERIODS = [
  ["1d", "Past day"],
  ["7d", "Past week"],
  ["30d", "Past month"],
];

export function Search() {
  const { query = "", kind = "", status = "", since = "", tags = "" } = state.place;
  const limit = limitOr(50);
  const { data, error } = useView("search", { query, kind, status, since, tags, limit });
  const field = useRef();
  useLayoutEffect(() => field.current.focus({ preventScroll: true }), []);
  const set = ({ target }) => amend({ [target.name]: target.value, limit: "" });

  function filter(name, label, anything, choices) {
    const value = state.place[name] ?? "";
    // A link may ask for what the list lacks, such as several kinds.
    const isListed = !value || choices.flat().includes(value);
    const unlisted = isListed ? [] : [[value, inWords(value).replaceAll(",", ", ")]];
    return html`<${Select}
      name=${name}
      aria-label=${label}
      choices=${[["", anything], ...unlisted, ...choices]}
      value=${value}
      onChange=${set}
    />`;
  }

  return html`
    <form class="controls" role="search" onSubmit=${event => event.preventDefault()}>
      <input
        ref=${field}
        type="search"
        name="query"
        aria-label="Search"
        placeholder="Search the bank"
        autocomplete="off"
        value=${query}
        onInput=${set}
      />
      ${filter("kind", "Kind", "Any kind", state.bank.kinds)}
      ${filter("status", "Status", "Any status", STATUSES)}
      ${filter("since", "Time", "Any time", PERIODS)}
      <input name="tags" aria-label="Tag" placeholder="Tag" value=${tags} onInput=${set} />
    </form>
    ${data ? html`<${Hits} found=${data} limit=${limit} />` : html`<${Unloaded} error=${error} />`}
  `;
}

function Hits({ found, limit }) {
  if (found.cards.length === 0 && state.bank.files.length === 0) return html`<${EmptyBank} />`;
  const corrections = Object.entries(found.corrected).map(
    ([typed, meant]) => `Nothing has “${typed}”, so this also shows “${meant}”.`,
  );
  return html`
    ${[...corrections, ...found.warnings].map(
      text => html`<p class="quiet"><${Message} text=${text} /></p>`,
    )}
    ${
      found.cards.length > 0
        ? html`<${CardList} cards=${found.cards} />`
        : html`<${Empty} title="Nothing found" advice="Try other words, or fewer filters." />`
    }
    ${found.more && html`<${ShowMore} limit=${limit} />`}
  `;
}
