import { counted } from "../errors.ts";
import { open } from "../index.ts";
import { groupedBy } from "../report/grids.ts";
import { duration, formatTable, grouped, printable } from "../report/text.ts";
import type { Count } from "../results/tables/views.ts";

const MOST_PRINTED_ROWS = 60;

const total = (counts: Count[], of: (count: Count) => number): number =>
  counts.reduce((sum, count) => sum + of(count), 0);
const failed = ({ failures }: Count): number => failures.reduce((sum, { n }) => sum + n, 0);

function figures(counts: Count[]): { done: number; planned: number; failed: number } {
  return {
    done: total(counts, ({ done }) => done),
    planned: total(counts, ({ planned }) => planned),
    failed: total(counts, failed),
  };
}

function reasons(counts: Count[]): string {
  const byReason = groupedBy(
    counts.flatMap(({ failures }) => failures),
    ({ reason }) => reason,
  );
  return [...byReason]
    .map(([reason, own]) => `${grouped(own.reduce((sum, { n }) => sum + n, 0))} ${reason}`)
    .join("; ");
}

export async function status({ folder }: { folder: string }): Promise<void> {
  const {
    name = folder,
    engine,
    keys,
    counts,
    complete,
    assembled,
    lastWritten,
    fault,
  } = await (await open(folder)).status();
  const scenarios = [...groupedBy(counts, ({ scenario }) => scenario).values()].map((own) => ({
    own,
    ...figures(own),
  }));
  // A long sweep shows what needs a look: the scenarios with failures, and those under way.
  const isNotable = ({ done, planned, failed }: (typeof scenarios)[number]): boolean =>
    failed > 0 || (done > 0 && done < planned);
  const listed = scenarios.length <= MOST_PRINTED_ROWS ? scenarios : scenarios.filter(isNotable);
  const rows = listed
    .slice(0, MOST_PRINTED_ROWS)
    .map(({ own, done, planned }) => [
      `${own[0].scenario}`,
      ...own[0].levels.map(String),
      `${grouped(done)}/${grouped(planned)}`,
      reasons(own),
    ]);
  if (rows.length > 0) console.log(formatTable(["scenario", ...keys, "fits", "failed"], rows));
  if (rows.length < listed.length)
    console.log(`… and ${grouped(listed.length - rows.length)} more, which the table outcomes has`);

  const { done, planned, failed } = figures(counts);
  const finished = scenarios.filter((each) => each.done === each.planned).length;
  const progress = `${grouped(done)} of ${counted(planned, "fit")} (${Math.floor((100 * done) / planned)}%)`;
  console.log(
    printable(
      `${name} is ${complete ? "complete" : "not complete"}: ${progress}, ${grouped(finished)} of ${counted(scenarios.length, "scenario")}, on the ${engine} engine.`,
    ).replace(/^/, rows.length > 0 ? "\n" : ""),
  );
  if (failed > 0) console.log(`Failed: ${reasons(counts)}.`);
  if (!complete && lastWritten)
    console.log(`Work was last stored ${duration(Math.max(Date.now() - lastWritten.getTime(), 0) / 1000)} ago.`);
  if (fault) console.error(fault);
  if (!assembled && done > 0)
    console.log("The .arrow files are behind the stored work. ranef assemble brings them up to date.");
}
