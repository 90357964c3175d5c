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
import { keptPaths, pathRows, simulatedData } from "./whole-paths.ts";

/** Diffusions with a random effect in the drift, and estimators of its density. */
export const ou = { shape: ouShape, plan } satisfies Family<OuSettings>;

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
  const groupsOf = (wanted: number[]) =>
    [...new Set(wanted.map((place) => sharingKey(methods[place][1])))].map((key) => {
      const places = wanted.filter((place) => sharingKey(methods[place][1]) === key);
      const setting = { truth, grid: gridOf(settings, own[places[0]]) };
      const named = places.map((place) => methods[place]);
      return { places, group: groupOf(named, own[places[0]], setting) };
    });
  const all = groupsOf([...methods.keys()]);

  // The density is the point of fitting real data, so it is kept unasked.
  const unasked = table ? 1 : 0;
  const { curves = unasked, criterion = unasked, surface = 0, paths = unasked } = settings.keep;
  const keep: Keep = { curves, criterion, surface };
  const planned: MethodPlan[] = [];
  for (const { places, group } of all) {
    const rows: Keep = {
      curves: settings.grid.points,
      criterion: group.pairs,
      surface: group.pairs * settings.grid.points,
    };
    const tables = (["curves", "criterion", "surface"] as const).filter((name) => keep[name] * rows[name] > 0);
    for (const name of tables)
      checkKeptRows(name, Math.min(keep[name], settings.replicates) * rows[name] * methods.length);
    const kept = Object.fromEntries(
      tables.map((name) => {
        const columns = { ...KEPT_COLUMNS[name], ...(bands && name === "curves" && BAND_COLUMNS) };
        return [name, { replicates: keep[name], rows: rows[name], columns }];
      }),
    );
    const work = (group.work / places.length) * (1 + (bands?.resamples ?? 0) / settings.replicates);
    for (const [i, place] of places.entries()) {
      const terms = group.terms[i].map((name) => ({
        name,
        truth: own[place].terms.find((term) => term.name === name)?.truth,
      }));
      planned[place] = { name: methods[place][0], terms, kept, work };
    }
  }
  if (bands) checkKeptRows("curves", bands.resamples * settings.grid.points * methods.length);
  // All methods see the same paths, so only the first keeps them.
  if (paths > 0) planned[0].kept = { ...planned[0].kept, paths: keptPaths(own[0], paths, settings.replicates) };

  const mostPairs = Math.max(...all.map(({ group }) => group.pairs));
  return {
    methods: planned,
    description: own[0].description + (mostPairs > 0 ? `, ${counted(mostPairs, "pair")}` : ""),
    notes: [...sources.values()].flatMap(({ notes }) => notes),
    async start(engine, wanted) {
      const fitters = (wanted.length === methods.length ? all : groupsOf(wanted)).map(
        async ({ places, group }): Promise<Placed> => ({
          places: places.map((place) => wanted.indexOf(place)),
          fitter: await group.start(engine),
        }),
      );
      const shown = {
        replicates: wanted[0] === 0 ? paths : 0,
        rows: (replicate: number) => pathRows(engine, own[0], replicate),
      };
      return new DensityJob(await Promise.all(fitters), keep, shown, bands);
    },
    simulate: (engine, replicate) => simulatedData(engine, own[0], settings, replicate),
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
