import type { Engine } from "../../engine/engine.ts";
import type { SettingPath } from "../../errors.ts";
import { countKept, type Outcome, statusCode } from "../family.ts";
import { type Fitter, failedOutcome, type Group, type Keep, type Request, type Setting } from "./fitter.ts";
import { DeconvolutionKernels } from "./kernels.ts";
import { Problem } from "./problem.ts";
import { type Capacity, NONE } from "./resolution.ts";
import type { Deconvolution } from "./schema.ts";
import type { Source } from "./source.ts";
import { criterionRows, curveRows, gridPoints, type RowsOf, surfaceRows } from "./tables.ts";

/** Methods with one collection, which share all their transforms. `path` names the first. */
export function deconvolutionGroup(
  source: Source,
  methods: Deconvolution[],
  setting: Setting,
  path: SettingPath,
): Group {
  // Collections can be large, so this one is built again when the scenario runs, and not held until then.
  const problemOf = (): Problem => new Problem(source, setting, methods, path);
  const { pairs, work } = problemOf();
  const terms = [...(setting.truth ? ["ise"] : []), "m", "s", "tau", ...source.terms.map(({ name }) => name)];
  return {
    terms: methods.map(() => terms),
    pairs: pairs.length,
    work,
    async start(engine: Engine) {
      const kernels = new DeconvolutionKernels(engine, problemOf());
      await kernels.prepare();
      return new DeconvolutionFitter(kernels, methods, terms, setting);
    },
  };
}

class DeconvolutionFitter implements Fitter {
  readonly largestBatch: number;

  constructor(
    readonly kernels: DeconvolutionKernels,
    private readonly methods: Deconvolution[],
    private readonly terms: string[],
    private readonly setting: Setting,
  ) {
    this.largestBatch = kernels.largestBatch(kernels.problem.capacity);
  }

  async run(request: Request): Promise<Outcome[]> {
    const { kernels } = this;
    const { replicates, keep } = request;
    const outcomes = this.methods.map(() => failedOutcome(replicates.length, "effects too widely spread", this.terms));
    // A replicate with an outlying effect needs finer tables than the rest, so it runs again with more room.
    let pending = replicates.map((_, row) => row);
    for (let room: Capacity | undefined = kernels.problem.capacity; room && pending.length > 0; ) {
      for (let done = 0; done < pending.length; ) {
        const first = replicates[pending[done]];
        const curves = first <= keep.surface ? kernels.problem.pairs.length : Number(first <= keep.curves);
        const rows = pending.subarray(done, done + kernels.largestBatch(room, curves * this.setting.grid.points));
        await this.runRows({ ...request, replicates: rows.map((row) => replicates[row]) }, rows, room, outcomes);
        done += rows.length;
      }
      pending = pending.filter((row) =>
        outcomes.some(({ status }) => status[row] === statusCode("effects too widely spread")),
      );
      room = kernels.problem.grown(room);
    }
    return outcomes;
  }

  release(): void {
    this.kernels.release();
  }

  /** Fits some replicates, and writes their results into the given rows of the outcomes. */
  private async runRows(
    { replicates, resampled, keep }: Request,
    rows: Uint32Array,
    room: Capacity,
    outcomes: Outcome[],
  ): Promise<void> {
    const { kernels, setting } = this;
    const { problem } = kernels;
    const sample = await kernels.transform(replicates, resampled, room);
    const { scales, terms: constants, faults, notes } = sample;
    const constantColumns = Object.entries(constants);
    for (const [index, method] of this.methods.entries()) {
      const { status, terms, kept } = outcomes[index];
      const choices = await kernels.choose(method);
      const projections = method.nonnegative ? await kernels.project(room) : undefined;
      for (const [i, note] of notes) outcomes[index].notes?.set(rows[i], note);
      for (const [i, fault] of faults) {
        status[rows[i]] = statusCode(fault);
        choices.pair[i] = NONE;
      }
      for (let i = 0; i < rows.length; i++) {
        const row = rows[i];
        // A replicate that runs again for another method's sake already has its rows.
        if (status[row] === 0 || projections?.factor[i] === 0) choices.pair[i] = NONE;
        if (choices.pair[i] === NONE) continue;
        const { m, s, tau } = problem.pairs[choices.pair[i]];
        const scale = scales?.[i] ?? 1;
        status[row] = 0;
        terms.m[row] = m * scale;
        terms.s[row] = s * scale;
        terms.tau[row] = tau;
        if (setting.truth) terms.ise[row] = projections ? projections.ise[i] : choices.ise[i] * scale;
        for (const [name, values] of constantColumns) terms[name][row] = values[i];
      }

      const keepRows = async (table: keyof Keep, read: (count: number) => Promise<RowsOf>): Promise<void> => {
        const count = countKept(replicates, keep[table]);
        if (count === 0) return;
        const rowsOf = await read(count);
        for (let i = 0; i < count; i++)
          if (choices.pair[i] !== NONE) kept.push({ table, replicate: replicates[i], columns: rowsOf(i) });
      };
      const { grid } = setting;
      const points = gridPoints(grid);
      const projected = (raw: number, index: number): number => {
        const i = Math.floor(index / grid.points);
        if (!projections) return raw;
        const x = points[index % grid.points] - problem.source.origin;
        return x < projections.low[i] || x > projections.high[i]
          ? 0
          : Math.max(raw - projections.shift[i], 0) * projections.factor[i];
      };
      await keepRows("curves", async (count) =>
        curveRows(setting, (await kernels.densities(grid, false, count)).map(projected)),
      );
      await keepRows("surface", async (count) =>
        surfaceRows(problem, grid, await kernels.densities(grid, true, count), scales),
      );
      await keepRows("criterion", async (count) =>
        criterionRows(kernels, method.kappa, await kernels.scores(method.kappa, count), sample),
      );
    }
  }
}
