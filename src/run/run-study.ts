import type { Engine, EngineName } from "../engine/engine.ts";
import { Checkpoints } from "../results/store/checkpoints.ts";
import { keysOf, manifestOf, readManifest, writeManifest } from "../results/store/manifest.ts";
import { Store } from "../results/store/store.ts";
import { Assembly, tablesOf } from "../results/tables/assemble.ts";
import { checkRoom, publish } from "../results/tables/publish.ts";
import type { Study } from "../study/study.ts";
import { orAbandoned } from "./abandon.ts";
import { Computation, type Failure } from "./compute.ts";
import { Meter, type Progress } from "./progress.ts";
import { type Repeats, repeatsOf } from "./repeats.ts";
import { deal, type Shard, wholeStudy } from "./shards.ts";
import { isUnfinished } from "./tasks.ts";

const GRACE_MS = 600;

/** An engine that is opened only if there is work for it. */
export interface EngineSource {
  name: EngineName;
  open(): Promise<Engine>;
}

export interface Start {
  name: string;
  scenarios: number;
  folder: string;
  engine: EngineName;
  device: string;
  /** The user's own code that it is about to run. */
  scripts: string[];
  /** Stored work that it is about to compute again. */
  repeats?: Repeats;
}

export interface Controls {
  /** Computes one share of the study, and writes no tables. */
  shard?: Shard;
  /** Stops the run. What it has finished is kept, and written as tables. */
  signal?: AbortSignal;
  /** Called before the first replicate is computed, if any has to be. */
  onStart?: (start: Start) => void;
  onProgress?: (progress: Progress) => void;
  /** Called once for each scenario, method and reason. */
  onFailure?: (failure: Failure) => void;
  /** Milliseconds between checkpoints. */
  interval?: number;
  /** Milliseconds that a stopped run waits for the dispatches under way. */
  grace?: number;
}

export interface Run {
  /** Whether the study, or the shard, has nothing left to compute. */
  complete: boolean;
  /** Fits that this run computed. */
  computed: number;
  /** Chunks that failed their checksums, whose work was done again. */
  damaged: number;
  broken: Failure[];
  checkpointSeconds: number;
  /** Unset for a shard, and where there was not one replicate to write. */
  assembly?: Assembly;
  /** Where the folder's earlier tables went, if they held other results. */
  archive?: string;
}

export const scriptsOf = ({ scenarios }: Study): string[] => [
  ...new Set(scenarios.flatMap(({ plan }) => plan.methods.flatMap((method) => method.plan.runs ?? []))),
];

/** Computes what the folder `out` lacks of a study, and writes its tables. */
export async function runStudy(study: Study, source: EngineSource, out: string, controls: Controls = {}): Promise<Run> {
  const { shard, signal, onStart, onProgress, onFailure, interval, grace = GRACE_MS } = controls;
  const manifest = manifestOf(study, source.name);
  const earlier = readManifest(out);
  if (!shard) await checkRoom(out, tablesOf(manifest), study.inputs);
  const parts = shard ? deal(manifest, shard.count)[shard.index - 1] : wholeStudy(manifest);
  const store = new Store(out, keysOf({ scenarios: parts.map(({ scenario }) => scenario) }));
  if (earlier) store.setDamagedAside();
  const unfinished = () => parts.filter((part) => isUnfinished(part, study.until, store));
  const run: Run = { complete: true, computed: 0, damaged: store.damaged.size, broken: [], checkpointSeconds: 0 };

  const wanted = unfinished();
  const engine = wanted.length > 0 ? await source.open() : undefined;
  writeManifest(out, manifest);
  let failure: unknown;
  if (engine) {
    const scenarios = study.scenarios.length;
    const repeats = repeatsOf(wanted, manifest, store, earlier);
    onStart?.({
      name: study.name,
      scenarios,
      folder: out,
      engine: engine.name,
      device: engine.device,
      scripts: scriptsOf(study),
      repeats,
    });
    const checkpoints = new Checkpoints(store, engine.device, interval);
    const meter = new Meter(parts, store, scenarios, onProgress);
    const computation = new Computation({ study, engine, store, checkpoints, meter, signal, onFailure });
    await orAbandoned(computation.run(wanted), signal, grace).catch((error) => {
      failure = error;
    });
    checkpoints.write();
    Object.assign(run, { computed: meter.fits, broken: computation.broken, checkpointSeconds: checkpoints.seconds });
  }

  if (shard) run.complete = unfinished().length === 0;
  else {
    store.refresh();
    const assembly = new Assembly(manifest, store);
    run.complete = assembly.rows === assembly.plannedRows;
    if (assembly.rows > 0) Object.assign(run, { assembly, archive: await publish(assembly, out) });
    // A run that did nothing leaves the folder to the study that it had.
    else if (earlier) writeManifest(out, earlier);
  }
  if (failure) throw failure;
  return run;
}
