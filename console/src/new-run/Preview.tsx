/** A dataset's first rows, by which a misread file is plain to see. */
import { Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Dataset } from "../api/client";
import { firstRowsQuery } from "../api/queries";
import { formatCount } from "../parts/format";
import { ListTable } from "../parts/ListTable";
import { Loaded } from "../parts/states";
import { useNewRun } from "./messages";

const MOST_COLUMNS = 50;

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
