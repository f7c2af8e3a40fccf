import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { edit, set } from "../src/builder/model/yaml";
import { Role, Visibility } from "../src/gen/rowcall/v1/rowcall_pb";
import { Builder, CHAIN, EXAMPLES, ODD_TEXTS } from "./builder-page";
import { expect, expectAccessible, test } from "./support/fixtures";

test("a workflow is built, published, run and restored", async ({ page, server, provider, open }) => {
  const builder = new Builder(page, server, "첫 흐름");
  await open("/workflows");
  await builder.button("New workflow").click();
  await builder.field("Name").fill("첫 흐름");
  await builder.button("Create").click();
  await builder.button("Add LLM").click();
  await builder.field("Model").fill("small");
  await builder.field("Prompt").fill("번역: {{userM");
  await page.keyboard.press("Enter");
  expect(await builder.saved()).toMatchObject({
    nodes: { LLM: { type: "llm", model: "small", prompt: "번역: {{userMessage}}" } },
    edges: ["Start -> LLM", "LLM -> End"],
    faults: [],
  });
  await expectAccessible(page);

  await builder.button("Publish").click();
  await page.getByRole("radio", { name: "Private" }).check();
  await page.getByRole("dialog").getByRole("button", { name: "Publish" }).click();
  await expect(page.getByText("Version 1 is published.")).toBeVisible();
  expect((await builder.stored()).versions).toMatchObject([{ version: 1n, visibility: Visibility.PRIVATE }]);

  const answer = new Promise<(text: string) => void>((asked) => (provider.answer = () => new Promise(asked)));
  await builder.field("Prompt").fill("요약: {{userMessage}}");
  await builder.openRun("안녕");
  await builder.button("Run workflow").dblclick();
  await expect(builder.node("LLM").getByRole("img", { name: "Running" })).toBeVisible();
  (await answer)("**hello** <img src=x onerror=alert(1)>");
  await expect(builder.status()).toHaveText("Finished1 credit");
  await expect(page.getByRole("region", { name: "Result" }).locator("strong")).toHaveText("hello");
  await expect(builder.node("LLM")).toContainText("**hello** <img");
  expect(provider.calls.map((call) => call.prompt)).toEqual(["요약: 안녕"]);

  await builder.button("Versions").click();
  await page.getByRole("link", { name: "Version 1" }).click();
  await expect(builder.node("LLM")).toContainText("번역:");
  await expect(builder.button("Add LLM")).toBeHidden();
  await builder.button("Restore as the draft").click();
  expect((await builder.saved()).nodes.LLM.prompt).toBe("번역: {{userMessage}}");
});

test("handles refuse what does not fit, and faults show on their nodes", async ({ page, server, open }) => {
  const builder = new Builder(page, server);
  await builder.save(
    CHAIN.replace(
      "edges:",
      "  Table: {type: dataset, rows: [{q: a}]}\n  Tools: {type: tool_list, tools: true}\nedges:",
    ),
  );
  await open("/workflows/flow");
  await builder.drag(builder.handle("Table"), builder.handle("Polish", "input"));
  await expect(page.getByText("Table gives a dataset, but that port of Polish takes a value.")).toBeVisible();
  await builder.drag(builder.handle("Polish"), builder.handle("Draft", "input"));
  await expect(page.getByText("That would be a cycle.")).toBeVisible();
  await builder.drag(builder.handle("Tools"), builder.handle("Polish", "tools"));
  await builder.drag(builder.handle("Table"), builder.node("End"));
  expect((await builder.saved()).edges.slice(3)).toEqual(["Tools -> Polish.tools", "Table -> End"]);

  await builder.select("Polish");
  await builder.field("Prompt").fill("{{Draft.reslt}}");
  await expect(builder.node("Polish").getByRole("img", { name: /Did you mean `result`/ })).toBeVisible();
  await builder.select("Start");
  await builder.button("1 fault").click();
  await page.getByRole("menuitem", { name: /has no output/ }).click();
  await expect(builder.field("Node name")).toHaveValue("Polish");
});

test("the keyboard does everything, and edits lose nothing and outlive a reload", async ({ page, server, open }) => {
  const builder = new Builder(page, server);
  await builder.save(CHAIN);
  await open("/workflows/flow");
  await builder.node("Draft").press("Enter");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(builder.field("Node name")).toBeFocused();
  await builder.field("Node name").fill("초안 쓰기");
  await page.keyboard.press("Enter");
  await builder.button("Add Condition").press("Enter");
  await expect(builder.field("Node name")).toBeFocused();
  await builder.field("Connect to…").pressSequentially("if → End");
  await page.keyboard.press("Enter");
  await builder.field("Name of if").fill("long");
  await page.keyboard.press("Enter");
  const edited = await builder.saved();
  expect(edited.edges).toEqual([
    "Start -> 초안 쓰기",
    "초안 쓰기 -> Polish",
    "Polish -> End",
    "초안 쓰기 -> Condition",
    "Condition.long -> End",
  ]);
  expect(edited.faults).toEqual([]);
  expect(edited.nodes["초안 쓰기"].position.y).toBeGreaterThan(edited.nodes.Polish.position.y);
  for (const kept of ["# Two calls in a row.", "# the first", "9007199254740993", "{{초안 쓰기.result}}"]) {
    expect(edited.source).toContain(kept);
  }

  await page.keyboard.press("Escape");
  await page.keyboard.press("Delete");
  expect((await builder.saved()).edges).toHaveLength(3);
  await page.keyboard.press("Control+z");
  expect((await builder.saved()).source).toBe(edited.source);

  page.on("dialog", (dialog) => dialog.accept());
  await page.keyboard.press("Control+Shift+z");
  await page.reload();
  await expect(builder.node("초안 쓰기")).toBeVisible();
  await expect(builder.node("Condition")).toBeHidden();
  expect((await builder.saved()).edges).toHaveLength(3);
});

test("each example is imported, laid out, and exported as it came", async ({ page, server, open }) => {
  const read = (name: string) => readFileSync(join(EXAMPLES, name), "utf8");
  const names = readdirSync(EXAMPLES).filter((name) => name.endsWith(".yaml") && parse(read(name)).nodes);
  expect(names.length).toBeGreaterThanOrEqual(3);
  await open("/workflows");
  for (const name of names) {
    const { nodes, edges, ...rest } = parse(read(name));
    const builder = new Builder(page, server, rest.name);
    await page.getByLabel("Import YAML").setInputFiles(join(EXAMPLES, name));
    await builder.button("Create").click();
    await expect(page.locator(".react-flow__edge")).toHaveCount(edges.length);
    const boxes = await Promise.all(Object.keys(nodes).map(async (node) => (await builder.node(node).boundingBox())!));
    for (const one of boxes) {
      const covering = boxes.filter(
        ({ x, y }) => x >= one.x && x < one.x + one.width && y >= one.y && y < one.y + one.height,
      );
      expect(covering).toEqual([one]);
    }
    expect(await builder.exported()).toBe(read(name));

    await builder.button("Arrange nodes").click();
    const arranged = await builder.exported();
    expect(arranged).toContain(read(name).split("\n")[0]);
    expect(parse(arranged.replace(/, position: \{.*?\}|\n +position: .*/g, ""))).toEqual({ nodes, edges, ...rest });
    expect(arranged.match(/position:/g)).toHaveLength(boxes.length);
    await page.getByRole("link", { name: "All workflows" }).click();
  }
});

test("an agent's changes appear, and a clash loses neither side", async ({ page, server, provider, open }) => {
  const builder = new Builder(page, server);
  await builder.save(CHAIN);
  await open("/workflows/flow");
  await builder.select("Draft");
  const created = { tool: "create_node_tool", arguments: { name: "Shown", type: "text_output" } };
  provider.answer = ({ toolResults }) => (toolResults.length === 0 ? created : "done");
  await server.command(
    "run",
    server.write("agent.yaml", "{model: small, prompt: build, canvas: flow, tools: [create_node_tool]}"),
  );
  await expect(builder.node("Shown")).toBeVisible();

  // The other side saves just before this page's save arrives.
  async function race(theirs: (source: string) => string, mine: string) {
    await page.route("**/SaveWorkflow", (route) => builder.save(theirs).then(() => route.continue()), { times: 1 });
    await builder.field("Prompt").fill(mine);
  }
  await race((source) => source.replace("Polish: {{", "Shorten: {{"), "mine");
  expect((await builder.saved()).nodes).toMatchObject({
    Draft: { prompt: "mine" },
    Polish: { prompt: "Shorten: {{Draft.result}}" },
  });

  await race((source) => source.replace("mine", "theirs"), "mine again");
  await expect(page.getByRole("alert").filter({ hasText: "Draft.prompt" })).toBeVisible();
  await builder.button("Use theirs, save mine as a copy").click();
  await expect(builder.field("Prompt")).toHaveValue("theirs");
  expect((await builder.saved()).nodes.Draft.prompt).toBe("theirs");
  expect((await server.api.workflows.getWorkflow({ name: "flow 2" })).source).toContain("mine again");
});

test("one node runs, and a run pauses at its budget and can be stopped", async ({ page, server, provider, open }) => {
  const builder = new Builder(page, server);
  await builder.save(`${CHAIN}budget: 1\n`);
  await open("/workflows/flow");
  await builder.select("Draft");
  await builder.openRun("tea");
  await builder.button("Run up to Draft").click();
  await expect(page.getByRole("region", { name: "Result" })).toContainText("Re: Write: tea");
  expect(provider.calls).toHaveLength(1);

  await builder.select("Polish");
  await builder.button("Run up to Polish").click();
  await expect(page.getByRole("region", { name: "Result" })).toContainText("Re: Polish: Re: Write: tea");
  expect(provider.calls).toHaveLength(2);
  await expect(page.getByRole("checkbox", { name: "reuse the last outputs of Draft" })).toBeChecked();
  await builder.field("Message").fill("milk");
  await expect(page.getByRole("checkbox")).toBeHidden();

  await builder.field("Message").press("Enter");
  await expect(builder.status()).toHaveText("Paused1 credit");
  provider.answer = () => new Promise(() => {});
  await builder.button("Top up").click();
  await builder.field("New total budget").fill("5");
  await page.keyboard.press("Enter");
  await expect(builder.node("Polish").getByRole("img", { name: "Running" })).toBeVisible();
  await builder.button("Stop").click();
  await expect(builder.status()).toHaveText("Cancelled1 credit");
});

test("a text that does not parse is mended as text, and a viewer only looks", async ({ page, server, open }) => {
  const builder = new Builder(page, server);
  await builder.save("nodes:\n  Start: {type: start\n");
  await open("/workflows/flow");
  await expect(page.getByRole("region", { name: "1 fault" })).toContainText("Line");
  await builder.field("YAML").fill(CHAIN.replace("type: end", "type: later, size: 3"));
  await builder.saved();

  await open("/workflows/flow", (await server.api.spaces.createKey({ role: Role.VIEWER })).secret);
  await builder.select("End");
  await expect(builder.field("Size")).toHaveValue("3");
  await expect(builder.field("Size")).toBeDisabled();
  await builder.node("End").press("Delete");
  await expect(page.locator(".react-flow__edge")).toHaveCount(3);
  await expect(builder.button(/Publish|Add LLM|Delete node/)).toHaveCount(0);
});

test("a loop is built with an input method, through an outage, and run from a form", async ({
  page,
  server,
  provider,
  open,
  complaints,
}) => {
  const builder = new Builder(page, server);
  await builder.save(
    "nodes: {Start: {type: start, input: {form: {n: integer}}}, End: {type: end}}\nedges: [Start -> End]",
  );
  await open("/workflows/flow");
  await builder.button("Add Loop").click();
  await builder.field("Exit when").fill("Loop.iteration == Start.n");
  await builder.button("Add LLM").click();
  await builder.field("Model").fill("small");

  await server.stop();
  await builder.field("Prompt").fill("");
  const browser = await page.context().newCDPSession(page);
  for (const syllable of ["ㅎ하한", "ㄱ그글"]) {
    for (const text of syllable)
      await browser.send("Input.imeSetComposition", { text, selectionStart: 1, selectionEnd: 1 });
    await browser.send("Input.insertText", { text: syllable.at(-1)! });
  }
  await expect(page.getByText("Not saved")).toBeVisible();
  await server.start();
  expect(await builder.saved()).toMatchObject({
    edges: ["Start -> Loop", "Loop.exit -> End", "Loop.max_reached -> End", "Loop.body -> LLM", "LLM -> Loop.next"],
    faults: [],
  });
  expect(complaints.splice(0).filter((text) => !text.includes("net::ERR_"))).toEqual([]);

  await page.getByRole("tab", { name: "Run" }).click();
  await builder.field("n").fill("2");
  await builder.button("Run workflow").click();
  await expect(builder.node("Loop")).toContainText("iteration: 2 · reason: exit");
  expect(provider.calls.map((call) => call.prompt)).toEqual(["한글", "한글"]);

  provider.answer = () => ({ status: 400, message: "too long" });
  await builder.button("Run workflow").click();
  await expect(builder.node("LLM").getByRole("img", { name: "Failed" })).toBeVisible();
  await expect(builder.node("LLM")).toContainText("too long");
});

test("the server reads each text as it was typed", async ({ server }) => {
  const fields = Object.fromEntries(ODD_TEXTS.map((text, index) => [`f${index}`, text]));
  for (const end of ["{type: end, output: {f0: x}}", "\n    type: end"]) {
    const source = edit(`edges: [Start -> End]\nnodes:\n  Start: {type: start}\n  End: ${end}\n`, (tree) => {
      for (const [name, text] of Object.entries(fields)) set(tree, ["nodes", "End", "output", name], text);
    });
    expect((await server.command("run", server.write("odd.yaml", source), "--message", "x")).output).toEqual(fields);
  }
});
