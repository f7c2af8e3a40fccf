/** From a file to a run: data, then a prompt or a workflow, with the cost beside them. */
import { Anchor, Button, Grid, Group, SegmentedControl, Stack } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { lazy, Suspense, useEffect, useRef, type ReactNode } from "react";
import { Link, useSearchParams } from "react-router";
import { Role, SubmitRunRequestSchema } from "../api/client";
import { fingerprint } from "../api/idempotency";
import { useRole } from "../api/queries";
import { useRun } from "../api/runs";
import { DatasetInput } from "../parts/DatasetInput";
import { formatCredits } from "../parts/format";
import { useCommon } from "../parts/messages";
import { Page, Section } from "../parts/Page";
import { Empty, Loading } from "../parts/states";
import { Pause, Wait } from "../runs/Reason";
import { Results } from "../runs/Results";
import { StateBadge } from "../runs/status";
import { changeSpec, clearDraft, requestOf, useDraft, type Draft } from "./draft";
import { Launch } from "./Launch";
import { useNewRun } from "./messages";
import { Preview } from "./Preview";
import { PromptForm } from "./PromptForm";

const WorkflowForm = lazy(() => import("./WorkflowForm"));

function Trial({ runId, of }: NonNullable<Draft["trial"]>): ReactNode {
  const t = useNewRun();
  const common = useCommon();
  const request = requestOf(useDraft());
  const run = useRun(runId).data;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.scrollIntoView({ block: "nearest" });
  }, []);
  if (!run) return null;
  const hint = (
    <Group gap="xs">
      <StateBadge run={run} />
      {t.trialCost(common.credits(formatCredits(run.chargedMicrocredits)))}{" "}
      {(!request || fingerprint(SubmitRunRequestSchema, request) !== of) && t.trialIsOld}
      <Anchor component={Link} to={`/runs/${runId}`} inherit underline="always">
        {t.openTrial}
      </Anchor>
      <Wait run={run} />
    </Group>
  );
  return (
    <Stack ref={box} mih={310}>
      <Pause run={run} />
      <Results run={run} title={t.trial} hint={hint} />
    </Stack>
  );
}

export default function NewRun(): ReactNode {
  const t = useNewRun();
  const { kind, dataset, trial } = useDraft();
  const isLinked = useSearchParams()[0].has("workflow");
  useEffect(() => {
    if (isLinked) useDraft.setState({ kind: "workflow" });
  }, [isLinked]);
  if (!useRole(Role.MEMBER)) return <Empty icon={IconLock} title={t.viewersCannot} hint={t.viewersCannotHint} />;

  const kinds = (
    <SegmentedControl
      size="xs"
      aria-label={t.task}
      value={kind}
      data={(["prompt", "workflow"] as const).map((value) => ({ value, label: t[value] }))}
      onChange={(kind) => useDraft.setState({ kind: kind as Draft["kind"] })}
    />
  );
  return (
    <Page
      title={t.title}
      actions={
        <Button variant="subtle" color="gray" size="compact-sm" onClick={clearDraft}>
          {t.clear}
        </Button>
      }
    >
      <Grid align="flex-start">
        <Grid.Col span={{ base: 12, md: 8.5 }} miw={0}>
          <Stack>
            <Section title={t.data} hint={!dataset && t.dataHint}>
              <DatasetInput
                attachPdfs
                value={dataset}
                onChange={(dataset, files) => {
                  useDraft.setState({ dataset });
                  changeSpec({ files });
                }}
              />
              {dataset && <Preview dataset={dataset} />}
            </Section>
            <Section title={t.task} actions={kinds}>
              <Suspense fallback={<Loading />}>{kind === "prompt" ? <PromptForm /> : <WorkflowForm />}</Suspense>
            </Section>
          </Stack>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 3.5 }} pos="sticky" top="calc(var(--header-height) + 8px)">
          <Launch />
        </Grid.Col>
      </Grid>
      {trial && <Trial key={trial.runId} {...trial} />}
    </Page>
  );
}
