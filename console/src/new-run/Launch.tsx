/** The estimate and the budget, beside the two buttons that spend credits. */
import { Button, Checkbox, Divider, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconFlask, IconPlayerPlay } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { api, SubmitRunRequestSchema } from "../api/client";
import { isTransient } from "../api/errors";
import { fingerprint, useOnce } from "../api/idempotency";
import { showRun } from "../api/runs";
import { CreditsInput, isBadAmount } from "../parts/CreditsInput";
import { parseCredits } from "../parts/format";
import { useCommon } from "../parts/messages";
import { Section } from "../parts/Page";
import { Failure } from "../parts/states";
import { Cost } from "./Cost";
import { requestOf, useDraft } from "./draft";
import { useNewRun } from "./messages";

const TRIAL_ROWS = 5n;

export function Launch(): ReactNode {
  const t = useNewRun();
  const common = useCommon();
  const navigate = useNavigate();
  const draft = useDraft();
  const request = requestOf(draft);
  const once = useOnce(SubmitRunRequestSchema);
  const submit = useMutation({
    meta: { inline: true },
    retry: (failures, error) => failures < 2 && isTransient(error),
    mutationFn: (sent: NonNullable<typeof request>) => api.runs.submitRun(once(sent)),
    onSuccess: ({ run, disposition, notes }, { sampleRows }) => {
      showRun(run!);
      const message = [t.dispositions[disposition], ...notes].filter(Boolean).join("\n");
      if (message) notifications.show({ id: message, message, className: "plain-text", autoClose: 8000 });
      if (!sampleRows) void navigate(`/runs/${run!.id}`);
    },
  });
  const isReady = request && !isBadAmount(draft.budget) && !submit.isPending;

  function send(sampleRows: bigint): void {
    const of = fingerprint(SubmitRunRequestSchema, request!);
    submit.mutate(
      { ...request!, sampleRows, budgetMicrocredits: parseCredits(draft.budget) },
      {
        onSuccess: ({ run }) =>
          useDraft.setState(sampleRows ? { trial: { runId: run!.id, of } } : { trial: undefined, fresh: false }),
      },
    );
  }

  return (
    <Section title={t.estimate}>
      {request ? (
        <Cost request={request} />
      ) : (
        <Text size="sm" c="dimmed">
          {draft.kind === "prompt" ? t.incomplete : t.noWorkflowChosen}
        </Text>
      )}
      <Divider />
      <CreditsInput
        label={common.budget}
        placeholder={draft.kind === "workflow" ? t.workflowBudget : common.noLimit}
        description={t.budgetHint}
        value={draft.budget}
        onChange={(budget) => useDraft.setState({ budget })}
      />
      <Checkbox
        size="xs"
        label={t.fresh}
        checked={draft.fresh}
        onChange={() => useDraft.setState({ fresh: !draft.fresh })}
      />
      <Failure error={submit.error} />
      {(draft.dataset?.rowCount ?? 0n) > TRIAL_ROWS && (
        <Button
          variant="default"
          leftSection={<IconFlask size={16} />}
          disabled={!isReady}
          loading={submit.isPending && !!submit.variables.sampleRows}
          onClick={({ detail }) => detail < 2 && send(TRIAL_ROWS)}
        >
          {t.tryRows(Number(TRIAL_ROWS))}
        </Button>
      )}
      <Button
        leftSection={<IconPlayerPlay size={16} />}
        disabled={!isReady}
        loading={submit.isPending && !submit.variables.sampleRows}
        // The page moves when a trial starts, which may put this button under the second click of a double click.
        onClick={({ detail }) => detail < 2 && send(0n)}
      >
        {t.start}
      </Button>
    </Section>
  );
}
