// Changes to a workflow's graph. Each changes the tree of the text that `outline` was read from.

import { type Document, isNode } from "yaml";
import {
  type FlowNode,
  INPUT,
  isDatasetPort,
  joinEdge,
  type Link,
  type Outline,
  type Point,
  splitEdge,
  usualPort,
} from "./outline";
import { type Language, renamed } from "./references";
import {
  append,
  asList,
  copyOf,
  inline,
  isMapping,
  type Mapping,
  nodeAt,
  type Path,
  renameKey,
  set,
  valueAt,
} from "./yaml";

type Ends = NonNullable<ReturnType<typeof splitEdge>>;

const LANGUAGES: Record<string, Language | undefined> = {
  template: "template",
  templates: "template",
  arguments: "template",
  rows: "template",
  path: "path",
  cel: "cel",
  cases: "cel",
  javascript: "javascript",
  scripts: "javascript",
};

export function place(tree: Document, name: string, { x, y }: Point): void {
  // A node that is no mapping would be written over.
  if (!isMapping(valueAt(tree, ["nodes", name]) ?? {})) return;
  set(tree, ["nodes", name, "position"], inline(tree, { x: Math.round(x), y: Math.round(y) }));
}

/** Gives each edge the ends that `change` returns, or removes it for `undefined`. */
function changeEdges(tree: Document, change: (ends: Ends, index: number) => Ends | undefined): void {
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

function* texts(value: unknown, path: Path): Generator<[string, Path]> {
  if (typeof value === "string") yield [value, path];
  else if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* texts(item, [...path, index]);
  else if (value && typeof value === "object") {
    for (const [key, item] of Object.entries(value)) yield* texts(item, [...path, key]);
  }
}

export function renameNode(tree: Document, outline: Outline, old: string, name: string): void {
  for (const node of outline.nodes.values()) {
    const ports = outline.edges.filter((edge) => edge.to === node.name).map((edge) => edge.port);
    const hasColumns = ports.includes(node.ports.find(isDatasetPort)?.name ?? "");
    const isSource = ports.length === 0 && node.gives.join() === "dataset";
    for (const [key, { "x-widget": widget = "" }] of node.type.settings) {
      const language = LANGUAGES[widget];
      for (const [text, path] of language ? texts(node.settings[key], ["nodes", node.name, key]) : []) {
        if (widget === "cases" && path.at(-1) === "name") continue;
        const changed = renamed(text, language!, old, name, !hasColumns && !isSource);
        if (changed !== text) set(tree, path, changed);
      }
    }
  }
  changeEdges(tree, ([from, handle, to, port]) => [from === old ? name : from, handle, to === old ? name : to, port]);
  renameKey(tree, ["nodes", old], name);
}
