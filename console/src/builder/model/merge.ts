// Brings two edits of one text together, setting by setting. An agent writes the whole text anew, so lines are no guide.

import { type Document, isNode, visit } from "yaml";
import { readFile, splitEdge } from "./outline";
import { append, asList, asMapping, copyOf, edit, isMapping, json, nodeAt, parse, type Path, set } from "./yaml";

export interface Merged {
  text: string;
  /** What both sides changed, such as `nodes.LLM.prompt`. An empty name is the text as a whole. */
  clashes: string[];
}

function comments(tree: Document): string[] {
  const found: (string | null | undefined)[] = [tree.commentBefore, tree.comment];
  visit(tree, { Node: (_, node) => void found.push(node.commentBefore, node.comment) });
  return found.flatMap((comment) => comment?.split("\n") ?? []);
}

function mergeEdges(tree: Document, ...sides: unknown[]): void {
  const [base, kept, other] = sides.map((edges) => asList(edges).map((edge) => json(splitEdge(edge) ?? edge)));
  for (const [index, edge] of [...kept!.entries()].reverse()) {
    if (base!.includes(edge) && !other!.includes(edge)) set(tree, ["edges", index], undefined);
  }
  for (const [index, edge] of other!.entries()) {
    if (!base!.includes(edge) && !kept!.includes(edge)) append(tree, ["edges"], asList(sides[2])[index]);
  }
}

/** Adds to `keptText` what `otherText` changed. Where they clash, `keptText` wins. */
export function merge(baseText: string, keptText: string, otherText: string): Merged {
  if (keptText === baseText || keptText === otherText) return { text: otherText, clashes: [] };
  if (otherText === baseText) return { text: keptText, clashes: [] };
  const files = [baseText, otherText, keptText].map(readFile);
  if (files.includes(undefined)) return { text: keptText, clashes: [""] };
  const [otherTree, clashes] = [parse(otherText), [] as string[]];

  function walk(tree: Document, path: Path, base: unknown, other: unknown, kept: unknown): void {
    const isNodeItself = path.length === 2 && path[0] === "nodes";
    // That a node was moved does not keep it from being deleted.
    const gist = (value: unknown): string =>
      json(isNodeItself && isMapping(value) && !(kept && other) ? { ...value, position: undefined } : value);
    if (gist(other) === gist(base) || gist(other) === gist(kept)) return;
    if (json(path) === '["edges"]') return mergeEdges(tree, base, kept, other);
    if (isMapping(kept) && isMapping(other) && path.at(-1) !== "position" && (base != null || path.length < 2)) {
      const earlier = asMapping(base);
      const keys = new Set([...Object.keys(other), ...Object.keys(earlier)]);
      for (const key of keys) walk(tree, [...path, key], earlier[key], other[key], kept[key]);
    } else if (gist(kept) === gist(base)) {
      const node = nodeAt(otherTree, path);
      set(tree, path, isNode(node) ? copyOf(otherTree, node) : other);
    } else if (path.at(-1) !== "position") {
      clashes.push(path.join("."));
    }
  }

  const text = edit(keptText, (tree) => walk(tree, [], files[0], files[1], files[2]));
  const known = new Set([...comments(parse(baseText)), ...comments(parse(text))]);
  if (comments(otherTree).some((comment) => !known.has(comment))) clashes.push("#");
  return { text, clashes };
}
