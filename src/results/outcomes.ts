import { STATUSES } from "../methods/family.ts";

/** A row of outcomes.arrow: how many replicates ended in one way. */
export interface Tally {
  status: number;
  /** For replicates that are ok, the note that they share. For failed ones, that of the first. */
  note: string;
  n: number;
}

/** Counts one method's replicates in one scenario. */
export class Outcomes {
  private readonly counts = new Array<number>(STATUSES.length).fill(0);
  private readonly examples = new Map<number, string>();
  private readonly remarks = new Map<string, number>();

  add(status: number, note?: string | null, n = 1): void {
    if (note && status === 0) this.remarks.set(note, (this.remarks.get(note) ?? 0) + n);
    else this.counts[status] += n;
    if (note && status > 0 && !this.examples.has(status)) this.examples.set(status, note);
  }

  /** The first counts the replicates that are ok with no note, even if there are none. */
  get tallies(): Tally[] {
    const [plain, ...failed] = this.counts.map((n, status) => ({ status, note: this.examples.get(status) ?? "", n }));
    return [
      plain,
      ...[...this.remarks].map(([note, n]) => ({ status: 0, note, n })),
      ...failed.filter(({ n }) => n > 0),
    ];
  }
}
