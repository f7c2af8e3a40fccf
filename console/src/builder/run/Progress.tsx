/** A run from the builder: its state and cost, why it waits, its output and its steps. */
import { Accordion, Alert, Anchor, Badge, Button, Divider, Group, Paper, Stack, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, RunState, type Run } from "../../api/client";
import { showRun } from "../../api/runs";
import { formatCredits } from "../../parts/format";
import { useCommon } from "../../parts/messages";
import { Loaded } from "../../parts/states";
import { Steps } from "../../parts/Steps";
import { Controls } from "../../runs/Controls";
import { Pause, Wait } from "../../runs/Reason";
import { StateBadge } from "../../runs/status";
import { useBuilder } from "../messages";
import { Ticked } from "../small";
import { Outputs } from "./Outputs";
import { once, useTrial } from "./Trial";

const MOST_STEPS = 100;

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
  const isFinished = run.state === RunState.FINISHED;
  const isOpen = run.state === RunState.RUNNING || run.state === RunState.PAUSED;
  return (
    <Stack gap="sm">
      <Divider />
      <Group gap="xs" mih={26}>
        <Group gap="xs" role="status" aria-label={t.run} flex={1}>
          <StateBadge run={run} />
          {run.truncated > 0n && <Badge color="orange">{common.truncated}</Badge>}
          <Text size="sm">{common.credits(formatCredits(run.chargedMicrocredits))}</Text>
        </Group>

        <Anchor component={Link} size="sm" to={`/runs/${run.id}`}>
          {t.openRun}
        </Anchor>
      </Group>
      {notes.map((note, index) => (
        <Text key={index} size="xs" c="dimmed">
          {note}
        </Text>
      ))}
      <Pause run={run} />
      {isOpen && (
        <Group gap="xs">
          <Button variant="light" color="red" loading={stop.isPending} onClick={once(stop.mutate)}>
            {t.stop}
          </Button>
          <Controls run={run} spec={undefined} />
        </Group>
      )}
      <Wait run={run} />
      {isFinished && run.failed > 0n && (
        <Alert color="red" p="sm" className="plain-text">
          <Ticked>{run.lastFailure}</Ticked>
        </Alert>
      )}
      {isFinished && run.failed === 0n && <Result runId={run.id} />}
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
