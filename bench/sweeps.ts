/** Everything around the kernels, at the sizes of an overnight sweep and at a tenth of those. */

import { appendFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "../src/engine/engine.ts";
import { command, newFolder, print, rounded, runText, secondsFor, workload } from "./timing.ts";

/** So cheap to fit that the host's work shows. */
const TINY = {
  densities: `model: { type: ou, sigma: 0.0135, alpha: 0.039, effect: "normal(0.3, 0.1)" }
design: { subjects: 24, horizon: 0.05, step: 0.05 }
methods: { fit: { type: deconvolution } }`,
  fits: `model: { type: nlme, predict: a + b * t, parameters: { a: { value: 2, sd: 1 }, b: { value: 1, sd: 0.5 } }, error: { additive: 0.3 } }
design: { subjects: 8, columns: { t: [0, 1, 2, 3] } }
methods:
  walk: { type: saem, sampler: rwm, iterations: [4, 4], chains: 1, refine: never, inference: false }
  slow: { type: saem, sampler: rwm, iterations: [4, 8], chains: 1, refine: never, inference: false }`,
};

function fileOf(name: string, text: string): string {
  const file = join(newFolder(), name);
  writeFileSync(file, text);
  return file;
}

const cost = ({ seconds, mebibytes }: ReturnType<typeof command>): string =>
  `${rounded(seconds)} s, ${Math.round(mebibytes)} MiB`;

export async function scenarios(engine: Engine): Promise<void> {
  const rows = [];
  // A GPU takes no longer over the full number than a CPU over a hundredth of it.
  const cases = [
    ["short", "model.sigma: { from: 0.0134, to: 0.0136", 10_000],
    ["yield", "model.error.additive: { from: 0.25, to: 0.35", engine.name === "gpu" ? 10_000 : 100],
  ] as const;
  for (const [name, range, count] of cases) {
    await runText(engine, workload(name), newFolder(), 1);
    let storing = 0;
    const swept = await secondsFor(async (out) => {
      storing = (await runText(engine, `${workload(name)}sweep:\n  ${range}, points: ${count} }`, out, 100))
        .checkpointSeconds;
    });
    const whole = await secondsFor((out) => runText(engine, workload(name), out, 100 * count));
    rows.push([
      `${name}, ${rounded(count)} × 100`,
      rounded(swept),
      rounded(whole),
      (swept / whole).toFixed(2),
      `${rounded((100 * storing) / swept)}%`,
    ]);
  }
  print(["scenarios × replicates", "seconds", "as one scenario", "ratio", "checkpoints"], rows);
}

export async function results({ name }: Engine): Promise<void> {
  const costsOf = (study: string, replicates: number): string[] => {
    const out = newFolder();
    const run = command([
      "run",
      fileOf("study.yaml", study),
      "--engine",
      name,
      "--replicates",
      `${replicates}`,
      "--out",
      out,
    ]);
    const others = [["summary"], ["report"], ["export", "--tables", "replicates"]].map(([verb, ...more]) =>
      command([verb, out, ...more]),
    );
    return [...[run, ...others].map(cost), `${rounded(statSync(join(out, "report.html")).size / 1e6)} MB`];
  };
  const rows = [
    ["1 million of 4 terms", ...costsOf(TINY.densities, 1e6)],
    ["10 million of 4 terms", ...costsOf(TINY.densities, 1e7)],
    ["1 million of 5 terms, 2 methods", ...costsOf(TINY.fits, 5e5)],
  ];
  print(["replicate rows", "run", "summary", "report", "Parquet export", "report.html"], rows);
}

export async function loading(): Promise<void> {
  const study = fileOf("study.yaml", TINY.fits.replace("a + b * t", "a + b * t + weight").replace(/^design.*\n/m, ""));
  const rows = [20, 200].map((megabytes) => {
    const data = fileOf("data.csv", "id,t,y,weight,site\n");
    for (let id = 0; statSync(data).size < megabytes * 1e6; id += 1000) {
      const line = (_: unknown, row: number): string => {
        const subject = id + Math.floor(row / 20);
        return `s${subject},${(row % 20) / 2},${Math.sin(id + row).toFixed(6)},${50 + (subject % 400) / 10},site ${subject % 7}\n`;
      };
      appendFileSync(data, Array.from({ length: 20_000 }, line).join(""));
    }
    return [`a CSV file of ${megabytes} MB`, cost(command(["check", study, "--data", data]))];
  });
  const methods = Array.from({ length: 10 }, (_, i) => `m${i}: { type: saem, iterations: [4, ${4 + i}] }`);
  const sweep = `${TINY.fits.replace(/^methods.*/ms, `methods: { ${methods.join(", ")} }`)}
sweep: { model.error.additive: { from: 0.2, to: 0.4, points: 20000 } }`;
  rows.push(["20,000 scenarios of 10 methods", cost(command(["check", fileOf("study.yaml", sweep)]))]);
  print(["input", "check"], rows);
}
