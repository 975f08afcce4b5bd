// One entry in full, with all that can be done to it.

import { perform } from "../actions.js";
import { Doubt, Facts, Text, Where } from "../cards.js";
import { Dialog } from "../dialog.js";
import { draftKeyOf, moveDraft } from "../drafts.js";
import { Editor, LostDraft } from "../editor.js";
import { Message, StatusSelect, Unloaded, capitalize, count, html, inWords } from "../parts.js";
import {
  MARKED_SECTION,
  NOTHING_OPEN,
  ONLY_EDITOR,
  addressOf,
  addressOfEntry,
  addressWith,
  amend,
  closeDialog,
  visit,
} from "../place.js";
import { useData } from "../server.js";
import { can, state } from "../store.js";
import { useLayoutEffect, useRef } from "../vendor/preact-hooks.js";

// What a relation is called from the end that it points at.
const INVERSES = {
  about: "Subject of",
  links_to: "Linked from",
  supersedes: "Superseded by",
  depends_on: "Needed by",
  part_of: "Includes",
  solves: "Solved by",
  blocks: "Blocked by",
  updated: "Changed in",
};

const whereaboutsOf = ({ file, content, around }) => ({ file, content, around });

export function EntryDialog() {
  const { entry: id, collection = "" } = state.place;
  const shown = useRef();
  const whereItWas = () =>
    shown.current?.id === id
      ? whereaboutsOf(shown.current)
      : state.drafts[draftKeyOf(id)]?.whereabouts;
  const { data: entry, error, isCurrent } = useData("entry", { id, collection }, whereItWas);
  shown.current = entry;

  // A hand-written entry has a new id once somebody has changed its text.
  useLayoutEffect(() => {
    if (!isCurrent || !entry || entry.id === id) return;
    amend({ entry: entry.id });
    moveDraft(draftKeyOf(id), draftKeyOf(entry.id));
  }, [entry]);

  const lostDraft = error && html`<${LostDraft} draftKey=${draftKeyOf(id)} />`;
  if (!entry) return html`<${Dialog} title="Entry"><${Unloaded} error=${error} />${lostDraft}<//>`;
  const canChange = entry.ids?.length > 0 && can("change") && !error;
  const isEditing = state.place.edit && canChange && "content" in entry;
  const heading = entry.own_title || entry.headings.at(-1) || capitalize(inWords(entry.kind));
  return html`
    <${Dialog} title=${heading}>
      <${Where} entry=${entry} />
      ${error && html`<p class="problem" role="alert"><${Message} text=${error.message} /></p>`}
      ${
        isEditing
          ? html`<${EntryEditor} entry=${entry} draftKey=${draftKeyOf(id)} />`
          : html`<${Text} entry=${{ ...entry, title: "" }} />`
      }
      <${Doubt} entry=${entry} />
      <${Facts} entry=${entry} />
      <${Links} entry=${entry} />
      ${canChange && !isEditing && html`<${Controls} entry=${entry} />`} ${lostDraft}
    <//>
  `;
}

function EntryEditor({ entry, draftKey }) {
  const current = { content: entry.content, tags: entry.tags.join(", ") };
  // A title that is a line of the text is edited there.
  if (entry.title) current.title = entry.title;
  return html`<${Editor}
    draftKey=${draftKey}
    label=${entry.label}
    current=${current}
    whereabouts=${whereaboutsOf(entry)}
    onSave=${changes => perform("edit", { id: entry.id, version: entry.version, ...changes })}
    onClose=${() => amend(state.place.edit === ONLY_EDITOR ? NOTHING_OPEN : { edit: "" })}
  />`;
}

function Controls({ entry }) {
  const { ids, version, status, statuses } = entry;
  const isSection = entry.kind === "section";
  const change = action => perform("change", { ids, action, version });
  const button = (label, onClick) => html`<button onClick=${onClick}>${label}</button>`;
  const edit = () => {
    if (!isSection) return amend({ edit: "yes" });
    visit(addressOf({ view: "files", file: entry.file, line: entry.line, edit: MARKED_SECTION }));
  };
  const supersede = () => {
    const kind = state.bank.new_kinds.includes(entry.kind) ? entry.kind : "note";
    visit(
      addressWith({
        ...NOTHING_OPEN,
        new: kind,
        replaces: entry.id,
        private: entry.private && "yes",
      }),
    );
  };
  async function remove() {
    const address = location.hash;
    if ((await perform("delete", { ids, version })) && location.hash === address) closeDialog();
  }
  const isArchived = status === "archived";
  return html`
    ${
      isSection &&
      html`<p class="quiet">These act on its ${count(ids.length, "entry", "entries")}.</p>`
    }
    <div class="actions">
      <button class="primary" onClick=${edit}>
        ${state.drafts[draftKeyOf(entry.id)] ? "Edit your draft" : "Edit"}
      </button>
      ${entry.doubt && button("Still true", () => change("confirm"))}
      ${!isSection && can("save") && button("Supersede", supersede)}
      ${button(entry.pinned ? "Unpin" : "Pin", () => change(entry.pinned ? "unpin" : "pin"))}
      ${button(isArchived ? "Restore" : "Archive", () =>
        change(isArchived ? "unarchive" : "archive"),
      )}
      ${statuses && html`<${StatusSelect} ...${{ entry, statuses }} onChoose=${change} />`}
      ${can("delete") && html`<button class="danger" onClick=${remove}>Delete</button>`}
    </div>
  `;
}

function Links({ entry }) {
  const passage = (id, label) =>
    id && html`<li><a href=${addressOfEntry(id, entry.collection)}>${label}</a></li>`;
  const lines = [
    ...(entry.links ?? []).map(link => html`<li><${Link} link=${link} /></li>`),
    passage(entry.previous, "The passage before"),
    passage(entry.next, "The passage after"),
  ].filter(Boolean);
  return lines.length > 0 && html`<ul class="links">${lines}</ul>`;
}

function Link({ link }) {
  const other = link.href
    ? html`<a href=${link.href} data-entry=${link.entry || null}>${link.label}</a>`
    : `${link.label} (missing)`;
  const quiet = words => html`<span class="quiet">${words}</span>`;
  if (link.direction === "out") return [quiet(`${capitalize(inWords(link.relation))} `), other];
  if (INVERSES[link.relation]) return [quiet(`${INVERSES[link.relation]} `), other];
  return [other, quiet(` ${inWords(link.relation)} this`)];
}
