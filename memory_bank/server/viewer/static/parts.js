// The small parts that every view uses. A note's text only ever becomes a text node, or is HTML
// from the server's renderer.

import { amend } from "./place.js";
import { state } from "./store.js";
import htm from "./vendor/htm.js";
import { useState } from "./vendor/preact-hooks.js";
import { h } from "./vendor/preact.js";

export const html = htm.bind(h);

const STATUS_NAMES = { todo: "to do" };

export const inWords = name => STATUS_NAMES[name] ?? name.replaceAll("_", " ");
export const capitalize = text => text.charAt(0).toUpperCase() + text.slice(1);
export const classes = flags =>
  Object.keys(flags)
    .filter(name => flags[name])
    .join(" ");
export const count = (number, one, many) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

// Says whether a key press is text for a field, or one of the browser's shortcuts. If an editor has
// lost its entry, the rest of the sentence that is being typed must not be taken for commands.
export const isNoShortcut = event =>
  event.ctrlKey ||
  event.metaKey ||
  event.altKey ||
  Boolean(state.place.edit) ||
  Boolean(event.target.closest("input:not([type=checkbox]), textarea, select:not(.status)"));

// While Chinese or Japanese is being composed, Esc only gives up that word.
export const isEscape = event => event.key === "Escape" && !event.isComposing;

export const Prose = ({ markup, ...attributes }) =>
  html`<div class="prose" ...${attributes} dangerouslySetInnerHTML=${{ __html: markup }} />`;

export const Badge = ({ name }) =>
  html`<span class="badge" data-style=${name}>${inWords(name)}</span>`;

// A message of ours, in which `backticks` mark a command.
export const Message = ({ text }) =>
  text.split("`").map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

export const Empty = ({ title, advice }) => html`
  <div class="empty">
    <strong>${title}</strong>
    <p><${Message} text=${advice} /></p>
  </div>
`;

export const EmptyBank = () => html`
  <${Empty}
    title="This bank is empty"
    advice=${"Add an entry, or connect an assistant with `memory-bank setup`."}
  />
`;

// What a view shows in place of its data.
export function Unloaded({ error }) {
  if (error) return html`<${Empty} title="This cannot be shown" advice=${error.message} />`;
  return state.connection === "up" && html`<p class="quiet loading">Loading…</p>`;
}

// Each choice is a value, or a value and its text.
export const Select = ({ choices, ...attributes }) => html`
  <select ...${attributes}>
    ${choices.map(choice => {
      const [value, text] = Array.isArray(choice) ? choice : [choice, capitalize(inWords(choice))];
      return html`<option value=${value}>${text}</option>`;
    })}
  </select>
`;

// Arrow keys change a closed list at every step, so that choice counts only on Enter or on leaving.
export function StatusSelect({ entry, statuses, onChoose }) {
  // Choosing the status that an outdated entry has is how to bring it back.
  const status = entry.outdated ? "outdated" : entry.status;
  const [stepping, setStepping] = useState(null);
  const choose = chosen => {
    setStepping(null);
    if (chosen !== status) onChoose(chosen);
  };
  const onKeyDown = event => {
    if (event.key !== "Enter") return setStepping(event.target.value);
    if (event.target.value !== status) event.preventDefault();
    choose(event.target.value);
  };
  return html`<${Select}
    class="status"
    aria-label="Status"
    choices=${[...new Set([...statuses, status])]}
    value=${stepping ?? status}
    onPointerDown=${() => setStepping(null)}
    onKeyDown=${onKeyDown}
    onChange=${({ target }) => (stepping ? setStepping(target.value) : choose(target.value))}
    onBlur=${() => stepping && choose(stepping)}
  />`;
}

// The number of rows that the address asks for, or else `first`.
export const limitOr = first => Math.max(Math.floor(Number(state.place.limit)) || first, 1);

// Doubling takes few clicks to reach the end, and all of them together load a list only twice.
export const ShowMore = ({ limit }) => html`
  <button class="more" onClick=${() => amend({ limit: limit * 2 })}>Show more</button>
`;
