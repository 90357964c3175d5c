import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Job } from "../../src/run/job.ts";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { generator, largest, largestGap, mean, normalDensity, sequence, sum } from "../support/statistics.ts";
import { column, hasShared, run, sharedData, studyOf, where } from "../support/studies.ts";
import { longData, simulateAt } from "./paths.ts";

const cpu = useEngine("cpu");
const [auto, kernel, gaussian] = ["auto", "kernel", "gaussian"].map((type) => ({ type }));
const curveOf = ({ curves }, method) => column(where(curves, { method }), "density");
const fitOf = ({ replicates }, method) => where(replicates, { method })[0];
const peaksOf = (curve) =>
  curve.filter((y, i) => y > curve[i - 1] && y >= curve[i + 1] && y > 0.05 * largest(curve)).length;

/** With α = 1, a path from 0 with one step of length t has exactly the given Z. */
const noiseVariance = (sigma, t) => sigma ** 2 / (2 * Math.tanh(t / 2));
const studyOfZ = (z, more, { sigma = 0.05, lengths = z.map(() => 1) } = {}) => ({
  model: { type: "ou", sigma, alpha: 1 },
  data: longData(z.map((each, j) => ({ times: [0, lengths[j]], values: [0, -each * Math.expm1(-lengths[j])] }))),
  grid: { from: -4, to: 4, points: 161 },
  ...more,
});

const random = generator(5);
const SAMPLE = sequence(200, random.normal);

onEachEngine(
  (on) => {
    test("one subject a thousand times too large leaves the bandwidth and the peak", async () => {
      const result = await run(on.engine, {
        model: { type: "ou", sigma: 0.3, alpha: 1 },
        data: { file: join(import.meta.dirname, "far-subject.csv") },
        methods: { auto, kernel },
      });
      expect(fitOf(result, "kernel").h).toBeCloseTo(0.34, 1.5);
      for (const method of ["auto", "kernel"]) expect(largest(curveOf(result, method))).toBeCloseTo(0.75, 0.6);
    });

    test.each([
      ["one at 100", [100]],
      ["one at 1e17", [1e17]],
      ["some at every distance, on both sides", [-1e12, -3e4, -70, 90, 2e3, 5e7]],
      ["a cluster of a third", sequence(100, (i) => 1e5 + Math.sin(i))],
      ["a code for missing values", Array(30).fill(9999)],
    ])("far outliers (%s) take their share of the mass, and change nothing else", async (_, outliers) => {
      const runOn = (z) => run(on.engine, studyOfZ(z, { methods: { auto, kernel } }));
      const [clean, spoilt] = [await runOn(SAMPLE), await runOn([...SAMPLE, ...outliers])];
      expect(fitOf(spoilt, "kernel").h / fitOf(clean, "kernel").h).toBeCloseTo(1, 4);
      const share = SAMPLE.length / (SAMPLE.length + outliers.length);
      const gapOf = (method) =>
        largestGap(
          curveOf(spoilt, method).map((y) => y / share),
          curveOf(clean, method),
        );
      expect(gapOf("kernel")).toBeLessThan(1e-4);
      // The number of iterations and of components follows that of all subjects.
      expect(gapOf("auto")).toBeLessThan(0.004);
    });

    test("`gaussian` on ragged paths is the exact likelihood's, and `auto` is near it", async () => {
      const result = await run(on.engine, {
        model: { type: "ou", sigma: 0.6, alpha: 1 },
        data: { file: join(import.meta.dirname, "ragged-paths.csv"), subject: "id", time: "t", response: "x" },
        methods: { auto, gaussian },
      });
      expect(fitOf(result, "gaussian")).toMatchObject({
        mean: expect.closeTo(2.0146, 4),
        sd: expect.closeTo(0.163, 3.7),
      });
      expect(fitOf(result, "auto")).toMatchObject({ mean: expect.closeTo(2.0146, 2), sd: expect.closeTo(0.163, 1.5) });
    });

    test("`gaussian` finds the highest maximum, whatever the noise of each subject", async () => {
      const draws = generator(6);
      const cases = sequence(12, (i) => {
        const lengths = sequence(5 + 7 * i, () => 10 ** (1 - (1 + (i % 4) * 2) * draws.uniform()));
        return { lengths, z: lengths.map((t) => Math.hypot(0.5, Math.sqrt(noiseVariance(0.3, t))) * draws.normal()) };
      });
      // A few precise subjects that agree, among noisy ones that do not, give two maxima.
      for (const spread of [12, 30])
        cases.push({
          lengths: sequence(16, (j) => (j < 6 ? 9 : 0.004)),
          z: sequence(16, (j) => (j < 6 ? 0.4 : spread) * (-1) ** j),
        });
      for (const { z, lengths } of cases) {
        const profile = (s) => {
          const totals = lengths.map((t) => s * s + noiseVariance(0.3, t));
          const centre = sum(z.map((each, j) => each / totals[j])) / sum(totals.map((total) => 1 / total));
          return {
            centre,
            height: -sum(z.map((each, j) => Math.log(totals[j]) + (each - centre) ** 2 / totals[j])) / 2,
          };
        };
        const result = await run(on.engine, studyOfZ(z, { methods: { gaussian } }, { sigma: 0.3, lengths }));
        const fit = fitOf(result, "gaussian");
        const found = profile(fit.sd ?? 0);
        expect(found.height).toBeGreaterThan(largest(sequence(2000, (i) => profile(1.007 ** i / 1000).height)) - 1e-6);
        if (fit.status === "ok") expect(fit.mean).toBeCloseTo(found.centre, 3);
      }
    });

    test.each([
      "lognormal(meanlog = 0, sdlog = 1.2)",
      "gamma(shape = 0.9, scale = 0.01)",
      "normal(1e6, 0.1)",
      "0.5 * normal(0, 1e-3) + 0.5 * uniform(-1e7, 1e7)",
    ])("real data give the same bits with the law %s as with none", async (effect) => {
      const raw = { type: "deconvolution", delta: 0.02 };
      const methods = { auto, kernel, gaussian, raw, nonnegative: { ...raw, nonnegative: true } };
      const study = studyOfZ(SAMPLE.slice(0, 60), { methods }, { sigma: 0.3 });
      const blind = await run(on.engine, study);
      const told = await run(on.engine, { ...study, model: { ...study.model, effect } });
      expect(told.replicates).toMatchObject(blind.replicates);
      expect(told.curves.map(({ density }) => density)).toEqual(column(blind.curves, "density"));
      expect(column(told.criterion, "criterion")).toEqual(column(blind.criterion, "criterion"));
      for (const { ise } of told.replicates) expect(ise).toBeGreaterThan(0);
    });

    test.each([
      [1.2, [40, 300]],
      [3, [-500, 1e4]],
    ])("the ISE from a lognormal law with an sdlog of %d is that of the curves", async (sdlog, outliers) => {
      const z = [...SAMPLE.slice(0, 60).map((each) => 2 + each), ...outliers];
      const study = studyOfZ(z, { methods: { kernel, gaussian } });
      const model = { ...study.model, effect: `lognormal(meanlog = 0, sdlog = ${sdlog})` };
      const result = await run(on.engine, { ...study, model });
      const { h } = fitOf(result, "kernel");
      const { mean: centre, sd } = fitOf(result, "gaussian");
      for (const [method, centres, width] of [
        ["kernel", z, h],
        ["gaussian", [centre], sd],
      ]) {
        const density = (x, spread) => mean(centres.map((each) => normalDensity(x, each, spread)));
        const norm = mean(centres.map((each) => density(each, Math.SQRT2 * width)));
        const logs = sequence(20_000, (i) => (i - 10_000) / 2000);
        const product = sum(logs.map((y) => normalDensity(y) * density(Math.exp(sdlog * y), width))) / 2000;
        const trueNorm = Math.exp(sdlog ** 2 / 4) / (2 * sdlog * Math.sqrt(Math.PI));
        expect(fitOf(result, method).ise / (norm - 2 * product + trueNorm), method).toBeCloseTo(1, 3.5);
      }
    });

    test("copies of every subject leave the bandwidth and the cut-off", async () => {
      const methods = { kernel, raw: { type: "deconvolution", s: 3, delta: 0.02 } };
      const runOn = (z) => run(on.engine, studyOfZ(z, { methods }));
      const [once, thrice] = [await runOn(SAMPLE), await runOn([...SAMPLE, ...SAMPLE, ...SAMPLE])];
      expect(fitOf(thrice, "kernel").h / fitOf(once, "kernel").h).toBeCloseTo(1, 2);
      expect(fitOf(thrice, "raw").m).toBe(fitOf(once, "raw").m);
    });
  },
  [32],
);

test.each([0.01, 0.05, 0.2, 0.5, 1])(
  "Z rounded to steps of %d sds give estimates as smooth as before",
  async (step) => {
    const draws = generator(7);
    const z = sequence(1000, draws.normal);
    const runOn = (values) => run(cpu.engine, studyOfZ(values, { methods: { auto, kernel } }, { sigma: 0.005 }));
    const [exact, rounded] = [await runOn(z), await runOn(z.map((each) => step * Math.round(each / step)))];
    const { h } = fitOf(exact, "kernel");
    expect(fitOf(rounded, "kernel").h).toBeGreaterThan(0.8 * h);
    expect(fitOf(rounded, "kernel").h).toBeLessThan(1.5 * Math.max(h, 0.6 * step));
    for (const method of ["auto", "kernel"]) expect(peaksOf(curveOf(rounded, method)), method).toBe(1);
  },
);

test.each([
  ["slowly", 50, 0.3],
  ["quickly", 0.2, 0.08],
])("paths that revert %s and are rounded coarsely give one peak", async (_, alpha, step) => {
  const settings = { subjects: 800, sigma: 0.02, alpha, effect: (draws) => draws.normal() };
  const paths = simulateAt(() => sequence(11, (i) => i / 10), settings).map(({ times, values }) => ({
    times,
    values: values.map((x) => step * Math.round(x / step)),
  }));
  const model = { type: "ou", sigma: 0.02, alpha };
  const result = await run(cpu.engine, { model, data: longData(paths), methods: { auto, kernel } });
  for (const method of ["auto", "kernel"]) expect(peaksOf(curveOf(result, method)), method).toBe(1);
});

test.skipIf(!hasShared)("the bands of the neuronal data are smooth, and lie about the estimate", async () => {
  const { curves, replicates } = await run(cpu.engine, {
    model: { type: "ou", sigma: 0.0135, alpha: 0.039 },
    data: { file: sharedData("neuronal.csv.gz"), start: 0 },
    methods: { kernel },
    bands: { resamples: 200 },
  });
  const [upper, peak] = [column(curves, "upper"), largest(column(curves, "density"))];
  // Nothing made of kernels has peaks closer than their sd.
  const { h } = replicates[0];
  const peaks = curves.filter((_, i) => upper[i] > upper[i - 1] && upper[i] >= upper[i + 1]);
  for (const [i, { x }] of peaks.slice(1).entries()) expect(x - peaks[i].x).toBeGreaterThan(h);
  // The estimate's standard error at its peak is √(f/(2√π N h)) = 0.95.
  expect(largest(upper)).toBeLessThan(peak + 3 * 0.95);
});

test("subjects that are nearly all noise leave `auto` where the precise ones put it", async () => {
  const precise = SAMPLE.map((each, j) => (j % 2 ? 1.5 : -1.5) + 0.4 * each);
  const draws = generator(8);
  const noisy = sequence(600, () => Math.sqrt(noiseVariance(0.1, 1e-5)) * draws.normal());
  const runOn = (z) => {
    const lengths = z.map((_, j) => (j < precise.length ? 5 : 1e-5));
    return run(cpu.engine, studyOfZ(z, { methods: { auto } }, { sigma: 0.1, lengths }));
  };
  const [alone, mixed] = [curveOf(await runOn(precise), "auto"), curveOf(await runOn([...precise, ...noisy]), "auto")];
  // The peaks are 0.5, each with a standard error of 0.05.
  expect(largestGap(mixed, alone)).toBeLessThan(0.05);
});

test("a simulated replicate has the estimates of its paths, read from a file with no law", async () => {
  const methods = { auto, kernel, gaussian, nonnegative: { type: "deconvolution", nonnegative: true } };
  const model = { type: "ou", sigma: 0.1, alpha: 0.5 };
  const grid = { from: -8, to: 30, points: 381 };
  const simulated = await run(cpu.engine, {
    ...{ methods, grid, replicates: 1, keep: { curves: 1, paths: 1 } },
    model: { ...model, effect: "0.98 * lognormal(meanlog = 0, sdlog = 0.9) + 0.02 * normal(-60, 1)" },
    design: { subjects: 40, horizon: 1, step: 0.1 },
  });
  const paths = sequence(40, (j) => where(simulated.paths, { subject: `${j + 1}` })).map((rows) => ({
    times: column(rows, "time"),
    values: column(rows, "x"),
  }));
  const read = await run(cpu.engine, { model, methods, grid, data: longData(paths) });
  expect(largestGap(column(read.curves, "density"), column(simulated.curves, "density"))).toBeLessThan(1e-4);
});

describe.each([
  ["common", () => sequence(21, (i) => i * 0.015)],
  ["ragged", (draws) => sequence(5 + Math.floor(17 * draws.uniform()), (i) => i * 0.015)],
])("with %s times", (_, timesOf) => {
  const paths = simulateAt(timesOf, { subjects: 80, sigma: 0.05, alpha: 0.1, effect: (draws) => draws.uniform() ** 2 });

  async function curvesOf({ length = 1, time = 1, level = 0, epoch = 0 }) {
    const written = paths.map(({ times, values }) => ({
      times: times.map((t) => epoch + time * t),
      values: values.map((x) => level + length * x),
    }));
    // Fixing s frees the collection from the bound m ≤ N, which has units.
    const raw = { type: "deconvolution", s: Math.sqrt(time) / (0.05 * length), delta: 0.03 * time };
    const methods = { auto, kernel, gaussian, raw, nonnegative: { ...raw, nonnegative: true } };
    const { curves } = await run(cpu.engine, { model: { type: "ou" }, data: longData(written), methods });
    return curves.map(({ density }) => (density * length) / time);
  }

  test.each([{ length: 1e-9, time: 3600 }, { length: 1e9, time: 1e-3 }, { level: 1e6 }, { epoch: 1_790_000_000.1 }])(
    "no estimate changes with %j",
    async (change) => {
      const [plain, changed] = [await curvesOf({}), await curvesOf(change)];
      expect(changed).toHaveLength(5 * 201);
      expect(largestGap(changed, plain)).toBeLessThan(1e-3 * largest(plain));
    },
  );
});

test("a subject 1e10 times too large leaves the estimate of sigma", async () => {
  const sigmaWith = async (far) => {
    const effect = (draws, j) => draws.normal() + (j === 0 ? far : 0);
    const paths = simulateAt(() => sequence(21, (i) => i / 10), { subjects: 50, sigma: 0.1, alpha: 0.5, effect });
    return fitOf(await run(cpu.engine, { model: { type: "ou" }, data: longData(paths) }), "auto").sigma;
  };
  expect((await sigmaWith(1e10)) / (await sigmaWith(0))).toBeCloseTo(1, 2);
});

test("a tail too heavy for the room costs only the replicates that draw from it", async () => {
  const { replicates } = await run(cpu.engine, {
    replicates: 2,
    model: { type: "ou", sigma: 0.3, alpha: 1, effect: "lognormal(meanlog = -4, sdlog = 3.3)" },
    design: { subjects: 100, horizon: 1, step: 0.1 },
    methods: { raw: { type: "deconvolution" }, nonnegative: { type: "deconvolution", nonnegative: true } },
  });
  expect(column(replicates, "status")).toEqual(Array(4).fill("ok"));
});

test("a replicate whose fine grid needs more room runs again, with the same results for every method", async () => {
  const { plan } = studyOf({
    model: { type: "ou", sigma: 0.1, alpha: 1, effect: "gamma(shape = 2, scale = 0.5)" },
    design: { subjects: 50, horizon: 1, step: 0.1 },
    methods: { raw: { type: "deconvolution" }, nonnegative: { type: "deconvolution", nonnegative: true } },
    keep: { curves: 8 },
  }).scenarios[0];
  const job = await Job.start(cpu.engine, plan);
  const outcomes = async () =>
    (await job.run(sequence(8, (i) => ({ scenario: plan, replicate: i + 1 })))).map(({ kept, ...rest }) => ({
      ...rest,
      kept: kept.toSorted((a, b) => a.place - b.place),
    }));
  const roomy = await outcomes();
  job.runners[0].family.kernels.problem.capacity.finePoints = 500;
  expect(await outcomes()).toEqual(roomy);
  job.release();
});
