/** A plain table of a list that fits on a page. It scrolls sideways where the page is narrow. */
import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";

export interface Column<T> {
  title: string;
  cell: (item: T) => ReactNode;
  /** `actions` has a title only for screen readers. */
  kind?: "number" | "actions";
  /** Left out on a phone. */
  isMinor?: boolean;
  width?: number | string;
}

interface Props<T> {
  items: T[];
  keyOf: (item: T, index: number) => string | number;
  columns: Column<T>[];
  empty?: ReactNode;
  maxHeight?: number;
}

export function ListTable<T>({ items, keyOf, columns, empty, maxHeight }: Props<T>): ReactNode {
  if (items.length === 0) return empty;
  const look = ({ kind, isMinor }: Column<T>) => ({
    className: kind && "number",
    ta: kind && ("right" as const),
    visibleFrom: isMinor ? "sm" : undefined,
  });
  return (
    <div className="list-table" style={{ maxHeight }} tabIndex={maxHeight ? 0 : undefined}>
      <Table stickyHeader={maxHeight !== undefined} verticalSpacing={8}>
        <Table.Thead>
          <Table.Tr>
            {columns.map((column, index) => (
              <Table.Th key={index} w={column.width} {...look(column)}>
                {column.kind === "actions" ? <VisuallyHidden>{column.title}</VisuallyHidden> : column.title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item, place) => (
            <Table.Tr key={keyOf(item, place)}>
              {columns.map((column, index) => (
                <Table.Td key={index} {...look(column)}>
                  {column.cell(item)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}
