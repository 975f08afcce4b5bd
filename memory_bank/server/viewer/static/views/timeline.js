// The dated entries, day by day.

import { CardList } from "../cards.js";
import { Empty, Select, ShowMore, Unloaded, count, html, limitOr } from "../parts.js";
import { amend } from "../place.js";
import { useView } from "../server.js";
import { state } from "../store.js";

const nameOfDay = day =>
  new Date(`${day}T12:00`).toLocaleDateString(undefined, { dateStyle: "full" });

export function Timeline() {
  const { author = "" } = state.place;
  const limit = limitOr(50);
  const { data, error } = useView("timeline", { author, limit });
  if (!data) return html`<${Unloaded} error=${error} />`;
  if (data.authors.length === 0) {
    const advice = "Entries appear here as they are recorded.";
    return html`<${Empty} title="Nothing dated yet" advice=${advice} />`;
  }
  const byDay = Map.groupBy(data.cards, entry => entry.time.slice(0, 10));
  return html`
    <div class="controls">
      <${Select}
        aria-label="Author"
        choices=${[["", "Everyone"], ...data.authors.map(name => [name, name])]}
        value=${author}
        onChange=${({ target }) => amend({ author: target.value, limit: "" })}
      />
      <span class="quiet">${count(data.total, "entry", "entries")}</span>
    </div>
    ${[...byDay].map(
      ([day, cards]) => html`
        <section key=${day}>
          <h2>${nameOfDay(day)}</h2>
          <${CardList} cards=${cards} />
        </section>
      `,
    )}
    ${data.more && html`<${ShowMore} limit=${limit} />`}
  `;
}
