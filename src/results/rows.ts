import type { Outcome, Term } from "../methods/family.ts";
import type { StoredMethod } from "./manifest.ts";
import type { Values } from "./measures.ts";
import { sizeOf } from "./spans.ts";
import type { Slice, Store } from "./store.ts";

/** Consecutive replicates of one method. `notes` are by replicate. */
export interface Block extends Required<Omit<Outcome, "mistake">> {
  first: number;
}

/** Fewer rows than this are read from the store once, and then held. */
const HELD_ROWS = 100_000;

/** What the store has of one method's first `planned` replicates in one scenario. */
export class Rows {
  readonly slices: Slice[];
  readonly count: number;
  private held?: Block[];

  constructor(
    private readonly store: Store,
    readonly method: StoredMethod,
    readonly planned: number,
  ) {
    this.slices = store.slices(method, [1, planned]);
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

  /** By replicate, less 1, with NaN where there is none. */
  column(name: string): Float64Array {
    const values = new Float64Array(this.slices.at(-1)?.span[1] ?? 0).fill(Number.NaN);
    for (const { first, terms } of this.blocks()) if (terms[name]) values.set(terms[name], first - 1);
    return values;
  }

  valuesOf({ name, scale }: Term): Values {
    return { estimates: this.column(name), errors: scale && this.column(`se_${name}`) };
  }

  private blockOf({ entry, span: [first, last] }: Slice): Block {
    const { status, terms, notes, kept } = this.store.read(entry);
    const [from, to] = [first - entry.first, last - entry.first + 1];
    const isInside = (replicate: number): boolean => replicate >= first && replicate <= last;
    const isWanted = ({ table, replicate }: Block["kept"][number]): boolean =>
      isInside(replicate) && replicate <= (this.method.kept[table]?.replicates ?? 0);
    const noted = [...notes].map(([place, note]): [number, string] => [entry.first + place, note]);
    return {
      first,
      status: status.subarray(from, to),
      terms: Object.fromEntries(Object.entries(terms).map(([name, values]) => [name, values.subarray(from, to)])),
      notes: new Map(noted.filter(([replicate]) => isInside(replicate)).sort(([a], [b]) => a - b)),
      kept: kept.filter(isWanted).sort((a, b) => a.replicate - b.replicate),
    };
  }
}
