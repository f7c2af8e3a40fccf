/** Times the console in Chromium, small and large, and prints a table. It asserts only that the answers are right. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { expect, test, type Browser, type Page } from "@playwright/test";
import { button, field, gridRow } from "../tests/support/runs";
import { Server } from "../tests/support/server";

const ROWS = [10_000, 1_000_000];
const NODES = [20, 200];
const REPEATS = 3;

const table = ["| What | Size | Seconds |", "|---|---|---|"];
const count = (number: number) => number.toLocaleString("en");
const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
const review = (row: number) => `배송이 빠르고 포장도 꼼꼼했어요 ${row}`;
const answer = (row: number) => crc32(review(row)).toString(16).padStart(8, "0");

async function seconds(act: () => Promise<unknown>) {
  const start = performance.now();
  await act();
  return (performance.now() - start) / 1000;
}

function report(what: string, size: string, times: number[]) {
  table.push(`| ${what} | ${size} | ${times.toSorted((a, b) => a - b)[times.length >> 1]!.toFixed(2)} |`);
}

/** Looks at every frame, where Playwright's own waiting backs off to half a second. */
const shown = (page: Page, selector: string, text = "", least = 1) =>
  page.waitForFunction(
    ([selector, text, least]) =>
      [...document.querySelectorAll(selector)].filter((it) => it.textContent.includes(text)).length >= least,
    [selector, text, least] as const,
  );

const answered = (page: Page, row: number) => shown(page, `[role=row][aria-rowindex="${row + 1}"]`, answer(row));

async function timeFirstLoad(browser: Browser, server: Server) {
  const times = [];
  let bytes = 0;
  while (times.length < REPEATS) {
    const page = await browser.newPage();
    times.push(await seconds(() => page.goto(server.url).then(() => shown(page, "input[type=password]"))));
    bytes = await page.evaluate(() =>
      performance
        .getEntries()
        .reduce((sum, entry) => sum + ((entry as PerformanceResourceTiming).transferSize ?? 0), 0),
    );
    await page.close();
  }
  report("First load, to the sign-in form", `${Math.round(bytes / 1024)} KiB over the wire`, times);
}

/** As a link does: the page is loaded anew, from the browser's cache. */
async function timeOpening(page: Page, url: string, ready: () => Promise<unknown>) {
  await page.goto("about:blank");
  return seconds(() => page.goto(url).then(ready));
}

async function timeRows(page: Page, server: Server, rows: number) {
  const lines = Array.from({ length: rows }, (_, index) => `${index + 1},${review(index + 1)}`);
  const input = `id,review\n${lines.join("\n")}\n`;
  const path = server.write(`${rows}.csv`, input);
  const size = `${count(rows)} rows`;
  await page.goto(`${server.url}/#/new`);
  await button(page, "Clear the form").click();
  const upload = await seconds(async () => {
    await page.locator("input[type=file]").setInputFiles(path);
    await shown(page, "td", review(1));
  });
  await expect(page.getByText(`${size} · 2 columns`)).toBeVisible();
  report("Upload a CSV, to its preview", `${size}, ${mebibytes(Buffer.byteLength(input))}`, [upload]);

  // A prompt for each size, so that the larger run reuses nothing.
  await field(page, "System message").fill(size);
  await field(page, "Prompt").fill("{{review}}");
  await field(page, "Model").fill("fast");
  await page.keyboard.press("Escape");
  await button(page, "Start the run").click();
  await page.waitForURL(/#\/runs\/run-/);
  const url = page.url();
  await page.goto("about:blank");
  await server.command("watch", url.split("/").at(-1)!);

  const [openings, jumps] = [[], []] as [number[], number[]];
  while (openings.length < REPEATS) {
    openings.push(await timeOpening(page, url, () => answered(page, 1)));
    await page.getByRole("grid").focus();
    jumps.push(await seconds(() => page.keyboard.press("End").then(() => answered(page, rows))));
    await expect(gridRow(page, rows)).toContainText(review(rows));
  }
  report("Open a finished run, to its first answers", size, openings);
  report("Press End, to its last row", size, jumps);

  await button(page, "Download").click();
  const item = page.getByRole("menuitem", { name: "CSV" });
  await item.hover();
  let saved = "";
  const download = await seconds(async () => {
    const [file] = await Promise.all([page.waitForEvent("download"), item.click()]);
    saved = await file.path();
  });
  const output = readFileSync(saved);
  const written = output.toString().trim().split(/\r?\n/).slice(1);
  expect(written.length).toBe(rows);
  expect(written.find((line, index) => line !== `${lines[index]},${answer(index + 1)},ok`)).toBeUndefined();
  report("Download it as CSV", `${size}, ${mebibytes(output.length)}`, [download]);
}

async function timeWorkflow(page: Page, server: Server, nodes: number) {
  const names = Array.from({ length: nodes }, (_, index) => `n${index}`);
  const settings = (index: number) =>
    index === 0 ? "type: start" : index === nodes - 1 ? "type: end" : 'type: llm, model: fast, prompt: "{{input}}"';
  const source = [
    "nodes:",
    ...names.map((name, index) => `  ${name}: {${settings(index)}}`),
    "edges:",
    ...names.slice(1).map((name, index) => `  - ${names[index]} -> ${name}`),
  ].join("\n");
  const name = `chain-${nodes}`;
  expect((await server.api.workflows.saveWorkflow({ name, source })).faults).toEqual([]);
  const times = [];
  while (times.length < REPEATS) {
    const drawn = () => shown(page, ".react-flow__edge", "", nodes - 1);
    times.push(await timeOpening(page, `${server.url}/#/workflows/${name}`, drawn));
    await expect(page.locator(".react-flow__node")).toHaveCount(nodes);
  }
  report("Open a workflow, to its last edge", `${nodes} nodes, laid out on opening`, times);
}

test("timing", async ({ browser, page }) => {
  const standIn = spawn(process.env.STAND_IN!, { stdio: ["pipe", "pipe", "inherit"] });
  const folder = mkdtempSync(join(tmpdir(), "rowcall-console-"));
  let server: Server | undefined;
  try {
    await once(standIn, "spawn");
    const url = String(await once(standIn.stdout, "data")).trim();
    server = new Server(folder, url, '[models.fast]\nprovider = "test"\nname = "fast"\nconcurrency = 100\n');
    await server.start();
    await timeFirstLoad(browser, server);
    await page.addInitScript((key) => location.host && sessionStorage.setItem("rowcall-key", key), server.key);
    for (const nodes of NODES) await timeWorkflow(page, server, nodes);
    for (const rows of ROWS) await timeRows(page, server, rows);
    console.log(`\nChromium ${browser.version()}\n\n${table.join("\n")}\n`);
  } finally {
    standIn.kill();
    await server?.stop();
    rmSync(folder, { recursive: true });
  }
});
