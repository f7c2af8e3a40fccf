import { Builder } from "./builder-page";
import { expect, test } from "./support/fixtures";

const FLOW = `state: {n: {type: integer}, label: {type: string}}
nodes:
  Start: {type: start, input: {form: {text: string}}}
  Ask:
    type: llm
    model: small
    prompt: "{{Start.text}} {{input.text}} {{state.n}}"
    schema: {type: object, properties: {label: {type: string}}, required: [label]}
  Keep: {type: set_state, from: Ask.label, set: {n: state.n + 1, key: Ask.result.label.length}}
  Check: {type: condition, cases: [{name: once, when: state.n == 1 && Keep.n == 1}]}
  End: {type: end, output: "{{state.n}} {{state.label}} {{state.key}} {{START.text}}"}
edges: [Start -> Ask, Ask -> Keep, Keep -> Check, Check.once -> End]
`;

test("references follow a renamed field or key, and the workflow runs as before", async ({
  page,
  server,
  provider,
  open,
}) => {
  const builder = new Builder(page, server);
  await builder.save(FLOW);
  await open("/workflows/flow");
  async function rename(old: string, name: string) {
    await builder.field(`Name of ${old}`).fill(name);
    await page.keyboard.press("Enter");
  }
  await rename("n", "count");
  for (const [node, old, name] of [
    ["Start", "text", "본문 글"],
    ["Ask", "label", "kind"],
    ["Keep", "key", "size"],
  ] as const) {
    await builder.select(node);
    await rename(old, name);
  }
  await page.locator(".react-flow__pane").click({ position: { x: 5, y: 5 } });
  await rename("label", "tag");
  expect(await builder.saved()).toMatchObject({
    faults: [],
    nodes: {
      Ask: { prompt: "{{Start.본문 글}} {{input.본문 글}} {{state.count}}" },
      Keep: { from: "Ask.kind", key: "tag", set: { count: "state.count + 1", size: "Ask.result.kind.length" } },
      Check: { cases: [{ when: "state.count == 1 && Keep.count == 1" }] },
    },
  });

  provider.answer = () => '{"kind": "tea"}';
  await page.getByRole("tab", { name: "Run" }).click();
  await builder.field("본문 글").fill("hi");
  await builder.button("Run workflow").click();
  await expect(page.getByRole("region", { name: "Result" })).toContainText("1 tea 3 hi");
  expect(provider.calls.map((call) => call.prompt)).toEqual(["hi hi 0"]);
});
