// An entry in a list, and the facts that go with it wherever it is shown.

import { Badge, Prose, classes, html } from "./parts.js";
import { addressOf, addressOfEntry } from "./place.js";

const isSetAside = entry =>
  entry.outdated || ["superseded", "archived", "dropped"].includes(entry.status);

const addressInFile = entry =>
  addressOf({ view: "files", file: entry.file, at: entry.id, line: entry.line });

function FileLink({ entry }) {
  if (!entry.collection) {
    return html`<a href=${addressInFile(entry)} draggable=${false}>${entry.file}</a>`;
  }
  const page = entry.page && `page ${entry.page}`;
  return [entry.collection, entry.file, page].filter(Boolean).join(" · ");
}

function Parent({ parent }) {
  if (!parent.id) return parent.label;
  return html`<a href=${addressOfEntry(parent.id)} draggable=${false}>${parent.label}</a>`;
}

// Where an entry stands: its file, its headings and its parent. `from` leaves out the first steps:
// it is "file", "last heading" or "parent".
export function Where({ entry, from = "file" }) {
  const outerSteps = {
    file: [html`<${FileLink} entry=${entry} />`, ...entry.headings],
    "last heading": [entry.headings.at(-1) || entry.file],
    parent: [],
  };
  const parent = entry.parent && html`<${Parent} parent=${entry.parent} />`;
  const steps = [...outerSteps[from], parent].filter(Boolean);
  if (steps.length === 0) return null;
  return html`<p class="where">${steps.map((step, index) => [index > 0 && " › ", step])}</p>`;
}

// `implied` are the kinds and statuses, or "time", that need not be said in this place.
export function Facts({ entry, implied = [], children }) {
  const badges = [
    entry.kind,
    entry.status,
    entry.outdated && "outdated",
    entry.pinned && "pinned",
    entry.private && "private",
  ];
  const facts = [
    entry.author,
    !implied.includes("time") && entry.time?.slice(0, 16).replace("T", " "),
    entry.tags?.map(tag => `#${tag}`).join(" "),
  ];
  return html`
    <div class="facts">
      ${badges
        .filter(name => name && name !== "active" && !implied.includes(name))
        .map(name => html`<${Badge} name=${name} />`)}
      <span>${facts.filter(Boolean).join(" · ")}</span>
      ${children}
    </div>
  `;
}

export const Text = ({ entry }) => html`
  ${entry.title && html`<strong class="title">${entry.title}</strong>`}
  <${Prose} markup=${entry.html} />
`;

export const Doubt = ({ entry }) =>
  entry.doubt && html`<${Prose} class="prose doubt" markup=${entry.doubt} />`;

// All of it is a link to the entry, but for the links and controls in it.
export const Card = ({ entry, from, implied, children, ...attributes }) => html`
  <li
    class=${classes({ entry: true, "set-aside": isSetAside(entry) })}
    data-key=${`${entry.id} ${entry.status}`}
    ...${attributes}
  >
    <a
      class="cover"
      href=${addressOfEntry(entry.id, entry.collection)}
      aria-label=${`Open ${entry.label}`}
      draggable=${false}
    />
    <${Where} entry=${entry} from=${from} />
    <${Text} entry=${entry} />
    <${Doubt} entry=${entry} />
    <${Facts} entry=${entry} implied=${implied}>${children}<//>
  </li>
`;

export const CardList = ({ cards }) => html`
  <ul class="rows card">
    ${cards.map(entry => html`<${Card} key=${entry.id} entry=${entry} />`)}
  </ul>
`;
