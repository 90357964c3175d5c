import { join } from "node:path";
import { expect, test } from "vitest";
import { ranef } from "../support/command.ts";

const saved = (name) => join(import.meta.dirname, "saved", name);

test.each([
  ["paths", ["-summary-rows.csv", "-transposed.csv", "-hash-ids.csv", "-r-names.csv"]],
  ["pk", ["-german-thousands.csv", "-windows-1252.csv", "-utf-16.txt", ".parquet", ".xlsx", ".xpt"]],
])("%s gives the clean file's fit, however it was saved", (study, endings) => {
  const fitOf = (ending) => ranef("run", saved(`${study}.yaml`), "--data", saved(study + ending), "--engine", "cpu");
  const { stdout } = fitOf("-clean.csv");
  expect(stdout).toMatch(/\d\.\d{3}/);
  for (const ending of endings) expect(fitOf(ending), ending).toMatchObject({ status: 0, stdout });
});
