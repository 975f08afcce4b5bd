// The board. Every task and plan is in one of its columns.

import { begin } from "../actions.js";
import { Card } from "../cards.js";
import { Empty, ShowMore, StatusSelect, Unloaded, html, limitOr } from "../parts.js";
import { useView } from "../server.js";
import { can, state } from "../store.js";
import { useLayoutEffect, useRef, useState } from "../vendor/preact-hooks.js";

const COLUMNS = {
  todo: "To do",
  doing: "Doing",
  blocked: "Blocked",
  done: "Done",
  dropped: "Set aside",
};
const DRAG_TYPE = "application/x-memory-bank-task";

export function Tasks() {
  const limit = limitOr(50);
  const recent = () => ({ moved: state.done.flatMap(action => action.ids) });
  const { data, error, changes } = useView("board", { limit }, recent);
  // A card is shown where it was put at once, until the board has been loaded with it there.
  const [moves, setMoves] = useState({});
  const followed = useFollowedCard();
  if (!data) return html`<${Unloaded} error=${error} />`;
  if (data.columns.every(column => column.total === 0)) {
    const advice = "Add one, or write `- [ ] …` in any file of the bank.";
    return html`<${Empty} title="No tasks" advice=${advice} />`;
  }

  function move(id, status) {
    const { action } = begin("change", { ids: [id], action: status });
    setMoves(moves => ({ ...moves, [id]: { status, action } }));
  }
  function choose(id, status) {
    followed.current = id;
    move(id, status);
  }
  function isMoving(card) {
    const action = moves[card.id]?.action;
    return action?.changes > changes && !action.isTakenBack;
  }
  const moving = data.columns
    .flatMap(column => column.cards)
    .filter(isMoving)
    .map(card => ({ ...card, status: moves[card.id].status, outdated: false }));

  return html`
    <div class="board">
      ${data.columns.map(column => {
        const arriving = moving.filter(card => card.status === column.status);
        const cards = [...arriving, ...column.cards.filter(card => !isMoving(card))];
        const hidden = column.total - column.cards.length;
        return html`<${Column} ...${{ column, cards, hidden, limit, move, choose }} />`;
      })}
    </div>
  `;
}

// A card is drawn anew in its new column. This gives the keyboard back to it.
function useFollowedCard() {
  const followed = useRef("");
  useLayoutEffect(() => {
    if (!followed.current || document.activeElement !== document.body) return;
    const card = document.querySelector(`.board [data-key^="${CSS.escape(followed.current)} "]`);
    card?.querySelector("select")?.focus({ preventScroll: true });
  });
  return followed;
}

function Column({ column, cards, hidden, limit, move, choose }) {
  const title = COLUMNS[column.status];
  function onDrop(event) {
    event.preventDefault();
    const id = event.dataTransfer.getData(DRAG_TYPE);
    if (!cards.some(card => card.id === id)) move(id, column.status);
  }
  return html`
    <section
      aria-label=${title}
      onDragOver=${event => event.dataTransfer.types.includes(DRAG_TYPE) && event.preventDefault()}
      onDrop=${onDrop}
    >
      <h2>${title} <span class="quiet">${cards.length + hidden}</span></h2>
      <ul>
        ${cards.map(
          card => html`
            <${Card}
              key=${card.id}
              entry=${card}
              from="last heading"
              implied=${["task", "time", column.status]}
              draggable=${can("change")}
              onDragStart=${event => event.dataTransfer.setData(DRAG_TYPE, card.id)}
            >
              ${
                can("change") &&
                html`<${StatusSelect}
                entry=${card}
                statuses=${Object.keys(COLUMNS)}
                onChoose=${status => choose(card.id, status)}
              />`
              }
            <//>
          `,
        )}
      </ul>
      ${hidden > 0 && html`<${ShowMore} limit=${limit} />`}
    </section>
  `;
}
