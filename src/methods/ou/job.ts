import { countKept, type Job, type Outcome, statusCode } from "../family.ts";
import type { DeconvolutionKernels, DensityGrid } from "./kernels.ts";
import { type Capacity, NONE } from "./resolution.ts";
import type { Deconvolution } from "./schema.ts";
import { criterionRows, curveRows, type KEPT_COLUMNS, type RowsOf, surfaceRows } from "./tables.ts";

type Table = keyof typeof KEPT_COLUMNS;

export type Keep = Record<Table, number>;

/** The methods that share one set of kernels, by their place in the study. */
export interface Group {
  kernels: DeconvolutionKernels;
  methods: Map<number, Deconvolution>;
}

export class DeconvolutionJob implements Job {
  readonly dispatches = 1;
  readonly largestBatch: number;

  constructor(
    private readonly groups: Group[],
    private readonly keep: Keep,
    private readonly grid: DensityGrid,
  ) {
    this.largestBatch = Math.min(...groups.map(({ kernels }) => kernels.largestBatch(kernels.problem.capacity)));
  }

  async run(replicates: Uint32Array): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    const nulls = (): Float64Array => new Float64Array(replicates.length).fill(Number.NaN);
    for (const group of this.groups) {
      for (const method of group.methods.keys()) {
        const status = new Uint8Array(replicates.length).fill(statusCode("effects too widely spread"));
        outcomes[method] = { status, terms: { ise: nulls(), m: nulls(), s: nulls(), tau: nulls() }, kept: [] };
      }
      // A replicate with an outlying effect needs finer tables than the rest, so it runs again with more room.
      let pending = Uint32Array.from(replicates.keys());
      for (let room = group.kernels.problem.capacity; pending.length > 0 && group.kernels.problem.fits(room); ) {
        for (let done = 0; done < pending.length; ) {
          const size = group.kernels.largestBatch(room, this.densitiesKept(group, replicates[pending[done]]));
          const rows = pending.subarray(done, done + size);
          await this.fit(
            group,
            rows.map((row) => replicates[row]),
            rows,
            room,
            outcomes,
          );
          done += size;
        }
        const [{ status }] = [...group.methods.keys()].map((method) => outcomes[method]);
        pending = pending.filter((row) => status[row] !== 0);
        room = { entries: 3 * room.entries, panels: 3 * room.panels };
      }
    }
    return outcomes;
  }

  release(): void {
    for (const { kernels } of this.groups) kernels.release();
  }

  private densitiesKept({ kernels }: Group, replicate: number): number {
    const curves =
      replicate <= this.keep.surface ? kernels.problem.pairs.length : Number(replicate <= this.keep.curves);
    return curves * this.grid.points;
  }

  /** Fits some replicates, and writes their results into the given rows of the outcomes. */
  private async fit(
    { kernels, methods }: Group,
    replicates: Uint32Array,
    rows: Uint32Array,
    room: Capacity,
    outcomes: Outcome[],
  ) {
    const { problem } = kernels;
    await kernels.transform(replicates, room);
    for (const [index, method] of methods) {
      const { status, terms, kept } = outcomes[index];
      const choices = await kernels.choose(method);
      for (let i = 0; i < rows.length; i++) {
        if (choices.pair[i] === NONE) continue;
        const [row, pair] = [rows[i], problem.pairs[choices.pair[i]]];
        status[row] = 0;
        terms.m[row] = pair.m;
        terms.s[row] = pair.s;
        terms.tau[row] = pair.tau;
        if (problem.truth) terms.ise[row] = choices.ise[i];
      }
      const keep = async (table: Table, read: (count: number) => Promise<RowsOf>): Promise<void> => {
        const count = countKept(replicates, this.keep[table]);
        if (count === 0) return;
        const rowsOf = await read(count);
        for (let i = 0; i < count; i++) {
          if (choices.pair[i] !== NONE) kept.push({ table, replicate: replicates[i], columns: rowsOf(i) });
        }
      };
      const { grid } = this;
      await keep("curves", async (count) => curveRows(problem, grid, await kernels.densities(grid, false, count)));
      await keep("surface", async (count) => surfaceRows(problem, grid, await kernels.densities(grid, true, count)));
      await keep("criterion", async (count) =>
        criterionRows(kernels, method.kappa, await kernels.scores(method.kappa, count)),
      );
    }
  }
}
