/** Checks one engine's answers against another's on the sample studies, and times both. */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Engine } from "../engine/engine.ts";
import { moments } from "../maths/moments.ts";
import { runStudy } from "../run/run-study.ts";
import { MOST_REPLICATES } from "../study/schema.ts";
import { parseStudy } from "../study/study.ts";
import { openResults } from "./run.ts";
import { SAMPLE_STUDIES } from "./sample-studies.ts";

export const COMPARED = 32;
/** Rounding can turn a sampler's step or a choice of cut-off, so a few replicates may differ on sound engines. */
const FEWEST_AGREEING = 28;
/** Of a term's standard deviation over replicates, and of its size where it hardly varies. */
const [SHARE_OF_SD, SHARE_OF_SIZE] = [0.25, 1e-4];
/** Comparisons, which compile the kernels, come first and may take this much of the time. */
const COMPARING_SHARE = 0.8;
const [LONGEST_TIMING_SECONDS, FASTEST_GROWTH] = [3, 16];

type Row = Record<string, unknown>;

export interface Measurement {
  kind: string;
  /** How many of the compared replicates got the same answers. Unset where time ran out first, or on an error. */
  agreeing?: number;
  error?: string;
  isFaulty: boolean;
  /** Replicates a second on each engine, from the study's text to its Arrow files. */
  rates: (number | undefined)[];
}

/** Counts the replicates that succeeded on both engines, with every number close. */
export function countAgreeing(tested: Row[], trusted: Row[]): number {
  const terms = Object.keys(trusted[0]).filter((name) => name !== "note" && name !== "method" && name !== "status");
  const tolerances = terms.map((term) => {
    const { mean, sd } = moments(Float64Array.from(trusted, (row) => (row[term] as number | null) ?? Number.NaN));
    return SHARE_OF_SD * sd + SHARE_OF_SIZE * Math.abs(mean);
  });
  const isClose = (a: unknown, b: unknown, tolerance: number): boolean =>
    typeof a === "number" && typeof b === "number" ? Math.abs(a - b) <= tolerance : a === b;
  const agrees = (row: Row, i: number): boolean =>
    row.status === "ok" &&
    tested[i].status === "ok" &&
    terms.every((term, j) => isClose(tested[i][term], row[term], tolerances[j]));
  return trusted.filter(agrees).length;
}

/** Runs a study in a folder that lasts until `use` has ended. Undefined where `signal` stopped it. */
async function inScratch<T>(
  engine: Engine,
  text: string,
  replicates: number,
  signal: AbortSignal,
  use: (out: string) => T,
): Promise<Awaited<T> | undefined> {
  if (signal.aborted) return undefined;
  const out = mkdtempSync(join(tmpdir(), "ranef-measure-"));
  try {
    const study = parseStudy(text, "sample.yaml", { replicates });
    const { complete } = await runStudy(study, { name: engine.name, open: async () => engine }, out, { signal });
    return complete ? await use(out) : undefined;
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}

async function compare(engines: Engine[], text: string, signal: AbortSignal): Promise<number | undefined> {
  const rowsIn = async (out: string): Promise<Row[]> =>
    (await (await openResults(out)).table("replicates")).toArray().map((row) => row.toJSON());
  const tested = await inScratch(engines[0], text, COMPARED, signal, rowsIn);
  const trusted = await inScratch(engines[1], text, COMPARED, signal, rowsIn);
  return tested && trusted && countAgreeing(tested, trusted);
}

/** From the largest of some growing runs that together take about `seconds`. */
async function rateOf(engine: Engine, text: string, seconds: number, signal: AbortSignal): Promise<number | undefined> {
  const end = performance.now() + 1000 * seconds;
  let rate: number | undefined;
  for (let replicates = COMPARED; ; ) {
    const begun = performance.now();
    const ended = await inScratch(engine, text, replicates, signal, () => performance.now());
    if (!ended) return rate;
    rate = (1000 * replicates) / (ended - begun);
    const next = Math.floor(Math.min((rate * (end - ended)) / 1000, FASTEST_GROWTH * replicates, MOST_REPLICATES));
    if (next < 2 * replicates) return rate;
    replicates = next;
  }
}

/** Takes `seconds` at most, and leaves out what does not fit. The rates are in the order of the arguments. */
export async function measure(
  tested: Engine,
  trusted: Engine,
  seconds: number,
  studies = SAMPLE_STUDIES,
): Promise<Measurement[]> {
  const engines = [tested, trusted];
  const end = performance.now() + 1000 * seconds;
  const [comparing, timing] = [COMPARING_SHARE, 1].map((share) =>
    AbortSignal.timeout(Math.round(1000 * seconds * share)),
  );
  const measurements: Measurement[] = [];
  for (const [kind, text] of Object.entries(studies)) {
    const outcome = await compare(engines, text, comparing).then(
      (agreeing) => ({ agreeing, isFaulty: agreeing !== undefined && agreeing < FEWEST_AGREEING }),
      (error: Error) => ({ error: error.message, isFaulty: true }),
    );
    measurements.push({ kind, ...outcome, rates: [] });
  }
  const compiled = measurements.filter(({ agreeing }) => agreeing !== undefined);
  const timings = compiled.flatMap((measurement) => engines.map((engine) => ({ measurement, engine })));
  for (const [i, { measurement, engine }] of timings.entries()) {
    const share = Math.min((end - performance.now()) / 1000 / (timings.length - i), LONGEST_TIMING_SECONDS);
    measurement.rates.push(await rateOf(engine, studies[measurement.kind], share, timing));
  }
  return measurements;
}
