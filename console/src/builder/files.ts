/** Workflow files from the user's disk, and new workflows. */
import { Code } from "@connectrpc/connect";
import { refresh } from "../api/cache";
import { api, type Reference } from "../api/client";
import { hasCode } from "../api/errors";
import { useBuilder } from "./messages";
import { readFile } from "./model/outline";

export const WORKFLOW_FILES = ".yaml,.yml,.json";

export const routeOf = (name: string): string => `/workflows/${encodeURIComponent(name)}`;

/** One that does not parse is let through, to be mended in the text view. */
export async function readWorkflowFile(file: File): Promise<string> {
  const t = useBuilder.now();
  const bytes = await file.arrayBuffer();
  const text = await Promise.resolve()
    .then(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes))
    .catch(() => Promise.reject(new Error(t.notUtf8(file.name))));
  const read = readFile(text);
  if (read && !("nodes" in read)) throw new Error(t.notWorkflow(file.name));
  return text;
}

/** False if the name is taken. */
export async function createWorkflow(
  name: string,
  source: string,
  files: Omit<Reference, "$typeName">[] = [],
): Promise<boolean> {
  try {
    await api.workflows.saveWorkflow({ name, source, files });
  } catch (error) {
    if (hasCode(error, Code.FailedPrecondition)) return false;
    throw error;
  }
  await refresh("workflows");
  return true;
}
