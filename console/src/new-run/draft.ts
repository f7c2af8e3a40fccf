/** The form of a new run, and the request that it stands for. It outlasts a reload, but not its key or space. */
import { create as createMessage } from "@bufbuild/protobuf";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import {
  PromptSpecSchema,
  SubmitRunRequestSchema,
  type Dataset,
  type PromptSpec,
  type SubmitRunRequest,
} from "../api/client";
import { formatCredits } from "../parts/format";

export interface Draft {
  kind: "prompt" | "workflow";
  dataset?: Dataset;
  spec: PromptSpec;
  references: { port: string; dataset?: Dataset }[];
  /** Version 0 is the draft. `input` is by field, and a chat's message has no name. */
  workflow?: { name: string; version: bigint; input: Record<string, string> };
  budget: string;
  fresh: boolean;
  /** The run of a few rows, and the fingerprint of the request that it tried. */
  trial?: { runId: string; of: string };
  /** Rises when the form is filled in from elsewhere, so that inputs which keep their own text start again. */
  edition: number;
}

const blank = (edition = 0): Draft => ({
  kind: "prompt",
  spec: createMessage(PromptSpecSchema),
  references: [],
  budget: "",
  fresh: false,
  edition,
});

export const useDraft = create<Draft>()(
  persist(() => blank(), {
    name: "rowcall-new-run",
    storage: createJSONStorage(() => sessionStorage, {
      replacer: (_, value) => (typeof value === "bigint" ? { $bigint: String(value) } : value),
      reviver: (_, value) => (value instanceof Object && "$bigint" in value ? BigInt(value.$bigint as string) : value),
    }),
  }),
);

export function clearDraft(): void {
  useDraft.setState(({ edition }) => blank(edition + 1), true);
}

export function changeSpec(change: Partial<PromptSpec>): void {
  useDraft.setState(({ spec }) => ({ spec: { ...spec, ...change } }));
}

/** A run tells only the names of its own custom tools, which are then those that the space has saved. */
export function startFrom(spec: PromptSpec, dataset: Dataset | undefined, budget: bigint | undefined): void {
  clearDraft();
  const tools = spec.tools && {
    ...spec.tools,
    names: [...spec.tools.names, ...spec.tools.custom.map(({ name }) => name)],
    custom: [],
  };
  useDraft.setState({ spec: { ...spec, tools }, dataset, budget: budget === undefined ? "" : formatCredits(budget) });
}

export function hasTools({ tools }: PromptSpec): boolean {
  return !!tools && (tools.defaults || tools.names.length + tools.custom.length > 0);
}

export function isNamed(column: string, { prompt }: PromptSpec): boolean {
  const names = [...prompt.matchAll(/(?<!\\)\{\{([^{}\n]+)\}\}/g)];
  return names.some(([, name = ""]) => name.trim().toLowerCase() === column.trim().toLowerCase());
}

/** Without the budget, which is no part of an estimate. Undefined while something required is missing. */
export function requestOf({ kind, dataset, spec, references, workflow, fresh }: Draft): SubmitRunRequest | undefined {
  const shared = { datasetId: dataset?.id, fresh };
  if (kind === "workflow") {
    if (!workflow) return undefined;
    const { name, version } = workflow;
    // With data, a field that is not given comes from its column.
    const input = Object.entries(workflow.input).flatMap(([name, text]) => (text || !dataset ? [{ name, text }] : []));
    return createMessage(SubmitRunRequestSchema, {
      ...shared,
      workflow: { name, version, draft: version === 0n, input },
    });
  }
  if (!spec.prompt.trim() || !spec.model.trim()) return undefined;
  const isAgent = hasTools(spec);
  // As in the command, an agent reads documents with its tools and is not sent them whole.
  const readsDocuments = isAgent && dataset?.documentCount === dataset?.rowCount;
  const files = readsDocuments ? [] : spec.files.filter((column) => isNamed(column, spec));
  return createMessage(SubmitRunRequestSchema, {
    ...shared,
    spec: {
      ...spec,
      files,
      perRow: spec.perRow && !!dataset,
      tools: isAgent ? spec.tools : undefined,
      maxTurns: isAgent ? spec.maxTurns : undefined,
    },
    references: isAgent
      ? references.flatMap(({ port, dataset }) => (dataset ? [{ port, datasetId: dataset.id }] : []))
      : [],
  });
}
