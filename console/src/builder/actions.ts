/** What a user does to the graph. Each is one step to undo. */
import type { Document } from "yaml";
import { queryClient } from "../api/cache";
import type { Model } from "../api/client";
import { modelsQuery } from "../api/queries";
import { change, type Editor, type EditorState } from "./editor";
import type { NodeType } from "./model/catalog";
import * as edits from "./model/edits";
import { arrange, freePlace, heightOf, rightOf, type Positions } from "./model/layout";
import { readOutline, type Link, type Point } from "./model/outline";
import { renameNode } from "./model/renames";
import { attach, freeName, takenNames } from "./model/wiring";
import { edit, type Mapping } from "./model/yaml";
import { typeTitle } from "./wording";

/** Nodes that were only laid out get their `position`, or each change of the graph would move them. */
function fixPositions(tree: Document, { outline, positions }: EditorState): void {
  for (const node of outline.nodes.values())
    if (!node.position) edits.place(tree, node.name, positions.get(node.name)!);
}

export function changeGraph(
  editor: Editor,
  changeTree: (tree: Document) => void,
  options?: Parameters<typeof change>[2],
): void {
  const state = editor.getState();
  const changeAll = (tree: Document): void => {
    fixPositions(tree, state);
    edits.fixPorts(tree, state.outline);
    changeTree(tree);
  };
  change(editor, changeAll, options);
}

export function move(editor: Editor, moved: Positions, burst?: string): void {
  const moveAll = (tree: Document): void => {
    fixPositions(tree, editor.getState());
    for (const [name, position] of moved) edits.place(tree, name, position);
  };
  change(editor, moveAll, { burst });
}

export const tidyUp = (editor: Editor): void => move(editor, arrange(editor.getState().outline));

export function connect(editor: Editor, link: Link): void {
  const { nodes } = editor.getState().outline;
  changeGraph(editor, (tree) => edits.connect(tree, nodes.get(link.from)!, nodes.get(link.to)!, link));
}

export function remove(editor: Editor, nodes: string[], edges: number[]): void {
  const { outline } = editor.getState();
  if (nodes.length + edges.length > 0) changeGraph(editor, (tree) => edits.remove(tree, outline, nodes, edges));
}

export function rename(editor: Editor, old: string, name: string): void {
  const { outline, content, selected } = editor.getState();
  const swap = (node: string): string => (node === old ? name : node);
  const files = Object.fromEntries(Object.entries(content.files).map(([node, id]) => [swap(node), id]));
  change(editor, (tree) => renameNode(tree, outline, old, name), { files, selected: selected.map(swap) });
}

export function duplicate(editor: Editor, original: string): void {
  const { outline, positions, content } = editor.getState();
  const name = freeName(original, takenNames(outline));
  const position = freePlace(outline, positions, positions.get(original)!);
  const file = content.files[original];
  const files = { ...content.files, ...(file && { [name]: file }) };
  changeGraph(editor, (tree) => edits.copyNode(tree, original, name, position), { files, selected: [name] });
}

/** With the model that the workflow uses already, or else the space's cheapest for a short call. */
function newSettings({ outline }: EditorState, type: NodeType): Mapping {
  const [key] = type.settings.find(([, schema]) => schema["x-widget"] === "model") ?? [];
  const used = key && [...outline.nodes.values()].findLast((node) => node.settings[key])?.settings[key];
  const cost = ({ price }: Model): number =>
    price ? Number(price.perCall + (price.perMillionInputTokens + price.perMillionOutputTokens) / 1000n) : 0;
  const models = queryClient.getQueryData(modelsQuery.queryKey) ?? [];
  const model = used ?? models.toSorted((first, second) => cost(first) - cost(second))[0]?.name;
  return { type: type.name, ...(key && model ? { [key]: model } : {}), ...type.schema["x-new"] };
}

/** Adds a node at `wanted` or, with `after`, beside that node and connected to it. Gives its name. */
export function add(editor: Editor, type: NodeType, wanted: Point, after?: string): string {
  const state = editor.getState();
  const { outline, positions } = state;
  const name = freeName(typeTitle(type).replaceAll(" ", "_"), takenNames(outline));
  const settings = newSettings(state, type);
  const grown = readOutline(
    state.catalog,
    edit(state.content.text, (tree) => edits.addNode(tree, name, settings, wanted)),
  );
  const { links = [], replaced } = after === undefined ? {} : attach(grown, name, after);

  const end = links.find((link) => link.from === name && grown.nodes.get(link.to)!.gives.length === 0)?.to;
  const fixed: Positions = new Map([...positions].filter(([other]) => other !== end));
  const near = after === undefined ? wanted : rightOf(positions.get(after)!, links[0]?.from === name ? -1 : 1);
  const position = freePlace(outline, fixed, near);
  const addAll = (tree: Document): void => {
    edits.addNode(tree, name, settings, position);
    edits.remove(tree, outline, [], replaced === undefined ? [] : [replaced]);
    if (end !== undefined && positions.get(end)!.x < rightOf(position).x) {
      // A loop's body will want the place beside it.
      const y = position.y + (links.some((link) => link.handle === "exit") ? heightOf(grown.nodes.get(name)!) + 16 : 0);
      edits.place(tree, end, freePlace(outline, fixed, rightOf({ ...position, y })));
    }
    for (const link of links) edits.connect(tree, grown.nodes.get(link.from)!, grown.nodes.get(link.to)!, link);
  };
  changeGraph(editor, addAll, { selected: [name] });
  editor.setState({ tab: "settings" });
  return name;
}
