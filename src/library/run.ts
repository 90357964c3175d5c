import { setImmediate } from "node:timers/promises";
import { counted, InputError } from "../errors.ts";
import { readManifest } from "../results/store/manifest.ts";
import { tablesOf } from "../results/tables/assemble.ts";
import { ResultFolder } from "../results/tables/folder.ts";
import { checkRoom } from "../results/tables/publish.ts";
import { guessedEffort } from "../run/cost.ts";
import { type Controls, type Run, runStudy } from "../run/run-study.ts";
import type { Scenario } from "../study/plan.ts";
import { sizeOf, sumOf } from "../study/size.ts";
import { completed, type Overrides } from "../study/study.ts";
import type { EngineChoice, EngineOptions } from "./engine-choice.ts";
import { runOnCards } from "./on-cards.ts";
import { runUnlessRejected } from "./rejected-kernel.ts";
import { Results } from "./results.ts";
import { defaultFolder, outline, type StudySource } from "./source.ts";
import { assembled, hasWork, IDLE } from "./stored-work.ts";

/** How often the planning of a large sweep looks whether it has been stopped. */
const LOOK_MS = 250;

export interface RunOptions extends Overrides, EngineOptions, Omit<Controls, "interval" | "grace"> {
  /** The result folder. By default, results/NAME. */
  out?: string;
}

/** The results after a run, and what that run did. */
export class RunResults extends Results {
  readonly run: Omit<Run, "assembly" | "checkpointSeconds"> & { wroteTables: boolean };

  constructor(folder: ResultFolder, { assembly, checkpointSeconds: _, ...run }: Run) {
    super(folder);
    this.run = { ...run, wroteTables: assembly !== undefined };
  }
}

export async function runWith(choice: EngineChoice, source: StudySource, options: RunOptions): Promise<RunResults> {
  const { study: outlined, text, file } = outline(source, options);
  const { out = defaultFolder(outlined), signal, shard, replicates, data, base } = options;
  const scenarios: Scenario[] = [];
  let looked = performance.now();
  for (const scenario of outlined.eachScenario()) {
    if (scenarios.push(scenario) === 1 || performance.now() - looked < LOOK_MS) continue;
    await setImmediate();
    if (signal?.aborted) return new RunResults(ResultFolder.published(out), { ...IDLE, complete: false });
    looked = performance.now();
  }
  const study = completed(outlined, scenarios);
  const earlier = readManifest(out);
  // Shards must all come to the same engine, whatever their threads, so neither length nor a kernel moves one.
  const coreSeconds = shard || !choice.isAutomatic ? Infinity : guessedEffort(sumOf(scenarios.map(sizeOf)), "cpu").all;
  const engine = await choice.settle(earlier?.engine, coreSeconds);
  const cards = await choice.cards();
  const mayChange = choice.isAutomatic && engine.name === "gpu" && !shard && !(earlier && hasWork(out, earlier));
  let run: Run | undefined;
  if (cards.length > 1)
    run = await runOnCards(study, cards, { text, file, out, overrides: { replicates, data, base } }, options);
  else if (mayChange) run = await runUnlessRejected(study, engine, out, options);
  run ??= await runStudy(study, mayChange ? choice.source("cpu") : engine, out, options);
  return new RunResults(ResultFolder.published(out, run.assembly), run);
}

export const openResults = async (folder: string): Promise<Results> => new Results(await ResultFolder.open(folder));

export async function assembleFolder(folder: string): Promise<RunResults> {
  const manifest = readManifest(folder);
  if (!manifest) throw new InputError(`${folder} has no stored work to assemble.`);
  await checkRoom(folder, tablesOf(manifest), []);
  const run = await assembled(folder, manifest);
  const damaged = run.damaged > 0 ? ` Set aside ${counted(run.damaged, "damaged chunk")}.` : "";
  if (!run.assembly) throw new InputError(`The store of ${folder} has no finished replicate.${damaged}`);
  return new RunResults(ResultFolder.published(folder, run.assembly), run);
}
