// What follows a new name: of a node, of one of its fields, or of a key of the state. Each changes the tree of the text
// that `outline` was read from.

import type { Document } from "yaml";
import { withAdded } from "./catalog";
import { changeEdges, renamePart } from "./edits";
import { type FlowNode, INPUT, isDatasetPort, type Outline, startOf } from "./outline";
import { type Language, renamed, withKeyRenamed } from "./references";
import { asMapping, type Path, renameKey, set } from "./yaml";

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

function* texts(value: unknown, path: Path): Generator<[string, Path]> {
  if (typeof value === "string") yield [value, path];
  else if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* texts(item, [...path, index]);
  else if (value && typeof value === "object") {
    for (const [key, item] of Object.entries(value)) yield* texts(item, [...path, key]);
  }
}

const keysSetBy = ({ type, settings }: FlowNode): string[] => withAdded(type, settings, "state", []);

/** Rewrites each of a node's templates, paths and expressions. */
function rewrite(tree: Document, node: FlowNode, change: (text: string, language: Language) => string): void {
  for (const [key, { "x-widget": widget = "", "x-adds": adds }] of node.type.settings) {
    const language = LANGUAGES[widget];
    for (const [text, path] of language ? texts(node.settings[key], ["nodes", node.name, key]) : []) {
      const changed = widget === "cases" && path.at(-1) === "name" ? text : change(text, language!);
      if (changed === text) continue;
      set(tree, path, changed);
      // A path's last name is also the key that it sets, which must stay.
      const keyOf = (written: string): string => withAdded(node.type, { [key]: written }, "state", []).join();
      if (adds?.unless && node.settings[adds.unless] == null && keyOf(changed) !== keyOf(text))
        set(tree, ["nodes", node.name, adds.unless], keyOf(text));
    }
  }
}

export function renameNode(tree: Document, outline: Outline, old: string, name: string): void {
  for (const node of outline.nodes.values()) {
    const ports = outline.edges.filter((edge) => edge.to === node.name).map((edge) => edge.port);
    const hasColumns = ports.includes(node.ports.find(isDatasetPort)?.name ?? "");
    const isSource = ports.length === 0 && node.gives.join() === "dataset";
    rewrite(tree, node, (text, language) => renamed(text, language, old, name, !hasColumns && !isSource));
  }
  changeEdges(tree, ([from, handle, to, port]) => [from === old ? name : from, handle, to === old ? name : to, port]);
  renameKey(tree, ["nodes", old], name);
}

/** The paths under which this node would read the key. */
type Owners = (reader: FlowNode) => string[][];

function renameUnder(tree: Document, outline: Outline, old: string, name: string, owners: Owners): void {
  for (const node of outline.nodes.values()) {
    const paths = owners(node);
    rewrite(tree, node, (text, language) =>
      paths.reduce((changed, owner) => withKeyRenamed(changed, language, owner, old, name), text),
    );
  }
}

/** For a field of a Start's form or of an answer's schema. The field itself is the caller's to rename. */
export function followField(tree: Document, outline: Outline, owner: string, old: string, name: string): void {
  const isStart = startOf(outline)?.name === owner;
  renameUnder(tree, outline, old, name, (reader) => {
    const inputs = outline.edges.filter((edge) => edge.to === reader.name && edge.port === INPUT);
    const isInput = inputs.length === 1 && inputs[0]!.from === owner && !inputs[0]!.output;
    return [isStart ? ["START"] : [owner, "result"], [owner], ...(isInput ? [[INPUT]] : [])];
  });
  renamePart(tree, owner, "handle", old, name);
}

/** For a key that one node sets. Readers of the state follow only if nothing else gives them the old key. */
export function followSetKey(tree: Document, outline: Outline, owner: string, old: string, name: string): void {
  const isShared =
    Object.hasOwn(asMapping(outline.file?.state), old) ||
    [...outline.nodes.values()].some((node) => node.name !== owner && keysSetBy(node).includes(old));
  renameUnder(tree, outline, old, name, () => (isShared ? [[owner]] : [[owner], ["state"]]));
}

/** For a key that the file lists under `state`: the nodes that set it follow, as do those that read it. */
export function followStateKey(tree: Document, outline: Outline, old: string, name: string): void {
  const setters = [...outline.nodes.values()].filter((node) => keysSetBy(node).includes(old));
  renameUnder(tree, outline, old, name, () => [["state"], ...setters.map((node) => [node.name])]);
  for (const node of setters) {
    for (const [key, { "x-widget": widget, "x-adds": adds }] of node.type.settings) {
      const isSetHere = withAdded(node.type, { [key]: node.settings[key] }, "state", []).includes(old);
      if (!isSetHere || (adds?.unless && node.settings[adds.unless] != null)) continue;
      if (widget === "scripts") renameKey(tree, ["nodes", node.name, key, old], name);
      else set(tree, ["nodes", node.name, adds?.unless ?? key], name);
    }
  }
}
