// A workflow's text as a tree that can be changed in one place. Comments, order, anchors and the spelling of numbers
// stay as they were written, and values read as the server reads them.

import {
  Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  Pair,
  parseDocument,
  Scalar,
  type ScalarTag,
  type Tags,
  visit,
  YAMLMap,
  YAMLSeq,
} from "yaml";

export type Path = readonly (string | number)[];
export type Mapping = Record<string, unknown>;

const WRITING = { lineWidth: 0, flowCollectionPadding: false, doubleQuotedMinMultiLineLength: Infinity };

/** As the server compares names: macOS writes Hangul decomposed. */
export const tidy = (name: string): string => name.replace(/^[\s\u200b]+|[\s\u200b]+$/g, "").normalize("NFC");

export const isMapping = (value: unknown): value is Mapping =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const asMapping = (value: unknown): Mapping => (isMapping(value) ? value : {});
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);
export const json = (value: unknown): string =>
  JSON.stringify(value ?? null, (_, part: unknown) => (typeof part === "bigint" ? String(part) : part));
export const asText = (value: unknown): string =>
  value == null ? "" : typeof value === "object" ? json(value) : `${value as string}`;

export const exactNumber = (text: string): number | bigint =>
  /^[-+]?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);

function exactNumbers(tags: Tags): Tags {
  return (tags as ScalarTag[]).map((tag) => {
    if (!/:(int|float)$/.test(tag.tag)) return tag;
    const kept: ScalarTag = { ...tag, stringify: (node) => node.source ?? String(node.value) };
    // To the server, 01234 is a text.
    const isDecimal = tag.tag.endsWith("int") && !tag.format;
    return isDecimal ? { ...kept, test: /^[-+]?(0|[1-9]\d*)$/, resolve: exactNumber } : kept;
  });
}

export const parse = (text: string): Document => parseDocument(text, { customTags: exactNumbers, merge: true });

let latest = { text: "", tree: parse("") };

/** The tree is shared: only `edit` may change it. */
export function treeOf(text: string): Document {
  if (latest.text !== text) latest = { text, tree: parse(text) };
  return latest.tree;
}

export function edit(text: string, change: (tree: Document) => void): string {
  const tree = treeOf(text);
  latest = { text: "", tree: parse("") };
  if (!isMap(tree.contents)) tree.contents = new YAMLMap();
  const root = tree.contents as YAMLMap;
  // JSON would otherwise be written as one line.
  if (root.flow)
    for (const part of [root, ...root.items.map((pair) => pair.value)]) if (isCollection(part)) part.flow = false;
  change(tree);
  latest = { text: tree.toString(WRITING), tree };
  return latest.text;
}

export const keyOf = (pair: Pair): string => tidy(isScalar(pair.key) ? String(pair.key.value) : String(pair.key));
const pairOf = (map: YAMLMap, key: string | number): Pair | undefined =>
  map.items.find((pair) => keyOf(pair) === tidy(String(key)));

function child(parent: unknown, key: string | number): unknown {
  return isMap(parent) ? pairOf(parent, key)?.value : isSeq(parent) ? parent.items[Number(key)] : undefined;
}

export function nodeAt(tree: Document, path: Path): unknown {
  const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(tree) : node);
  return path.reduce<unknown>((parent, key) => resolved(child(parent, key)), tree.contents);
}

export function valueAt(tree: Document, path: Path): unknown {
  for (let depth = path.length; depth >= 0; depth--) {
    const node = nodeAt(tree, path.slice(0, depth));
    // What is not written here may come through a merge key.
    if (isNode(node))
      return path.slice(depth).reduce((value, key) => (value as Mapping | null)?.[key], node.toJS(tree));
  }
}

/** A copy that stands by itself, for another place or another tree. */
export function copyOf(tree: Document, node: Node): Node {
  const holder = new YAMLSeq<Node>();
  holder.items = [node.clone() as Node];
  const anchors = new Map<string, Node>();
  visit(tree, { Value: (_, part) => void (part.anchor && anchors.set(part.anchor, part)) });
  visit(holder, {
    Alias: (_, alias) => anchors.get(alias.source)?.clone() as Node | undefined,
    Value: (_, part) => void delete part.anchor,
  });
  return holder.items[0]!;
}

function create(tree: Document, value: unknown): Node {
  if (isNode(value)) return value;
  const node = tree.createNode(value, { aliasDuplicateObjects: false });
  visit(node, {
    Scalar(_, scalar) {
      // Parsers differ in which plain words are numbers or truths.
      const isRisky = (text: string): boolean => /^[^\p{L}_]|^(true|false|null|nan|inf|infinity)$/iu.test(text);
      if (typeof scalar.value === "string" && !scalar.value.includes("\n") && isRisky(scalar.value)) {
        scalar.type = Scalar.QUOTE_DOUBLE;
      }
    },
  });
  return node;
}

/** Gives their own copy to the aliases that a change at `path` would otherwise reach. */
function unshare(tree: Document, path: Path): void {
  const shared = new Set(path.map((_, depth) => nodeAt(tree, path.slice(0, depth))));
  const old = nodeAt(tree, path);
  if (isNode(old)) visit(old, { Value: (_, part) => void shared.add(part) });
  if (![...shared].some((node) => isNode(node) && !isAlias(node) && node.anchor)) return;
  visit(tree, { Alias: (_, alias) => (shared.has(alias.resolve(tree)) ? copyOf(tree, alias) : undefined) });
}

function put(tree: Document, parent: YAMLMap | YAMLSeq, key: string | number, node: Node): void {
  const old = child(parent, key);
  if (isNode(old)) {
    node.comment ??= old.comment;
    node.commentBefore ??= old.commentBefore;
    node.spaceBefore ??= old.spaceBefore;
  }
  if (parent.items.length === 0) parent.flow = false;
  if (isSeq(parent)) return void (parent.items[Number(key)] = node);
  const pair = pairOf(parent, key);
  if (pair) return void (pair.value = node);
  // `position` says least to a reader, and so stays last.
  const last = parent.items.at(-1);
  const place =
    parent.items.length -
    Number(last !== undefined && keyOf(last) === "position" && isMap(last.value) && last.value.has("x"));
  parent.items.splice(place, 0, new Pair(create(tree, key), node));
}

/** The mapping or list at `path`, made if it is not there, and made this place's own if it is an alias or inherited. */
function open(tree: Document, path: Path, isList: boolean): YAMLMap | YAMLSeq {
  if (path.length === 0) return tree.contents as YAMLMap;
  const key = path.at(-1)!;
  const parent = open(tree, path.slice(0, -1), typeof key === "number");
  const written = child(parent, key);
  const fits = (node: unknown): boolean => (isList ? isSeq(node) : isMap(node));
  if (fits(written)) return written as YAMLMap | YAMLSeq;
  const inherited = isAlias(written) ? copyOf(tree, written) : create(tree, valueAt(tree, path) ?? null);
  const own = fits(inherited) ? (inherited as YAMLMap | YAMLSeq) : isList ? new YAMLSeq() : new YAMLMap();
  put(tree, parent, key, own);
  return own;
}

const parentOf = (tree: Document, path: Path): YAMLMap | YAMLSeq =>
  open(tree, path.slice(0, -1), typeof path.at(-1) === "number");

/** `undefined` removes what is there. */
export function set(tree: Document, path: Path, value: unknown): void {
  if (value === undefined && valueAt(tree, path) === undefined) return;
  const [parent, key] = [parentOf(tree, path), path.at(-1)!];
  // What shares a node's settings has a position of its own, so a move need not copy them.
  if (key !== "position") unshare(tree, path);
  if (value !== undefined) return put(tree, parent, key, create(tree, value));
  if (isSeq(parent)) return void parent.items.splice(Number(key), 1);
  parent.items = parent.items.filter((pair) => pair !== pairOf(parent, key));
  if (valueAt(tree, path) !== undefined) put(tree, parent, key, create(tree, null));
}

export function append(tree: Document, path: Path, value: unknown): void {
  set(tree, [...path, open(tree, path, true).items.length], value);
}

export function renameKey(tree: Document, path: Path, name: string): void {
  const parent = parentOf(tree, path) as YAMLMap;
  unshare(tree, [...path.slice(0, -1), name]);
  const pair = pairOf(parent, path.at(-1)!);
  if (!pair) return;
  const { comment, commentBefore, spaceBefore } = pair.key as Node;
  pair.key = Object.assign(create(tree, name), { comment, commentBefore, spaceBefore });
}

export function swap(tree: Document, path: Path, first: number, second: number): void {
  const { items } = open(tree, path, true);
  unshare(tree, path);
  [items[first], items[second]] = [items[second], items[first]];
}

/** A value that is written on one line. */
export const inline = (tree: Document, value: unknown): Node => tree.createNode(value, { flow: true });

/** The YAML of one part, for editing by itself. */
export function fragment(text: string, path: Path): string {
  const tree = treeOf(text);
  const [node, value] = [nodeAt(tree, path), valueAt(tree, path)];
  if (value == null) return "";
  const part = parse("");
  part.contents = isNode(node) ? copyOf(tree, node) : create(tree, value);
  if (isCollection(part.contents)) part.contents.flow = false;
  return part.toString(WRITING).replace(/(?<=^[^|>]*)\n$/, "");
}
