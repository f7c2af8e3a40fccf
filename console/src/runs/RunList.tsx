/** The space's runs, newest first. The list is polled, since a stream for each would take every connection. */
import { Anchor, Button, Group, Paper, Text } from "@mantine/core";
import { IconListDetails, IconPlus } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { Link } from "react-router";
import { api, Role, type Run } from "../api/client";
import { useRole } from "../api/queries";
import { endedRows } from "../api/runs";
import { useLanguage } from "../language";
import { formatCount, formatCredits, formatTime } from "../parts/format";
import { ListTable, type Column } from "../parts/ListTable";
import { Page } from "../parts/Page";
import { Empty, Failure, Loaded } from "../parts/states";
import { useRuns } from "./messages";
import { reasonIn } from "./reasons";
import { RunBar, runTitle, StateBadge } from "./status";

const PAGE_SIZE = 30;
const POLL_MS = 2000;

function Note({ children }: { children: string }): ReactNode {
  return (
    <Text size="xs" c="dimmed" lineClamp={1} title={children} className="plain-text" mt={2}>
      {children}
    </Text>
  );
}

export default function RunList(): ReactNode {
  const t = useRuns();
  const { language } = useLanguage();
  const [tokens, setTokens] = useState<string[]>([]);
  const query = useQuery({
    queryKey: ["runs", tokens.at(-1)],
    queryFn: () => api.runs.listRuns({ pageSize: PAGE_SIZE, pageToken: tokens.at(-1) }),
    refetchInterval: POLL_MS,
    placeholderData: keepPreviousData,
  });
  const next = query.data?.nextPageToken;
  const start = useRole(Role.MEMBER) && (
    <Button component={Link} to="/new" leftSection={<IconPlus size={16} />}>
      {t.newRun}
    </Button>
  );
  const columns: Column<Run>[] = [
    {
      title: t.run,
      cell: (run) => (
        <>
          <Anchor component={Link} to={`/runs/${run.id}`} size="sm" fw={600} lineClamp={1} className="plain-text">
            {runTitle(run)}
          </Anchor>
          <Note>{run.datasetName ? `${run.model} · ${run.id}` : run.id}</Note>
        </>
      ),
    },
    {
      title: t.status,
      width: "22%",
      cell: (run) => (
        <>
          <StateBadge run={run} />
          {run.reason && <Note>{reasonIn(language, run.reason)}</Note>}
        </>
      ),
    },
    {
      title: t.progress,
      width: "22%",
      isMinor: true,
      cell: (run) => (
        <>
          <RunBar run={run} size={6} />
          <Note>
            {t.endedOf(formatCount(endedRows(run)), formatCount(run.rows)) +
              (run.failed ? ` · ${t.counts.failed(formatCount(run.failed))}` : "")}
          </Note>
        </>
      ),
    },
    { title: t.credits, kind: "number", cell: (run) => formatCredits(run.chargedMicrocredits) },
    { title: t.started, kind: "number", isMinor: true, cell: (run) => formatTime(run.createTime, language) },
  ];
  return (
    <Page title={t.runs} actions={!!query.data?.runs.length && start}>
      {query.data && <Failure error={query.error} />}
      <Paper withBorder px="xs" py={4}>
        <Loaded query={query}>
          {({ runs }) => (
            <ListTable
              items={runs}
              keyOf={(run) => run.id}
              columns={columns}
              empty={
                <Empty icon={IconListDetails} title={t.noRuns} hint={t.noRunsHint}>
                  {start}
                </Empty>
              }
            />
          )}
        </Loaded>
      </Paper>
      {(next || tokens.length > 0) && (
        <Group justify="center" gap="xs">
          <Button variant="default" disabled={tokens.length === 0} onClick={() => setTokens(tokens.slice(0, -1))}>
            {t.newer}
          </Button>
          <Button
            variant="default"
            disabled={!next || query.isPlaceholderData}
            onClick={() => setTokens([...tokens, next!])}
          >
            {t.older}
          </Button>
        </Group>
      )}
    </Page>
  );
}
