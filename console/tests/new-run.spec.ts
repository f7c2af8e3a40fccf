import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./support/fixtures";
import { PNG } from "./support/provider";
import { button, dialog, field, figure, gridRow } from "./support/runs";

const REVIEWS = [
  "배송이 정말 빨라서 좋았어요",
  "소음이 너무 커서 반품했습니다",
  "가격에 비해 품질이 괜찮네요",
  "색상이 사진과 많이 달라요",
  "똠방각하도 만족할 제품입니다",
  "설명서가 없어서 조립이 어려웠어요",
  "다음에도 여기서 구매할게요",
];

/** No runtime writes CP949, so its table is read backwards out of Chromium's decoder. */
async function cp949(page: Page, text: string) {
  const bytes = await page.evaluate((text) => {
    const decoder = new TextDecoder("euc-kr");
    const codes = new Map<string, number[]>();
    for (let lead = 0x81; lead <= 0xc8; lead++) {
      for (let trail = 0x41; trail <= 0xfe; trail++)
        codes.set(decoder.decode(Uint8Array.of(lead, trail)), [lead, trail]);
    }
    return [...text].flatMap((letter) => codes.get(letter) ?? letter.charCodeAt(0));
  }, text);
  return Buffer.from(bytes);
}

const file = (name: string, content: string | Buffer, mimeType = "text/plain") => ({
  name,
  mimeType,
  buffer: Buffer.from(content),
});
const drop = (page: Page, ...files: ReturnType<typeof file>[]) => page.locator("input[type=file]").setInputFiles(files);

async function ask(page: Page, prompt: string) {
  await field(page, "Prompt").fill(prompt);
  await field(page, "Model").fill("small");
  await page.keyboard.press("Escape");
}

test("a CP949 file goes from upload, through a trial, to download, and no row is bought twice", async ({
  page,
  open,
  provider,
}) => {
  await open("/new");
  const lines = REVIEWS.map((review, index) => `900719925474099${index},${review}`);
  await drop(page, file("상품평.csv", await cp949(page, ["번호,리뷰", ...lines].join("\r\n"))));
  await expect(page.getByText(/7 rows · 2 columns · .*CP949/i)).toBeVisible();
  await expect(page.getByRole("cell", { name: REVIEWS[0] })).toBeVisible();

  // An input method composes 립 on the way to 리뷰, and its own Enter only ends the syllable.
  const input = await page.context().newCDPSession(page);
  await field(page, "Prompt").pressSequentially("Sum up: {{");
  await input.send("Input.imeSetComposition", { text: "립", selectionStart: 1, selectionEnd: 1 });
  await expect(page.getByRole("option")).toHaveText(["리뷰"]);
  await input.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await expect(field(page, "Prompt")).toHaveValue("Sum up: {{립");
  await page.getByRole("option").click();
  await page.keyboard.type("!");
  await expect(field(page, "Prompt")).toHaveValue("Sum up: {{리뷰}}!");

  await field(page, "Model").click();
  await expect(page.getByRole("option", { name: "large" })).toContainText("2.5 in, 10 out per million tokens");
  await page.getByRole("option", { name: "small 1 credit a call" }).click();
  await expect(figure(page, "Expected credits")).toContainText("credits7A guess");
  await field(page, "Budget").fill("1,5");
  await expect(button(page, "Start the run")).toBeDisabled();
  await field(page, "Budget").fill("7");

  await page.reload();
  await button(page, "Try 5 rows").dblclick();
  await expect(gridRow(page, 5)).toContainText(`Re: Sum up: ${REVIEWS[4]}!`);
  await expect(figure(page, "Already answered")).toContainText("5");
  await expectAccessible(page);

  await button(page, "Start the run").dblclick();
  await expect(page.getByText("7 ok · 5 reused")).toBeVisible();
  await expect(figure(page, "Credits spent")).toHaveText("Credits spent2of a budget of 7");
  expect(provider.calls).toHaveLength(7);

  await button(page, "Download").click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("menuitem", { name: "CSV" }).click(),
  ]);
  expect(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split(/\r?\n/),
  ).toEqual([
    "번호,리뷰,output_response,output_response_status",
    ...lines.map((line, index) => `${line},Re: Sum up: ${REVIEWS[index]}!,ok`),
  ]);
});

test("a refused file is read again with options, and a lost reply starts no second run", async ({
  page,
  open,
  server,
  complaints,
}) => {
  await open("/new");
  await drop(page, file("names.csv", Buffer.from("title,x\nname,n\n\x93\xfa\x96\x7b,1\n", "latin1")));
  await button(page, "Misread?").or(page.getByRole("alert")).click();
  await field(page, "Encoding").fill("shift_jis");
  await field(page, "Header row").fill("2");
  await button(page, "Read again").click();
  await expect(page.getByRole("cell", { name: "日本" })).toBeVisible();

  await ask(page, "{{nmae}}");
  await expect(page.getByRole("alert")).toContainText("`name`");
  await field(page, "Prompt").fill("");
  await field(page, "Prompt").pressSequentially("{{na\n");
  await expect(field(page, "Prompt")).toHaveValue("{{name}}");
  await page.getByLabel("Buy new answers").check();
  await page.route(
    "**/SubmitRun",
    async (route) => {
      await route.fetch();
      await expect.poll(async () => (await server.api.runs.listRuns({})).runs[0]?.succeeded).toBe(1n);
      await route.abort();
    },
    { times: 1 },
  );
  await button(page, "Start the run").click();
  await expect(gridRow(page, 1)).toContainText("Re: 日本");
  expect((await server.api.runs.listRuns({})).runs).toHaveLength(1);
  expect(complaints.splice(0)).toEqual([expect.stringContaining("ERR_FAILED")]);
});

test("the images of a dropped folder reach the model", async ({ page, open, server, provider }) => {
  const folder = join(server.folder, "photos");
  mkdirSync(join(folder, "봄"), { recursive: true });
  for (const name of ["봄/dot.png", ".DS_Store", "notes.hwp"])
    server.write(`photos/${name}`, Buffer.from(PNG, "base64"));
  await open("/new");
  const { x, y } = (await page.getByText("Drop a file here").boundingBox())!;
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [folder], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const)
    await browser.send("Input.dispatchDragEvent", { type, x, y, data });
  await expect(page.getByRole("cell", { name: "봄/dot.png", exact: true })).toBeVisible();
  await expect(page.getByText(/Left out .* files?/)).toBeVisible();
  await ask(page, "Describe {{file}}");
  await button(page, "Start the run").click();
  await expect(gridRow(page, 1)).toContainText("OK");
  expect(provider.calls[0]!.prompt).toContain(`data:image/png;base64,${PNG}`);
});

test("a prompt that would get only the names of documents is offered the tools to read them", async ({
  page,
  open,
  provider,
}) => {
  provider.answer = ({ toolResults: [text] }) => text ?? { tool: "read_file_by_key", arguments: { key: "세탁기.md" } };
  await open("/new");
  await drop(page, file("세탁기.md".normalize("NFD"), "배수 필터를 청소하세요."));
  await ask(page, "Sum up {{file}}");
  await button(page, "Give it tools to read them").click();
  await button(page, "Start the run").click();
  await expect(gridRow(page, 1)).toContainText("배수 필터를 청소하세요.");
  expect(provider.calls[0]!.prompt).toBe("Sum up 세탁기.md");
});

test("an agent searches dropped documents, and its row shows the steps and the files that it made", async ({
  page,
  open,
  provider,
}) => {
  const turns = [
    { tool: "search_documents", arguments: { query: "배수", dataset: "manuals" } },
    { tool: "generate_image", arguments: { prompt: "a filter" } },
    { tool: "save_document_tool", arguments: { title: "guide", format: "html", content: "<script>alert(1)</script>" } },
  ];
  provider.answer = ({ toolResults }) => turns[toolResults.length] ?? "Clean the **filter**.";
  await open("/new");
  await ask(page, "Why does it not drain?");
  for (const tool of ["generate_image", "save_document_tool"]) {
    await field(page, "Tools").fill(tool);
    await page.getByRole("option", { name: tool }).click();
  }
  await page.keyboard.press("Escape");
  await button(page, "Add a reference").click();
  await field(page, "Name for the model").fill("manuals");
  // The larger one goes in several messages.
  const manuals = [file("세탁기.txt", "배수 필터를 청소하세요."), file("long.md", "filler text\n".repeat(100_000))];
  await figure(page, "References").locator("input[type=file]").setInputFiles(manuals);
  await expect(page.getByText("2 rows · 2 columns")).toBeVisible();
  await button(page, "Start the run").click();

  await gridRow(page, 1).click();
  const steps = dialog(page).getByRole("region", { name: "Steps" });
  await expect(steps.locator("strong")).toHaveText("filter");
  await expect(steps).toContainText('search_documents {"query":"배수"');
  await expect(steps).toContainText("필터를 청소하세요");
  await expect(steps.locator("img")).toHaveJSProperty("naturalWidth", 2);
  await expectAccessible(page);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    steps.getByRole("button", { name: "guide.html" }).click(),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toBe("<script>alert(1)</script>");
});

test("a workflow runs over a file", async ({ page, open, server }) => {
  const source = `
nodes:
  start: {type: start, input: {form: {city: string, tone: string}}}
  ask: {type: llm, model: small, prompt: "{{start.city}} {{start.tone}}"}
  end: {type: end, output: {answer: "{{ask.result}}"}}
edges: [start -> ask, ask -> end]`;
  await server.api.workflows.publishWorkflow({ name: "도시 소개", source });
  await open(`/new?workflow=${encodeURIComponent("도시 소개")}`);
  await drop(page, file("cities.csv", "id,city\n1,Seoul\n2,Lima\n"));
  await expect(field(page, "city")).toHaveAttribute("placeholder", "From the column of this name");
  await expect(field(page, "Budget")).toHaveAttribute("placeholder", "The workflow's, if any");
  await field(page, "tone").fill("briefly");
  await button(page, "Start the run").click();
  await expect(gridRow(page, 2)).toContainText("Re: Lima briefly");
  await expect(page.getByRole("link", { name: "도시 소개" })).toHaveAttribute(
    "href",
    `#/workflows/${encodeURIComponent("도시 소개")}`,
  );
});
