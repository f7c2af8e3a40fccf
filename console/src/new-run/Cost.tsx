/** What a request would buy. It is asked for once the typing rests, and again when the trial has measured more. */
import { Group, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, SubmitRunRequestSchema, type SubmitRunRequest } from "../api/client";
import { fingerprint } from "../api/idempotency";
import { useSpace } from "../api/queries";
import { isActive, useRun } from "../api/runs";
import { useLanguage } from "../language";
import { Figure } from "../parts/Figure";
import { formatCount, formatCredits, formatDuration, parseCredits } from "../parts/format";
import { Loaded } from "../parts/states";
import { useDraft } from "./draft";
import { useNewRun } from "./messages";

const REST_MS = 500;

export function Cost({ request }: { request: SubmitRunRequest }): ReactNode {
  const t = useNewRun();
  const { language } = useLanguage();
  const budget = parseCredits(useDraft((draft) => draft.budget));
  const balance = useSpace()?.balanceMicrocredits;
  const trial = useRun(useDraft((draft) => draft.trial?.runId)).data;
  const content = fingerprint(SubmitRunRequestSchema, request);
  const [rested] = useDebouncedValue(content, REST_MS);
  const { spec, datasetId, fresh, references, workflow } = request;
  const query = useQuery({
    queryKey: ["estimate", content, trial && !isActive(trial) && trial.id],
    queryFn: ({ signal }) => api.runs.estimateRun({ spec, datasetId, fresh, references, workflow }, { signal }),
    enabled: rested === content,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {(estimate) => {
        const { expectedMicrocredits: expected, expectedSeconds: seconds, measuredCalls } = estimate;
        const lines = [
          [t.rows, formatCount(estimate.rows)],
          [t.skipped, estimate.skipped > 0n && formatCount(estimate.skipped)],
          [t.reused, estimate.reused > 0n && formatCount(estimate.reused)],
          [t.calls, formatCount(estimate.calls)],
          [t.worstCase, estimate.isUnbounded ? t.unbounded : formatCredits(estimate.worstCaseMicrocredits)],
          [t.time, !!seconds && formatDuration(Math.ceil(seconds), language)],
          [t.balance, balance !== undefined && formatCredits(balance)],
        ] as const;
        const warning =
          expected > (budget ?? expected) ? t.overBudget : expected > (balance ?? expected) && t.overBalance;
        return (
          <Stack gap={6} aria-busy={query.isPlaceholderData} opacity={query.isPlaceholderData ? 0.45 : 1}>
            <Figure
              label={t.expected}
              value={formatCredits(expected)}
              note={measuredCalls ? t.measured(formatCount(measuredCalls)) : t.guessed}
            />
            {lines
              .filter(([, value]) => value)
              .map(([label, value]) => (
                <Group key={label} role="group" aria-label={label} justify="space-between" gap="xs" fz="sm">
                  <Text inherit c="dimmed">
                    {label}
                  </Text>
                  <span className="number">{value}</span>
                </Group>
              ))}
            {warning && (
              <Text size="sm" c="orange">
                {warning}
              </Text>
            )}
          </Stack>
        );
      }}
    </Loaded>
  );
}
