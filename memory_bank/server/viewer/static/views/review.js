// The doubts, the findings and the candidates, settled by single keys, one or several at a time.

import { Empty, ShowMore, Unloaded, html, isNoShortcut, limitOr } from "../parts.js";
import { MARKED_SECTION, ONLY_EDITOR, addressOf, addressWith, amend, visit } from "../place.js";
import { can, state } from "../store.js";
import { useLayoutEffect, useRef, useState } from "../vendor/preact-hooks.js";
import { useReviewList } from "./review_list.js";
import { ActionButton, CONTROLS, Row, addressOfRow, listActions } from "./review_row.js";

// One key should reach little further than one can see.
const MOST_BY_SHIFT = 15;
const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

export function Review() {
  const limit = limitOr(200);
  const list = useReviewList(limit);
  const { rows, data } = list;
  const open = rows.filter(row => !row.answer);
  const cursor = useCursor(rows);
  const [names, setNames] = useState(new Set());
  const selected = open.filter(row => names.has(row.name));
  const groups = groupByPlace(rows);

  // Selects the rows, or clears them if they all are selected.
  function toggle(someRows) {
    const choosable = someRows.filter(row => !row.answer && listActions([row]).length > 0);
    const changed = new Set(names);
    const isAll = choosable.every(row => names.has(row.name));
    for (const { name } of choosable) changed[isAll ? "delete" : "add"](name);
    setNames(changed);
  }

  function edit(row) {
    if (row.answer) return;
    if (row.source === "candidate") amend({ edit: row.name });
    else if (row.card) visit(addressWith({ entry: row.id, edit: ONLY_EDITOR }));
    else visit(addressOfRow(row, MARKED_SECTION) ?? location.hash);
  }

  function act(action, someRows) {
    const suited = someRows.filter(row => !row.answer && listActions([row]).includes(action));
    if (action === "edit") return edit(someRows[0]);
    if (suited.length === 0) return;
    list.answer(suited, action);
    setNames(names => new Set([...names].filter(name => !suited.some(row => row.name === name))));
    cursor.movePast(suited);
  }

  async function accept(row, { content = row.content }) {
    const reply = await list.answer([row], "accept", content);
    if (reply) cursor.movePast([row]);
    return reply;
  }

  // The selected rows, or else the cursor's: with Shift, together with the rest of its section.
  function chooseRows({ shiftKey }) {
    if (selected.length > 0) return selected;
    const group = groups.find(group => group.includes(cursor.row));
    const start = group.indexOf(cursor.row);
    return group.slice(start, start + (shiftKey ? MOST_BY_SHIFT : 1));
  }

  useKeys(event => {
    const { key } = event;
    const actions = Object.keys(CONTROLS).filter(
      action => CONTROLS[action].key === key.toLowerCase(),
    );
    const isOnControl = event.target.closest("a, button, input");
    if (!cursor.row) return false;
    cursor.followKeys();
    if (key in STEPS) cursor.step(STEPS[key]);
    else if (event.repeat) return false;
    else if (key === " " && !isOnControl) toggle([cursor.row]);
    else if (key === "u") return cursor.returnTo(rows.find(isLatestAnswer));
    else if (key === "Escape") setNames(new Set());
    else if (key === "Enter" && !isOnControl) visit(addressOfRow(cursor.row) ?? location.hash);
    else if (key.toLowerCase() === "e") edit(cursor.row);
    else if (actions.length === 0) return false;
    else actions.forEach(action => act(action, chooseRows(event)));
    return true;
  });

  if (!data) return html`<${Unloaded} error=${list.error} />`;
  if (rows.length === 0) return html`<${NothingToReview} data=${data} />`;
  const left = open.length + data.total - data.items.length;
  const tally = selected.length > 0 ? `${selected.length} selected` : `${left} left`;
  const selection = { names, toggle };
  return html`
    <div class="toolbar card">
      <${SelectAll} label="Select all" rows=${rows} ...${selection} />
      <strong aria-live="polite">${tally}</strong>
      ${
        selected.length > 0
          ? listActions(selected)
              .filter(action => action !== "edit")
              .map(
                action =>
                  html`<${ActionButton} action=${action} onClick=${() => act(action, selected)} />`,
              )
          : html`<${KeyHints} />`
      }
    </div>
    ${groups.map(
      group => html`
        <section key=${group[0].name} class="group">
          <h2>
            <${SelectAll} label="Select this section" rows=${group} ...${selection} />
            <${GroupTitle} row=${group[0]} />
          </h2>
          <ul class="rows card">
            ${group.map(
              row => html`<${Row}
                key=${row.name}
                row=${row}
                isCursor=${row === cursor.row}
                isSelected=${selected.includes(row)}
                onPoint=${() => cursor.pointAt(row)}
                onSelect=${() => toggle([row])}
                onAct=${action => act(action, [row])}
                onSave=${changes => accept(row, changes)}
              />`,
            )}
          </ul>
        </section>
      `,
    )}
    ${data.more && html`<${ShowMore} limit=${limit} />`}
  `;
}

const isLatestAnswer = row => row.answer && row.answer.action === state.done.at(-1);

// Returns the runs of rows that are in one section of one file.
function groupByPlace(rows) {
  const groups = [];
  for (const row of rows) {
    const last = groups.at(-1)?.[0];
    if (last?.file === row.file && last.section === row.section) groups.at(-1).push(row);
    else groups.push([row]);
  }
  return groups;
}

// The row that the keys act on. Only the keyboard scrolls it into view, as the page must not move
// under a pointer.
function useCursor(rows) {
  const [name, setName] = useState(sessionStorage.getItem("cursor"));
  useLayoutEffect(() => sessionStorage.setItem("cursor", name), [name]);
  const shouldShow = useRef(false);
  const usesKeys = useRef(false);
  const lastIndex = useRef(0);
  const found = rows.findIndex(row => row.name === name);
  const index = found >= 0 ? found : Math.min(lastIndex.current, rows.length - 1);
  lastIndex.current = Math.max(index, 0);
  useLayoutEffect(() => {
    const element = document.querySelector(".item.cursor");
    if (!shouldShow.current || !element || state.place.edit) return;
    shouldShow.current = false;
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  });
  function moveTo(row) {
    shouldShow.current = usesKeys.current;
    if (row) setName(row.name);
  }
  return {
    row: rows[index],
    followKeys: () => (usesKeys.current = true),
    pointAt(row) {
      usesKeys.current = false;
      setName(row.name);
    },
    // app.js does the undo, so the key is not used up.
    returnTo: row => void moveTo(row),
    step: distance => moveTo(rows[index + distance]),
    movePast(answered) {
      const rest = rows.filter(row => !row.answer && !answered.includes(row));
      const start = rows.indexOf(answered[0]);
      moveTo(rest.find(row => rows.indexOf(row) > start) ?? rest[0]);
    },
  };
}

// `handle` returns whether it had a use for the key.
function useKeys(handle) {
  useLayoutEffect(() => {
    const listener = event => {
      if (isNoShortcut(event) || event.target.closest("dialog, form")) return;
      if (handle(event)) event.preventDefault();
    };
    // Before app.js sees the key.
    addEventListener("keydown", listener, { capture: true });
    return () => removeEventListener("keydown", listener, { capture: true });
  });
}

function SelectAll({ label, rows, names, toggle }) {
  const choosable = rows.filter(row => !row.answer && listActions([row]).length > 0);
  return html`<input
    type="checkbox"
    aria-label=${label}
    disabled=${choosable.length === 0}
    checked=${choosable.length > 0 && choosable.every(row => names.has(row.name))}
    onClick=${() => toggle(rows)}
  />`;
}

function GroupTitle({ row }) {
  if (row.source === "candidate") return "Captured from conversations";
  const headings = row.card?.headings.filter(Boolean) ?? [];
  const file = state.bank.files.includes(row.file)
    ? html`<a href=${addressOf({ view: "files", file: row.file, line: row.line })}>${row.file}</a>`
    : row.file;
  return html`<span>${file}${headings.map(heading => ` › ${heading}`)}</span>`;
}

const SELECTING_HINTS = html`
  <span><kbd>space</kbd> selects</span>
  <span><kbd>shift</kbd> for the section</span>
  <span><kbd>u</kbd> undoes</span>
`;

const KeyHints = () => html`
  <span class="quiet keys">
    <span><kbd>j</kbd> <kbd>k</kbd> move</span>
    ${can("settle") && SELECTING_HINTS}
  </span>
`;

function NothingToReview({ data }) {
  let advice = "No note is in doubt, old or damaged.";
  if (!data.is_capture_on) {
    advice += " Run `memory-bank capture start` to be offered lessons from past conversations.";
  }
  return html`<${Empty} title="Nothing to review" advice=${advice} />`;
}
