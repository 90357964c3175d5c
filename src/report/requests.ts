/** The figures that the study and the options ask for, beyond the usual ones. */

import { SettingError, type SettingPath } from "../errors.ts";
import type { FigureSettings } from "../study/schema.ts";
import type { Figure } from "./drawing/figure.ts";
import type { Size } from "./drawing/layout.ts";
import { chosenFigures } from "./figures/catalogue.ts";
import { distinct, type Results, termsIn } from "./figures/context.ts";
import { checkKnown } from "./known.ts";
import { type Instructions, naming } from "./options.ts";

interface Requested {
  figures: (Figure & { size: Size })[];
  /** A sentence for each figure of the study that could not be drawn. */
  skipped: string[];
}

function checkLabels({ study, keys, summaries, counts }: Results): void {
  const known = { methods: distinct(counts.map(({ method }) => method)), terms: termsIn(summaries), keys };
  for (const [part, kind] of [
    ["methods", "method"],
    ["terms", "term"],
    ["keys", "swept key"],
  ] as const)
    for (const name of Object.keys(study.report?.labels?.[part] ?? {}))
      checkKnown([name], known[part], kind, [part, name]);
}

export async function requestedFigures(
  results: Results,
  instructions: Instructions,
  draw?: FigureSettings,
): Promise<Requested> {
  const { study, counts } = results;
  const requested: Requested = { figures: [], skipped: [] };
  const add = async (name: string, choice: FigureSettings): Promise<void> => {
    const figures = await chosenFigures(results, choice);
    for (const figure of figures)
      requested.figures.push({ ...figure, size: choice, name: figures.length > 1 ? `${name}-${figure.name}` : name });
  };
  // What was written for a whole simulation need not fit part of it, or real data in its place.
  const isOther = counts.some(({ done, planned }) => done < planned) || Boolean(study.design && study.data?.file);
  const follow = async (within: SettingPath, action: () => unknown): Promise<void> => {
    try {
      await action();
    } catch (error) {
      if (!(error instanceof SettingError)) throw error;
      // A figure may also lack what only the results can tell, such as a failure or enough replicates.
      if (!isOther && error.path[0] !== "type") instructions.refuse(error, ["report", ...within]);
      if (within[0] === "figures") requested.skipped.push(`The figure ${within[1]} is left out. ${error.message}`);
    }
  };
  await follow(["labels"], () => checkLabels(results));
  for (const [name, choice] of Object.entries(study.report?.figures ?? {}))
    await follow(["figures", name], () => add(name, choice));
  if (draw) await naming(["draw"], () => add("chosen", draw));
  return requested;
}
