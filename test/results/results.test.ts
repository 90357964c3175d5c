import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tableFromIPC } from "apache-arrow";
import { expect, test } from "vitest";
import { TRANSFORMS } from "../../src/methods/nlme/links.ts";
import { measuresOf } from "../../src/results/measures.ts";
import { runStudy } from "../../src/run/run-study.ts";
import { useEngine } from "../support/engines.ts";
import { generator, mean, sd, sequence } from "../support/statistics.ts";
import { newFolder, readRows, studyOf } from "../support/studies.ts";

const cpu = useEngine("cpu");
const byName = (measures) => Object.fromEntries(measures.map((each) => [each.measure, each]));

test("measures skip missing replicates, and have their textbook values", () => {
  const [estimates, errors] = [Float64Array.of(1, 2, Number.NaN, 4, 9), Float64Array.of(1, 0.2, 1, Number.NaN, 4)];
  expect(byName(measuresOf({ name: "a", truth: 2.5, link: TRANSFORMS.normal }, estimates, errors))).toMatchObject({
    mean: { value: 4, mcse: expect.closeTo(Math.sqrt(38 / 12), 12), n: 4 },
    median: { value: 3 },
    bias: { value: 1.5 },
    empirical_se: { value: expect.closeTo(Math.sqrt(38 / 3), 12) },
    rmse: { value: expect.closeTo(Math.sqrt(47 / 4), 12) },
    model_se: { value: expect.closeTo(Math.sqrt(18.04 / 4), 12), n: 4 },
    coverage: { value: 2 / 3, n: 3 },
  });
});

test("an interval for a positive term is formed on the log scale", () => {
  const covers = (truth) =>
    byName(measuresOf({ name: "sd", truth, link: TRANSFORMS.lognormal }, Float64Array.of(1), Float64Array.of(0.5)))
      .coverage.value;
  expect([0.3, 0.4, 2.6, 2.7].map(covers)).toEqual([0, 1, 1, 0]);
});

test("each Monte Carlo standard error is the spread of its measure over repeated studies", () => {
  const random = generator(2);
  const studies = sequence(1000, () => {
    const [estimates, errors] = [() => 0.3 + random.normal(), () => 0.5 + 0.4 * random.uniform()].map((draw) =>
      Float64Array.from({ length: 200 }, draw),
    );
    return byName(measuresOf({ name: "a", truth: 0, link: TRANSFORMS.normal }, estimates, errors));
  });
  for (const measure of Object.keys(studies[0])) {
    const ratio = mean(studies.map((study) => study[measure].mcse)) / sd(studies.map((study) => study[measure].value));
    // An sd of 1,000 values has a relative error of 2.2%.
    expect(Math.abs(ratio - 1), measure).toBeLessThan(0.09);
  }
});

const STUDY = {
  model: { type: "ou", sigma: 0.0135, alpha: 0.039 },
  design: { subjects: 50, horizon: 0.3, step: 0.1 },
  methods: { adaptive: { type: "deconvolution" }, 'a "label", é': { type: "deconvolution", select: "oracle" } },
  sweep: { "model.effect": ["normal(0, 1)", "uniform(0, 1)"], "design.subjects": [30, 50] },
  keep: { curves: 100 },
};

test("tables carry their provenance, and different results in the folder are moved aside", async () => {
  const out = newFolder();
  const write = (seed, keep) => runStudy(studyOf({ ...STUDY, seed, keep, replicates: 3 }), cpu.engine, out);
  await write(1, { curves: 1 });
  const first = readFileSync(join(out, "replicates.arrow"));
  const { metadata } = tableFromIPC(first).schema;
  expect(Object.fromEntries(metadata)).toMatchObject({ "ranef.format": "1", "ranef.engine": "cpu" });
  expect(JSON.parse(metadata.get("ranef.study")).seed).toBe(1);

  expect((await write(1, { curves: 1 })).archive).toBeUndefined();
  const { archive } = await write(2, {});
  expect(readFileSync(join(archive, "replicates.arrow"))).toEqual(first);
  expect(existsSync(join(archive, "curves.arrow"))).toBe(true);
  expect(readdirSync(out).sort()).toEqual(["previous", "replicates.arrow", "summary.arrow"]);
});

test.skipIf(!process.env.RANEF_PYTHON)("pyarrow and polars read every table, over several record batches", async () => {
  const out = newFolder();
  const { tables } = await runStudy(studyOf(STUDY), cpu.engine, out);
  const script = `import json, sys, polars, pyarrow.ipc
table = pyarrow.ipc.open_file(sys.argv[1]).read_all()
table.validate(full=True)
print(json.dumps([table.num_rows, table.slice(table.num_rows - 1).to_pylist()[0], polars.read_ipc(sys.argv[1]).row(-1, named=True)]))`;
  for (const table of tables) {
    const file = join(out, `${table}.arrow`);
    const rows = readRows(file);
    expect(JSON.parse(execFileSync(process.env.RANEF_PYTHON, ["-c", script, file]))).toEqual([
      rows.length,
      rows.at(-1),
      rows.at(-1),
    ]);
  }
});
