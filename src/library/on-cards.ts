/** One run on several cards. It deals the study into a shard for each, and writes the tables when all have ended. */

import { type Card, labelOf } from "../engine/webgpu/cards.ts";
import { InputError } from "../errors.ts";
import { manifestOf, readManifest, writeManifest } from "../results/store/manifest.ts";
import { tablesOf } from "../results/tables/assemble.ts";
import { checkRoom } from "../results/tables/publish.ts";
import { repeatsOf } from "../run/repeats.ts";
import { type Controls, type Run, scriptsOf } from "../run/run-study.ts";
import { wholeStudy } from "../run/shards.ts";
import { isUnfinished } from "../run/tasks.ts";
import type { Study } from "../study/study.ts";
import { type Assignment, computeOnCards } from "./card-processes.ts";
import { assembled, storeOf } from "./stored-work.ts";

/** Returns nothing where there is no work to share out. */
export async function runOnCards(
  study: Study,
  cards: Card[],
  assignment: Assignment,
  options: Controls,
): Promise<Run | undefined> {
  if (options.shard) throw new InputError(`A shard runs on one card, and --card names ${cards.length}.`);
  const { out } = assignment;
  const [manifest, earlier] = [manifestOf(study, "gpu"), readManifest(out)];
  await checkRoom(out, tablesOf(manifest), study.inputs);
  const store = storeOf(out, manifest);
  if (earlier) store.setDamagedAside();
  const wanted = wholeStudy(manifest).filter((part) => isUnfinished(part, study.until, store));
  if (wanted.length === 0) return undefined;
  options.onStart?.({
    ...{ name: study.name, scenarios: study.scenarios.length, folder: out, scripts: scriptsOf(study), engine: "gpu" },
    ...{ device: cards.map(labelOf).join(", "), repeats: repeatsOf(wanted, manifest, store, earlier) },
  });
  const { error, ...tally } = await computeOnCards(assignment, cards, options);
  const run = await assembled(out, manifest);
  // A run that did nothing leaves the folder to the study that it had.
  if (!run.assembly && earlier) writeManifest(out, earlier);
  if (error) throw error;
  return { ...run, ...tally, damaged: store.damaged.size + tally.damaged + run.damaged };
}
