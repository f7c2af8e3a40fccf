/** What a member can do to a run in its present state. */
import { ActionIcon, Button, Menu, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconCoins, IconDots, IconPlayerPause, IconPlayerPlay, IconRefresh } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useNavigate } from "react-router";
import { queryClient } from "../api/cache";
import { api, PauseCause, RunState, type PromptSpec, type Run } from "../api/client";
import { datasetsQuery } from "../api/queries";
import { isActive, showRun } from "../api/runs";
import { hasTools, startFrom } from "../new-run/draft";
import { confirm } from "../parts/confirm";
import { CreditsInput } from "../parts/CreditsInput";
import { formatCredits, parseCredits } from "../parts/format";
import { FormDialog } from "../parts/FormDialog";
import { useRuns } from "./messages";

function BudgetDialog({ run, onClose }: { run: Run; onClose: () => void }): ReactNode {
  const t = useRuns();
  const [text, setText] = useState("");
  const budgetMicrocredits = parseCredits(text);
  return (
    <FormDialog
      title={t.changeBudget}
      action={run.state === RunState.PAUSED ? t.saveAndResume : t.changeBudget}
      isValid={budgetMicrocredits !== undefined}
      onSubmit={async () => showRun(await api.runs.resumeRun({ runId: run.id, budgetMicrocredits }))}
      onClose={onClose}
    >
      <Text size="sm">{t.budgetHint(formatCredits(run.chargedMicrocredits))}</Text>
      <CreditsInput
        data-autofocus
        label={t.newBudget}
        description={run.budgetMicrocredits !== undefined && t.presentBudget(formatCredits(run.budgetMicrocredits))}
        value={text}
        onChange={setText}
      />
    </FormDialog>
  );
}

export function Controls({ run, spec }: { run: Run; spec: PromptSpec | undefined }): ReactNode {
  const t = useRuns();
  const navigate = useNavigate();
  const [isBudgeting, setBudgeting] = useState(false);
  const runId = run.id;
  const steer = useMutation({
    mutationFn: (call: "pauseRun" | "resumeRun" | "retryRun" | "cancelRun") =>
      call === "pauseRun" ? api.runs.pauseRun({ runId, reason: t.pausedHere }) : api.runs[call]({ runId }),
    onSuccess: showRun,
  });
  const remove = useMutation({ mutationFn: () => api.runs.deleteRun({ runId }), onSuccess: () => navigate("/runs") });
  const copy = useMutation({
    mutationFn: async (spec: PromptSpec) => {
      const datasets = await queryClient.fetchQuery(datasetsQuery);
      const dataset = datasets.find(({ id }) => id === run.datasetId);
      startFrom(spec, dataset, run.budgetMicrocredits);
      const lacks = [run.datasetId && !dataset && t.copyLacksData, hasTools(spec) && t.copyLacksReferences];
      const message = lacks.filter(Boolean).join(" ");
      if (message) notifications.show({ color: "orange", message, autoClose: 15_000 });
      await navigate("/new");
    },
  });
  const isRunning = run.state === RunState.RUNNING;
  const isPaused = run.state === RunState.PAUSED;
  const needsBudget = isPaused && run.pauseCause === PauseCause.BUDGET;
  const Toggle = isRunning ? IconPlayerPause : IconPlayerPlay;
  return (
    <>
      {needsBudget && (
        <Button leftSection={<IconCoins size={16} />} onClick={() => setBudgeting(true)}>
          {t.topUp}
        </Button>
      )}
      {(isRunning || isPaused) && !needsBudget && (
        <Button
          variant={isRunning ? "default" : "filled"}
          leftSection={<Toggle size={16} />}
          // The second click of a double click would land on the opposite action.
          onClick={({ detail }) => detail < 2 && steer.mutate(isRunning ? "pauseRun" : "resumeRun")}
        >
          {isRunning ? t.pause : t.resume}
        </Button>
      )}
      {run.failed > 0n && !isRunning && run.state !== RunState.CANCELLED && (
        <Button
          variant="default"
          leftSection={<IconRefresh size={16} />}
          loading={steer.isPending}
          onClick={({ detail }) => detail < 2 && steer.mutate("retryRun")}
        >
          {t.retry}
        </Button>
      )}
      <Menu position="bottom-end">
        <Menu.Target>
          <ActionIcon variant="default" size={36} aria-label={t.more}>
            <IconDots size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {spec?.prompt && <Menu.Item onClick={() => copy.mutate(spec)}>{t.useAgain}</Menu.Item>}
          {(isRunning || isPaused) && (
            <>
              <Menu.Item onClick={() => setBudgeting(true)}>{t.changeBudget}</Menu.Item>
              <Menu.Item c="red" onClick={() => confirm(t.cancelRun, () => steer.mutate("cancelRun"))}>
                {t.cancelRun.action}
              </Menu.Item>
            </>
          )}
          {!isActive(run) && (
            <Menu.Item c="red" onClick={() => confirm(t.deleteRun, () => remove.mutate())}>
              {t.deleteRun.action}
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
      {isBudgeting && <BudgetDialog run={run} onClose={() => setBudgeting(false)} />}
    </>
  );
}
