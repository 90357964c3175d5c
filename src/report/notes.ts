import { counted } from "../errors.ts";
import type { Count } from "../results/tables/views.ts";
import { groupedBy } from "./grids.ts";
import { grouped } from "./text.ts";

const [MOST_NOTES, MOST_REMARKS] = [20, 4];

/** Each thing once, and not so many that the first are lost. */
export function briefly(notes: string[]): string[] {
  const distinct = [...new Set(notes)];
  if (distinct.length <= MOST_NOTES) return distinct;
  return [
    ...distinct.slice(0, MOST_NOTES),
    `There are ${grouped(distinct.length - MOST_NOTES)} more notes like these.`,
  ];
}

/** Makes sentences about each method in each scenario, which `where` names. */
function sentences(counts: Count[], about: (count: Count, where: string) => string[]): string[] {
  const isSweep = counts.some(({ scenario }) => scenario > 1);
  return counts.flatMap((count) =>
    about(count, `${isSweep ? `Scenario ${count.scenario}, method` : "Method"} ${count.method}`),
  );
}

/** The status and note of each failed fit, where each scenario has one replicate. */
export const failedFits = (counts: Count[]): string[] =>
  briefly(
    sentences(counts, ({ failures }, where) =>
      failures.map(({ reason, note }) => `${where} failed: ${reason}${note && ` (${note.replace(/\.$/, "")})`}.`),
    ),
  );

function remarksByMethod(counts: Count[]): string[] {
  return [...groupedBy(counts, ({ method }) => method)].flatMap(([method, own]) => {
    const sum = (items: { n: number }[]): number => items.reduce((total, { n }) => total + n, 0);
    const remarks = own.flatMap((count) => count.remarks);
    const [[commonest] = []] = [...groupedBy(remarks, ({ note }) => note)].sort(([, a], [, b]) => sum(b) - sum(a));
    const share = `${grouped(sum(remarks))} of ${counted(sum(own.map(({ done }) => ({ n: done }))), "replicate")}`;
    return commonest
      ? [`Method ${method}: ${share} have a note, which the table outcomes lists. The commonest is: ${commonest}.`]
      : [];
  });
}

/** What the user should know in reading a summary: what is missing, what failed, and then the study's own notes. */
export function notesOn(counts: Count[], studyNotes: string[]): string[] {
  const [done, planned] = (["done", "planned"] as const).map((key) =>
    counts.reduce((sum, count) => sum + count[key], 0),
  );
  const lines = (of: (count: Count, where: string, share: (n: number) => string) => string[]): string[] =>
    sentences(counts, (count, where) =>
      of(count, where, (n) => `${grouped(n)} of ${counted(count.done, "replicate")}`),
    );
  const remarks = lines(({ remarks }, where, share) =>
    remarks.map(({ note, n }) => `${where}, in ${share(n)}: ${note}.`),
  );
  return [
    ...(done < planned ? [`These results are partial: they have ${grouped(done)} of ${counted(planned, "fit")}.`] : []),
    ...briefly([
      ...lines(({ failures }, where, share) =>
        failures.map(({ reason, n }) => `${where}: ${share(n)} failed: ${reason}.`),
      ),
      ...(remarks.length <= MOST_REMARKS ? remarks : remarksByMethod(counts)),
    ]),
    ...briefly(studyNotes),
  ];
}
