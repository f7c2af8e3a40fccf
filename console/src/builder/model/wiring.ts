// Which nodes may be connected, and what each can read. The server's check has the last word.

import { withAdded } from "./catalog";
import {
  BODY,
  type FlowEdge,
  type FlowNode,
  isDatasetPort,
  type Link,
  NEXT,
  type Outline,
  type Port,
  startOf,
  usualPort,
} from "./outline";
import { asMapping, tidy } from "./yaml";

export type Refusal = "mismatch" | "twice" | "taken" | "cycle";

/** The nodes that have ended when `name` runs, the nearest first. A loop's body counts from the loop on. */
export function upstream(outline: Outline, name: string, throughLoops = true): string[] {
  const into = new Map([...outline.nodes.keys()].map((node) => [node, [] as Link[]]));
  for (const edge of outline.edges) into.get(edge.to)!.push(edge);
  const [found, ended] = [new Set([name]), new Set([name])];
  const follow = (to: string, isAtEnd: boolean): void => {
    for (const edge of into.get(to) ?? []) {
      if (edge.port === NEXT && !(throughLoops && isAtEnd)) continue;
      const isNew = !found.has(edge.from) || (edge.handle !== BODY && !ended.has(edge.from));
      found.add(edge.from);
      if (edge.handle !== BODY) ended.add(edge.from);
      if (isNew) follow(edge.from, edge.handle !== BODY);
    }
  };
  follow(name, true);
  return [...found].slice(1);
}

/** Two datasets on one port would both arrive, and one be dropped, unless a branch decides between them. */
function isTaken(outline: Outline, { from, to, port }: Link): boolean {
  const isBranched = (name: string): boolean =>
    [name, ...upstream(outline, name)].some((node) => outline.nodes.get(node)!.handles.length > 0);
  const rivals = outline.edges.filter((edge) => edge.to === to && edge.port === port);
  return rivals.some((edge) => !isBranched(edge.from)) && !isBranched(from);
}

/** Judges edges that leave one node. */
export function judge(outline: Outline, from: string): (link: Link) => Refusal | undefined {
  const before = new Set([from, ...upstream(outline, from, false)]);
  const gives = outline.nodes.get(from)?.gives ?? [];
  const leaving = outline.edges.filter((edge) => edge.from === from);
  return ({ handle, to, port }) => {
    const takes = outline.nodes.get(to)?.ports.find((it) => it.name === port)?.takes;
    if (!takes?.some((payload) => gives.includes(payload))) return "mismatch";
    if (leaving.some((edge) => edge.handle === handle && edge.to === to && edge.port === port)) return "twice";
    if (takes.join() === "dataset" && isTaken(outline, { from, handle, to, port })) return "taken";
    if (port === NEXT ? to === from : before.has(to)) return "cycle";
  };
}

/** The edge that a user means who connects two nodes and names no port. */
export function usualLink(outline: Outline, from: FlowNode, handle: string, to: FlowNode): Link {
  const isFree = (port: Port): boolean => !outline.edges.some((edge) => edge.to === to.name && edge.port === port.name);
  const usual = usualPort(from.gives, to);
  const free = usual && isDatasetPort(usual) ? to.ports.filter(isDatasetPort).find(isFree) : undefined;
  return { from: from.name, handle, to: to.name, port: (free ?? usual)?.name ?? "" };
}

/**
 * The edges that tie a new node to `after`, the one between them first. A source feeds it. Any other node follows it
 * and, where its way led straight to an End or back to a loop, goes in between: `replaced` is that edge's place.
 */
export function attach(outline: Outline, name: string, after: string): { links?: Link[]; replaced?: number } {
  const [node, anchor] = [outline.nodes.get(name)!, outline.nodes.get(after)!];
  const fits = (link: Link): boolean => !judge(outline, link.from)(link);
  const isSource = !node.gives.includes("value") && !node.ports.some((port) => port.takes.includes("dataset"));
  const feed = usualLink(outline, node, "", anchor);
  if (isSource && judge(outline, name)(feed) !== "mismatch") return fits(feed) ? { links: [feed] } : {};

  const leaving = (handle: string): FlowEdge[] =>
    outline.edges.filter((edge) => edge.from === after && edge.handle === handle);
  const isLast = (edge: FlowEdge): boolean => edge.port === NEXT || outline.nodes.get(edge.to)!.gives.length === 0;
  const handle = anchor.handles.find((it) => leaving(it).every(isLast)) ?? anchor.handles[0] ?? "";
  const [first, old] = [usualLink(outline, anchor, handle, node), leaving(handle)];
  if (!fits(first)) return {};
  const only = old.length === 1 && isLast(old[0]!) && !old[0]!.output ? old[0] : undefined;
  const goal = only ?? (handle === BODY && old.length === 0 ? { to: after, port: NEXT } : undefined);
  const exits = node.handles.length > 0 ? node.handles.filter((it) => it !== BODY) : [""];
  const onward = goal
    ? exits.map((exit) => ({ from: name, handle: exit, to: goal.to, port: goal.port })).filter(fits)
    : [];
  return { links: [first, ...onward], replaced: onward.length > 0 ? only?.index : undefined };
}

export function stateKeys(outline: Outline): string[] {
  const set = [...outline.nodes.values()].flatMap((node) => withAdded(node.type, node.settings, "state", []));
  return [...new Set([...Object.keys(asMapping(outline.file?.state)), ...set])];
}

/** What a node's templates and expressions can name, each as its steps. */
export function readablePaths(outline: Outline, name: string): string[][] {
  const start = startOf(outline);
  const own = outline.nodes.get(name)?.ports.some((port) => port.name === NEXT) ? [name] : [];
  const nodes = new Set([...upstream(outline, name), ...own, ...(start ? [start.name] : [])]);
  return [
    ...(outline.edges.some((edge) => edge.to === name) ? [["input"]] : []),
    ...(start?.outputs.includes("userMessage") ? [["userMessage"]] : []),
    ...[...nodes].flatMap((node) => outline.nodes.get(node)!.outputs.map((output) => [node, output])),
    ...stateKeys(outline).map((key) => ["state", key]),
  ];
}

export type NameFault = "empty" | "odd" | "taken";

export function nameFault(name: string, taken: Iterable<string>): NameFault | undefined {
  if (!tidy(name)) return "empty";
  if (/[.{}[\]"\p{Cc}]|->/u.test(name) || [...name].length > 100) return "odd";
  if ([...taken].includes(tidy(name))) return "taken";
}

export const takenNames = (outline: Outline): string[] => [
  ...outline.nodes.keys(),
  "state",
  "input",
  "userMessage",
  "START",
];

export function freeName(wanted: string, taken: Iterable<string>): string {
  const [used, stem] = [new Set(taken), wanted.replace(/(?<=\D)\d+$/, "")];
  let name = wanted;
  for (let number = 2; used.has(name); number++) name = `${stem}${number}`;
  return name;
}
