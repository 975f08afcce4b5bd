// Puts linked entries in the cells of a grid, so that no two overlap and the drawing is never wider
// than the page. A layered or a force-directed layout of 50 labels is too wide to read.

// In pixels.
export const BOX = { width: 168, height: 80 };
const GAP = { x: 76, y: 44 };
const MARGIN = 22;
const LABEL_OFFSET = 8;
// How far apart the lines that share a gap are.
const LANE = 5;
const LANES = 5;

// Empty cells leave room for a node to be beside those that it is linked with.
const CELLS_PER_NODE = 1.4;
const SWAPS_PER_NODE = 1500;
const MOST_SWAPS = 400_000;
const DETOUR_COST = 2;

export const countColumns = width =>
  Math.max(Math.floor((width - 2 * MARGIN + GAP.x) / (BOX.width + GAP.x)), 1);

// Returns the groups of nodes that are linked with each other, the largest first.
export function splitUp({ nodes, edges }) {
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

// Returns a group's size, its `boxes` with their top left corners, and its `arrows`.
export function layOut({ nodes, edges }, mostColumns) {
  const columns = Math.min(mostColumns, Math.ceil(Math.sqrt(nodes.length * 1.5)));
  const cells = closeGaps(chooseCells(nodes, edges, columns));
  const boxes = nodes.map(node => ({ ...node, ...cornerOf(cells.get(node.id)) }));
  // Two links between the same entries would lie on top of each other.
  const pairs = Map.groupBy(edges, edge => `${edge.source} ${edge.target}`);
  const arrows = [...pairs.values()].map((links, index) => {
    const { source, target } = links[0];
    const lane = ((index % LANES) - (LANES - 1) / 2) * LANE;
    const isMutual = pairs.has(`${target} ${source}`);
    const route = findRoute(cells.get(source), cells.get(target), lane, isMutual);
    return { source, target, relations: links.map(link => link.relation), ...route };
  });
  return {
    width: Math.max(...boxes.map(box => box.x)) + BOX.width + MARGIN,
    height: Math.max(...boxes.map(box => box.y)) + BOX.height + MARGIN,
    boxes,
    arrows,
  };
}

const areBeside = (one, other) =>
  Math.abs(one.column - other.column) <= 1 && Math.abs(one.row - other.row) <= 1;

function costOfLink(one, other) {
  // A link across has more room for its label than one down, so it costs a little less.
  const distance = Math.hypot(one.column - other.column, 1.1 * (one.row - other.row));
  return areBeside(one, other) ? distance : distance + DETOUR_COST;
}

// Simulated annealing: swap two cells if that shortens the links, and early on at times if not.
function chooseCells(nodes, edges, columns) {
  const rows = Math.ceil((nodes.length * CELLS_PER_NODE) / columns);
  const cells = Array.from({ length: rows * columns }, (_, index) => ({
    column: index % columns,
    row: Math.floor(index / columns),
  }));
  const indexes = new Map(nodes.map((node, index) => [node.id, index]));
  // The cells past the last node belong to nodes that do not exist, and have no links.
  const neighbours = cells.map(() => []);
  for (const { source, target } of edges) {
    neighbours[indexes.get(source)].push(indexes.get(target));
    neighbours[indexes.get(target)].push(indexes.get(source));
  }
  const costOf = index =>
    neighbours[index].reduce((sum, other) => sum + costOfLink(cells[index], cells[other]), 0);
  const swap = (one, other) => ([cells[one], cells[other]] = [cells[other], cells[one]]);

  const random = makeRandom();
  const swaps = Math.min(nodes.length * SWAPS_PER_NODE, MOST_SWAPS);
  for (let step = 0; step < swaps; step++) {
    const [one, other] = [nodes.length, cells.length].map(count => Math.floor(random() * count));
    const before = costOf(one) + costOf(other);
    swap(one, other);
    const growth = costOf(one) + costOf(other) - before;
    const temperature = 3 * (1 - step / swaps) ** 2;
    if (random() > Math.exp(-growth / temperature)) swap(one, other);
  }
  return new Map(nodes.map((node, index) => [node.id, cells[index]]));
}

// Lehmer's generator with a fixed seed, so that the same links always give the same drawing.
function makeRandom() {
  let seed = 1;
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

// Takes out the rows and the columns that have stayed empty.
function closeGaps(cells) {
  const used = side =>
    [...new Set([...cells.values()].map(cell => cell[side]))].sort((a, b) => a - b);
  const [columns, rows] = [used("column"), used("row")];
  const renumber = cell => ({ column: columns.indexOf(cell.column), row: rows.indexOf(cell.row) });
  return new Map([...cells].map(([id, cell]) => [id, renumber(cell)]));
}

const cornerOf = cell => ({
  x: MARGIN + cell.column * (BOX.width + GAP.x),
  y: MARGIN + cell.row * (BOX.height + GAP.y),
});

// Returns the point on a cell's box that lies towards (across, down), each from -1 to 1.
function edgeOf(cell, across, down) {
  const { x, y } = cornerOf(cell);
  return { x: x + ((1 + across) * BOX.width) / 2, y: y + ((1 + down) * BOX.height) / 2 };
}

// Returns an arrow's `points` and the place of its `label`. One that is a `detour` runs through the
// gaps, and never behind a box.
function findRoute(from, to, lane, isMutual) {
  const [across, down] = [Math.sign(to.column - from.column), Math.sign(to.row - from.row)];
  if (areBeside(from, to)) {
    const aside = isMutual ? 9 : 0;
    const points = [edgeOf(from, across, down), edgeOf(to, -across, -down)].map(({ x, y }) => ({
      x: x + 4 * aside * down * !across,
      y: y + aside * across,
    }));
    const [start, end] = points;
    const label = { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 };
    // It must hide no arrowhead, nor the label of a line that crosses or runs beside its own.
    if (!down) label.y += isMutual ? across * LABEL_OFFSET : -LABEL_OFFSET;
    else if (across || isMutual) label.y += (across || 1) * down * LABEL_OFFSET;
    return { points, label };
  }
  const leaving = down || 1;
  const start = edgeOf(from, (across || 1) * 0.6, leaving);
  const entering = across ? -across : 1;
  const end = edgeOf(to, entering, -0.6 * leaving);
  const y = start.y + leaving * (down ? GAP.y / 2 : MARGIN / 2) + lane * 0.8;
  const x = end.x + (entering * MARGIN) / 2 + lane * 0.6 + entering * 3;
  const points = [start, { x: start.x, y }, { x, y }, { x, y: end.y }, end];
  return { points, label: { x: (start.x + x) / 2, y }, isDetour: true };
}
