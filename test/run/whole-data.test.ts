import { join } from "node:path";
import { expect, test } from "vitest";
import { readTable } from "../../src/data/read.ts";
import { simulate, simulateTo } from "../../src/index.ts";
import { hasGpu } from "../support/engines.ts";
import { DENSITIES, LINES } from "../support/examples.ts";
import { correlation, expectMean, largestGap } from "../support/statistics.ts";
import { column, newFolder, readRows, where } from "../support/studies.ts";

async function rowsOf(study, options) {
  const file = join(newFolder(), "data.arrow");
  await simulateTo(file, study, { engine: "cpu", ...options });
  return readRows(file);
}

test.each(hasGpu ? ["cpu", "gpu"] : ["cpu"])(
  "on the %s, the truths are those that gave the responses",
  async (engine) => {
    const model = { ...LINES.model, parameters: { ...LINES.model.parameters, a: { value: 1e6, sd: 1 } } };
    const study = { ...LINES, model, sweep: { "design.subjects": [3, 5] } };
    const rows = await rowsOf(study, { replicates: 300, truth: true, engine });
    expect(rows).toHaveLength(300 * 4 * 8);
    const predictions = rows.map(({ true_a, true_b, t }) => true_a + true_b * t);
    expect(largestGap(column(rows, "true_prediction"), predictions)).toBeLessThan(1e-4);
    expectMean(
      rows.map(({ y, true_prediction }) => (y - true_prediction) ** 2),
      0.3 ** 2,
    );
    expectMean(column(where(rows, { t: 0 }), "true_b").map(Math.log), Math.log(0.5));
    expect(where(rows, { scenario: 2, replicate: 290 })).toMatchObject(
      await rowsOf(study, { scenario: 2, replicate: 290, engine }),
    );
  },
);

test("paths have their effects", async () => {
  const rows = await rowsOf(DENSITIES, { replicates: 10, scenario: 2, truth: true });
  const ends = where(rows, { time: 0.3 });
  expect(ends).toHaveLength(500);
  expect(correlation(column(ends, "x"), column(ends, "true_effect"))).toBeGreaterThan(0.97);
  expectMean(
    ends.map(({ x, true_effect }) => x - 0.039 * (1 - Math.exp(-0.3 / 0.039)) * true_effect),
    0,
  );
});

test("every format has the same cells, and scenarios may differ in their columns", async () => {
  const study = { ...LINES, sweep: { "design.columns": [{ t: [0, 1] }, { t: [2], site: "north" }] } };
  const options = { engine: "cpu", replicates: 2 };
  let text = "";
  for await (const piece of simulate(study, options)) text += piece;
  expect(text).toMatch(/^scenario,replicate,id,t,y,site\n1,1,1,0,[\d.-]+,\n[\s\S]*\n2,2,20,2,[\d.-]+,north\n$/);
  for (const format of ["csv.gz", "arrow", "parquet"]) {
    const file = join(newFolder(), `data.${format}`);
    await simulateTo(file, study, options);
    expect(readTable(file)).toMatchObject({ header: ["scenario", "replicate", "id", "t", "y", "site"], rows: 120 });
    await expect(simulateTo(file, study, options)).rejects.toThrow(/exists already/);
  }
});
