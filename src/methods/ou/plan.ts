import type { DataTable } from "../../data/table.ts";
import type { Engine } from "../../engine/engine.ts";
import { counted, SettingError } from "../../errors.ts";
import type { Family, Job, Plan } from "../family.ts";
import type { Law } from "../laws/law.ts";
import { parseLaw } from "../laws/parse.ts";
import { checkKeptRows } from "../schema.ts";
import { DeconvolutionJob, type Keep } from "./job.ts";
import { DeconvolutionKernels, type DensityGrid } from "./kernels.ts";
import { Problem } from "./problem.ts";
import { type Deconvolution, type OuSettings, ouShape } from "./schema.ts";
import { realSource, type Source, simulatedSource } from "./source.ts";
import { KEPT_COLUMNS } from "./tables.ts";

/** The most that exp(−iux) may turn over [0, m], in radians. */
const MOST_GRID_PHASE = 1e6;

/** The mixed Ornstein-Uhlenbeck model, and estimators of the density of its random effect. */
export const ou: Family<OuSettings> = { shape: ouShape, plan, summaryRows: "methods" };

function plan(settings: OuSettings, table: DataTable | undefined): Plan {
  const truth = trueLaw(settings);
  const source = table ? realSource(settings, table) : simulatedSource(settings, truth);
  const methods = Object.entries(settings.methods);
  for (const [name, { select }] of methods) {
    if (select === "oracle" && !truth) {
      throw new SettingError(["methods", name, "select"], "The oracle needs the true law, as model.effect.");
    }
  }
  // Collections can be large, so they are built again when the scenario runs, and not held until then.
  const groups = () => groupsOf(methods, source, truth);
  const problems = groups().map(({ problem }) => problem);
  const mostPairs = Math.max(...problems.map(({ pairs }) => pairs.length));

  // The density is the point of fitting real data, so it is kept unasked.
  const { curves = table ? 1 : 0, criterion = table ? 1 : 0, surface = 0 } = settings.keep;
  const keep: Keep = { curves, criterion, surface };
  const grid = gridOf(settings, source, Math.max(...problems.map(({ largestCutoff }) => largestCutoff)));
  const rowsEach: Keep = { curves: grid.points, criterion: mostPairs, surface: mostPairs * grid.points };
  const tables = (["curves", "criterion", "surface"] as const).filter((name) => keep[name] > 0);
  for (const name of tables)
    checkKeptRows(name, Math.min(keep[name], settings.replicates) * rowsEach[name] * methods.length);

  const terms = [...(truth ? ["ise"] : []), "m", "s", "tau"].map((name) => ({ name }));
  const kept = Object.fromEntries(tables.map((name) => [name, KEPT_COLUMNS[name]]));
  const { subjects, steps } = source.sampling;
  return {
    methods: methods.map(([name]) => ({ name, terms, kept })),
    description: [counted(subjects, "subject"), counted(steps, "step"), counted(mostPairs, "pair")].join(", "),
    notes: source.notes,
    work: problems.reduce((sum, { work }) => sum + work, 0),
    async start(engine: Engine): Promise<Job> {
      const running = groups().map(({ problem, methods }) => ({
        methods,
        kernels: new DeconvolutionKernels(engine, problem),
      }));
      await running[0].kernels.prepare();
      return new DeconvolutionJob(running, keep, grid);
    },
  };
}

function trueLaw({ model: { effect } }: OuSettings): Law | undefined {
  if (effect === undefined) return undefined;
  const path = ["model", "effect"];
  const law = parseLaw(effect, path);
  for (const { family, shape, scale } of law.components) {
    if (scale === 0) throw new SettingError(path, "The effect needs a law with a density.");
    if (family === "gamma" && shape <= 0.5) {
      throw new SettingError(
        path,
        "A gamma density with a shape of 0.5 or less is not square-integrable, so every ISE is infinite.",
      );
    }
  }
  return law;
}

/** Methods with the same Δ share a collection, and so all their transforms. */
function groupsOf(methods: [string, Deconvolution][], source: Source, truth: Law | undefined) {
  const groups = new Map<number, { problem: Problem; methods: Map<number, Deconvolution> }>();
  for (const [index, [name, method]] of methods.entries()) {
    const { delta } = method;
    const group = groups.get(delta) ?? {
      problem: new Problem(source, truth, delta, ["methods", name]),
      methods: new Map(),
    };
    group.methods.set(index, method);
    groups.set(delta, group);
  }
  return [...groups.values()];
}

function gridOf({ grid }: OuSettings, { bulk: [low, high], origin }: Source, largestCutoff: number): DensityGrid {
  const margin = 0.1 * (high - low);
  const { from = low - margin, to = high + margin, points } = grid;
  if (from >= to) throw new SettingError(["grid"], `The grid must run upwards, not from ${from} to ${to}.`);
  if (Math.max(to - origin, origin - from) * largestCutoff > MOST_GRID_PHASE) {
    throw new SettingError(
      ["grid"],
      `The grid is far wider than the effects, which lie from ${low.toPrecision(3)} to ${high.toPrecision(3)}.`,
    );
  }
  return { from, to, points };
}
