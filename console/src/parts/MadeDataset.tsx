/** A dataset that a node gave: its first rows and, for an agent's, the run that has them all. */
import { Anchor, Group, Paper, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { firstRowsQuery } from "../api/queries";
import { formatCount } from "./format";
import { useCommon } from "./messages";
import { Loaded } from "./states";

const MOST_COLUMNS = 8;

export interface Made {
  id: string;
  rows: number;
  columns: string[];
  run?: string;
}

/** A model's answer may have this shape too, so nothing in it is taken on trust. */
export function isDataset(value: unknown): value is Made {
  const { id, rows, columns, run = "run-0" } = (value ?? {}) as Record<string, unknown>;
  const isId = (text: unknown, kind: string): boolean =>
    typeof text === "string" && new RegExp(`^${kind}-[0-9a-f]+$`).test(text);
  const areNames = Array.isArray(columns) && columns.every((column) => typeof column === "string");
  return isId(id, "dataset") && isId(run, "run") && typeof rows === "number" && areNames;
}

export function NestedRunLink({ run }: Pick<Made, "run">): ReactNode {
  const t = useCommon();
  return (
    run && (
      <Anchor component={Link} to={`/runs/${run}`} size="sm" underline="always">
        {t.allAnswers}
      </Anchor>
    )
  );
}

export function MadeDataset({ id, rows, columns, run }: Made): ReactNode {
  const t = useCommon();
  const query = useQuery(firstRowsQuery(id));
  // Answers are the last columns.
  const shown = [...columns.entries()].slice(-MOST_COLUMNS);
  return (
    <Stack gap={6}>
      <Group justify="space-between" gap="xs">
        <Text size="sm">{`${t.rows(formatCount(rows))} · ${t.columns(formatCount(columns.length))}`}</Text>
        <NestedRunLink run={run} />
      </Group>
      <Loaded query={query}>
        {(first) =>
          first.map((cells, row) => (
            <Paper key={row} withBorder p="xs">
              {shown.map(([index, column]) => (
                <Text key={index} size="sm" lineClamp={5} className="plain-text">
                  <Text span size="xs" c="dimmed">
                    {column}
                  </Text>{" "}
                  {cells[index]}
                </Text>
              ))}
            </Paper>
          ))
        }
      </Loaded>
    </Stack>
  );
}
