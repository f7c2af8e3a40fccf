/** The builder's page, as its tests use it. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Locator, type Page } from "@playwright/test";
import { parse } from "yaml";
import type { Server } from "./support/server";

export const EXAMPLES = join(import.meta.dirname, "../../examples");

// prettier-ignore
export const ODD_TEXTS = [
  "", " ", "a ", "007", "1e3", "0b1", "1_000", "tRUE", "null", "no", "a: b", "a #b", "a, b]", "a:b?", "<<", "😀",
  "a\n", "\n", " a\n b", "a\n\n\n", "a\r\nb", "a\n  \n", "\t\na", "---\n...", "a\u2028b", "a\u00a0", "a -",
];

export const CHAIN = `# Two calls in a row.
nodes:
  Start: {type: start}
  Draft: {type: llm, model: small, prompt: "Write: {{userMessage}}"} # the first
  Polish: {type: llm, model: small, prompt: "Polish: {{Draft.result}}", seed: 9007199254740993}
  End: {type: end}
edges:
  - Start -> Draft
  - Draft -> Polish
  - Polish -> End
`;

export class Builder {
  constructor(
    private page: Page,
    private server: Server,
    private name = "flow",
  ) {}

  node = (name: string) => this.page.locator(`.react-flow__node[data-id="${name}"]`);
  handle = (name: string, id = ".") => this.node(name).locator(`[data-handleid="${id}"]`);
  button = (name: string | RegExp) => this.page.getByRole("button", { name, exact: true });
  field = (name: string) => this.page.getByRole("textbox", { name, exact: true });
  select = (name: string) => this.node(name).locator(".card-names").click();
  status = () => this.page.getByRole("status", { name: "Run" });
  stored = () => this.server.api.workflows.getWorkflow({ name: this.name });

  /** As somebody else would. */
  async save(change: string | ((source: string) => string)) {
    const { source, revision } = typeof change === "string" ? { source: "", revision: 0n } : await this.stored();
    const next = typeof change === "string" ? change : change(source);
    await this.server.api.workflows.saveWorkflow({ name: this.name, source: next, revision });
  }

  /** The server's draft, once the page has nothing left to save. */
  async saved() {
    await expect(this.page.getByText("Saved", { exact: true })).toBeVisible();
    const { source, faults } = await this.stored();
    return { source, faults: faults.map((fault) => fault.message), ...parse(source) };
  }

  async drag(from: Locator, to: Locator | { x: number; y: number }) {
    await from.hover();
    await this.page.mouse.down();
    const box = "x" in to ? { ...to, width: 0, height: 0 } : (await to.boundingBox())!;
    await this.page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 4 });
    await this.page.mouse.up();
  }

  async choose(field: string, option: string | RegExp) {
    await this.field(field).click();
    await this.page.getByRole("option", { name: option, exact: true }).click();
  }

  async openRun(message: string) {
    await this.page.getByRole("tab", { name: "Run" }).click();
    await this.field("Message").fill(message);
  }

  async exported() {
    await this.button("More").click();
    const download = this.page.waitForEvent("download");
    await this.page.getByRole("menuitem", { name: "Export YAML" }).click();
    return readFileSync(await (await download).path(), "utf8");
  }
}
