/**
 * Keeps an editor and the server's draft in step, one exchange at a time. Changes from both sides are merged. Where
 * they clash, nothing is saved until the user has chosen. What is not yet saved outlives a reload of the tab.
 */
import { Code } from "@connectrpc/connect";
import { queryClient } from "../api/cache";
import { api, type Reference, type Workflow } from "../api/client";
import { errorText, hasCode } from "../api/errors";
import { callerQuery } from "../api/queries";
import { useSession } from "../api/session";
import { contentOf, isDirty, replace, type Content, type Editor } from "./editor";
import { useBuilder } from "./messages";
import { merge } from "./model/merge";

const SAVE_DELAY_MS = 400;
const POLL_MS = 1500;

const exchanges = new WeakMap<Editor, Promise<void>>();

export const referencesOf = ({ files }: Content): Omit<Reference, "$typeName">[] =>
  Object.entries(files).map(([port, datasetId]) => ({ port, datasetId }));

/** With no `winner`, a clash becomes the editor's `conflict`. */
export function receive(editor: Editor, theirs: Workflow, winner?: "mine" | "theirs"): void {
  const { saved, content } = editor.getState();
  const other = contentOf(theirs);
  const [kept, added] = winner === "theirs" ? [other, content] : [content, other];
  const { text, clashes } = merge(saved.text, kept.text, added.text);
  if (clashes.length > 0 && !winner) return editor.setState({ conflict: { theirs, clashes } });
  const ownFiles = Object.entries(content.files).filter(([node, id]) => saved.files[node] !== id);
  const files = { ...other.files, ...Object.fromEntries(ownFiles) };
  editor.setState({ saved: { ...other, revision: theirs.revision }, faults: theirs.faults, conflict: undefined });
  // So that undo leads to the side that lost, whichever that is.
  if (winner === "mine") replace(editor, other.text, { files: other.files });
  replace(editor, text, { files });
}

/** False if the draft has changed on the server. */
async function push(editor: Editor): Promise<boolean> {
  const { name, content, saved } = editor.getState();
  try {
    const request = { name, source: content.text, files: referencesOf(content), revision: saved.revision };
    const { revision, faults, versions } = await api.workflows.saveWorkflow(request);
    editor.setState({ saved: { ...content, revision }, faults, versions, isDeleted: false });
    return true;
  } catch (error) {
    if (hasCode(error, Code.FailedPrecondition)) return false;
    throw error;
  }
}

async function pull(editor: Editor): Promise<void> {
  try {
    const theirs = await api.workflows.getWorkflow({ name: editor.getState().name });
    const { saved, versions } = editor.getState();
    editor.setState({
      isDeleted: false,
      versions: theirs.versions.length === versions.length ? versions : theirs.versions,
    });
    // With revision 0, the draft has become private to somebody else.
    const hasChanged = theirs.revision !== saved.revision || theirs.source !== saved.text;
    if (theirs.revision > 0n && hasChanged) receive(editor, theirs);
  } catch (error) {
    if (!hasCode(error, Code.NotFound)) throw error;
    editor.setState({ isDeleted: true });
  }
}

async function exchange(editor: Editor): Promise<void> {
  // After a switch of space, the same name is another workflow's.
  const isHere = (): boolean => useSession.getState().space === editor.getState().space;
  const shouldPush = (): boolean => isHere() && isDirty(editor.getState()) && !editor.getState().conflict;
  try {
    if (!shouldPush() || !(await push(editor))) {
      if (isHere()) await pull(editor);
      if (shouldPush() && !editor.getState().isDeleted) await push(editor);
    }
    editor.setState({ error: undefined });
  } catch (error) {
    editor.setState({ error });
  }
}

export function sync(editor: Editor): Promise<void> {
  const next = (exchanges.get(editor) ?? Promise.resolve()).then(() => exchange(editor));
  exchanges.set(editor, next);
  return next;
}

/** Before what acts on the server's draft, which must then be the one on the screen. */
export async function saveNow(editor: Editor): Promise<void> {
  if (isDirty(editor.getState())) await sync(editor);
  const state = editor.getState();
  if (isDirty(state)) throw new Error(state.error ? errorText(state.error) : useBuilder.now().saveFirst);
}

interface Unsaved {
  base: Content;
  content: Content;
}

function unsavedKey(name: string): string {
  const space = useSession.getState().space || queryClient.getQueryData(callerQuery.queryKey)?.space;
  return `rowcall-unsaved ${space}/${name}`;
}

function keepUnsaved(editor: Editor, key: string): void {
  const state = editor.getState();
  const unsaved: Unsaved = { base: { text: state.saved.text, files: state.saved.files }, content: state.content };
  if (isDirty(state) && useSession.getState().key) sessionStorage.setItem(key, JSON.stringify(unsaved));
  else sessionStorage.removeItem(key);
}

/** Gives what ends it. */
export function keepInStep(editor: Editor): () => void {
  const key = unsavedKey(editor.getState().name);
  const unsaved = JSON.parse(sessionStorage.getItem(key) ?? "null") as Unsaved | null;
  if (unsaved && editor.getState().canEdit) {
    // No draft has this revision, so the first exchange merges.
    editor.setState({ saved: { ...unsaved.base, revision: -1n } });
    replace(editor, unsaved.content.text, { files: unsaved.content.files });
  }
  sessionStorage.removeItem(key);

  const stopped = new AbortController();
  let timer: number | undefined;
  function syncIn(delay: number): void {
    clearTimeout(timer);
    if (stopped.signal.aborted) return;
    timer = window.setTimeout(() => {
      timer = undefined;
      const done = document.hidden && !isDirty(editor.getState()) ? Promise.resolve() : sync(editor);
      void done.then(() => timer ?? syncIn(POLL_MS));
    }, delay);
  }
  syncIn(unsaved ? 0 : POLL_MS);
  const unsubscribe = editor.subscribe((now, before) => now.content !== before.content && syncIn(SAVE_DELAY_MS));
  addEventListener("pagehide", () => keepUnsaved(editor, key), stopped);
  addEventListener("beforeunload", (event) => isDirty(editor.getState()) && event.preventDefault(), stopped);

  return () => {
    stopped.abort();
    clearTimeout(timer);
    unsubscribe();
    keepUnsaved(editor, key);
    if (isDirty(editor.getState()) && useSession.getState().key) {
      void sync(editor).then(() => keepUnsaved(editor, key));
    }
  };
}
