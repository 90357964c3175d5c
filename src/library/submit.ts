import { createRequire } from "node:module";
import { dirname, join, parse, resolve } from "node:path";
import { digest } from "../digest.ts";
import type { EngineName } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import { keysOf, manifestOf, readManifest, writeManifest } from "../results/store/manifest.ts";
import { Store } from "../results/store/store.ts";
import { tablesOf } from "../results/tables/assemble.ts";
import { deliverText } from "../results/tables/own-files.ts";
import { checkRoom } from "../results/tables/publish.ts";
import { expectedSeconds, guessedEffort } from "../run/cost.ts";
import { type Repeats, repeatsOf } from "../run/repeats.ts";
import {
  asksForGpus,
  concernsGpus,
  isPlacement,
  type SbatchOption,
  sbatchOptions,
  secondsIn,
  valueIn,
  variablesOf,
  wordsOf,
} from "../run/sbatch-options.ts";
import { deal, MOST_SHARDS, wholeStudy } from "../run/shards.ts";
import {
  addressedTo,
  type Batch,
  clustersIn,
  indexList,
  largestArray,
  queued,
  quoted,
  reachesCluster,
  sbatch,
  USUAL_ARRAY_SIZE,
} from "../run/slurm.ts";
import { isUnfinished } from "../run/tasks.ts";
import { sizeOf, sumOf } from "../study/size.ts";
import { completed, type Overrides } from "../study/study.ts";
import { defaultFolder, outline, type StudySource } from "./source.ts";

export interface SubmitOptions extends Overrides {
  out?: string;
  /** By default: gpu where GPUs are asked for, or else the engine that the folder began with, or else cpu. */
  engine?: EngineName | "auto";
  /** By default, enough for each to take about half an hour or a third of `time`, up to 100. */
  shards?: number;
  /** As sbatch takes them. `cpus`, `gpus` and `time` are for each shard. */
  partition?: string;
  time?: string;
  gpus?: string;
  cpus?: number;
  mem?: string;
  account?: string;
  clusters?: string;
  /** More options for sbatch. */
  sbatch?: string[];
  /** Submits nothing and writes nothing. */
  dryRun?: boolean;
}

export interface Submission {
  folder: string;
  engine: EngineName;
  shards: number;
  /** Shards, counting from 1, that have just been submitted, and those that were waiting or running already. */
  submitted: number[];
  queued: number[];
  /** Stored work that the shards will compute again. */
  repeats?: Repeats;
  /** The arrays, and last the job that assembles the tables. None where nothing is missing. */
  jobs: (Batch & { id?: string })[];
}

const [SHARD_SECONDS, MOST_DEFAULT_SHARDS] = [1800, 100];
/** Ample for an assembly, and within the limit of most default partitions. */
const ASSEMBLY_MINUTES = 60;

type Extras = Omit<Batch, "script">;

/** What to pass on to the assembly, which needs no GPU, in order of preference. */
function assemblyExtras(passed: SbatchOption[]): Extras[] {
  const without = (isDropped: (option: SbatchOption) => boolean, ...more: string[]): Extras => ({
    options: [...wordsOf(passed.filter((option) => !isDropped(option))), ...more],
    unset: variablesOf(passed.filter(isDropped)),
  });
  const inPlace = without(concernsGpus);
  if (!asksForGpus(passed) || !passed.some(isPlacement)) return [inPlace];
  // A GPU partition or QOS often refuses a job with no GPU. Some clusters have no other, though.
  const time = valueIn(passed, "time");
  const isLong = time !== undefined && secondsIn(time) > 60 * ASSEMBLY_MINUTES;
  const isForShards = (option: SbatchOption): boolean =>
    concernsGpus(option) || isPlacement(option) || (isLong && option.name === "time");
  return [without(isForShards, ...(isLong ? [`--time=${ASSEMBLY_MINUTES}`] : [])), inPlace];
}

export async function submitStudy(source: StudySource, options: SubmitOptions): Promise<Submission> {
  const { cpus = 1, sbatch: more = [], dryRun } = options;
  const named = (["partition", "account", "time", "mem", "gpus", "clusters"] as const).flatMap((key) =>
    options[key] ? [`--${key}=${options[key]}`] : [],
  );
  const passed = sbatchOptions([...named, ...more]);
  const { study: outlined, text, file } = outline(source, options);
  const study = completed(outlined);
  const folder = resolve(options.out ?? defaultFolder(study));
  const earlier = readManifest(folder);
  const usual = asksForGpus(passed) ? "gpu" : (earlier?.engine ?? "cpu");
  const engine = options.engine && options.engine !== "auto" ? options.engine : usual;
  const manifest = manifestOf(study, engine);
  await checkRoom(folder, tablesOf(manifest), study.inputs);
  const whole = sumOf(study.scenarios.map(sizeOf));
  const seconds = expectedSeconds(whole, guessedEffort(whole, engine), engine === "cpu" ? cpus : 1);
  const wanted = seconds / Math.min(SHARD_SECONDS, secondsIn(valueIn(passed, "time")) / 3);
  const { shards = Math.min(Math.ceil(wanted), MOST_DEFAULT_SHARDS) } = options;

  const isOffline = dryRun && !reachesCluster();
  const clusters = isOffline ? [] : clustersIn(valueIn(passed, "clusters"));
  const size = isOffline ? USUAL_ARRAY_SIZE : Math.min(...clusters.map(largestArray), MOST_SHARDS);
  // An array's name has its first shard, so the queue tells which shards are on their way. It is read before the
  // store, or a task that ended in between would seem neither queued nor done.
  const prefix = `ranef-${digest(`${folder} ${manifest.id} ${shards}`).slice(0, 8)}-`;
  const live = clusters.flatMap(queued).filter(({ name, index }) => name.startsWith(prefix) && index >= 0);
  const onTheirWay = new Set(live.map(({ name, index }) => Number(name.slice(prefix.length)) + index));
  const store = new Store(folder, keysOf(manifest));
  const unfinished = deal(manifest, shards).flatMap((parts, i) =>
    parts.some((part) => isUnfinished(part, study.until, store)) ? [i + 1] : [],
  );
  const submitted = unfinished.filter((shard) => !onTheirWay.has(shard));
  const submission = {
    folder,
    engine,
    shards,
    submitted,
    queued: unfinished.filter((shard) => onTheirWay.has(shard)),
    repeats: repeatsOf(wholeStudy(manifest), manifest, store, earlier),
    jobs: [],
  };
  if (submitted.length === 0) return submission;

  // The jobs read a copy of the study, which may be edited while they wait.
  const logs = join(folder, "slurm");
  const copy = join(logs, digest(text).slice(0, 8), `${parse(file).name}.yaml`);
  if (!dryRun) await deliverText(copy, text);
  const ranef = (...args: string[]): string =>
    `#!/bin/sh\nexec ${[process.execPath, createRequire(import.meta.url).resolve("#command"), ...args].map(quoted).join(" ")}`;
  const run = ranef(
    ...["run", copy, `--base=${resolve(options.base ?? dirname(file))}`, `--out=${folder}`, `--engine=${engine}`],
    ...(options.replicates ? [`--replicates=${options.replicates}`] : []),
    ...(options.data ? [`--data=${resolve(options.data)}`] : []),
  );
  const common = [`--chdir=${logs}`, "--nodes=1", "--ntasks=1"];
  // A job can wait only for jobs of its own cluster, so all follow the first.
  let cluster = live[0]?.cluster;
  const send = (batch: Batch): Submission["jobs"][number] => {
    const addressed = { ...batch, options: [...batch.options, ...(clusters.length > 1 ? addressedTo(cluster) : [])] };
    const job = dryRun ? undefined : sbatch(addressed);
    cluster ??= job?.cluster;
    return { ...addressed, id: job?.id };
  };
  const firsts = [...new Set(submitted.map((shard) => shard - ((shard - 1) % size)))];
  const arrays = firsts.map((first) => {
    const indices = submitted.filter((shard) => shard >= first && shard < first + size).map((shard) => shard - first);
    return send({
      options: [
        `--job-name=${prefix}${first}`,
        `--array=${indexList(indices)}`,
        ...common,
        `--cpus-per-task=${cpus}`,
        ...wordsOf(passed),
      ],
      script: `${run} --shard="$((SLURM_ARRAY_TASK_ID + ${first}))/${shards}"\n`,
    });
  });
  // Only now, so that a job that Slurm refuses leaves the folder to the study that it had.
  if (!dryRun) writeManifest(folder, manifest);
  const awaited = [...new Set([...live, ...arrays].map(({ id }) => id ?? "ARRAY"))];
  const own = [`--job-name=${prefix}assemble`, `--dependency=afterany:${awaited.join(":")}`, ...common];
  let refusal = "";
  for (const extras of assemblyExtras(passed)) {
    try {
      const assembly = send({
        ...extras,
        options: [...own, ...extras.options],
        script: `${ranef("assemble", folder)}\n`,
      });
      return { ...submission, jobs: [...arrays, assembly] };
    } catch (error) {
      refusal += `${(error as Error).message}\n`;
    }
  }
  throw new InputError(
    `${refusal}The shards are submitted (${awaited.join(", ")}), but Slurm refused the job that assembles their tables. When they have ended, run: ranef assemble ${quoted(folder)}`,
  );
}
