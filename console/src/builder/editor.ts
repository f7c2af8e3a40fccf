/** One open workflow. Its text is the document: everything else is read from it, and undo goes back to an earlier text. */
import { createContext, useContext } from "react";
import type { Document } from "yaml";
import { createStore, useStore, type StoreApi } from "zustand";
import type { Fault, Version, Workflow } from "../api/client";
import { useSession } from "../api/session";
import { useBuilder } from "./messages";
import type { Catalog } from "./model/catalog";
import { positionsOf, type Positions } from "./model/layout";
import { readFile, readOutline, type Outline } from "./model/outline";
import { asMapping, asText, edit, json, set, type Path } from "./model/yaml";

const MOST_UNDOS = 200;
/** Changes to one thing that follow each other this closely are undone together. */
const BURST_MS = 1000;

export interface Content {
  text: string;
  /** For each node with a `file`, the dataset that was uploaded for it. */
  files: Record<string, string>;
}

export interface EditorState {
  name: string;
  /** As the session names it. */
  space: string;
  /** 0 for the draft. */
  version: bigint;
  canEdit: boolean;
  catalog: Catalog;
  content: Content;
  outline: Outline;
  positions: Positions;
  /** Nodes whose `file` has not been uploaded, which the server says only when it is asked to publish or run. */
  unbound: [node: string, file: string][];
  past: Content[];
  future: Content[];
  lastChange?: { burst?: string; time: number };
  /** What the server has, as far as is known here. */
  saved: Content & { revision: bigint };
  faults: Fault[];
  versions: Version[];
  /** Why the last exchange with the server failed. */
  error?: unknown;
  isDeleted: boolean;
  /** The server's draft, while it has changes that cannot be merged with those made here. */
  conflict?: { theirs: Workflow; clashes: string[] };
  selected: string[];
  view: "canvas" | "text";
  tab: "settings" | "run";
  /** The line that the text view should go to. A new object asks again. */
  spot?: { line: number };
}

export type Editor = StoreApi<EditorState>;

export const contentOf = ({ source, files }: Workflow): Content => ({
  text: source,
  files: Object.fromEntries(files.map((file) => [file.port, file.datasetId])),
});

export const isSame = (first: Content, second: Content): boolean =>
  first.text === second.text && json(first.files) === json(second.files);

export const isDirty = (state: EditorState): boolean => !isSame(state.content, state.saved);

function read(catalog: Catalog, content: Content): Pick<EditorState, "content" | "outline" | "positions" | "unbound"> {
  const outline = readOutline(catalog, content.text);
  return { content, outline, positions: positionsOf(outline), unbound: unboundFiles({ outline, content }) };
}

export function createEditor(catalog: Catalog, workflow: Workflow, version: bigint, canEdit: boolean): Editor {
  const { name, revision, faults, versions } = workflow;
  const shown = read(catalog, contentOf(workflow));
  return createStore<EditorState>(() => ({
    ...{ name, version, canEdit, catalog, faults, versions, ...shown },
    space: useSession.getState().space,
    past: [],
    future: [],
    saved: { ...shown.content, revision },
    isDeleted: false,
    selected: [],
    view: shown.outline.file ? "canvas" : "text",
    tab: "settings",
  }));
}

function show(editor: Editor, content: Content, more: Partial<EditorState>): void {
  const state = editor.getState();
  const shown = read(state.catalog, content);
  const selected = (more.selected ?? state.selected).filter((name) => shown.outline.nodes.has(name));
  editor.setState({ ...shown, ...more, selected, view: shown.outline.file ? state.view : "text" });
}

interface Options {
  /** Names what is being changed, such as the setting that is typed in. */
  burst?: string;
  files?: Content["files"];
  selected?: string[];
}

/** An upload stands for the `file` that its node named then, and not for another that is typed in its place. */
function filesStillNamed({ content, outline }: EditorState, text: string): Content["files"] {
  const isNamed = ([node]: [string, string]): boolean => {
    const [before, now] = [outline.nodes.get(node)?.settings, asMapping(readFile(text)?.nodes)[node]];
    return !before || !now || before.file === asMapping(now).file;
  };
  return Object.fromEntries(Object.entries(content.files).filter(isNamed));
}

export function replace(editor: Editor, text: string, { burst, files, selected }: Options = {}): void {
  const { content, past, lastChange } = editor.getState();
  const next = { text, files: files ?? filesStillNamed(editor.getState(), text) };
  if (isSame(next, content)) return;
  const goesOn = burst && lastChange?.burst === burst && Date.now() - lastChange.time < BURST_MS;
  const history = { past: goesOn ? past : [...past, content].slice(-MOST_UNDOS), future: [] };
  show(editor, next, { ...history, lastChange: { burst, time: Date.now() }, selected });
}

export function change(editor: Editor, changeTree: (tree: Document) => void, options?: Options): void {
  const { content, canEdit } = editor.getState();
  if (canEdit) replace(editor, edit(content.text, changeTree), options);
}

/** `undefined` removes the setting. */
export function write(editor: Editor, path: Path, value: unknown): void {
  change(editor, (tree) => set(tree, path, value), { burst: json(path) });
}

export function travel(editor: Editor, to: "past" | "future"): void {
  const state = editor.getState();
  const [content, other] = [state[to].at(-1), to === "past" ? "future" : "past"] as const;
  if (!content || !state.canEdit) return;
  show(editor, content, {
    [to]: state[to].slice(0, -1),
    [other]: [...state[other], state.content],
    lastChange: undefined,
  });
}

export type Finding = Pick<Fault, "node" | "line" | "message">;

function unboundFiles({ outline, content }: Pick<EditorState, "outline" | "content">): [node: string, file: string][] {
  return [...outline.nodes.values()].flatMap(({ name, type, settings }) =>
    type.settings
      .filter(([key, schema]) => schema["x-widget"]?.endsWith("_file") && settings[key] && !content.files[name])
      .map(([key]): [string, string] => [name, asText(settings[key])]),
  );
}

export const EditorContext = createContext<Editor | null>(null);
export const useEditor = (): Editor => useContext(EditorContext)!;
export const useEditorState = <T>(select: (state: EditorState) => T): T => useStore(useEditor(), select);

export function faultsOf({ faults, unbound }: Pick<EditorState, "faults" | "unbound">): Finding[] {
  return [
    ...faults,
    ...unbound.map(([node, file]) => ({ node, line: 1, message: useBuilder.now().notUploaded(file) })),
  ];
}

export const useFaults = (): Finding[] =>
  faultsOf({ faults: useEditorState((state) => state.faults), unbound: useEditorState((state) => state.unbound) });
