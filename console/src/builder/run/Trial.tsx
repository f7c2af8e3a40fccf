/** Running the open workflow, or one of its nodes, once. Only one such run is on its way at a time. */
import { skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { createContext, useContext, useMemo, useRef, useState, type MouseEvent, type ReactNode } from "react";
import { api, newIdempotencyKey, type Run, type Step } from "../../api/client";
import { isTransient } from "../../api/errors";
import { fetchSteps, isActive, showRun, useRun } from "../../api/runs";
import { useEditor } from "../editor";
import { useBuilder } from "../messages";
import { startOf, type Outline } from "../model/outline";
import { upstream } from "../model/wiring";
import { asMapping, asText, isMapping } from "../model/yaml";
import { saveNow } from "../sync";
import { LightsContext, lightsOf } from "./lights";
import { givenOf, stillGood } from "./reuse";

const STEPS_POLL_MS = 400;
const NO_STEPS: Step[] = [];

interface Trial {
  /** By field. A chat's message has no name. */
  input: Map<string, string>;
  setInput: (input: Map<string, string>) => void;
  /** With a name, only that node and those that it needs. */
  start: (node?: string) => void;
  /** The nodes before that one whose last outputs still hold. With `isReusing`, they are not bought again. */
  reusable: (node: string) => string[];
  isReusing: boolean;
  setReusing: (isReusing: boolean) => void;
  isBusy: boolean;
  error: unknown;
  node: string;
  notes: string[];
  run?: Run;
  steps: Step[];
}

const TrialContext = createContext<Trial | null>(null);
export const useTrial = (): Trial => useContext(TrialContext)!;

/** The first click of two may have started a run, and even ended it. */
export const once =
  (act: () => void) =>
  (event: MouseEvent): void =>
    event.detail > 1 ? undefined : act();

/** The Start's fields with their types, or `undefined` for a chat. */
export function formOf(outline: Outline): [string, string][] | undefined {
  const { form } = asMapping(startOf(outline)?.settings.input);
  return isMapping(form) ? Object.entries(form).map(([name, type]) => [name, asText(type)]) : undefined;
}

export function TrialProvider({ children }: { children: ReactNode }): ReactNode {
  const editor = useEditor();
  const [input, setInput] = useState(new Map<string, string>());
  const [isReusing, setReusing] = useState(true);
  const isSending = useRef(false);
  const submit = useMutation({
    meta: { inline: true },
    retry: (failures, error) => failures < 2 && isTransient(error),
    mutationFn: async ({
      node,
      kept,
      idempotencyKey,
    }: {
      node: string;
      kept: Map<string, string>;
      idempotencyKey: string;
    }) => {
      await saveNow(editor);
      const { name, version, outline, unbound } = editor.getState();
      // The server would take the dataset that such a node had before.
      const needed = node ? [node, ...upstream(outline, node)] : [...outline.nodes.keys()];
      const [, missing] = unbound.find(([other]) => needed.includes(other)) ?? [];
      if (missing) throw new Error(useBuilder.now().notUploaded(missing));
      const fields = (formOf(outline) ?? [[""]]).map(([field]) => ({ name: field, text: input.get(field) ?? "" }));
      const workflow = { name, version, draft: version === 0n, node, given: givenOf(kept), input: fields };
      const reply = await api.runs.submitRun({ workflow, idempotencyKey });
      showRun(reply.run!);
      return { ...reply, basis: { outline, input } };
    },
    onSettled: () => void (isSending.current = false),
  });
  const runId = submit.data?.run?.id;
  const { data: run, error: lost } = useRun(runId);
  const isRunning = run !== undefined && isActive(run);
  const steps =
    useQuery({
      queryKey: ["trial steps", runId, submit.submittedAt, isRunning, String(run?.changeTime?.nanos)],
      queryFn: runId ? ({ signal }) => fetchSteps(runId, 1n, signal) : skipToken,
      placeholderData: (earlier, query) => (query?.queryKey[1] === runId ? earlier : undefined),
      refetchInterval: isRunning && STEPS_POLL_MS,
      gcTime: 0,
    }).data ?? NO_STEPS;
  const lights = useMemo(() => lightsOf(run, steps), [run, steps]);

  const earlier = submit.data && { ...submit.data.basis, lights, given: submit.variables.kept };
  const kept = (node: string): Map<string, string> =>
    earlier && node ? stillGood(earlier, editor.getState().outline, input, node) : new Map<string, string>();

  function start(node = ""): void {
    if (isSending.current || isRunning) return;
    isSending.current = true;
    editor.setState({ tab: "run" });
    submit.mutate({
      node,
      kept: isReusing ? kept(node) : new Map<string, string>(),
      idempotencyKey: newIdempotencyKey(),
    });
  }

  const trial = {
    ...{ input, setInput, start, run, steps, isReusing, setReusing },
    reusable: (node: string) => [...kept(node).keys()],
    isBusy: submit.isPending || isRunning,
    error: submit.error ?? lost,
    node: submit.variables?.node ?? "",
    notes: submit.data?.notes ?? [],
  };
  return (
    <TrialContext value={trial}>
      <LightsContext value={lights}>{children}</LightsContext>
    </TrialContext>
  );
}
