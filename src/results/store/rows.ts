import { mapValues } from "../../collections.ts";
import type { Term } from "../../models/term.ts";
import { columnsOf, termsAmong } from "../../models/term.ts";
import { type Values, valuesAmong } from "../measures/measures.ts";
import type { StoredFits } from "./chunk.ts";
import type { StoredMethod } from "./manifest.ts";
import { sizeOf } from "./spans.ts";
import type { Slice, Store } from "./store.ts";

/** Consecutive replicates of one method. */
export interface Block extends StoredFits {
  first: number;
}

/** Fewer rows than this are read from the store once, and then held. */
const HELD_ROWS = 100_000;
const HELD_VALUES = 2 ** 24;

/** What the store has of one method's first `planned` replicates in one scenario. */
export class Rows {
  readonly slices: Slice[];
  readonly count: number;
  /** With the terms that its fits have, where it is open. */
  readonly method: StoredMethod;
  private held?: Block[];

  constructor(
    private readonly store: Store,
    readonly declared: StoredMethod,
    readonly planned: number,
  ) {
    this.slices = store.slices(declared, [1, planned]);
    const columns = new Set(this.slices.flatMap(({ entry }) => entry.columns ?? []));
    this.method = columns.size > 0 ? { ...declared, terms: termsAmong(columns, declared.terms) } : declared;
    this.count = sizeOf(this.slices.map(({ span }) => span));
  }

  *blocks(): Generator<Block> {
    if (this.held) return yield* this.held;
    const light: Block[] = [];
    for (const slice of this.slices) {
      const block = this.blockOf(slice);
      // Bulky tables are read once, and must not pile up.
      if (this.count < HELD_ROWS && block.kept.length === 0) light.push(block);
      yield block;
    }
    if (light.length === this.slices.length) this.held = light;
  }

  /** Those other than ok. */
  statuses(): string[] {
    return this.slices.flatMap((slice) =>
      slice.entry.failed === 0 ? [] : [...new Set(this.blockOf(slice).failures.values())],
    );
  }

  /** By replicate, less 1, with NaN where it is missing or not ok. They may be written into the given arrays. */
  columns(names: string[], spare: Float64Array[] = []): Float64Array[] {
    const columns = names.map((_, i) =>
      (spare[i] ?? new Float64Array(this.slices.at(-1)?.span[1] ?? 0)).fill(Number.NaN),
    );
    for (const { first, failures, terms } of this.blocks()) {
      for (const [i, name] of names.entries()) if (terms[name]) columns[i].set(terms[name], first - 1);
      for (const row of failures.keys()) for (const column of columns) column[first - 1 + row] = Number.NaN;
    }
    return columns;
  }

  /** Each term's values, which hold until the next's are asked for. It reads as many at once as memory allows. */
  *valuesOf(terms: Term[]): Generator<[Term, Values]> {
    const atOnce = Math.ceil(HELD_VALUES / 2 / this.planned);
    let columns: Float64Array[] = [];
    for (let from = 0; from < terms.length; from += atOnce) {
      const some = terms.slice(from, from + atOnce);
      const names = columnsOf(some);
      columns = this.columns(names, columns);
      for (const term of some) yield [term, valuesAmong(term, (name) => columns[names.indexOf(name)])];
    }
  }

  private blockOf({ entry, span: [first, last] }: Slice): Block {
    const { failures, terms, notes, kept } = this.store.read(entry);
    const [from, to] = [first - entry.first, last - entry.first + 1];
    const isInside = (replicate: number): boolean => replicate >= first && replicate <= last;
    const isWanted = ({ table, replicate }: Block["kept"][number]): boolean =>
      isInside(replicate) && replicate <= (this.method.kept[table]?.replicates ?? 0);
    return {
      first,
      size: to - from,
      failures: new Map(
        [...failures].flatMap(([row, status]) => (row >= from && row < to ? [[row - from, status]] : [])),
      ),
      terms: mapValues(terms, (values) => values.subarray(from, to)),
      notes: () => notes().slice(from, to),
      kept: kept.filter(isWanted).sort((a, b) => a.replicate - b.replicate),
    };
  }
}
