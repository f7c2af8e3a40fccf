/** What a user does to the graph. Each is one step to undo. */
import type { Document } from "yaml";
import { queryClient } from "../api/cache";
import { modelsQuery } from "../api/queries";
import { change, type Editor, type EditorState } from "./editor";
import { settingsOf, type NodeType } from "./model/catalog";
import * as edits from "./model/edits";
import { arrange, freePlace, rightOf, type Positions } from "./model/layout";
import { readOutline, type Link, type Point } from "./model/outline";
import { freeName, judge, takenNames, usualLink } from "./model/wiring";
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
  change(editor, (tree) => edits.renameNode(tree, outline, old, name), { files, selected: selected.map(swap) });
}

export function duplicate(editor: Editor, original: string): void {
  const { outline, positions, content } = editor.getState();
  const name = freeName(original, takenNames(outline));
  const position = freePlace(outline, positions, positions.get(original)!);
  const file = content.files[original];
  const files = { ...content.files, ...(file && { [name]: file }) };
  changeGraph(editor, (tree) => edits.copyNode(tree, original, name, position), { files, selected: [name] });
}

/** With the model that the workflow uses already, or else the space's first. */
function newSettings({ outline }: EditorState, type: NodeType): Mapping {
  const [key] = settingsOf(type).find(([, schema]) => schema["x-widget"] === "model") ?? [];
  const used = key && [...outline.nodes.values()].findLast((node) => node.settings[key])?.settings[key];
  const model = used ?? queryClient.getQueryData(modelsQuery.queryKey)?.[0]?.name;
  return { type: type.name, ...(key && model ? { [key]: model } : {}), ...type.schema["x-new"] };
}

/**
 * Adds a node at `wanted`. With `after`, it goes beside that node and is connected to it where an edge fits, and takes
 * over that node's only edge if it leads to an End.
 */
export function add(editor: Editor, type: NodeType, wanted: Point, after?: string): string {
  const state = editor.getState();
  const { outline, positions } = state;
  const [name, settings] = [
    freeName(typeTitle(type).replaceAll(" ", "_"), takenNames(outline)),
    newSettings(state, type),
  ];
  const trial = edit(state.content.text, (tree) => edits.addNode(tree, name, settings, wanted));
  const grown = readOutline(state.catalog, trial);
  const [node, anchor] = [grown.nodes.get(name)!, grown.nodes.get(after ?? "")];
  const fitting = (link: Link | undefined): Link | undefined =>
    link && !judge(grown, link.from)(link) ? link : undefined;

  const leaving = outline.edges.filter((edge) => edge.from === after);
  const handle = anchor?.handles.find((it) => !leaving.some((edge) => edge.handle === it)) ?? anchor?.handles[0] ?? "";
  const isSource =
    node.gives.length > 0 &&
    !node.ports.some((port) => port.takes.includes("dataset")) &&
    !node.gives.includes("value");
  const feeds = anchor && isSource ? fitting(usualLink(node, "", anchor)) : undefined;
  const follows = anchor && !feeds ? fitting(usualLink(anchor, handle, node)) : undefined;
  const [only, ...others] = leaving.filter((edge) => edge.handle === handle);
  const end = follows && only && others.length === 0 ? grown.nodes.get(only.to) : undefined;
  const onward =
    end?.gives.length === 0 ? fitting(usualLink(node, node.handles.find((it) => it !== "body") ?? "", end)) : undefined;

  const beside = anchor && positions.get(anchor.name)!;
  const near = !beside ? wanted : feeds ? rightOf(beside, -1) : rightOf(beside);
  const fixed: Positions = new Map([...positions].filter(([other]) => other !== onward?.to));
  const position = freePlace(outline, fixed, near);
  const addAll = (tree: Document): void => {
    edits.addNode(tree, name, settings, position);
    if (onward) edits.remove(tree, outline, [], [only!.index]);
    if (onward && positions.get(onward.to)!.x < rightOf(position).x) {
      edits.place(tree, onward.to, freePlace(outline, fixed, rightOf(position)));
    }
    for (const link of [feeds, follows, onward]) {
      if (link) edits.connect(tree, grown.nodes.get(link.from)!, grown.nodes.get(link.to)!, link);
    }
  };
  changeGraph(editor, addAll, { selected: [name] });
  editor.setState({ tab: "settings" });
  return name;
}
