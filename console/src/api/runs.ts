/** Following one run. A broken stream is opened again, and a hidden tab holds none of the browser's connections. */
import { useDocumentVisibility } from "@mantine/hooks";
import { skipToken, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { queryClient } from "./cache";
import { api, RunState, type Run, type Step } from "./client";

const RECONNECT_MS = 1000;
/** A run that has stopped may be resumed from elsewhere. */
const STOPPED_POLL_MS = 3000;

export function isActive(run: Run): boolean {
  return run.state === RunState.RUNNING || run.inFlight > 0n;
}

export function endedRows(run: Run): bigint {
  return run.succeeded + run.truncated + run.skipped + run.failed;
}

/** Shows what a call such as PauseRun gave back, wherever the run is on the page. */
export function showRun(run: Run): void {
  queryClient.setQueryData(["run", run.id], run);
}

async function watch(runId: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    try {
      for await (const run of api.runs.watchRun({ runId }, { signal })) showRun(run);
    } catch {
      // GetRun fails in the same way, and its error is the one that the page shows.
      if (!signal.aborted) await queryClient.invalidateQueries({ queryKey: ["run", runId] });
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/** The run as it is now. While the server is away, `data` stays and `error` is set. */
export function useRun(runId: string | undefined): UseQueryResult<Run> {
  const query = useQuery({
    queryKey: ["run", runId],
    queryFn: runId ? () => api.runs.getRun({ runId }) : skipToken,
    refetchInterval: ({ state }) => (state.data && !isActive(state.data) ? STOPPED_POLL_MS : false),
  });
  const isVisible = useDocumentVisibility() === "visible";
  const shouldWatch = isVisible && query.data !== undefined && isActive(query.data);
  useEffect(() => {
    if (!runId || !shouldWatch) return;
    const stop = new AbortController();
    void watch(runId, stop.signal);
    return () => stop.abort();
  }, [runId, shouldWatch]);
  return query;
}

export async function fetchSteps(runId: string, row: bigint, signal?: AbortSignal): Promise<Step[]> {
  const steps: Step[] = [];
  for await (const part of api.runs.exportSteps({ runId, afterRow: row - 1n, lastRow: row }, { signal })) {
    steps.push(...part.steps);
  }
  return steps;
}
