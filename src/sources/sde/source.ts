import { remembered } from "../../collections.ts";
import type { DataTable } from "../../data/table.ts";
import type { SettingPath } from "../../errors.ts";
import { SettingError } from "../../errors.ts";
import { lawFromCurve } from "../../models/laws/from-curve.ts";
import { densityLaw } from "../../models/laws/parse.ts";
import { parseDrift } from "../../models/sde/drift.ts";
import type { Unknown } from "../../models/sde/schema.ts";
import { UNKNOWNS } from "../../models/sde/schema.ts";
import type { Source, SourceKind } from "../source.ts";
import type { SdeDesign } from "./data-sets.ts";
import { SdeData } from "./data-sets.ts";
import { realSample } from "./real.ts";
import type { AnySample, Sample } from "./sample.ts";
import type { OuSettings } from "./schema.ts";
import { ouKeys } from "./schema.ts";
import { simulatedSample } from "./simulated.ts";
import { keptPaths, pathRows, writtenPaths } from "./whole-paths.ts";

/** Diffusions with a random effect in the drift. */
export const ou = { keys: ouKeys, plan } satisfies SourceKind<OuSettings>;

function plan(settings: OuSettings, table: DataTable | undefined, locate: (file: string) => string): Source<SdeDesign> {
  const { model, data, grid, bands, keep, replicates } = settings;
  const { effect } = model;
  const place = ["model", "effect"];
  const density =
    typeof effect === "object"
      ? lawFromCurve(locate(effect.file), effect, place)
      : effect === undefined
        ? undefined
        : densityLaw(effect, place);
  const drift = model.drift === undefined ? undefined : parseDrift(model.drift);
  if (drift && model.alpha !== undefined)
    throw new SettingError(["model", "alpha"], "A drift formula takes the place of alpha.");
  if (bands && (!(table || data) || keep.curves === 0))
    throw new SettingError(["bands"], "Bands are for the curves of real data.");

  const samples = new Map<string, AnySample>();
  const sample = (listed: Unknown[], path: SettingPath): Sample => {
    const unknown = UNKNOWNS.filter((name) => listed.includes(name));
    if (drift && unknown.includes("alpha"))
      throw new SettingError(path, "A model with a drift formula has no alpha to estimate.");
    return remembered(samples, `${unknown}`, () =>
      table ? realSample(settings, table, drift, unknown) : simulatedSample(settings, density, drift, unknown),
    );
  };
  // All samples have the same paths.
  const first = (): AnySample => samples.values().next().value as AnySample;
  const { paths = table ? 1 : 0 } = keep;
  return {
    design: { sample, grid, replicates, bands: table && bands },
    truth: { density, of: ({ parameters: [name] }) => (table ? undefined : model[name as Unknown]) },
    describe: () => ({ description: first().description, notes: [...samples.values()].flatMap(({ notes }) => notes) }),
    get shown(): Source["shown"] {
      if (paths === 0) return undefined;
      return {
        table: "paths",
        kept: keptPaths(first(), paths),
        rows: (engine, replicate) => pathRows(engine, first(), replicate),
      };
    },
    open: (engine) => new SdeData(engine),
    written: (engine, wanted) => writtenPaths(engine, first(), settings, wanted),
  };
}
