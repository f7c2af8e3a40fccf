// Changes to a workflow's graph. Each changes the tree of the text that `outline` was read from.

import { type Document, isNode } from "yaml";
import { type FlowNode, INPUT, joinEdge, type Link, type Outline, type Point, splitEdge, usualPort } from "./outline";
import { append, asList, copyOf, inline, isMapping, type Mapping, nodeAt, set, valueAt } from "./yaml";

type Ends = NonNullable<ReturnType<typeof splitEdge>>;

export function place(tree: Document, name: string, { x, y }: Point): void {
  // A node that is no mapping would be written over.
  if (!isMapping(valueAt(tree, ["nodes", name]) ?? {})) return;
  set(tree, ["nodes", name, "position"], inline(tree, { x: Math.round(x), y: Math.round(y) }));
}

/** Gives each edge the ends that `change` returns, or removes it for `undefined`. */
export function changeEdges(tree: Document, change: (ends: Ends, index: number) => Ends | undefined): void {
  for (const [index, text] of [...asList(valueAt(tree, ["edges"])).entries()].reverse()) {
    const ends = splitEdge(text);
    const changed = ends && change(ends, index);
    if (ends && changed?.join("\n") !== ends.join("\n")) set(tree, ["edges", index], changed && joinEdge(...changed));
  }
}

/** Writes out the dataset ports that edges got by being first, so that no other change moves them. */
export function fixPorts(tree: Document, outline: Outline): void {
  const ports = new Map(outline.edges.filter((edge) => edge.floats).map((edge) => [edge.index, edge.port]));
  changeEdges(tree, ([from, handle, to, port], index) => [from, handle, to, ports.get(index) ?? port]);
}

export function addNode(tree: Document, name: string, settings: Mapping, position: Point): void {
  set(tree, ["nodes", name], settings);
  place(tree, name, position);
}

export function copyNode(tree: Document, original: string, name: string, position: Point): void {
  const node = nodeAt(tree, ["nodes", original]);
  set(tree, ["nodes", name], isNode(node) ? copyOf(tree, node) : {});
  place(tree, name, position);
}

export function connect(tree: Document, from: FlowNode, to: FlowNode, { handle, port }: Link): void {
  const isUsual = port === INPUT && usualPort(from.gives, to)?.name === INPUT;
  append(tree, ["edges"], joinEdge(from.name, handle, to.name, isUsual ? "" : port));
}

/** `edges` are places among the file's. A node's own go with it. */
export function remove(tree: Document, outline: Outline, nodes: string[], edges: number[]): void {
  const touches = (...ends: (string | undefined)[]): boolean => nodes.some((name) => ends.includes(name));
  const own = outline.edges.filter((edge) => touches(edge.from, edge.to));
  const strays = outline.strays.filter(({ text }) => touches(splitEdge(text)?.[0], splitEdge(text)?.[2]));
  const places = new Set([...edges, ...[...own, ...strays].map((edge) => edge.index)]);
  for (const index of [...places].sort((first, second) => second - first)) set(tree, ["edges", index], undefined);
  for (const name of nodes) set(tree, ["nodes", name], undefined);
}

/** Carries edges along when a handle or a port gets another name, and removes them when it gets none. */
export function renamePart(tree: Document, node: string, side: "handle" | "port", old: string, name?: string): void {
  const at = side === "handle" ? 0 : 2;
  changeEdges(tree, (ends) => {
    if (ends[at] !== node || ends[at + 1] !== old) return ends;
    return name === undefined ? undefined : (ends.with(at + 1, name) as Ends);
  });
}
