import { join } from "node:path";
import { expect, test } from "vitest";
import { simulate } from "../../src/index.ts";
import { ranef, studyFile } from "../support/command.ts";
import { useEngine } from "../support/engines.ts";
import { DENSITIES, LINES } from "../support/examples.ts";
import { mean, sd, sequence } from "../support/statistics.ts";
import { column, newFolder, run, where, writeFile, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");

async function simulated(study, options) {
  let text = "";
  for await (const piece of simulate(study, { engine: "cpu", ...options })) text += piece;
  return text;
}

const METHODS = {
  ...DENSITIES.methods,
  kernel: { type: "kernel" },
  blind: { type: "deconvolution", estimate: ["sigma"] },
};

test.each([
  ["a wide file", {}],
  [
    "a long file, with random starts",
    { design: { ...DENSITIES.design, start: "normal(0, 0.01)" }, data: { subject: "who", time: "t", response: "x" } },
  ],
  ["a drift formula", { model: { ...DENSITIES.model, alpha: undefined, drift: "-20 * x - 900 * x^3" } }],
])("paths as %s read back to the same estimates", async (_, change) => {
  const study = { ...DENSITIES, methods: METHODS, replicates: 7, ...change };
  const data = writeFile("paths.csv", await simulated(study, { scenario: 2, replicate: 7 }));
  const original = where((await run(cpu.engine, study)).replicates, { scenario: 2, replicate: 7 });
  const { replicates } = await run(cpu.engine, { ...study, sweep: undefined, replicates: 1 }, { data });
  for (const [i, { method, ise, m }] of original.entries()) {
    expect(Math.abs(replicates[i].ise / ise - 1), method).toBeLessThan(1e-3);
    expect(replicates[i].m ?? 0, method).toBeCloseTo(m ?? 0, 2);
  }
});

const DOSED = {
  model: {
    type: "nlme",
    odes: { gut: "-2 * gut", body: "2 * gut - k * body" },
    doses: { gut: { duration: 0.5 } },
    responses: {
      level: { predict: "body / V", error: { proportional: 0.1 }, lloq: 1.5 },
      sign: { predict: "V", error: { additive: 2 }, dvid: 7 },
    },
    parameters: {
      k: { value: 0.2, sd: 0.3, distribution: "lognormal", covariates: { group: 0.2 } },
      V: { value: 20, sd: 0.2, distribution: "lognormal" },
    },
  },
  design: {
    subjects: 8,
    columns: { time: [1, 4, 12, 20], weight: "normal(70, 10)" },
    groups: {
      once: { doses: { amt: 100, cmt: "body", addl: 1, ii: 12 } },
      steady: {
        doses: [
          { amt: 80, ss: true, ii: 8 },
          { time: 9, amt: 50, cmt: 2, rate: 20 },
        ],
      },
    },
  },
  methods: LINES.methods,
};

const OBSERVED = sequence(60, (i) => ({
  who: `s${i >> 2}`,
  t: i % 4,
  y: 2 + Math.sin(i >> 2) + (0.5 + Math.cos(i >> 2) / 4) * (i % 4) + Math.cos(7 * i) / 3,
}));

test.each([
  ["a design", LINES],
  ["doses, two responses and censoring", DOSED],
  [
    "a bootstrap",
    { ...LINES, design: undefined, data: { file: writeRows(OBSERVED), subject: "who", resample: "bootstrap" } },
  ],
])("observations of %s read back to the same fit, within its Monte Carlo noise", async (_, study) => {
  const data = writeFile("data.csv", await simulated(study, { replicate: 3 }));
  const [, , original] = (await run(cpu.engine, { ...study, replicates: 3 })).replicates;
  const again = (await run(cpu.engine, { ...study, data: { subject: study.data?.subject }, replicates: 40 }, { data }))
    .replicates;
  for (const term of Object.keys(original).filter((name) => /^(a|b|k|V|sigma_.*|loglik)$/.test(name))) {
    const values = column(again, term);
    expect(Math.abs(original[term] - mean(values)), term).toBeLessThan(4 * sd(values));
  }
});

test("the command writes to standard output or to a new file, and says what it cannot do", () => {
  const [study, file] = [studyFile(LINES), join(newFolder(), "three.csv")];
  expect(ranef("simulate", study, "--replicate", "3").stdout).toMatch(/^id,t,y\n1,0,-?\d.*\n(.*\n){79}$/);
  expect(ranef("simulate", study, "--out", file)).toMatchObject({ status: 0, stdout: "" });
  expect(ranef("simulate", study, "--out", file)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/exists already/),
  });
  expect(ranef("simulate", study, "--scenario", "2").stderr).toBe(
    "There is no scenario 2: the study has 1 scenario.\n",
  );
});
