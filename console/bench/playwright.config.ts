import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "timing.ts",
  outputDir: "../test-results",
  timeout: 600_000,
  expect: { timeout: 120_000 },
  reporter: "dot",
  use: { actionTimeout: 120_000 },
});
