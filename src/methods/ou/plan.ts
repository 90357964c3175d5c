import type { DataTable } from "../../data/table.ts";
import { counted, SettingError, type SettingPath } from "../../errors.ts";
import type { Family, MethodPlan, Plan } from "../family.ts";
import { lawFromCurve } from "../laws/from-curve.ts";
import type { Law } from "../laws/law.ts";
import { parseLaw } from "../laws/parse.ts";
import { checkKeptRows } from "../schema.ts";
import { deconvolutionGroup } from "./deconvolution.ts";
import { parseDrift } from "./drift.ts";
import type { DensityGrid, Group, Keep, Setting } from "./fitter.ts";
import { fixedLawGroup } from "./fixed-law.ts";
import { horizonGroup } from "./horizon.ts";
import { DensityJob, type Placed } from "./job.ts";
import { realSource } from "./real-source.ts";
import {
  type Deconvolution,
  type HorizonMethod,
  type Method,
  type OuSettings,
  ouShape,
  type Unknown,
} from "./schema.ts";
import { simulatedSource } from "./simulated-source.ts";
import type { Source } from "./source.ts";
import { KEPT_COLUMNS } from "./tables.ts";

/** Diffusions with a random effect in the drift, and estimators of its density. */
export const ou: Family<OuSettings> = { shape: ouShape, plan, summaryRows: "methods" };

function plan(settings: OuSettings, table: DataTable | undefined, locate: (file: string) => string): Plan {
  const { model } = settings;
  const bands = table && settings.bands;
  const truth =
    typeof model.effect === "object"
      ? lawFromCurve(locate(model.effect.file), model.effect, ["model", "effect"])
      : densityLaw(model.effect, ["model", "effect"]);
  const drift = model.drift === undefined ? undefined : parseDrift(model.drift);
  const methods = Object.entries(settings.methods);
  checkCombinations(settings, truth, table);

  const sources = new Map<string, Source>();
  const sourceFor = (method: Method): Source => {
    const unknown = unknownsOf(method);
    const source =
      sources.get(`${unknown}`) ??
      (table ? realSource(settings, table, drift, unknown) : simulatedSource(settings, truth, drift, unknown));
    sources.set(`${unknown}`, source);
    return source;
  };
  const own = methods.map(([, method]) => sourceFor(method));
  const placed = [...new Set(methods.map(([, method]) => sharingKey(method)))].map((key) => {
    const places = [...methods.keys()].filter((place) => sharingKey(methods[place][1]) === key);
    const setting = { truth, grid: gridOf(settings, own[places[0]]) };
    return {
      places,
      group: groupOf(
        places.map((place) => methods[place]),
        own[places[0]],
        setting,
      ),
    };
  });

  // The density is the point of fitting real data, so it is kept unasked.
  const { curves = table ? 1 : 0, criterion = table ? 1 : 0, surface = 0 } = settings.keep;
  const keep: Keep = { curves, criterion, surface };
  const planned: MethodPlan[] = [];
  for (const { places, group } of placed) {
    const rowsEach: Keep = {
      curves: settings.grid.points,
      criterion: group.pairs,
      surface: group.pairs * settings.grid.points,
    };
    const tables = (["curves", "criterion", "surface"] as const).filter((name) => keep[name] * rowsEach[name] > 0);
    for (const name of tables)
      checkKeptRows(name, Math.min(keep[name], settings.replicates) * rowsEach[name] * methods.length);
    const kept = Object.fromEntries(
      tables.map((name) => [name, { ...KEPT_COLUMNS[name], ...(bands && name === "curves" && BAND_COLUMNS) }]),
    );
    for (const [i, place] of places.entries()) {
      const terms = group.terms[i].map((name) => ({
        name,
        truth: own[place].terms.find((term) => term.name === name)?.truth,
      }));
      planned[place] = { name: methods[place][0], terms, kept };
    }
  }
  if (bands) checkKeptRows("curves", bands.resamples * settings.grid.points * methods.length);

  const mostPairs = Math.max(...placed.map(({ group }) => group.pairs));
  return {
    methods: planned,
    description: own[0].description + (mostPairs > 0 ? `, ${counted(mostPairs, "pair")}` : ""),
    notes: [...sources.values()].flatMap(({ notes }) => notes),
    work: placed.reduce((sum, { group }) => sum + group.work, 0) * (1 + (bands?.resamples ?? 0) / settings.replicates),
    async start(engine) {
      const fitters = placed.map(
        async ({ places, group }): Promise<Placed> => ({ places, fitter: await group.start(engine) }),
      );
      return new DensityJob(await Promise.all(fitters), keep, bands);
    },
  };
}

const BAND_COLUMNS = { lower: "number", upper: "number" } as const;

const unknownsOf = (method: Method): Unknown[] =>
  (["sigma", "alpha"] as const).filter((name) => "estimate" in method && method.estimate.includes(name));

/** Comte, Genon-Catalot and Samson's estimator is the member of the family with s = 1. */
const asDeconvolution = (method: Method): Deconvolution | undefined =>
  method.type === "comte" ? { ...method, s: 1 } : method.type === "deconvolution" ? method : undefined;

/** Methods with the same key share their Z and their transforms. */
function sharingKey(method: Method): string {
  const deconvolution = asDeconvolution(method);
  const shape = deconvolution && [deconvolution.delta, deconvolution.m, deconvolution.s];
  return JSON.stringify(method.type === "law" ? method : [unknownsOf(method), shape]);
}

function groupOf(named: [string, Method][], source: Source, setting: Setting): Group {
  const [[name, first]] = named;
  const methods = named.map(([, method]) => method);
  if (first.type === "law")
    return fixedLawGroup(densityLaw(first.law, ["methods", name, "law"]) as Law, methods.length, setting);
  if (asDeconvolution(first))
    return deconvolutionGroup(source, methods.map(asDeconvolution) as Deconvolution[], setting, ["methods", name]);
  return horizonGroup(source, methods as HorizonMethod[], setting);
}

function checkCombinations(
  { model, methods, bands, keep, data }: OuSettings,
  truth: Law | undefined,
  table: DataTable | undefined,
): void {
  if (model.drift !== undefined && model.alpha !== undefined)
    throw new SettingError(["model", "alpha"], "A drift formula takes the place of alpha.");
  if (bands && (!(table || data) || keep.curves === 0))
    throw new SettingError(["bands"], "Bands are for the curves of real data.");
  for (const [name, method] of Object.entries(methods)) {
    if ("select" in method && method.select === "oracle" && !truth) {
      throw new SettingError(["methods", name, "select"], "The oracle needs the true law, as model.effect.");
    }
    if (model.drift !== undefined && unknownsOf(method).includes("alpha")) {
      throw new SettingError(["methods", name, "estimate"], "A model with a drift formula has no alpha to estimate.");
    }
  }
}

function densityLaw(text: string | undefined, path: SettingPath): Law | undefined {
  if (text === undefined) return undefined;
  const law = parseLaw(text, path);
  for (const { family, shape, scale } of law.components) {
    if (scale === 0) throw new SettingError(path, "This needs a law with a density.");
    if (family === "gamma" && shape <= 0.5) {
      throw new SettingError(
        path,
        "A gamma density with a shape of 0.5 or less is not square-integrable, so every ISE is infinite.",
      );
    }
  }
  return law;
}

function gridOf({ grid }: OuSettings, { bulk: [low, high] }: Source): DensityGrid {
  const margin = 0.1 * (high - low);
  const { from = low - margin, to = high + margin, points } = grid;
  if (from >= to) throw new SettingError(["grid"], `The grid must run upwards, not from ${from} to ${to}.`);
  return { from, to, points };
}
