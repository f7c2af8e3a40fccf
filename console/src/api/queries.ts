/** What several pages read. Use each as `useQuery(modelsQuery)`. */
import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, Role, type Space } from "./client";
import { useSession } from "./session";

function query<T>(name: string, queryFn: () => Promise<T>, staleTime = 0) {
  return queryOptions({ queryKey: [name], queryFn, staleTime });
}

export const callerQuery = query("caller", () => api.spaces.getCaller({}), Infinity);
export const spacesQuery = query("spaces", async () => (await api.spaces.listSpaces({})).spaces);
export const modelsQuery = query("models", async () => (await api.spaces.listModels({})).models, 60_000);
export const toolsQuery = query("tools", async () => (await api.spaces.listTools({})).tools, 60_000);
export const presetsQuery = query("presets", async () => (await api.workflows.listPresets({})).presets);
export const workflowsQuery = query("workflows", async () => (await api.workflows.listWorkflows({})).workflows);
export const customToolsQuery = query("customTools", async () => (await api.workflows.listCustomTools({})).tools);
export const storesQuery = query("stores", async () => (await api.vectorStores.listVectorStores({})).stores);
export const datasetsQuery = query(
  "datasets",
  async () => (await api.datasets.listDatasets({ pageSize: 1000 })).datasets,
);

const FIRST_ROWS = 4;

async function firstRows(datasetId: string): Promise<string[][]> {
  const stop = new AbortController();
  for await (const { rows } of api.datasets.exportDataset({ datasetId }, { signal: stop.signal })) {
    if (rows.length === 0) continue;
    stop.abort();
    return rows.slice(0, FIRST_ROWS).map(({ cells }) => cells.map((cell) => cell.slice(0, 300)));
  }
  return [];
}

export function firstRowsQuery(id: string) {
  return queryOptions({ queryKey: ["preview", id], queryFn: () => firstRows(id), staleTime: Infinity });
}

/** Whether the key has this role or a higher one. */
export function useRole(least: Role): boolean {
  return (useQuery(callerQuery).data?.role ?? Role.UNSPECIFIED) >= least;
}

/** The space that the console works in. */
export function useSpace(): Space | undefined {
  const own = useQuery(callerQuery).data?.space;
  const name = useSession().space || own;
  return useQuery(spacesQuery).data?.find((space) => space.name === name);
}
