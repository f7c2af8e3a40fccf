/** How a run and a row show their state. */
import { Badge, Progress } from "@mantine/core";
import type { ReactNode } from "react";
import { RunState, type ListedRow, type RowStatus, type Run } from "../api/client";
import { endedRows } from "../api/runs";
import { useRuns } from "./messages";

/** Both by the number of the value. */
const STATE_COLOURS = ["gray", "indigo", "orange", "gray", "teal"];
const STATUS_COLOURS = ["gray-5", "teal-6", "orange-5", "gray-6", "red-6"];

export function StateBadge({ run }: { run: Run }): ReactNode {
  const t = useRuns();
  const hasFailures = run.state === RunState.FINISHED && run.failed > 0n;
  return (
    <Badge color={hasFailures ? "red" : STATE_COLOURS[run.state]} miw="max-content">
      {hasFailures ? t.finishedWithFailures : t.states[run.state]}
    </Badge>
  );
}

export function RunBar({ run, size }: { run: Run; size: number }): ReactNode {
  const t = useRuns();
  const share = (count: bigint): number => (run.rows ? (100 * Number(count)) / Number(run.rows) : 0);
  const parts = { teal: run.succeeded, orange: run.truncated, gray: run.skipped, red: run.failed };
  return (
    <Progress.Root
      size={size}
      role="progressbar"
      aria-label={t.progress}
      aria-valuenow={Math.floor(share(endedRows(run)))}
    >
      {Object.entries(parts).map(([colour, count]) => (
        <Progress.Section
          key={colour}
          withAria={false}
          color={`${colour}.6`}
          value={share(count)}
          miw={count ? 2 : 0}
        />
      ))}
    </Progress.Root>
  );
}

export function RowStatusMark({ status }: { status: RowStatus }): ReactNode {
  return (
    <span className="row-status" style={{ ["--dot" as string]: `var(--mantine-color-${STATUS_COLOURS[status]})` }}>
      {useRuns().statuses[status]}
    </span>
  );
}

export function failureOf({ row }: ListedRow): string {
  return row?.cells.at(-1)?.replace(/^failed: /, "") ?? "";
}

export function runTitle(run: Run): string {
  return run.datasetName || run.model;
}
