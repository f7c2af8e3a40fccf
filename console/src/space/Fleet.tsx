/** The workers, and each model's price and present limit. */
import { Badge, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconSparkles } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, type Fleet_Limit } from "../api/client";
import { modelsQuery } from "../api/queries";
import { Figure } from "../parts/Figure";
import { formatCount } from "../parts/format";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { priceText } from "../parts/ModelSelect";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { useSpaceText } from "./messages";

function Models({ limits }: { limits: Fleet_Limit[] }): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const models = useQuery(modelsQuery).data ?? [];
  const names = new Set([...limits.map(({ model }) => model), ...models.map(({ name }) => name)]);
  const items = [...names].map((name) => ({
    name,
    price: models.find((model) => model.name === name)?.price,
    limit: limits.find(({ model }) => model === name),
  }));
  return (
    <Section title={t.models} hint={t.modelsHint}>
      <ListTable
        items={items}
        keyOf={({ name }) => name}
        empty={<Empty icon={IconSparkles} title={t.noModels} hint={t.noModelsHint} />}
        columns={[
          { title: common.model, cell: ({ name }) => name },
          { title: t.price, isMinor: true, cell: ({ price }) => priceText(price) },
          {
            title: t.status,
            cell: ({ limit }) => (
              <Text size="sm" c={limit?.reason ? "orange" : limit ? undefined : "dimmed"}>
                {limit ? limit.reason || t.inUse : t.idle}
              </Text>
            ),
          },
          { title: t.jobs, kind: "number", cell: ({ limit }) => (limit ? formatCount(limit.jobs) : "—") },
          { title: t.limit, kind: "number", cell: ({ limit }) => (limit ? formatCount(limit.concurrency) : "—") },
        ]}
      />
    </Section>
  );
}

export function Fleet(): ReactNode {
  const t = useSpaceText();
  const query = useQuery({ queryKey: ["fleet"], queryFn: () => api.spaces.getFleet({}), refetchInterval: 2000 });
  return (
    <Loaded query={query}>
      {(fleet) => (
        <Stack>
          <Models limits={fleet.limits} />
          <Section title={t.workers}>
            <SimpleGrid cols={3}>
              <Figure
                label={t.workersUp}
                value={formatCount(fleet.workerCount)}
                colour={fleet.workerCount ? undefined : "red"}
              />
              <Figure label={t.workersWanted} value={formatCount(fleet.workersWanted)} />
              <Figure label={t.jobsWanted} value={formatCount(fleet.jobsWanted)} />
            </SimpleGrid>
            <ListTable
              items={fleet.workers}
              keyOf={({ id }) => id}
              columns={[
                { title: t.host, cell: ({ host }) => host },
                { title: "ID", isMinor: true, cell: ({ id }) => id },
                { title: t.version, isMinor: true, cell: ({ version }) => version },
                {
                  title: t.status,
                  cell: ({ isDraining }) => (
                    <Badge miw="max-content" color={isDraining ? "orange" : "teal"}>
                      {isDraining ? t.draining : t.ready}
                    </Badge>
                  ),
                },
                { title: t.jobs, kind: "number", cell: ({ jobs }) => formatCount(jobs) },
              ]}
            />
          </Section>
        </Stack>
      )}
    </Loaded>
  );
}
