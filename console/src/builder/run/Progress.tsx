/** A run from the builder: its state and cost, why it waits, its output and its steps. */
import { Accordion, Alert, Anchor, Badge, Button, Divider, Group, Paper, Stack, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { Link } from "react-router";
import { api, PauseCause, RunState, type Run } from "../../api/client";
import { showRun } from "../../api/runs";
import { CreditsInput } from "../../parts/CreditsInput";
import { formatCredits, parseCredits } from "../../parts/format";
import { useCommon } from "../../parts/messages";
import { Loaded } from "../../parts/states";
import { Steps } from "../../parts/Steps";
import { useBuilder } from "../messages";
import { Ticked } from "../small";
import { Outputs } from "./Outputs";
import { once, useTrial } from "./Trial";

const MOST_STEPS = 100;
const COLOURS = { running: "blue", paused: "orange", stopped: "gray", failed: "red", done: "green" };

function stateOf(run: Run): keyof typeof COLOURS {
  if (run.state === RunState.FINISHED) return run.failed > 0n ? "failed" : "done";
  return run.state === RunState.PAUSED ? "paused" : run.state === RunState.CANCELLED ? "stopped" : "running";
}

function Paused({ run }: { run: Run }): ReactNode {
  const t = useBuilder();
  const [budget, setBudget] = useState("");
  const [needsBudget, budgetMicrocredits] = [run.pauseCause === PauseCause.BUDGET, parseCredits(budget)];
  const resume = useMutation({
    mutationFn: () => api.runs.resumeRun({ runId: run.id, budgetMicrocredits }),
    onSuccess: showRun,
  });
  return (
    <Alert color="orange" p="sm">
      <Ticked>{run.reason}</Ticked>
      <Group gap="xs" mt="xs" align="flex-start" wrap="nowrap">
        {needsBudget && (
          <CreditsInput
            size="xs"
            aria-label={t.newBudget}
            placeholder={t.newBudget}
            value={budget}
            onChange={setBudget}
          />
        )}
        <Button
          size="xs"
          flex="none"
          disabled={needsBudget && budgetMicrocredits === undefined}
          loading={resume.isPending}
          onClick={() => resume.mutate()}
        >
          {t.resume}
        </Button>
      </Group>
    </Alert>
  );
}

function Result({ runId }: { runId: string }): ReactNode {
  const t = useBuilder();
  const { node } = useTrial();
  const result = useQuery({
    queryKey: ["trial result", runId],
    gcTime: 0,
    queryFn: async ({ signal }) => {
      let answer: string | undefined;
      for await (const { results } of api.runs.streamResults({ runId }, { signal }))
        answer = results.at(-1)?.answers[0] ?? answer;
      return answer ?? "";
    },
  });
  return (
    <Paper component="section" aria-label={t.result} withBorder p="sm">
      {node && (
        <Text size="sm" fw={600} mb={6}>
          {node}
        </Text>
      )}
      <Loaded query={result}>{(json) => <Outputs json={json} />}</Loaded>
    </Paper>
  );
}

export function Progress({ run }: { run: Run }): ReactNode {
  const [t, common] = [useBuilder(), useCommon()];
  const { steps, notes } = useTrial();
  const stop = useMutation({ mutationFn: () => api.runs.cancelRun({ runId: run.id }), onSuccess: showRun });
  const state = stateOf(run);
  return (
    <Stack gap="sm">
      <Divider />
      <Group gap="xs" mih={26}>
        <Group gap="xs" role="status" aria-label={t.run} flex={1}>
          <Badge color={COLOURS[state]}>{t.lights[state]}</Badge>
          {run.truncated > 0n && <Badge color="orange">{common.truncated}</Badge>}
          <Text size="sm">{common.credits(formatCredits(run.chargedMicrocredits))}</Text>
        </Group>
        {(state === "running" || state === "paused") && (
          <Button size="compact-sm" variant="light" color="red" loading={stop.isPending} onClick={once(stop.mutate)}>
            {t.stop}
          </Button>
        )}
        <Anchor component={Link} size="sm" to={`/runs/${run.id}`}>
          {t.openRun}
        </Anchor>
      </Group>
      {[...notes, state === "running" && run.reason].filter(Boolean).map((note, index) => (
        <Text key={index} size="xs" c="dimmed">
          {note}
        </Text>
      ))}
      {state === "paused" && <Paused run={run} />}
      {state === "failed" && (
        <Alert color="red" p="sm" className="plain-text">
          <Ticked>{run.lastFailure}</Ticked>
        </Alert>
      )}
      {state === "done" && <Result runId={run.id} />}
      {steps.length > 0 && (
        <Accordion styles={{ control: { padding: 0 }, content: { padding: 0 }, item: { border: 0 } }}>
          <Accordion.Item value="steps">
            <Accordion.Control fz="sm">{t.steps(steps.length)}</Accordion.Control>
            <Accordion.Panel>
              <Steps steps={steps.slice(-MOST_STEPS)} />
            </Accordion.Panel>
          </Accordion.Item>
        </Accordion>
      )}
    </Stack>
  );
}
