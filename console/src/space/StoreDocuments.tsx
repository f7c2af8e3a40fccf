/** One vector store's documents. Adding some is a run, whose cost is shown first. */
import { create } from "@bufbuild/protobuf";
import { Anchor, Badge, Button, Group, Stack, Text } from "@mantine/core";
import { IconFiles } from "@tabler/icons-react";
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "react-router";
import { refresh } from "../api/cache";
import { api, SubmitRunRequestSchema, type Dataset } from "../api/client";
import { useOnce } from "../api/idempotency";
import { endedRows, showRun, useRun } from "../api/runs";
import { CreditsInput, isBadAmount } from "../parts/CreditsInput";
import { DatasetInput } from "../parts/DatasetInput";
import { formatCount, formatCredits, parseCredits } from "../parts/format";
import { FormDialog } from "../parts/FormDialog";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { Section } from "../parts/Page";
import { Empty, Failure, Loaded } from "../parts/states";
import { Pause, Wait } from "../runs/Reason";
import { RunBar, StateBadge } from "../runs/status";
import { AddButton, DeleteButton } from "./actions";
import { useSpaceText } from "./messages";

const PAGE_SIZE = 1000;

function AddDialog({
  store,
  onStart,
  onClose,
}: {
  store: string;
  onStart: (runId: string) => void;
  onClose: () => void;
}): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const once = useOnce(SubmitRunRequestSchema);
  const [dataset, setDataset] = useState<Dataset>();
  const [budget, setBudget] = useState("");
  const request = { vectorStore: store, datasetId: dataset?.id };
  const estimate = useQuery({
    queryKey: ["estimate", request],
    queryFn: () => api.runs.estimateRun(request),
    enabled: !!dataset,
  });
  async function start(): Promise<void> {
    const { run } = await api.runs.submitRun(
      once(create(SubmitRunRequestSchema, { ...request, budgetMicrocredits: parseCredits(budget) })),
    );
    showRun(run!);
    onStart(run!.id);
  }
  return (
    <FormDialog
      title={t.addDocuments}
      action={t.add}
      isValid={!!dataset && !isBadAmount(budget)}
      onSubmit={start}
      onClose={onClose}
    >
      <DatasetInput documentsOnly value={dataset} onChange={setDataset} />
      {estimate.data && (
        <Text size="sm">{t.embeddingCost(common.credits(formatCredits(estimate.data.expectedMicrocredits)))}</Text>
      )}
      <Failure error={estimate.error} />
      <CreditsInput label={common.budget} placeholder={common.noLimit} value={budget} onChange={setBudget} />
    </FormDialog>
  );
}

function Adding({ runId }: { runId: string }): ReactNode {
  const t = useSpaceText();
  const run = useRun(runId).data;
  const ended = run && endedRows(run);
  useEffect(() => void refresh("documents", "stores"), [ended]);
  if (!run) return null;
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <StateBadge run={run} />
        <Anchor component={Link} to={`/runs/${runId}`} size="sm">
          {t.seeRun}
        </Anchor>
        <Text size="sm" c="red">
          {run.lastFailure}
        </Text>
      </Group>
      <RunBar run={run} size={6} />
      <Wait run={run} />
      <Pause run={run} />
    </Stack>
  );
}

export function StoreDocuments({ store }: { store: string }): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const [isAdding, setAdding] = useState(false);
  const [runId, setRunId] = useState<string>();
  const query = useInfiniteQuery({
    queryKey: ["documents", store],
    queryFn: async ({ pageParam: after }) => (await api.vectorStores.listVectorDocuments({ store, after })).documents,
    initialPageParam: "",
    getNextPageParam: (page) => page[PAGE_SIZE - 1]?.name,
  });
  return (
    <Section
      title={t.documentsOf(store)}
      actions={<AddButton label={t.addDocuments} onClick={() => setAdding(true)} />}
    >
      {runId && <Adding runId={runId} />}
      <Loaded query={query}>
        {({ pages }) => (
          <ListTable
            items={pages.flat()}
            keyOf={({ name }) => name}
            empty={<Empty icon={IconFiles} title={t.noDocuments} />}
            columns={[
              {
                title: common.name,
                cell: ({ name, isWhole }) => (
                  <span className="plain-text">
                    {name} {!isWhole && <Badge color="orange">{t.partial}</Badge>}
                  </span>
                ),
              },
              { title: t.chunks, kind: "number", cell: ({ chunks }) => formatCount(chunks) },
              {
                title: t.actions,
                kind: "actions",
                cell: ({ name }) => (
                  <DeleteButton
                    name={name}
                    text={t.deleteChunksHint}
                    changes={["documents", "stores"]}
                    onDelete={() => api.vectorStores.removeVectorDocument({ store, name })}
                  />
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {query.hasNextPage && (
        <Button variant="default" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
          {t.showMore}
        </Button>
      )}
      {isAdding && <AddDialog store={store} onStart={setRunId} onClose={() => setAdding(false)} />}
    </Section>
  );
}
