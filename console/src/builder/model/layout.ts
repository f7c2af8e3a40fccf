// Where nodes are drawn. A node's `position` decides; those without one are laid out, and the text is not changed.

import dagre from "@dagrejs/dagre";
import { type FlowNode, INPUT, NEXT, type Outline, type Point, type Port } from "./outline";

export type Positions = Map<string, Point>;

// canvas.css draws a card to these measures.
export const WIDTH = 184;
export const GRID = 8;
const HEAD = 52;
const ROW = 22;
const GAP = { x: 48, y: 56 };

/** The ports that get a labelled row. */
export const rowPorts = (node: FlowNode): Port[] => node.ports.filter(({ name }) => name !== INPUT && name !== NEXT);
export const heightOf = (node: FlowNode): number =>
  HEAD + ROW * (1.5 + Math.max(rowPorts(node).length, node.handles.length));

const onGrid = (measure: number): number => Math.round(measure / GRID) * GRID;

export function arrange(outline: Outline): Positions {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: GAP.x, nodesep: GAP.y });
  // By index, since dagre keeps nodes in plain objects, where a name such as `constructor` is taken.
  const nodes = [...outline.nodes.values()];
  const ids = new Map(nodes.map((node, index) => [node.name, `n${index}`]));
  // dagre lines up centres. With every card hung at one depth, heads line up, and the edges between them are straight.
  for (const node of nodes)
    graph.setNode(ids.get(node.name)!, { width: WIDTH, height: 2 * Math.max(heightOf(node) - HEAD, HEAD) });
  const rank = (from: string, handle: string): number => outline.nodes.get(from)!.handles.indexOf(handle);
  const forward = outline.edges.filter((edge) => edge.port !== NEXT && edge.from !== edge.to);
  for (const { from, to } of forward.toSorted((a, b) => rank(a.from, a.handle) - rank(b.from, b.handle))) {
    graph.setEdge(ids.get(from)!, ids.get(to)!, {});
  }
  dagre.layout(graph, { disableOptimalOrderHeuristic: true });
  const corner = (node: FlowNode): Point => {
    const { x, y } = graph.node(ids.get(node.name)!) as Point;
    return { x: onGrid(x - WIDTH / 2), y: onGrid(y - HEAD) };
  };
  return new Map(nodes.map((node) => [node.name, corner(node)]));
}

export const rightOf = ({ x, y }: Point, columns = 1): Point => ({ x: x + columns * (WIDTH + GAP.x), y });

/** `wanted`, or the first place below it that no node covers. */
export function freePlace(outline: Outline, positions: Positions, wanted: Point, height = HEAD + 3 * ROW): Point {
  let { y } = wanted;
  for (const [name, other] of [...positions].sort(([, first], [, second]) => first.y - second.y)) {
    const bottom = other.y + heightOf(outline.nodes.get(name)!);
    if (Math.abs(other.x - wanted.x) < WIDTH + 16 && y < bottom + 16 && y + height > other.y) y = bottom + GAP.y;
  }
  return { x: onGrid(wanted.x), y: onGrid(y) };
}

let latest = { shape: "", positions: new Map() as Positions };

export function positionsOf(outline: Outline): Positions {
  const nodes = [...outline.nodes.values()];
  const positions: Positions = new Map(nodes.flatMap((node) => (node.position ? [[node.name, node.position]] : [])));
  if (positions.size === 0) {
    // Laying out takes too long to do for each key that is typed.
    const shape = JSON.stringify([nodes.map((node) => [node.name, heightOf(node)]), outline.edges]);
    if (shape !== latest.shape) latest = { shape, positions: arrange(outline) };
    return latest.positions;
  }
  for (const node of nodes.filter((it) => !it.position)) {
    const before = outline.edges.find((edge) => edge.to === node.name && positions.has(edge.from));
    const wanted = before ? rightOf(positions.get(before.from)!) : [...positions.values()][0]!;
    positions.set(node.name, freePlace(outline, positions, wanted, heightOf(node)));
  }
  return positions;
}
