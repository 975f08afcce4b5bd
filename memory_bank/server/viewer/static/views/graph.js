// The links between entries. Dagre places the boxes so that none overlap, and each box is a link.

import { Empty, ShowMore, Unloaded, classes, html, inWords, limitOr } from "../parts.js";
import { useView } from "../server.js";
import { Graph as Layout, layout } from "../vendor/dagre.js";
import { useMemo } from "../vendor/preact-hooks.js";

// In pixels.
const BOX = { width: 196, height: 68 };
const LETTER_WIDTH = 6.5;
const LABEL_HEIGHT = 16;
const COMFORTABLE_WIDTH = 1100;

export function Graph() {
  const limit = limitOr(100);
  const { data, error } = useView("graph", { limit });
  const drawings = useMemo(() => data && splitUp(data).map(draw), [JSON.stringify(data)]);
  if (!data) return html`<${Unloaded} error=${error} />`;
  if (data.nodes.length === 0) {
    const advice = "Write `[[a title]]` in an entry, or save one with links.";
    return html`<${Empty} title="No links yet" advice=${advice} />`;
  }
  return html`
    <div class="graph">${drawings.map(drawing => html`<${Drawing} drawing=${drawing} />`)}</div>
    ${
      data.more &&
      html`
      <p class="quiet">${data.nodes.length} of ${data.total} linked entries.</p>
      <${ShowMore} limit=${limit} />
    `
    }
  `;
}

// Returns the groups of nodes that are linked with each other, the largest first.
function splitUp({ nodes, edges }) {
  const leaders = new Map(nodes.map(node => [node.id, node.id]));
  function leaderOf(id) {
    while (leaders.get(id) !== id) id = leaders.get(id);
    return id;
  }
  for (const edge of edges) leaders.set(leaderOf(edge.source), leaderOf(edge.target));
  const edgesByLeader = Map.groupBy(edges, edge => leaderOf(edge.source));
  return [...Map.groupBy(nodes, node => leaderOf(node.id))]
    .map(([leader, nodes]) => ({ nodes, edges: edgesByLeader.get(leader) ?? [] }))
    .sort((one, other) => other.nodes.length - one.nodes.length);
}

// Links run from left to right, unless running down is narrower, as it is for a long chain.
function draw(group) {
  const across = arrange(group, "LR");
  if (across.width <= COMFORTABLE_WIDTH) return across;
  const down = arrange(group, "TB");
  return down.width < across.width ? down : across;
}

function arrange({ nodes, edges }, rankdir) {
  const graph = new Layout({ multigraph: true });
  graph.setGraph({ rankdir, nodesep: 12, edgesep: 8, ranksep: 44, marginx: 14, marginy: 14 });
  for (const node of nodes) graph.setNode(node.id, { ...node, ...BOX });
  for (const { source, target, relation } of edges) {
    const text = relation === "links_to" ? "" : inWords(relation);
    const size = { width: text.length * LETTER_WIDTH, height: text ? LABEL_HEIGHT : 0 };
    graph.setEdge(source, target, { text, labelpos: "c", ...size }, relation);
  }
  layout(graph);
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    boxes: graph.nodes().map(id => graph.node(id)),
    arrows: graph.edges().map(edge => graph.edge(edge)),
  };
}

// Returns a path that is bent round the inner points.
function curveThrough([first, ...rest]) {
  const bends = rest.slice(0, -1).map((point, index) => {
    const next = rest[index + 1];
    const isLast = index === rest.length - 2;
    const end = isLast ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${point.x},${point.y} ${end.x},${end.y}`;
  });
  return `M${first.x},${first.y} ${bends.join(" ")} L${rest.at(-1).x},${rest.at(-1).y}`;
}

const Drawing = ({ drawing }) => html`
  <div class="card">
    <svg width=${drawing.width} height=${drawing.height}>
      <marker id="arrow" refX="6" refY="3" markerWidth="6" markerHeight="6" orient="auto">
        <path d="M0,0 L6,3 L0,6 z" />
      </marker>
      ${drawing.arrows.map(
        arrow =>
          html`<path class="edge" d=${curveThrough(arrow.points)} marker-end="url(#arrow)" />`,
      )}
      ${drawing.arrows.map(
        arrow => arrow.text && html`<text x=${arrow.x} y=${arrow.y}>${arrow.text}</text>`,
      )}
      ${drawing.boxes.map(
        box => html`
          <foreignObject x=${box.x - BOX.width / 2} y=${box.y - BOX.height / 2} ...${BOX}>
            <a
              class=${classes({ node: true, "set-aside": box.obsolete })}
              href=${box.href}
              data-entry=${box.entry || null}
              data-style=${box.kind}
              title=${box.label}
            >
              <small>${inWords(box.kind)}</small>
              <span>${box.label}</span>
            </a>
          </foreignObject>
        `,
      )}
    </svg>
  </div>
`;
