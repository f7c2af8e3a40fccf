/** A dataset's first rows, by which a misread file is plain to see. */
import { Text } from "@mantine/core";
import { queryOptions, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, type Dataset } from "../api/client";
import { formatCount } from "../parts/format";
import { ListTable } from "../parts/ListTable";
import { Loaded } from "../parts/states";
import { useNewRun } from "./messages";

const ROWS = 4;
const MOST_COLUMNS = 50;

async function firstRows(datasetId: string): Promise<string[][]> {
  const stop = new AbortController();
  for await (const { rows } of api.datasets.exportDataset({ datasetId }, { signal: stop.signal })) {
    if (rows.length === 0) continue;
    stop.abort();
    return rows.slice(0, ROWS).map(({ cells }) => cells.map((cell) => cell.slice(0, 300)));
  }
  return [];
}

export function firstRowsQuery(id: string) {
  return queryOptions({ queryKey: ["preview", id], queryFn: () => firstRows(id), staleTime: Infinity });
}

export function Preview({ dataset: { id, columns } }: { dataset: Dataset }): ReactNode {
  const t = useNewRun();
  const query = useQuery(firstRowsQuery(id));
  return (
    <Loaded query={query}>
      {(rows) => (
        <>
          <ListTable
            items={rows}
            maxHeight={240}
            keyOf={(_, index) => index}
            columns={columns.slice(0, MOST_COLUMNS).map((title, index) => ({
              title,
              cell: (cells: string[]) => (
                <Text fz={13} truncate maw={380}>
                  {cells[index]}
                </Text>
              ),
            }))}
          />
          {columns.length > MOST_COLUMNS && (
            <Text size="xs" c="dimmed">
              {t.moreColumns(formatCount(columns.length - MOST_COLUMNS))}
            </Text>
          )}
        </>
      )}
    </Loaded>
  );
}
