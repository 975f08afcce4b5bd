// The links between entries. Each box is a link, and pointing at one picks out its neighbours.

import { Empty, ShowMore, Unloaded, classes, html, inWords, limitOr } from "../parts.js";
import { useView } from "../server.js";
import { useLayoutEffect, useMemo, useState } from "../vendor/preact-hooks.js";
import { BOX, countColumns, layOut, splitUp } from "./graph_layout.js";

export function Graph() {
  const limit = limitOr(100);
  const { data, error } = useView("graph", { limit });
  const columns = useColumns();
  const drawings = useMemo(
    () => data && splitUp(data).map(group => layOut(group, columns)),
    [JSON.stringify(data), columns],
  );
  if (!data) return html`<${Unloaded} error=${error} />`;
  if (data.nodes.length === 0) {
    const advice = "Write `[[a title]]` in an entry, or save one with links.";
    return html`<${Empty} title="No links yet" advice=${advice} />`;
  }
  return html`
    <div class="graph">${drawings.map(drawing => html`<${Drawing} drawing=${drawing} />`)}</div>
    ${data.more && html`<${ShowMore} limit=${limit} />`}
  `;
}

// Returns how many boxes fit side by side in the page.
function useColumns() {
  const [columns, setColumns] = useState(1);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) =>
      setColumns(countColumns(contentRect.width)),
    );
    observer.observe(document.querySelector("main"));
    return () => observer.disconnect();
  }, []);
  return columns;
}

function Drawing({ drawing }) {
  const [pointed, setPointed] = useState("");
  const picked = drawing.arrows.filter(arrow => [arrow.source, arrow.target].includes(pointed));
  const near = new Set(picked.flatMap(arrow => [arrow.source, arrow.target]));
  // The gaps have no room for the labels of all the long links at once.
  const labelled = pointed ? picked : drawing.arrows.filter(arrow => !arrow.isDetour);
  return html`
    <div class="card">
      <svg width=${drawing.width} height=${drawing.height} class=${classes({ pointed })}>
        <marker id="arrow" refX="6" refY="3" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0,0 L6,3 L0,6 z" />
        </marker>
        ${drawing.arrows.map(
          arrow => html`<polyline
            class=${classes({ detour: arrow.isDetour, near: picked.includes(arrow) })}
            points=${arrow.points.map(({ x, y }) => `${x},${y}`).join(" ")}
            marker-end="url(#arrow)"
          />`,
        )}
        ${drawing.boxes.map(
          box => html`<${Box} box=${box} isNear=${near.has(box.id)} onPoint=${setPointed} />`,
        )}
        ${labelled.map(arrow => html`<text ...${arrow.label}>${nameRelations(arrow)}</text>`)}
      </svg>
    </div>
  `;
}

const nameRelations = ({ relations }) =>
  relations
    .filter(relation => relation !== "links_to")
    .map(inWords)
    .join(", ");

const Box = ({ box, isNear, onPoint }) => html`
  <foreignObject x=${box.x} y=${box.y} ...${BOX}>
    <a
      class=${classes({ node: true, near: isNear, "set-aside": box.obsolete })}
      href=${box.href}
      data-entry=${box.entry || null}
      data-style=${box.kind}
      onPointerEnter=${() => onPoint(box.id)}
      onPointerLeave=${() => onPoint("")}
      onFocus=${() => onPoint(box.id)}
      onBlur=${() => onPoint("")}
    >
      <small>${inWords(box.kind)}</small>
      <span>${box.label}</span>
    </a>
  </foreignObject>
`;
