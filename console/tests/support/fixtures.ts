/**
 * Each test gets a server and a provider of its own. It fails if its page logs an error, breaks the content security
 * policy, or asks another host for anything.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { Provider } from "./provider";
import { Server } from "./server";

interface Fixtures {
  /** More of rowcall.toml, in which PROVIDER_URL stands for the provider's. */
  config: string;
  provider: Provider;
  server: Server;
  /** What the page did wrong. A test that cuts the connection takes out the errors that it expects. */
  complaints: string[];
  /** Opens a route such as `/runs`, signed in with the administrator's key or another. */
  open: (route: string, key?: string) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  config: ["", { option: true }],
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  provider: async ({}, use) => {
    const provider = new Provider();
    await provider.start();
    await use(provider);
    provider.stop();
  },
  server: async ({ provider, config }, use) => {
    const server = new Server(mkdtempSync(join(tmpdir(), "rowcall-console-")), provider.url, config);
    await server.start();
    await use(server);
    await server.stop();
    rmSync(server.folder, { recursive: true });
  },
  complaints: [
    async ({ page, server }, use) => {
      const complaints: string[] = [];
      await page.addInitScript(() =>
        addEventListener("securitypolicyviolation", (event) => console.error(`CSP: ${event.violatedDirective}`)),
      );
      page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
      page.on("pageerror", (error) => complaints.push(String(error.stack)));
      page.on("request", (request) => {
        const url = new URL(request.url());
        if (url.protocol !== "data:" && url.origin !== server.url) complaints.push(`a request to ${url}`);
      });
      await use(complaints);
      await page.close();
      expect(complaints).toEqual([]);
    },
    { auto: true },
  ],
  open: async ({ page, server }, use) => {
    await use(async (route, key = server.key) => {
      await page.addInitScript((key) => location.host && sessionStorage.setItem("rowcall-key", key), key);
      await page.goto("about:blank");
      await page.goto(`${server.url}/#${route}`);
    });
  },
});

export { expect };

export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .withTags(["wcag2a", "wcag2aa", "wcag21aa"])
    .analyze();
  expect(
    violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
  ).toEqual([]);
}
