/** A run's totals over time, from its start to now, and the pace that they show. */
import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Run, Sample } from "../api/client";

export interface Moment {
  time: number;
  ended: bigint;
  failed: bigint;
  chargedMicrocredits: bigint;
  /** Since the moment before. */
  rowsPerSecond: number;
}

/** Rows end in bursts, so a pace over less time than this is noise. */
const LEAST_GAP_MS = 900;

export function historyOf(
  run: Pick<Run, "createTime">,
  samples: Pick<Sample, "time" | "ended" | "failed" | "chargedMicrocredits">[],
): Moment[] {
  const start = {
    time: timestampMs(run.createTime!),
    ended: 0n,
    failed: 0n,
    chargedMicrocredits: 0n,
    rowsPerSecond: 0,
  };
  const moments = [start];
  for (const sample of samples) {
    const time = Math.max(timestampMs(sample.time!), moments.at(-1)!.time + 1);
    if (moments.length > 1 && moments.at(-1)!.time - moments.at(-2)!.time < LEAST_GAP_MS) moments.pop();
    const before = moments.at(-1)!;
    // A retry takes rows back out of those that have ended.
    const rowsPerSecond = Math.max(0, (1000 * Number(sample.ended - before.ended)) / (time - before.time));
    moments.push({ ...sample, time, rowsPerSecond });
  }
  start.rowsPerSecond = moments[1]?.rowsPerSecond ?? 0;
  return moments;
}

/** The median of the latest few, which a pause among them does not drag down. */
export function recentPace(moments: Moment[]): number {
  const paces = moments
    .slice(1)
    .slice(-5)
    .map((moment) => moment.rowsPerSecond);
  return paces.sort((a, b) => a - b)[Math.floor(paces.length / 2)] ?? 0;
}
