/** What every widget is given, and what it can do with it. */
import { useState, type ReactNode } from "react";
import { useEditor, useEditorState, write } from "../editor";
import type { Schema } from "../model/catalog";
import { writePath, type Language } from "../model/references";
import { readablePaths } from "../model/wiring";
import type { Path } from "../model/yaml";

export interface FieldProps {
  path: Path;
  schema: Schema;
  value: unknown;
  label: string;
  /** Name it only for screen readers, as something above it says what it is. */
  isBare?: boolean;
  hint?: ReactNode;
  /** An emptied field then stays in the file. */
  isKept?: boolean;
}

export function labelled({ label, isBare, hint }: FieldProps): {
  label?: string;
  "aria-label"?: string;
  description: ReactNode;
} {
  return { [isBare ? "aria-label" : "label"]: label, description: hint };
}

export const nodeOf = (path: Path): string => String(path[1]);

export function useWrite({ path, isKept }: FieldProps): (value: unknown) => void {
  const editor = useEditor();
  return (value) => write(editor, path, (value ?? "") === "" ? (isKept ? "" : undefined) : value);
}

/** What the node at `path` can name, as that language writes it. */
export function useNames(path: Path, language: Language): string[] {
  const outline = useEditorState((state) => state.outline);
  return readablePaths(outline, nodeOf(path)).map((steps) => writePath(steps, language));
}

/** What is being typed, which may not be a value yet. It gives way when `stored` changes for another reason. */
export function useTyped(stored: string): [string, (text: string | undefined, becomes?: string) => void] {
  const [typed, setTyped] = useState<{ text: string; stored: string }>();
  if (typed && typed.stored !== stored) setTyped(undefined);
  return [
    typed?.text ?? stored,
    (text, becomes = stored) => setTyped(text === undefined ? text : { text, stored: becomes }),
  ];
}
