/** What a result folder's store holds, with no study and no engine. */

import { keysOf, type Manifest } from "../results/store/manifest.ts";
import { Store } from "../results/store/store.ts";
import { Assembly } from "../results/tables/assemble.ts";
import { publish } from "../results/tables/publish.ts";
import type { Run } from "../run/run-study.ts";

export const IDLE = { computed: 0, damaged: 0, broken: [], checkpointSeconds: 0 };

export const storeOf = (folder: string, manifest: Manifest): Store => new Store(folder, keysOf(manifest));

export const hasWork = (folder: string, manifest: Manifest): boolean =>
  new Assembly(manifest, storeOf(folder, manifest)).rows > 0;

/** Writes the tables of what is stored, if anything is. */
export async function assembled(folder: string, manifest: Manifest): Promise<Run> {
  const store = storeOf(folder, manifest);
  store.setDamagedAside();
  const assembly = new Assembly(manifest, store);
  const run = { ...IDLE, complete: assembly.rows === assembly.plannedRows, damaged: store.damaged.size };
  return assembly.rows > 0 ? { ...run, assembly, archive: await publish(assembly, folder) } : run;
}
