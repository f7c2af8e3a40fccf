// What a canvas shows of a workflow's text: its nodes with their handles and ports, and its edges.

import { isMap } from "yaml";
import { ANYTHING, type Catalog, type NodeType, type Payload, typeOf, withAdded } from "./catalog";
import { asList, asMapping, asText, isMapping, keyOf, type Mapping, nodeAt, tidy, treeOf } from "./yaml";

export interface Point {
  x: number;
  y: number;
}

export interface Port {
  name: string;
  takes: Payload[];
}

export interface FlowNode {
  name: string;
  type: NodeType;
  settings: Mapping;
  position?: Point;
  gives: Payload[];
  handles: string[];
  ports: Port[];
  outputs: string[];
}

export interface Link {
  from: string;
  /** Empty where the node has none. */
  handle: string;
  to: string;
  port: string;
}

export interface FlowEdge extends Link {
  /** Its place among the file's edges. */
  index: number;
  /** The output that it names in place of a handle. */
  output: string;
  /** It names no port, and so goes to the first dataset port that is free. */
  floats: boolean;
}

export interface Outline {
  /** Unset if the text is no mapping with `nodes` and `edges` of the right kinds. */
  file?: Mapping;
  nodes: Map<string, FlowNode>;
  edges: FlowEdge[];
  /** Edges that name a node, handle or port that is not there, by their places. */
  strays: { index: number; text: string }[];
}

export const INPUT = "input";
export const NEXT = "next";
export const BODY = "body";

export const startOf = (outline: Pick<Outline, "nodes">): FlowNode | undefined =>
  [...outline.nodes.values()].find((node) => node.type.name === "start");

export const isDatasetPort = (port: Port): boolean => port.takes.join() === "dataset";

/** The node and the part after its dot, at each end. */
export function splitEdge(text: unknown): [string, string, string, string] | undefined {
  const ends = typeof text === "string" ? text.split("->") : [];
  const parts = ends.flatMap((end) => /^([^.]*)\.?(.*)$/s.exec(end)!.slice(1).map(tidy));
  return ends.length === 2 ? (parts as [string, string, string, string]) : undefined;
}

export const joinEdge = (from: string, handle: string, to: string, port: string): string =>
  `${from}${handle && "."}${handle} -> ${to}${port && "."}${port}`;

function readNode(catalog: Catalog, name: string, written: unknown): FlowNode {
  const { position, ...settings } = asMapping(written);
  const type = typeOf(catalog, asText(settings.type));
  const { x, y } = asMapping(position);
  const takes = new Map(Object.entries(type.schema["x-ports"] ?? {}));
  const ports = withAdded(type, settings, "ports", [...takes.keys()]);
  return {
    name,
    type,
    settings,
    position: typeof x === "number" && typeof y === "number" && isFinite(x + y) ? { x, y } : undefined,
    gives: type.schema["x-gives"] ?? ANYTHING,
    handles: withAdded(type, settings, "handles", type.handles),
    ports: ports.map((port) => ({ name: port, takes: takes.get(port) ?? ["dataset"] })),
    outputs: withAdded(type, settings, "state", withAdded(type, settings, "outputs", type.outputs)),
  };
}

export const carried = (from: FlowNode, output: string): Payload[] =>
  (output && from.type.schema["x-outputs"]?.[output]) || from.gives;

/** Where an edge that names no port leads. */
export function usualPort(gives: Payload[], to: FlowNode): Port | undefined {
  const own = to.ports.find((port) => port.name !== INPUT && port.takes.join() === gives[0]);
  return own ?? to.ports.find((port) => port.name === INPUT);
}

function readEdges(nodes: Map<string, FlowNode>, written: unknown[]): Pick<Outline, "edges" | "strays"> {
  const find = (name = ""): FlowNode | undefined =>
    nodes.get(name) ?? (name === "START" ? startOf({ nodes }) : undefined);
  const [edges, strays]: [FlowEdge[], Outline["strays"]] = [[], []];
  written.forEach((text, index) => {
    const [fromName, part = "", toName, named] = splitEdge(text) ?? [];
    const [from, to] = [find(fromName), find(toName)];
    const [handle, output] = from?.handles.length ? [part, ""] : ["", part];
    const leaves = from?.gives.length && (from.handles.length === 0 || from.handles.includes(handle));
    const port =
      from && to && (named ? to.ports.find((it) => it.name === named) : usualPort(carried(from, output), to));
    if (!leaves || !port) return strays.push({ index, text: asText(text) });
    edges.push({
      index,
      from: from.name,
      handle,
      output,
      to: to.name,
      port: port.name,
      floats: !named && isDatasetPort(port),
    });
  });
  const taken = new Set(edges.filter((edge) => !edge.floats).map((edge) => `${edge.to}.${edge.port}`));
  for (const edge of edges.filter((it) => it.floats)) {
    const free = nodes.get(edge.to)!.ports.find((port) => isDatasetPort(port) && !taken.has(`${edge.to}.${port.name}`));
    edge.port = free?.name ?? edge.port;
    taken.add(`${edge.to}.${edge.port}`);
  }
  return { edges, strays };
}

export function readFile(text: string): Mapping | undefined {
  const tree = treeOf(text);
  try {
    const file: unknown = tree.errors.length === 0 && (tree.toJS({ maxAliasCount: 10_000 }) ?? {});
    return isMapping(file) && isMapping(file.nodes ?? {}) && Array.isArray(file.edges ?? []) ? file : undefined;
  } catch {
    // An alias of nothing, or too many. The server's check says which.
    return undefined;
  }
}

export function readOutline(catalog: Catalog, text: string): Outline {
  const file = readFile(text);
  const written = new Map(Object.entries(asMapping(file?.nodes)).map(([name, node]) => [tidy(name), node]));
  // An object would put names such as `1` first.
  const map = nodeAt(treeOf(text), ["nodes"]);
  const order = new Set([...(isMap(map) ? map.items.map(keyOf) : []), ...written.keys()]);
  const names = [...order].filter((name) => written.has(name));
  const nodes = new Map(names.map((name) => [name, readNode(catalog, name, written.get(name))]));
  return { file, nodes, ...readEdges(nodes, asList(file?.edges)) };
}
