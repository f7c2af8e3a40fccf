import type { Page } from "@playwright/test";
import type { Server } from "./server";

/** Starts a run over a table, as a user of the command would, and gives its id. */
export async function startRun(server: Server, rows: object[], ...flags: string[]): Promise<string> {
  const input = server.write("input.jsonl", rows.map((row) => JSON.stringify(row)).join("\n"));
  const words = ["run", "--input", input, "--model", "small", "--prompt", "{{text}}", "--detach", ...flags];
  await server.command(...words);
  return (await server.api.runs.listRuns({})).runs[0]!.id;
}

export const numbered = (count: number) => Array.from({ length: count }, (_, index) => ({ text: `item ${index + 1}` }));

/** The results' row at this place, from 1. */
export const gridRow = (page: Page, place: number) => page.locator(`[role=row][aria-rowindex="${place + 1}"]`);

export const figure = (page: Page, name: string) => page.getByRole("group", { name, exact: true });

export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });

export const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });

export const dialog = (page: Page) => page.getByRole("dialog");

/** Holds a provider's answers back until `open` is called. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
