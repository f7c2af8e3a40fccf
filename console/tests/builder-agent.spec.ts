import { Builder } from "./builder-page";
import { expect, test } from "./support/fixtures";
import { gridRow } from "./support/runs";

test("an agent gets a table, a manual and tools on their own ports, and its answers can be read", async ({
  page,
  server,
  provider,
  open,
}) => {
  const builder = new Builder(page, server);
  const upload = (name: string, text: string) =>
    page.getByRole("tabpanel").locator("input[type=file]").setInputFiles(server.write(name, text));
  await builder.save("nodes: {Start: {type: start}, End: {type: end}}\nedges: [Start -> End]");
  await open("/workflows/flow");
  await builder.button("Add Agent prompt").click();
  await builder.field("Model").fill("small");
  await builder.button("Add Dataset").click();
  await upload("books.csv", "책 이름\n토지\n혼불\n");
  await expect(builder.node("Dataset")).toContainText("books.csv");
  await builder.select("Agent_prompt");
  await builder.button("Add Tool list").click();
  await builder.choose("Tools", /^get_current_time/);
  await builder.select("Agent_prompt");
  await builder.field("Prompt").fill("{{책");
  await page.keyboard.press("Enter");
  await builder.field("Name of dataset").fill("books");
  await page.getByRole("group", { name: "Ports" }).getByRole("button", { name: "Add" }).click();
  await builder.button("Add Document").click();
  await page.getByRole("radiogroup").getByText("File").click();
  await upload("notes.md", "토지 has twenty volumes.");
  await expect(builder.node("Document")).toContainText("notes.md");
  await builder.drag(builder.handle("Document"), builder.handle("Agent_prompt", "books"));
  await expect(page.getByText("That port has a dataset already.")).toBeVisible();
  expect(await builder.saved()).toMatchObject({
    nodes: { Agent_prompt: { prompt: "{{책 이름}}", ports: ["books", "reference"] } },
    edges: [
      "Start -> Agent_prompt",
      "Agent_prompt -> End",
      "Dataset -> Agent_prompt.books",
      "Tool_list -> Agent_prompt.tools",
      "Document -> Agent_prompt.reference",
    ],
    faults: [],
  });

  const search = { tool: "search_documents", arguments: { query: "volumes", dataset: "reference" } };
  provider.answer = ({ prompt, toolResults: [found] }) => (found ? `${prompt}: ${/twenty/.exec(found)}` : search);
  await builder.openRun("");
  await expect(page.getByText("a dataset of 2 rows, and may make a call for each. The workflow has no")).toBeVisible();
  await page.keyboard.press("Enter");
  await builder.field("Message").fill("go");
  await page.keyboard.press("Enter");
  const result = page.getByRole("region", { name: "Result" });
  await expect(result).toContainText("혼불: twenty");
  await expect(builder.node("Start")).toContainText("go");
  await expect(builder.node("Dataset")).toContainText("2 rows · 책 이름");
  expect(provider.calls.map((call) => call.prompt).sort()).toEqual(["토지", "토지", "혼불", "혼불"]);
  expect(JSON.stringify(provider.calls[0]!.body.tools)).toContain("get_current_time");
  await result.getByRole("link", { name: "All answers" }).click();
  await expect(gridRow(page, 1)).toContainText("토지: twenty");

  await page.goBack();
  await page.getByText("YAML", { exact: true }).click();
  await builder.field("YAML").fill((await builder.stored()).source.replace("books.csv", "films.csv"));
  await expect(page.getByText("films.csv is not on the server yet")).toBeVisible();
  await builder.openRun("again");
  await builder.button("Run workflow").click();
  await expect(page.getByRole("tabpanel").getByRole("alert")).toContainText("films.csv is not on the server yet");
  expect(provider.calls).toHaveLength(4);
});
