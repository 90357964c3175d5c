import { setImmediate } from "node:timers/promises";
import { counted, InputError } from "../errors.ts";
import { keysOf, readManifest } from "../results/store/manifest.ts";
import { Store } from "../results/store/store.ts";
import { Assembly, tablesOf } from "../results/tables/assemble.ts";
import { ResultFolder } from "../results/tables/folder.ts";
import { checkRoom, publish } from "../results/tables/publish.ts";
import { type Controls, type Run, runStudy } from "../run/run-study.ts";
import type { Scenario } from "../study/plan.ts";
import { completed, type Overrides } from "../study/study.ts";
import type { EngineChoice, EngineOptions } from "./engine-choice.ts";
import { Results } from "./results.ts";
import { defaultFolder, outline, type StudySource } from "./source.ts";

/** How often the planning of a large sweep looks whether it has been stopped. */
const LOOK_MS = 250;
const IDLE = { computed: 0, damaged: 0, broken: [], checkpointSeconds: 0 };

export interface RunOptions extends Overrides, EngineOptions, Omit<Controls, "interval"> {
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
  const { study: outlined } = outline(source, options);
  const { out = defaultFolder(outlined), signal } = options;
  const scenarios: Scenario[] = [];
  let looked = performance.now();
  for (const scenario of outlined.eachScenario()) {
    if (scenarios.push(scenario) === 1 || performance.now() - looked < LOOK_MS) continue;
    await setImmediate();
    if (signal?.aborted) return new RunResults(ResultFolder.published(out), { ...IDLE, complete: false });
    looked = performance.now();
  }
  const study = completed(outlined, scenarios);
  const run = await runStudy(study, await choice.settle(readManifest(out)?.engine), out, options);
  return new RunResults(ResultFolder.published(out, run.assembly), run);
}

export const openResults = async (folder: string): Promise<Results> => new Results(await ResultFolder.open(folder));

export async function assembleFolder(folder: string): Promise<RunResults> {
  const manifest = readManifest(folder);
  if (!manifest) throw new InputError(`${folder} has no stored work to assemble.`);
  await checkRoom(folder, tablesOf(manifest), []);
  const store = new Store(folder, keysOf(manifest));
  store.setDamagedAside();
  const assembly = new Assembly(manifest, store);
  const damaged = store.damaged.size > 0 ? ` Set aside ${counted(store.damaged.size, "damaged chunk")}.` : "";
  if (assembly.rows === 0) throw new InputError(`The store of ${folder} has no finished replicate.${damaged}`);
  const archive = await publish(assembly, folder);
  const run = { ...IDLE, complete: assembly.rows === assembly.plannedRows, damaged: store.damaged.size };
  return new RunResults(ResultFolder.published(folder, assembly), { ...run, assembly, archive });
}
