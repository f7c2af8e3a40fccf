import { expect, expectAccessible, test } from "./support/fixtures";
import { button, dialog, field, figure, gate, gridRow, numbered, startRun } from "./support/runs";

test("a run pauses at its budget, is topped up, and has its failed rows retried", async ({
  page,
  open,
  server,
  provider,
}) => {
  provider.answer = ({ prompt }) => (prompt === "item 7" ? { status: 400, message: "no sevens" } : `Re: ${prompt}`);
  const id = await startRun(server, numbered(10), "--budget", "3");
  await open("/runs");
  await expect(page.getByRole("row", { name: id })).toContainText("Paused");
  await expectAccessible(page);
  await page.getByRole("link", { name: "input.jsonl" }).click();
  await expect(page.getByRole("alert")).toContainText("The next call does not fit the budget");
  await expect(gridRow(page, 10)).toContainText("Pending");

  await button(page, "Top up").click();
  await field(page, "New total budget").fill("2");
  await page.keyboard.press("Enter");
  await expect(dialog(page).getByRole("alert")).toBeVisible();
  await field(page, "New total budget").fill("10.000001");
  await page.keyboard.press("Enter");
  await expect(page.getByText("9 ok · 1 failed")).toBeVisible();
  await expect(gridRow(page, 10)).toContainText("Re: item 10");
  await expect(figure(page, "Credits spent")).toHaveText("Credits spent9of a budget of 10.000001");

  await page.getByText("Failed 1").click();
  await expect(gridRow(page, 1)).toContainText(/^7Failed.*no sevens/);
  await expect(gridRow(page, 2)).toHaveCount(0);
  await expectAccessible(page);
  provider.answer = () => "fine now";
  await button(page, "Retry failed rows").click();
  await expect(page.getByText("No row has failed")).toBeVisible();
  await page.getByText("All 10").click();
  await expect(gridRow(page, 7)).toContainText("fine now");

  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Copy to a new run" }).click();
  await expect(field(page, "Prompt")).toHaveValue("{{text}}");
  await expect(field(page, "Budget")).toHaveValue("10.000001");
  await expect(figure(page, "Already answered")).toHaveText("Already answered10");
  expect(provider.calls).toHaveLength(11);
});

test("a run is followed through a restart of the server, and paused, resumed, cancelled and deleted", async ({
  page,
  open,
  server,
  provider,
  complaints,
}) => {
  const second = gate();
  const waits: Record<string, Promise<void>> = { "item 2": second.opened, "item 3": gate().opened };
  provider.answer = async ({ prompt }) => (await waits[prompt], `Re: ${prompt}`);
  await open(`/runs/${await startRun(server, numbered(3))}`);
  await expect(gridRow(page, 1)).toContainText("Re: item 1");

  await server.stop();
  await expect(page.getByText("Trying again")).toBeVisible();
  second.open();
  await server.start();
  await expect(gridRow(page, 2)).toContainText("Re: item 2");
  await expect(page.getByText("Trying again")).toBeHidden();
  expect(complaints.splice(0).filter((text) => !text.includes("net::ERR_"))).toEqual([]);

  await button(page, "Pause").dblclick();
  await expect(page.getByText("Paused on request")).toBeVisible();
  await button(page, "Resume").click();
  await expect(button(page, "Pause")).toBeVisible();
  for (const action of ["Cancel the run", "Delete the run"]) {
    await button(page, "More actions").click();
    await page.getByRole("menuitem", { name: action }).click();
    await button(page, action).click();
    await expect(dialog(page)).toBeHidden();
  }
  await expect(page.getByText("No runs yet")).toBeVisible();
});

test("hostile cells and answers stay text, and a large cell is cut until it is asked for", async ({
  page,
  open,
  server,
  provider,
}) => {
  const html = '<img src="/x" onerror="alert(1)"><script>alert(2)</script>';
  provider.answer = () =>
    `${html}\n\n![leak](http://127.0.0.1:9/pixel.png) [click](javascript:alert(3)) **bold** 1~2 or 3~4`;
  const row = { text: html, "<b>name</b>": `${"가".repeat(40_000)}end`, picture: "data:image/svg+xml;base64,PHN2Zy8+" };
  await open(`/runs/${await startRun(server, [row])}`);
  await expect(gridRow(page, 1)).toContainText("OK");
  await expect(gridRow(page, 1)).toContainText(html);
  await expect(page.getByRole("columnheader", { name: "<b>name</b>" })).toBeVisible();
  await gridRow(page, 1).click();

  const answer = figure(page, "output_response");
  await expect(answer).toContainText(html);
  await expect(answer).toContainText("leak click bold 1~2 or 3~4");
  await expect(answer.getByRole("link")).toHaveText(["leak"]);
  await expect(page.locator(":is(main, [role=dialog]) :is(img, script, b)")).toHaveCount(0);
  await expect(figure(page, "<b>name</b>")).not.toContainText("end");
  await button(page, "Show all 40,003 characters").click();
  await expect(figure(page, "<b>name</b>")).toContainText("가end");
});

test("the keyboard and the scroll bar reach the last of more rows than the bar has room for", async ({
  page,
  open,
  server,
}) => {
  await open(`/runs/${await startRun(server, numbered(130_000), "--budget", "0")}`);
  const grid = page.getByRole("grid");
  await grid.focus();
  await page.keyboard.press("End");
  await expect(gridRow(page, 130_000)).toContainText("item 130000");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(figure(page, "text")).toContainText("item 129999");
  await page.keyboard.press("Escape");
  await expect(grid).toBeFocused();

  await field(page, "Go to row").fill("65432");
  await page.keyboard.press("Enter");
  await expect(gridRow(page, 65_432)).toContainText("item 65432");
  await expect(dialog(page)).toBeHidden();
  await grid.scrollIntoViewIfNeeded();
  await grid.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await expect(gridRow(page, 130_000)).toBeInViewport({ ratio: 0.9 });
  expect(await page.getByRole("row").count()).toBeLessThan(60);
});

test("of 500 columns, the answer comes first and only those in view are drawn", async ({ page, open, server }) => {
  const others = Object.fromEntries(Array.from({ length: 499 }, (_, index) => [`c${index}`, `v${index}`]));
  await open(`/runs/${await startRun(server, [{ text: "wide", ...others }])}`);
  await expect(page.getByRole("gridcell", { name: "Re: wide" })).toBeInViewport();
  await page.getByRole("grid").evaluate((element) => element.scrollTo(element.scrollWidth, 0));
  await expect(page.getByRole("gridcell", { name: "v498" })).toBeInViewport();
  expect(await page.getByRole("gridcell").count()).toBeLessThan(50);
});
