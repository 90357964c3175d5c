import { remembered } from "../../collections.ts";
import type { DataTable } from "../../data/table.ts";
import { readTrajectories } from "../../data/trajectories.ts";
import { counted, InputError, SettingError } from "../../errors.ts";
import type { Interval } from "../../models/laws/law.ts";
import { type Constants, spanOf } from "../../models/sde/constants.ts";
import type { Drift } from "../../models/sde/drift.ts";
import { Reduction } from "../../models/sde/reduction.ts";
import type { Unknown } from "../../models/sde/schema.ts";
import { termOf } from "../../models/term.ts";
import { MOST_SUBJECTS } from "../../schema.ts";
import { randomKey } from "../random-key.ts";
import { fencesOf, within } from "./fences.ts";
import { constantTerm, type RealSample, roundUpTo } from "./sample.ts";
import type { OuSettings } from "./schema.ts";
import { tiesIn } from "./ties.ts";

/** Estimates of σ that differ by both this many standard errors and this share contradict each other. */
const [CONTRADICTING_ERRORS, CONTRADICTING_SHARE] = [4, 0.05];

const readings = new WeakMap<DataTable, Map<string, { observed: Reduction; notes: string[] }>>();

/** Scenarios and methods that read a file in the same way share the work. */
const observe = (table: DataTable, columns: OuSettings["data"] = {}, drift?: Drift) =>
  remembered(
    remembered(readings, table, () => new Map()),
    JSON.stringify([columns, drift?.canonical]),
    () => {
      const trajectories = readTrajectories(table, columns);
      const { length } = trajectories.paths;
      if (length < 2 || length > MOST_SUBJECTS)
        throw new InputError(`${table.file} must have from 2 to ${counted(MOST_SUBJECTS, "path")}, not ${length}.`);
      return { observed: new Reduction(trajectories, drift?.evaluate), notes: trajectories.notes };
    },
  );

export function realSample(
  { model, data, seed }: OuSettings,
  table: DataTable,
  drift: Drift | undefined,
  estimate: Unknown[],
): RealSample {
  const { observed, notes } = observe(table, data, drift);
  const { paths, step, horizon } = observed;
  const given = (name: Unknown): number | undefined => (estimate.includes(name) ? undefined : model[name]);
  const [givenSigma, givenAlpha] = [given("sigma"), given("alpha")];
  const givenTheta = drift ? 0 : givenAlpha && 1 / givenAlpha;
  const theta = givenTheta ?? observed.constants().theta;
  const sigma = givenSigma ?? observed.constants(theta).sigma;
  const at = (tau: number) => {
    const { z, precisions } = observed.at(theta, tau);
    return { z, noiseVariances: precisions.map((precision) => (sigma * sigma) / precision) };
  };
  const spread = (tau: number): Interval =>
    observed
      .at(theta, tau)
      .z.reduce<Interval>(([low, high], z) => [Math.min(low, z), Math.max(high, z)], [Infinity, -Infinity]);
  const [low, high] = spread(horizon);
  if (drift && !Number.isFinite(high - low))
    throw new SettingError(["model", "drift"], `The drift has no finite value at some X of ${table.file}.`);
  checkConstants({ sigma, theta }, table);
  if (!(high > low))
    throw new InputError(`All paths of ${table.file} give the same effect, so there is no density to estimate.`);

  const noiseVariance = (tau: number, m: number): number => {
    const { noiseVariances } = at(tau);
    const least = noiseVariances.reduce((a, b) => Math.min(a, b));
    if (step || m === 0) return least;
    const damping =
      noiseVariances.reduce((sum, variance) => sum + Math.exp(-0.5 * m * m * (variance - least)), 0) / paths.length;
    return least - (2 * Math.log(damping)) / (m * m);
  };
  const noise = Math.sqrt(noiseVariance(horizon, 0));
  const sorted = at(horizon).z.sort();
  const near = within(sorted, fencesOf(sorted));
  const outliers = sorted.length - near.length;
  const byLag = observed.sigmaByLag(theta);
  const contradictions = whiteNoiseNotes(byLag, givenSigma === undefined);
  const longRunShare =
    givenSigma === undefined && contradictions.length > 0 ? (byLag[byLag.length - 1].sigma / sigma) ** 2 : 1;
  return {
    ...{ subjects: paths.length, paths, horizon, sigma, theta, at, spread, noiseVariance },
    ...{ isReal: true, isStepped: false, ragged: !step, longRunShare },
    work: (times) => paths.length * 300 * times,
    rounding: roundingOf(observed, { sigma, theta }),
    origin: sorted[sorted.length >> 1],
    key: randomKey(seed, null),
    roundUp: step ? roundUpTo(step, horizon) : (tau) => tau,
    bulk: [near[0] - noise, near[near.length - 1] + noise],
    description: `${counted(paths.length, "subject")}, ${step ? counted(paths[0].times.length - 1, "step") : "irregular times"}`,
    notes: [
      ...notes,
      ...contradictions,
      ...(outliers > 0
        ? [
            `The effects of ${counted(outliers, "subject")} lie so far from the rest that the default grid leaves them out.`,
          ]
        : []),
      ...(theta < 0 ? ["The estimate of alpha is negative: these paths do not revert to a level."] : []),
    ],
    terms: [
      ...(givenSigma === undefined ? [{ ...constantTerm("sigma"), value: sigma }] : []),
      ...(givenTheta === undefined ? [{ ...constantTerm("alpha"), value: 1 / theta }] : []),
      ...byLag.map(({ lag, sigma }) => ({ ...termOf("derived", `sigma_lag${lag}`), value: sigma })),
    ],
  };
}

/** Rounding of X shows in Z through the ends of a path, and through all of it where the noise seldom crosses a step. */
function roundingOf({ paths, horizon }: Reduction, { sigma, theta }: Constants): number {
  const step = tiesIn(Float64Array.from(paths, ({ values }) => values[values.length - 1] - values[0])).rounding;
  const sticks = sigma / Math.sqrt(2 * theta) < step / 2;
  return step / (sticks ? spanOf(theta, horizon) : horizon);
}

function checkConstants({ sigma, theta }: Constants, { file }: DataTable): void {
  const unknown = !Number.isFinite(theta) ? "alpha" : !(sigma > 0) ? "sigma" : undefined;
  if (unknown)
    throw new SettingError(
      ["model"],
      `The paths of ${file} are too short or too coarse to estimate ${unknown}. Give it in the model.`,
    );
}

function whiteNoiseNotes(byLag: ReturnType<Reduction["sigmaByLag"]>, isEstimated: boolean): string[] {
  const contradicts = ({ sigma, freedom }: (typeof byLag)[number]): boolean =>
    Math.abs(sigma / byLag[0].sigma - 1) > Math.max(CONTRADICTING_ERRORS / Math.sqrt(2 * freedom), CONTRADICTING_SHARE);
  if (!byLag.some(contradicts)) return [];
  const remedy = isEstimated ? " Methods of type auto take the last, and others the first." : "";
  const listed = byLag.map(({ lag, sigma }) => `${sigma.toPrecision(3)} at lag ${lag}`).join(", ");
  return [
    `These data contradict the model's white noise: sigma is ${listed}, where it should not depend on the lag.${remedy}`,
  ];
}
