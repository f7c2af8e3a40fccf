/** One run, live. */
import { Code } from "@connectrpc/connect";
import { Alert, Anchor, Button, Container, Group, Text } from "@mantine/core";
import { IconPlugConnectedX, IconSearchOff } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, useParams } from "react-router";
import { api, Role, type PromptSpec, type Run } from "../api/client";
import { hasCode } from "../api/errors";
import { useRole, workflowsQuery } from "../api/queries";
import { useRun } from "../api/runs";
import { useLanguage } from "../language";
import { formatTime } from "../parts/format";
import { Page, Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { Verbatim } from "../parts/Steps";
import { Controls } from "./Controls";
import { Download } from "./Download";
import { useRuns } from "./messages";
import { Overview } from "./Overview";
import { Pause } from "./Reason";
import { Results } from "./Results";
import { following } from "./rows";
import { runTitle, StateBadge } from "./status";

function WorkflowLink({ run }: { run: Run }): ReactNode {
  const name = /^workflow ([^@/]+)/.exec(run.model)?.[1];
  const isSaved = useQuery(workflowsQuery).data?.some((workflow) => workflow.name === name);
  if (!name || !isSaved) return run.model;
  return (
    <Anchor component={Link} to={`/workflows/${encodeURIComponent(name)}`} inherit underline="always">
      {run.model}
    </Anchor>
  );
}

function Asked({ spec }: { spec: PromptSpec }): ReactNode {
  const t = useRuns();
  const { defaults, names = [], custom = [] } = spec.tools ?? {};
  const tools = [...(defaults ? [t.defaultTools] : []), ...names, ...custom.map(({ name }) => name)];
  const parts = [
    [t.system, spec.system],
    [t.schema, spec.schema],
    [t.tools, tools.join(", ")],
  ] as const;
  return (
    <Section title={t.prompt}>
      <Verbatim>{spec.prompt}</Verbatim>
      {parts
        .filter(([, text]) => text)
        .map(([label, text]) => (
          <div key={label}>
            <Text size="xs" c="dimmed" mb={4}>
              {label}
            </Text>
            <Verbatim>{text}</Verbatim>
          </div>
        ))}
    </Section>
  );
}

function Found({ run, isCutOff }: { run: Run; isCutOff: boolean }): ReactNode {
  const t = useRuns();
  const { language } = useLanguage();
  const isMember = useRole(Role.MEMBER);
  const description = useQuery(
    following(run, ["description"], (signal) => api.runs.describeRun({ runId: run.id }, { signal })),
  ).data;
  return (
    <Page
      isWide
      title={runTitle(run)}
      hint={
        <Group gap="xs">
          <span role="status">
            <StateBadge run={run} />
          </span>
          <span>
            {run.isWorkflow ? <WorkflowLink run={run} /> : run.model} · {formatTime(run.createTime, language)} ·{" "}
            {run.id}
          </span>
        </Group>
      }
      actions={
        <>
          <Download run={run} />
          {isMember && <Controls run={run} spec={description?.spec} />}
        </>
      }
    >
      {isCutOff && <Alert color="orange" icon={<IconPlugConnectedX size={18} />} title={t.reconnecting} />}
      <Pause run={run} />
      <Overview run={run} samples={description?.samples ?? []} />
      <Results run={run} title={t.results} />
      {description?.spec?.prompt && <Asked spec={description.spec} />}
    </Page>
  );
}

export default function RunPage(): ReactNode {
  const t = useRuns();
  const query = useRun(useParams().runId);
  if (hasCode(query.error, Code.NotFound)) {
    return (
      <Empty icon={IconSearchOff} title={t.noSuchRun} hint={t.noSuchRunHint}>
        <Button component={Link} to="/runs" variant="default">
          {t.runs}
        </Button>
      </Empty>
    );
  }
  if (query.data) return <Found key={query.data.id} run={query.data} isCutOff={query.failureCount > 0} />;
  return (
    <Container py="lg">
      <Loaded query={query}>{() => null}</Loaded>
    </Container>
  );
}
