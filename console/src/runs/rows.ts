/** The rows that are in view, fetched by the page. A page is fetched again once the run has moved on. */
import { useDebouncedValue } from "@mantine/hooks";
import { useQueries, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { api, type ListedRow, type ListRowsResponse, type Run } from "../api/client";
import { endedRows } from "../api/runs";

const CELL_CHARS = 200;
const REFRESH_MS = 500;
/** While the scroll bar is dragged, the pages that fly by are not asked for. */
const DRAG_MS = 60;

function versionOf(run: Run): string {
  return [endedRows(run), run.failed, run.steps, run.changeTime?.seconds, run.changeTime?.nanos].join();
}

/** Options for a query of something that changes as `run` does. What it shows is never blanked meanwhile. */
export function following<T>(run: Run, key: unknown[], fetchIt: (signal: AbortSignal) => Promise<T>) {
  const version = versionOf(run);
  return {
    queryKey: [...key, run.id],
    queryFn: async ({ signal }: { signal: AbortSignal }) => ({ version, value: await fetchIt(signal) }),
    refetchInterval: ({ state }: { state: { data?: { version: string } } }) =>
      state.data?.version !== version && REFRESH_MS,
    select: (data: { version: string; value: T }) => data.value,
    structuralSharing: false,
    staleTime: Infinity,
    gcTime: 10_000,
  };
}

/** The columns, and a few rows to size them by. */
export function useHead(runId: string): UseQueryResult<ListRowsResponse> {
  return useQuery({
    queryKey: ["head", runId],
    queryFn: ({ signal }) => api.runs.listRows({ runId, limit: 20, maxCellChars: 60 }, { signal }),
    staleTime: Infinity,
  });
}

interface Range {
  onlyFailed: boolean;
  first: number;
  last: number;
  total: number;
  columns: number;
}

export function useRows(run: Run, range: Range): { rowAt: (index: number) => ListedRow | undefined; error: unknown } {
  const { onlyFailed, first, last, total, columns } = range;
  const size = columns > 50 ? 20 : 100;
  const firstPage = Math.floor(Math.max(0, first - size / 2) / size);
  const lastPage = Math.floor(Math.min(total - 1, last + size / 2) / size);
  const [settledPage] = useDebouncedValue(firstPage, DRAG_MS);

  async function fetchPage(page: number, signal: AbortSignal): Promise<ListedRow[]> {
    const rows: ListedRow[] = [];
    // Fewer rows come than were asked for if they are large.
    while (rows.length < Math.min(size, total - page * size)) {
      const request = {
        offset: BigInt(page * size + rows.length),
        limit: size - rows.length,
        maxCellChars: CELL_CHARS,
      };
      const reply = await api.runs.listRows({ runId: run.id, onlyFailed, ...request }, { signal });
      if (reply.rows.length === 0) break;
      rows.push(...reply.rows);
    }
    return rows;
  }

  const pages = useQueries({
    queries: Array.from({ length: lastPage - firstPage + 1 }, (_, index) => firstPage + index).map((page) => ({
      ...following(run, ["rows", onlyFailed, page], (signal) => fetchPage(page, signal)),
      enabled: Math.abs(settledPage - firstPage) <= 1,
    })),
  });
  return {
    rowAt: (index) => pages[Math.floor(index / size) - firstPage]?.data?.[index % size],
    error: pages.find((page) => page.error && !page.data)?.error,
  };
}
