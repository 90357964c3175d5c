/** Checks one method of a scenario, and says what it will report. */

import { SettingError, type SettingPath } from "../../errors.ts";
import { type Node, reachable } from "../../formula/graph.ts";
import type { ColumnType, KeptTable, MethodPlan } from "../family.ts";
import { checkKeptRows } from "../schema.ts";
import type { Dataset } from "./dataset.ts";
import { rowLength, rowsOf, subjectsOf } from "./frame.ts";
import { chainState, recordLayout } from "./generate.ts";
import { drawsFor, effectsOf, inferenceTerms, subjectColumns } from "./inference.ts";
import { McmcRunner, mixingColumns } from "./mcmc.ts";
import { Model } from "./model.ts";
import { isShiftable, type Origin } from "./origin.ts";
import { FIT_COLUMNS, MOST_PREDICTED_ROWS, PREDICTIVE_COLUMNS } from "./predictions.ts";
import { SaemRunner } from "./saem.ts";
import type { Mcmc, NlmeSettings, Saem } from "./schema.ts";
import { truthOf } from "./truths.ts";
import type { Runner } from "./units.ts";

/**
 * By default there are enough chains for so many units, and so many iterations. Alone, SAEM needs them to keep its
 * Monte Carlo error well under a standard error. Before Newton's method it only has to come near the maximum.
 */
const EFFORTS: Record<"alone" | "beforeNewton", { units: number; iterations: [number, number] }> = {
  alone: { units: 256, iterations: [300, 100] },
  beforeNewton: { units: 24, iterations: [40, 10] },
};
/** A fit moves the origin of a column that lies this many of its spreads from 0, where its model allows. */
const FAR_COLUMN = 6;
const MOST_UNITS = 2_000_000;
/** One replicate's share of one binding: 1 GiB. */
const MOST_WORDS = 2 ** 28;

export interface PlannedMethod extends MethodPlan {
  notes: string[];
  start(dataset: Dataset): Runner;
}

interface Setting {
  study: NlmeSettings;
  origin: Origin;
  name: string;
  path: SettingPath;
  model: Model;
}

export function planMethod(study: NlmeSettings, origin: Origin, name: string): PlannedMethod {
  try {
    return planned(study, origin, name);
  } catch (error) {
    // The study's own model has passed, so a mistake that points at it comes from what this method changes.
    if (error instanceof SettingError && error.path[0] === "model" && study.methods[name].model)
      error.message += ` (In the model of method ${name}.)`;
    throw error;
  }
}

function planned(study: NlmeSettings, origin: Origin, name: string): PlannedMethod {
  const method = study.methods[name];
  const path = ["methods", name];
  const own = Object.fromEntries(Object.entries(method.model ?? {}).filter(([, value]) => value !== undefined));
  const limited = Object.entries(method.model?.responses ?? {}).find(
    ([, { lloq, uloq, dvid }]) => lloq ?? uloq ?? dvid,
  );
  if (limited)
    throw new SettingError(
      [...path, "model", "responses", limited[0]],
      "lloq, uloq and dvid belong to the data, so only the study's model has them.",
      "key",
    );
  // A sampler's diagnostics are of the parameters as written, and half a limit is half its distance from 0.
  const recentres = method.type === "saem";
  const model = new Model(
    { ...study.model, ...own },
    origin.frame,
    (key) => (key in own ? [...path, "model", key] : ["model", key]),
    ({ responses }) => ({
      farColumn: recentres ? FAR_COLUMN : Infinity,
      responses: responses.map((response, r) =>
        recentres && isShiftable(response) && method.censored !== "half" ? origin.responseCentres[r] : 0,
      ),
    }),
  );
  model.checkHasEffects();
  model.startAt(method.start, [...path, "start"]);
  const setting = { study, origin, name, path, model };
  return method.type === "saem" ? planSaem(method, setting) : planMcmc(method, setting);
}

function planSaem(method: Saem, setting: Setting): PlannedMethod {
  const { study, origin, name, path, model } = setting;
  model.checkEstimable();
  const subjects = subjectsOf(origin.frame);
  const { accelerate = method.sampler !== "rwm", inference } = method;
  // Classical SAEM cannot reopen a variance that has collapsed, so it anneals long. Accelerated SAEM can, and a
  // variance held far too wide for long leads it to poor optima.
  const { annealing = accelerate ? 0.05 : 0.5 } = method;
  const isIdle = method.iterations?.every((count) => count === 0);
  const { refine = isIdle ? "never" : accelerate || inference ? "always" : "if_needed" } = method;
  const usual = accelerate && refine === "always" ? EFFORTS.beforeNewton : EFFORTS.alone;
  const { chains = Math.ceil(usual.units / subjects), iterations: phases = usual.iterations } = method;
  const iterations = phases[0] + phases[1];
  checkMemory(setting, chains, [...path, "chains"]);
  const wanted = (["subjects", "fits", "predictive"] as const).find((table) => study.keep[table]);
  if (wanted && Object.values(study.methods).every((each) => each.type === "saem" && !each.inference))
    throw new SettingError(["keep", wanted], `The table ${wanted} needs a method with inference.`);
  const rows = rowsOf(origin.frame);
  if (wanted !== undefined && (study.keep.fits || study.keep.predictive) && rows > MOST_PREDICTED_ROWS)
    throw new SettingError(["keep"], `fits and predictive are for replicates of up to ${MOST_PREDICTED_ROWS} rows.`);

  // A single fit of real data is mostly run for these tables.
  const unasked = Number(origin.resample === "none");
  const plotted = rows <= MOST_PREDICTED_ROWS / 10 ? unasked : 0;
  const { traces: traced = unasked, subjects: described = unasked, fits = plotted, predictive = plotted } = study.keep;
  const keep = {
    traces: traced,
    ...(inference ? { subjects: described, fits, predictive } : { subjects: 0, fits: 0, predictive: 0 }),
  };
  const traces = { iteration: "integer", ...numberColumns(model.terms) } as const;
  const evaluations = (method.sampler === "rwm" ? 4 : 10) + 2 * model.effects + (accelerate ? 4 : 0);
  const unitWork = evaluations * evaluationWork(setting) + 400 * model.effects;
  const drawWork = 3 * evaluationWork(setting) + 60 * model.effects + 4 * model.effects * model.size;
  const { coarse, fine } = drawsFor({ ...method, model }, subjects);
  const draws =
    coarse + (refine === "always" ? 4 * coarse + fine + 100 : 0) + (inference ? 2 * model.size * coarse + 2 * fine : 0);
  const startsAtTruth =
    origin.resample === "simulate" && Object.keys(method.start).length === 0 && !method.model?.parameters;
  return {
    name,
    terms: [
      ...model.terms.map((term) => ({
        name: term.name,
        truth: origin.resample === "simulate" ? truthOf(term, model, origin.model) : undefined,
        scale: inference && !term.fixed ? term.scale : undefined,
        fixed: term.fixed ? term.value : undefined,
      })),
      ...(inference ? inferenceTerms(model).map((name) => ({ name })) : []),
      ...(model.structure.dynamics ? [{ name: "failed_solves" }] : []),
    ],
    kept: keptTables(study, keep, {
      traces: [traces, iterations + 1],
      subjects: [subjectColumns(model), subjects],
      fits: [FIT_COLUMNS, rows],
      predictive: [PREDICTIVE_COLUMNS, 50],
    }),
    treatment: origin.frame.isCensored ? `censored: ${method.censored}` : undefined,
    work: subjects * (chains * unitWork * (iterations + 1) + draws * drawWork),
    notes: startsAtTruth
      ? [`Method ${name} starts at the true values, which flatters it. Give it a start to change that.`]
      : [],
    start: (dataset) =>
      new SaemRunner(dataset, {
        ...method,
        ...{ model, chains, accelerate, annealing, refine, iterations: phases, keep, unitWork, drawWork },
      }),
  };
}

function planMcmc(method: Mcmc, setting: Setting): PlannedMethod {
  const { study, origin, name, path, model } = setting;
  const subjects = subjectsOf(origin.frame);
  const { draws, burn_in } = method;
  const lags = Math.min(method.lags, draws >> 1);
  checkMemory(setting, 1, [...path, "draws"], draws * model.effects);
  const { subjects: described = Number(origin.resample === "none"), chains = 0, autocorrelations = 1 } = study.keep;
  const keep = { subjects: described, chains, autocorrelations };
  const stepWork = 2 * evaluationWork(setting) + 100 * model.effects;
  const effects = numberColumns(effectsOf(model));
  return {
    name,
    terms: Object.keys(mixingColumns(model)).map((name) => ({ name })),
    kept: keptTables(study, keep, {
      subjects: [{ subject: "text", ...mixingColumns(model) }, subjects],
      chains: [{ subject: "text", draw: "integer", ...effects }, subjects * draws],
      autocorrelations: [{ lag: "integer", ...effects }, lags + 1],
    }),
    work: subjects * (draws + burn_in) * (stepWork + 20 * lags * model.effects),
    notes: [],
    start: (dataset) => new McmcRunner(dataset, { ...method, lags, model, keep, stepWork }),
  };
}

const numberColumns = (named: { name: string }[]): Record<string, ColumnType> =>
  Object.fromEntries(named.map(({ name }) => [name, "number"]));

/** `tables` gives the columns of each, and its rows for one replicate. */
function keptTables<T extends KeptTable>(
  { replicates, methods }: NlmeSettings,
  keep: Record<T, number>,
  tables: Record<T, [Record<string, ColumnType>, number]>,
): MethodPlan["kept"] {
  const wanted = (Object.keys(tables) as T[]).filter((table) => keep[table] > 0);
  for (const table of wanted)
    checkKeptRows(table, Math.min(keep[table], replicates) * tables[table][1] * Object.keys(methods).length);
  return Object.fromEntries(
    wanted.map((table) => [table, { replicates: keep[table], columns: tables[table][0], rows: tables[table][1] }]),
  );
}

const operationsIn = (roots: Node[]): number =>
  reachable(roots).reduce(
    (sum, { operation }) => sum + (/^(exp|log|power|sin|cos|expit|pnorm)$/.test(operation) ? 14 : 0.5),
    0,
  );

/** Operations for one subject's likelihood. */
function evaluationWork({ model: { structure }, origin: { frame } }: Setting): number {
  const { dynamics } = structure;
  const states = dynamics?.states.length ?? 0;
  const solving = !dynamics
    ? 0
    : dynamics.isExact
      ? 80 + 8 * states ** 3
      : 10 * operationsIn(dynamics.rates) + 150 * states;
  const cycles = frame.dosing?.hasSteadyState && !dynamics?.isExact ? 30 : 0;
  return 60 + (operationsIn([structure.value]) + 8 + solving) * (rowsOf(frame) / subjectsOf(frame) + cycles);
}

function checkMemory(
  { model, origin: { frame, resample } }: Setting,
  chains: number,
  path: SettingPath,
  moreWords = 0,
): void {
  const units = subjectsOf(frame) * chains;
  const rows = resample === "bootstrap" ? units * frame.groups[frame.groups.length - 1].rows : rowsOf(frame) * chains;
  const words = Math.max(
    rows * rowLength(frame),
    units * Math.max(recordLayout(model, frame, chainState(model)).words, moreWords),
  );
  if (units > MOST_UNITS || words > MOST_WORDS) {
    throw new SettingError(
      path,
      `One replicate is too large: subjects × chains may be ${MOST_UNITS}, and their rows or draws may take 1 GiB.`,
    );
  }
}
