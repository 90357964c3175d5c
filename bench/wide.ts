/** Each feature on inputs that nothing was tuned to, at two sizes ten times apart where it has a size. */

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "../src/engine/engine.ts";
import { newFolder, print, rounded, runText, SHARED, secondsFor, throughput } from "./timing.ts";

const list = (length: number, item: (i: number) => unknown): string =>
  Array.from({ length }, (_, i) => item(i)).join(", ");

const growth = (source: string, method = "chains: 1", type = "saem"): string => `model:
  type: nlme
  predict: A * (1 - exp(-k * t))
  parameters: { A: { value: 10, sd: 0.3, distribution: lognormal }, k: { value: 0.4, sd: 0.3, distribution: lognormal } }
  error: { proportional: 0.1 }
${source}
methods: { fit: { type: ${type}, ${method} } }`;

const design = (subjects: number, rows = 5): string =>
  `design: { subjects: ${subjects}, columns: { t: [${list(rows, (i) => (10 * (i + 1)) / rows)}] } }`;

/** One subject in a hundred has a hundred times the rows. */
function ragged(subjects: number, resample: string): string {
  const lines = Array.from({ length: subjects }, (_, id) => {
    const rows = id % 100 === 0 ? 300 : 3;
    const y = (t: number): number =>
      10 *
      Math.exp(0.4 * Math.sin(id)) *
      (1 - Math.exp(-0.4 * Math.exp(0.4 * Math.cos(3 * id)) * t)) *
      (1 + 0.14 * Math.sin(97 * t + id));
    return Array.from({ length: rows }, (_, j) => (10 * (j + 1)) / rows)
      .map((t) => `${id},${t},${y(t)}\n`)
      .join("");
  });
  const file = join(newFolder(), "ragged.csv");
  writeFileSync(file, `id,t,y\n${lines.join("")}`);
  return `data: { file: ${JSON.stringify(file)}, resample: ${resample} }\nkeep: { traces: 0, subjects: 0, fits: 0, predictive: 0 }`;
}

const fourier = (effects: number): string => `model:
  type: nlme
  predict: ${list(effects, (p) => `a${p} * cos(${p} * t)`).replaceAll(",", " +")}
  parameters: { ${list(effects, (p) => `a${p}: { value: 1, sd: 0.5 }`)} }
  error: { additive: 0.3 }
design: { subjects: 100, columns: { t: [${list(30, (i) => i / 10)}] } }
methods: { fit: { type: saem, chains: 1 } }`;

const densities = (
  subjects: number,
  method: string,
  sigma = 0.0135,
  horizon = 0.3,
): string => `model: { type: ou, sigma: ${sigma}, alpha: 0.039, effect: "gamma(shape = 4, scale = 0.1)" }
design: { subjects: ${subjects}, horizon: ${horizon}, step: ${horizon / 2000} }
methods: { fit: { type: ${method} } }`;

const chain = (states: number, solver: string, doses: string): string => `model:
  type: nlme
  odes: { ${list(states, (i) => `s${i}: ${i > 0 ? `k * s${i - 1}` : 0} - ${i + 1 < states ? "k" : "CL / V"} * s${i}`)} }
  solver: ${solver}
  predict: s${states - 1} / V
  parameters: { ${["k: { value: 2", "V: { value: 30", "CL: { value: 3"].map((each) => `${each}, sd: 0.3, distribution: lognormal }`)} }
  error: { proportional: 0.1 }
design: { subjects: 20, doses: { amt: 100, ${doses} }, columns: { time: [1, 2, 4, 8, 12, 20] } }
methods: { fit: { type: saem, chains: 1 } }`;

const COW = `model:
  type: nlme
  predict: A * (1 - B * exp(-k * time))
  parameters: { ${["A: { value: 700", "B: { value: 0.9", "k: { value: 0.002"].map((each) => `${each}, sd: 0.3, distribution: lognormal }`)} }
  error: { additive: 30 }
data: { file: ${JSON.stringify(join(SHARED, "data/cow.csv"))}, subject: cow, response: weight }
methods: { fit: { type: saem } }`;

const CASES: [string, (size: number) => string, number[]][] = [
  ["SAEM, subjects", (n) => growth(design(n)), [5, 50]],
  ["SAEM, subjects", (n) => growth(design(n)), [10_000, 100_000]],
  ["SAEM, rows of 20 subjects", (n) => growth(design(20, n)), [200, 2000]],
  ["SAEM, random effects", fourier, [1, 12]],
  ["SAEM, ragged subjects", (n) => growth(ragged(n, "none")), [200, 2000]],
  ["SAEM, bootstrap of those", (n) => growth(ragged(n, "bootstrap")), [200, 2000]],
  ["MCMC, draws", (n) => growth(design(50), `draws: ${n}`, "mcmc"), [2000, 20_000]],
  ["exact ODEs, states", (n) => chain(n, "exact", ""), [2, 6]],
  ["adaptive ODEs, states", (n) => chain(n, "adaptive", ""), [2, 6]],
  ["exact ODEs, doses", (n) => chain(2, "exact", `addl: ${n - 1}, ii: ${20 / n}`), [4, 40]],
  [
    "steady state, exact (1) and adaptive (2)",
    (n) => chain(2, n === 1 ? "exact" : "adaptive", "ss: 1, ii: 24"),
    [1, 2],
  ],
  ["deconvolution, subjects", (n) => densities(n, "deconvolution"), [10_000, 100_000]],
  ["deconvolution, horizon (2,000 and 20,000 pairs)", (n) => densities(240, "deconvolution", 1, n), [30, 300]],
  ["auto, subjects", (n) => densities(n, "auto"), [1000, 10_000]],
  ["kernel, subjects", (n) => densities(n, "kernel"), [1000, 10_000]],
];

export async function wide(engine: Engine): Promise<void> {
  const rows = [];
  for (const [name, studyOf, sizes] of CASES) {
    const seconds: number[] = [];
    for (const size of sizes) seconds.push(1 / (await throughput(engine, studyOf(size), 1)));
    rows.push([
      name,
      ...sizes.flatMap((size, i) => [rounded(size), rounded(1000 * seconds[i])]),
      (seconds[1] / seconds[0]).toFixed(1),
    ]);
  }
  print(["growing", "size", "ms a replicate", "size", "ms a replicate", "ratio"], rows);
  if (!existsSync(join(SHARED, "data/cow.csv"))) return;
  await runText(engine, COW, newFolder());
  print(["one fit", "seconds"], [["cow", rounded(await secondsFor((out) => runText(engine, COW, out)))]]);
}
