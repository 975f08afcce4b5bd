// One item of the review, with its evidence and its controls.

import { canUndo, undo } from "../actions.js";
import { Facts, Text, Where } from "../cards.js";
import { Editor } from "../editor.js";
import { Badge, Prose, classes, html } from "../parts.js";
import { addressOf, addressOfEntry, amend } from "../place.js";
import { can, state } from "../store.js";

// In the order of the buttons. No item has two with one key.
export const CONTROLS = {
  confirm: { key: "y", label: "Still true", outcome: "Still true" },
  accept: { key: "y", label: "Accept", outcome: "Accepted" },
  restore: { key: "b", label: "Bring back", outcome: "Brought back" },
  done: { key: "d", label: "Done", outcome: "Done" },
  drop: { key: "x", label: "Drop", outcome: "Dropped" },
  reject: { key: "x", label: "Reject", outcome: "Rejected" },
  dismiss: { key: "x", label: "Leave out", outcome: "Left out" },
  fix: { key: "f", label: "Fix all", outcome: "Fixed" },
  edit: { key: "e", label: "Edit" },
  pin: { key: "p", label: "Pin", outcome: "Pinned" },
  archive: { key: "a", label: "Archive", outcome: "Archived" },
  delete: { key: "r", label: "Delete", outcome: "Deleted" },
};

export const listActions = rows =>
  can("settle")
    ? Object.keys(CONTROLS).filter(action => rows.some(row => row.actions.includes(action)))
    : [];

// A finding that is about no entry leads to its line. With `edit`, that opens in an editor.
export function addressOfRow(row, edit = "") {
  if (row.card) return addressOfEntry(row.id);
  if (!state.bank.files.includes(row.file) || row.actions.includes("restore")) return null;
  return addressOf({ view: "files", file: row.file, line: row.line, edit });
}

export const ActionButton = ({ action, onClick }) => html`
  <button class="small" aria-keyshortcuts=${CONTROLS[action].key} onClick=${onClick}>
    ${CONTROLS[action].label}<kbd aria-hidden="true">${CONTROLS[action].key}</kbd>
  </button>
`;

export function Row({ row, isCursor, isSelected, onPoint, onSelect, onAct, onSave }) {
  const isEditing = state.place.edit === row.name && !state.place.entry && can("settle");
  // For a doubt or an old item, the buttons say it all.
  const hasRemedy = row.source === "finding" || row.actions.includes("fix");
  // The answer has changed the status.
  const implied = row.answer ? [row.card?.status] : [];
  const text = row.card ?? { html: row.html };
  return html`
    <li
      class=${classes({ item: true, cursor: isCursor, selected: isSelected, answered: row.answer })}
      data-key=${row.name}
      tabindex="-1"
      onPointerDown=${onPoint}
    >
      <input
        type="checkbox"
        aria-label="Select"
        checked=${isSelected}
        disabled=${Boolean(row.answer) || listActions([row]).length === 0}
        onClick=${onSelect}
      />
      <div class="subject">
        ${row.card && html`<${Where} entry=${row.card} from="parent" />`}
        ${
          isEditing
            ? html`<${Editor}
              draftKey=${`candidate ${row.id}`}
              label="A candidate"
              current=${{ content: row.content }}
              saveLabel="Accept"
              onSave=${onSave}
              onClose=${() => amend({ edit: "" })}
            />`
            : html`<${Text} entry=${text} />`
        }
        <div class=${classes({ evidence: true, "is-doubt": row.source !== "old" })}>
          ${row.is_damage && html`<${Badge} name="damage" />`}
          <${Prose} markup=${row.evidence} />
        </div>
        ${hasRemedy && html`<${Prose} class="prose quiet" markup=${row.remedy} />`}
        <div class="foot">
          <${Facts} entry=${row.card ?? { kind: row.kind }} implied=${implied} />
          ${!isEditing && html`<${Controls} row=${row} onAct=${onAct} />`}
        </div>
      </div>
    </li>
  `;
}

function Answer({ answer }) {
  const label = answer.reach > 1 ? `Undo all ${answer.reach}` : "Undo";
  const button = html`<button class="small" onClick=${() => undo(answer.action)}>${label}</button>`;
  return html`
    <div class="actions">
      <strong class="outcome">${answer.outcome}</strong>
      ${canUndo(answer.action) && button}
    </div>
  `;
}

function Controls({ row, onAct }) {
  if (row.answer) return html`<${Answer} answer=${row.answer} />`;
  const address = addressOfRow(row);
  const actions = listActions([row]);
  if (address && !row.card && can("rewrite")) actions.push("edit");
  return html`
    <div class="actions">
      ${actions.map(
        action => html`<${ActionButton} action=${action} onClick=${() => onAct(action)} />`,
      )}
      ${address && html`<a class="button small" href=${address}>Open</a>`}
    </div>
  `;
}
