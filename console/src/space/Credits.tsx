import { Anchor, Box, Button, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconCoins } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense, useState, type ReactNode } from "react";
import { Link } from "react-router";
import { api, Role, type GetCreditsResponse, type Spending } from "../api/client";
import { useRole } from "../api/queries";
import { useLanguage } from "../language";
import type { Point } from "../parts/Chart";
import { Figure } from "../parts/Figure";
import { formatCount, formatCredits, formatTime } from "../parts/format";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { BalanceDialog } from "./BalanceDialog";
import { useSpaceText } from "./messages";

const Chart = lazy(() => import("../parts/Chart"));
const DAYS = 30;
const DAY_MS = 86_400_000;
const LIST_HEIGHT = 300;

function lastDays(byDay: Spending[], now: number): Point[] {
  return Array.from({ length: DAYS }, (_, index) => {
    const time = now - (DAYS - 1 - index) * DAY_MS;
    const day = new Date(time).toISOString().slice(0, 10);
    const charged = byDay.find(({ name }) => name === day)?.chargedMicrocredits ?? 0n;
    return { time, value: Number(charged) / 1e6, text: formatCredits(charged) };
  });
}

function Breakdown({ title, items, areRuns }: { title: string; items: Spending[]; areRuns?: boolean }): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const link = (name: string): ReactNode => (
    <Anchor component={Link} to={`/runs/${name}`} inherit>
      {name}
    </Anchor>
  );
  if (items.length === 0) return null;
  return (
    <Section title={title}>
      <ListTable
        items={items}
        maxHeight={LIST_HEIGHT}
        keyOf={({ name }) => name}
        columns={[
          { title: common.name, cell: ({ name }) => (areRuns ? link(name) : name) },
          { title: t.calls, kind: "number", cell: ({ calls }) => formatCount(calls) },
          { title: t.tabs.credits, kind: "number", cell: (item) => formatCredits(item.chargedMicrocredits) },
        ]}
      />
    </Section>
  );
}

function Shown({ credits, now }: { credits: GetCreditsResponse; now: number }): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const { language } = useLanguage();
  const [isChanging, setChanging] = useState(false);
  const space = credits.space!;
  const change = useRole(Role.ADMINISTRATOR) && (
    <Button size="xs" onClick={() => setChanging(true)}>
      {t.changeBalance}
    </Button>
  );
  const formatDay = (time: number): string =>
    new Date(time).toLocaleDateString(language, { month: "short", day: "numeric", timeZone: "UTC" });
  return (
    <Stack>
      <Section title={t.tabs.credits} actions={change}>
        <SimpleGrid cols={{ base: 2, sm: 4 }}>
          <Figure
            label={t.balance}
            value={space.balanceMicrocredits === undefined ? common.noLimit : formatCredits(space.balanceMicrocredits)}
          />
          <Figure label={t.spent} value={formatCredits(space.chargedMicrocredits)} />
          <Figure label={t.held} value={formatCredits(space.heldMicrocredits)} note={t.heldHint} />
          <Figure label={t.unconfirmed} value={formatCount(credits.unconfirmedCalls)} note={t.unconfirmedHint} />
        </SimpleGrid>
        {credits.byDay.length === 0 ? (
          <Empty icon={IconCoins} title={t.nothingSpent} />
        ) : (
          <Box h={200} mt="xs">
            <Text size="xs" c="dimmed">
              {t.byDay}
            </Text>
            <Suspense>
              <Chart
                title={t.byDay}
                points={lastDays(credits.byDay, now)}
                shape="bars"
                colour="indigo"
                height={180}
                formatTime={formatDay}
              />
            </Suspense>
          </Box>
        )}
      </Section>
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        <Breakdown title={t.byModel} items={credits.byModel} />
        <Breakdown title={t.byRun} items={credits.byRun} areRuns />
        <Breakdown title={t.byTool} items={credits.byTool} />
        {credits.grants.length > 0 && (
          <Section title={t.grants}>
            <ListTable
              items={credits.grants}
              maxHeight={LIST_HEIGHT}
              keyOf={(_, index) => index}
              columns={[
                { title: t.time, cell: (grant) => formatTime(grant.createTime, language) },
                { title: t.amount, kind: "number", cell: (grant) => formatCredits(grant.microcredits) },
              ]}
            />
          </Section>
        )}
      </SimpleGrid>
      {isChanging && <BalanceDialog space={space} onClose={() => setChanging(false)} />}
    </Stack>
  );
}

export function Credits(): ReactNode {
  const query = useQuery({ queryKey: ["credits"], queryFn: () => api.spaces.getCredits({}), refetchInterval: 5000 });
  return <Loaded query={query}>{(credits) => <Shown credits={credits} now={query.dataUpdatedAt} />}</Loaded>;
}
