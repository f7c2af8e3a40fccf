import { Role } from "../src/gen/rowcall/v1/rowcall_pb";
import { expect, expectAccessible, test } from "./support/fixtures";
import { button, dialog, field, figure, gate, gridRow, numbered, startRun } from "./support/runs";

test("signing in by keyboard, in Korean and in the dark, until the key is revoked", async ({ page, server }) => {
  const { key, secret } = await server.api.spaces.createKey({ role: Role.VIEWER });
  const id = await startRun(server, numbered(2), "--budget", "1");
  await page.goto(`${server.url}/#/runs/${id}`);
  await expect(page.getByLabel("API key")).toBeFocused();
  await page.keyboard.type("wrong\n");
  await expect(page.getByText("This key is unknown or has been revoked.")).toBeVisible();
  await expectAccessible(page);
  await page.getByLabel("API key").fill(`ROWCALL_TOKEN=${secret}`);
  await page.keyboard.press("Enter");

  await expect(gridRow(page, 1)).toContainText("Re: item 1");
  await expect(button(page, "Download")).toBeVisible();
  await expect(button(page, "Top up")).toBeHidden();
  await expect(page.getByRole("navigation").getByRole("link")).toHaveText(["Runs", "Builder", "Space"]);

  for (const [menu, choice] of [
    ["Language and theme", "한국어"],
    ["언어 및 테마", "다크"],
  ]) {
    await button(page, menu!).press("Enter");
    await page.getByRole("menuitem", { name: choice }).press("Enter");
    await expect(page.getByRole("menu")).toBeHidden();
  }
  await page.reload();
  await expect(page.getByText("예산이 부족해 멈췄습니다")).toBeVisible();
  await expect(
    page.getByText("예산 1 크레딧 중 0 크레딧이 남았고, 다음 호출에는 최대 1 크레딧이 듭니다"),
  ).toBeVisible();
  await expect(page.locator("html[lang=ko]")).toHaveAttribute("data-mantine-color-scheme", "dark");
  await expect(gridRow(page, 1)).toContainText("성공");
  await expectAccessible(page);

  await page.getByRole("link", { name: "스페이스" }).click();
  await expect(page.getByRole("tab")).toHaveText(["크레딧", "데이터셋", "프리셋", "벡터 저장소", "모델·워커"]);
  await expect(page.getByRole("row", { name: "small" }).getByRole("cell")).toHaveText(["small", "1", "1"]);
  await expect(button(page, "잔액 변경")).toBeHidden();
  await server.api.spaces.revokeKey({ keyId: key!.id });
  await page.getByRole("tab", { name: "프리셋" }).click();
  await expect(page.getByText("알 수 없거나 폐기된 키입니다.")).toBeVisible();
});

test("signing out signs out the other tabs that stayed signed in", async ({ page, context, server }) => {
  await page.goto(server.url);
  await page.getByLabel("Stay signed in").check();
  await page.getByLabel("API key").fill(server.key);
  await page.keyboard.press("Enter");
  await expect(page.getByText("No runs yet")).toBeVisible();
  const other = await context.newPage();
  await other.goto(server.url);
  await other.getByRole("banner").getByRole("button").last().click();
  await other.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByLabel("API key")).toBeVisible();
});

test("an administrator makes a space, grants it credits, and makes and revokes its key", async ({
  page,
  open,
  server,
}) => {
  await open("/space/spaces");
  await button(page, "New space").click();
  await field(page, "Name").fill("research");
  await page.keyboard.press("Enter");
  const row = page.getByRole("row", { name: "research" });
  await row.getByRole("button", { name: "Change the balance" }).click();
  await field(page, "Amount").fill("900719925474.099301");
  await button(page, "Save").dblclick();
  await row.getByRole("button", { name: "Switch to" }).click();
  await page.getByRole("tab", { name: "Credits" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Space · research");
  await expect(figure(page, "Balance")).toHaveText("Balance900,719,925,474.099301");

  await page.getByRole("tab", { name: "Keys" }).click();
  await button(page, "New key").click();
  await field(page, "Name").fill("analyst");
  await page.getByLabel("Owner").check();
  await button(page, "Create").click();
  server.key = (await page.getByRole("alert").locator("code").textContent())!;
  expect(await server.api.spaces.getCaller({})).toMatchObject({ name: "analyst", space: "research", role: Role.OWNER });
  await expect(dialog(page)).toBeHidden();
  await expectAccessible(page);
  await button(page, "Revoke: analyst").click();
  await button(page, "Revoke").click();
  await expect(page.getByRole("row", { name: "analyst" })).toContainText("Revoked");
  await expect(server.api.spaces.getCaller({})).rejects.toThrow("unauthenticated");
});

test("a custom tool and a preset are saved, and a run uses them", async ({ page, open, provider }) => {
  provider.answer = ({ toolResults: [result], system }) =>
    result ? `${system} ${result}` : { tool: "find_order", arguments: { number: "42" } };
  await open("/space/tools");
  await button(page, "New tool").click();
  await field(page, "Name").fill("find_order");
  await field(page, "Description").fill("Looks up an order.");
  await field(page, "JSON Schema of its arguments").fill(
    '{"type": "object", "properties": {"number": {"type": "string"}}}',
  );
  await field(page, "URL").fill(`${provider.url}/orders/{{nu`);
  await page.keyboard.press("Enter");
  await button(page, "Save").click();
  await expect(page.getByRole("cell", { name: `GET ${provider.url}/orders/{{number}}` })).toBeVisible();

  await page.getByRole("tab", { name: "Presets" }).click();
  await button(page, "New preset").click();
  await field(page, "Name").fill("상담원");
  await field(page, "Model").fill("small");
  await field(page, "System message").fill("Keep {{braces}}.");
  await field(page, "Temperature").pressSequentially("0.05");
  await field(page, "Tools").fill("find_order");
  await page.getByRole("option", { name: "find_order" }).click();
  await page.keyboard.press("Escape");
  await expectAccessible(page);
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: "상담원" })).toContainText("small");

  await page.getByRole("link", { name: "New run" }).click();
  await field(page, "Prompt").fill("Where is order 42?");
  await field(page, "Fill in from a preset").click();
  await page.getByRole("option", { name: "상담원" }).click();
  await button(page, "Start the run").click();
  await expect(gridRow(page, 1)).toContainText('Keep {{braces}}. {"path":"/v1/orders/42"}');
  expect(provider.calls[0]!.body.temperature).toBe(0.05);
});

test("documents are added to a vector store and removed, and a model in use shows its limit", async ({
  page,
  open,
  server,
  provider,
}) => {
  await open("/space/stores");
  await button(page, "New vector store").click();
  await field(page, "Name").fill("manuals");
  await field(page, "Embedding model").fill("openai/embedder");
  await button(page, "Create").click();
  await button(page, "Add documents").click();
  await page.locator("input[type=file]").setInputFiles(server.write("세탁기.txt", "배수 필터를 청소하세요."));
  await expect(dialog(page)).toContainText("expected to cost 1 credit");
  await button(page, "Add").click();
  await expect(page.getByRole("row", { name: "manuals" }).getByRole("cell")).toHaveText([
    "manuals",
    "openai/embedder",
    "1",
    "1",
    "",
  ]);
  await button(page, "Delete: 세탁기.txt").click();
  await button(page, "Delete").click();
  await expect(page.getByText("No documents yet")).toBeVisible();

  const { opened } = gate();
  provider.answer = async () => (await opened, "");
  await startRun(server, numbered(3));
  await page.getByRole("tab", { name: "Models and workers" }).click();
  await expect(page.getByRole("row", { name: "small" }).getByRole("cell")).toHaveText([
    "small",
    "1 credit a call",
    "In use",
    "3",
    "32",
  ]);
  await expect(figure(page, "Running")).toHaveText("Running1");
});
