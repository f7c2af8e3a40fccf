/** How far a run is, and its charts. */
import { Box, Group, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { lazy, Suspense, type ReactNode } from "react";
import { RunState, type Run, type Sample } from "../api/client";
import { endedRows } from "../api/runs";
import { useLanguage } from "../language";
import { Figure } from "../parts/Figure";
import { formatCount, formatCredits, formatDuration } from "../parts/format";
import { historyOf, recentPace, type Moment } from "./history";
import { useRuns } from "./messages";
import { Wait } from "./Reason";
import { RunBar } from "./status";

const Chart = lazy(() => import("../parts/Chart"));
const CHART_HEIGHT = 96;
const DAY_MS = 86_400_000;

const formatPace = (pace: number): string => pace.toLocaleString("en", { maximumSignificantDigits: 3 });

export function Overview({ run, samples }: { run: Run; samples: Sample[] }): ReactNode {
  const t = useRuns();
  const { language } = useLanguage();
  const ended = endedRows(run);
  const isRunning = run.state === RunState.RUNNING;
  const lacksEnd = !isRunning && ended !== (samples.at(-1)?.ended ?? 0n);
  const moments = historyOf(run, lacksEnd ? [...samples, { ...run, ended, time: run.changeTime }] : samples);
  const span = moments.at(-1)!.time - moments[0]!.time;
  const pace = isRunning ? recentPace(moments) : span && (1000 * Number(ended)) / span;
  const formatTime = (time: number): string =>
    new Date(time).toLocaleString(language, {
      dateStyle: span > DAY_MS ? "short" : undefined,
      timeStyle: span > 600_000 ? "short" : "medium",
    });

  const counts = {
    ok: run.succeeded,
    truncated: run.truncated,
    skipped: run.skipped,
    failed: run.failed,
    reused: run.reused,
    inFlight: run.inFlight,
  };
  const facts = (Object.keys(counts) as (keyof typeof counts)[])
    .filter((name) => counts[name] > 0n)
    .map((name) => t.counts[name](formatCount(counts[name])));
  if (isRunning && pace > 0 && ended < run.rows)
    facts.push(t.timeLeft(formatDuration(Math.ceil(Number(run.rows - ended) / pace), language)));

  const charts = [
    {
      title: t.throughput,
      value: formatPace(pace),
      note: isRunning ? t.rowsPerSecond : t.meanRowsPerSecond,
      colour: "indigo",
      shape: "steps" as const,
      read: ({ rowsPerSecond }: Moment) => ({ value: rowsPerSecond, text: formatPace(rowsPerSecond) }),
    },
    {
      title: t.failures,
      value: formatCount(run.failed),
      note: [
        run.toolErrors > 0n && t.toolErrors(formatCount(run.toolErrors)),
        run.unconfirmedCalls > 0n && t.unconfirmed(formatCount(run.unconfirmedCalls)),
      ]
        .filter(Boolean)
        .join(" · "),
      colour: "red",
      isWhole: true,
      read: ({ failed }: Moment) => ({ value: Number(failed), text: formatCount(failed) }),
    },
    {
      title: t.spending,
      value: formatCredits(run.chargedMicrocredits),
      note: run.budgetMicrocredits === undefined ? t.withoutBudget : t.ofBudget(formatCredits(run.budgetMicrocredits)),
      colour: "teal",
      read: ({ chargedMicrocredits: charged }: Moment) => ({
        value: Number(charged) / 1e6,
        text: formatCredits(charged),
      }),
    },
  ];

  return (
    <Paper withBorder p="md">
      <Stack gap={8}>
        <Group justify="space-between" gap={4}>
          <Text fw={600} style={{ fontVariantNumeric: "tabular-nums" }}>
            {t.endedOf(formatCount(ended), formatCount(run.rows))}
          </Text>
          <Text size="sm" c="dimmed">
            {facts.join(" · ")}
          </Text>
        </Group>
        <RunBar run={run} size={8} />
        <Wait run={run} />
        <SimpleGrid cols={3} spacing={{ base: "xs", sm: "xl" }} mt={isRunning ? 0 : "xs"}>
          {charts.map(({ title, value, note, read, ...look }) => (
            <Stack key={title} gap={0} justify="space-between" miw={0}>
              <Figure label={title} value={value} note={note} />
              {run.rows > 1n && (
                <Box mt={6} h={CHART_HEIGHT} visibleFrom="sm">
                  <Suspense>
                    <Chart
                      title={title}
                      shape="line"
                      height={CHART_HEIGHT}
                      formatTime={formatTime}
                      points={moments.map((moment) => ({ time: moment.time, ...read(moment) }))}
                      {...look}
                    />
                  </Suspense>
                </Box>
              )}
            </Stack>
          ))}
        </SimpleGrid>
      </Stack>
    </Paper>
  );
}
