import { defineConfig } from "vitest/config";

export default defineConfig({
  // Dawn is a native module that needs a process of its own.
  test: {
    pool: "forks",
    globalSetup: "test/support/setup.ts",
    maxWorkers: 2,
    include: ["test/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
