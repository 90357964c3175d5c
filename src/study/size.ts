/** How large a study is, and the limit on that. */

import { counted, SettingError } from "../errors.ts";
import { columnsOf } from "../models/term.ts";
import type { Reported, Scenario } from "./plan.ts";
import type { Sweep } from "./sweep.ts";

const MOST_FITS = 1e9;
const MOST_BYTES = 1e12;
/** Each term has about five rows in the summary. */
const SUMMARY_BYTES = 250;
/** What the store and the manifest spend on one method in one scenario, besides its numbers. */
const STORED_BYTES = 900;

export interface Size {
  work: number;
  /** Counted once in each scenario. */
  methods: number;
  replicates: number;
  fits: number;
  bytes: number;
}

const fitsOf = ({ replicates, plan }: Scenario): number => replicates * plan.methods.length;

export function sizeOf(scenario: Scenario): Size {
  const { replicates, plan } = scenario;
  const work = replicates * plan.methods.reduce((sum, method) => sum + method.work, 0);
  return { work, replicates, methods: plan.methods.length, fits: fitsOf(scenario), bytes: bytesOf(scenario) };
}

export function sumOf(sizes: Size[]): Size {
  const total = (key: keyof Size): number => sizes.reduce((sum, size) => sum + size[key], 0);
  return {
    work: total("work"),
    methods: total("methods"),
    replicates: total("replicates"),
    fits: total("fits"),
    bytes: total("bytes"),
  };
}

/** Every number is on disk twice: in the store and in a table. */
function bytesOf({ replicates, plan, levels }: Scenario): number {
  const keys = 16 + 8 * levels.length;
  const width = new Set(plan.methods.flatMap(({ terms }) => columnsOf(terms))).size;
  const bytesFor = (method: Reported): number =>
    Object.values(method.kept).reduce(
      (sum, { replicates: kept, rows, columns }) =>
        sum + Math.min(kept, replicates) * rows * (keys + 16 * Object.keys(columns).length),
      replicates * (keys + 8 * (width + columnsOf(method.terms).length)) +
        method.terms.length * SUMMARY_BYTES +
        STORED_BYTES,
    );
  return plan.methods.reduce((sum, method) => sum + bytesFor(method), 0);
}

/** Refuses a study as soon as its scenarios so far show that it is too large. */
export class SizeLimit {
  private fits = 0;
  private bytes = 0;

  constructor(private readonly sweep: Sweep) {}

  add(scenario: Scenario): void {
    const { axes, scenarios } = this.sweep;
    const isUniform = axes.every(({ key }) => key !== "replicates");
    this.fits = isUniform ? scenarios.length * fitsOf(scenario) : this.fits + fitsOf(scenario);
    this.bytes += bytesOf(scenario);
    if (this.fits > MOST_FITS) {
      const limit = `scenarios × methods × replicates may be ${MOST_FITS.toLocaleString("en-US")}`;
      throw new SettingError(["sweep"], `This study has ${counted(this.fits, "fit")} or more, and ${limit}.`, "key");
    }
    if (this.bytes > MOST_BYTES)
      throw new SettingError(["keep"], "This study would write over 1 TB, which is the limit. Keep less.", "key");
  }
}
