import { remembered } from "../../collections.ts";
import { OK } from "../../methods/fits.ts";

/** A row of outcomes.arrow: how many replicates ended in one way. */
export interface Tally {
  status: string;
  /** For replicates that are ok, the note that they share. For failed ones, that of the first. */
  note: string;
  n: number;
}

/** Counts one method's replicates in one scenario. */
export class Outcomes {
  private readonly plain: Tally = { status: OK, note: "", n: 0 };
  private readonly remarked = new Map<string, Tally>();
  private readonly failed = new Map<string, Tally>();

  add(status: string, note?: string | null, n = 1): void {
    const [known, key] = status === OK ? [this.remarked, note] : [this.failed, status];
    const tally = key ? remembered(known, key, () => ({ status, note: "", n: 0 })) : this.plain;
    tally.note ||= note ?? "";
    tally.n += n;
  }

  /** The first counts the replicates that are ok with no note, even if there are none. */
  get tallies(): Tally[] {
    return [
      this.plain,
      ...this.remarked.values(),
      ...[...this.failed.values()].sort((a, b) => (a.status < b.status ? -1 : 1)),
    ];
  }
}
