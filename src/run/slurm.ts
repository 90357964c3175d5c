/** Slurm's own commands. Every value is passed as an argument or quoted, so none is read by a shell. */

import { spawnSync } from "node:child_process";
import { InputError } from "../errors.ts";

/** Slurm's default MaxArraySize. */
export const USUAL_ARRAY_SIZE = 1001;

/** One call of sbatch. */
export interface Batch {
  options: string[];
  script: string;
  /** Variables that sbatch must not see. */
  unset?: string[];
}

/** A cluster's name, or undefined for the one that Slurm's commands go to anyway. */
export type Cluster = string | undefined;

export interface Job {
  id: string;
  cluster: Cluster;
}

export const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function call(program: string, args: string[], input?: string, unset: string[] = []): string {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !unset.includes(name)));
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    input,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if ((error as NodeJS.ErrnoException)?.code === "ENOENT")
    throw new InputError(`${program} was not found. Submit from a login node of a Slurm cluster.`);
  if (status !== 0)
    throw new InputError(stderr?.trim() || `${program} failed: ${error?.message ?? `status ${status}`}`);
  return stdout;
}

export const reachesCluster = (): boolean => spawnSync("scontrol", ["show", "config"]).status === 0;

export const addressedTo = (cluster: Cluster): string[] => (cluster ? [`--clusters=${cluster}`] : []);

/** Those that a value of `--clusters` names. */
export function clustersIn(list = ""): Cluster[] {
  const names =
    list === "all" ? call("sacctmgr", ["--noheader", "--parsable2", "list", "clusters", "format=cluster"]) : list;
  return names.match(/[^,\s]+/g) ?? [undefined];
}

/** How many tasks one array may have. Its indices start at 0. */
export function largestArray(cluster: Cluster): number {
  const configuration = call("scontrol", [...addressedTo(cluster), "show", "config"]);
  const limits = [/^MaxArraySize\s*=\s*(\d+)/m, /max_array_tasks=(\d+)/].map((key) =>
    Number(key.exec(configuration)?.[1] ?? Infinity),
  );
  if (limits[0] === 0) throw new InputError("This cluster has job arrays turned off.");
  return Math.min(...limits);
}

/** This user's array tasks that wait or run. A job that is no array has an index of NaN. */
export function queued(cluster: Cluster): (Job & { index: number; name: string })[] {
  const lines = call("squeue", [
    ...addressedTo(cluster),
    "--me",
    "--noheader",
    "--array",
    "--states=PENDING,RUNNING,CONFIGURING,SUSPENDED",
    "--format=%F %K %j",
  ]);
  return [...lines.matchAll(/^(\d+) (\S+) (.*)$/gm)].map(([, id, index, name]) => ({
    id,
    cluster,
    index: Number(index),
    name,
  }));
}

export function sbatch({ options, script, unset }: Batch): Job {
  const [id, cluster] = call("sbatch", ["--parsable", ...options], script, unset)
    .trim()
    .split(";");
  return { id, cluster };
}

/** Increasing numbers as Slurm lists them: 0-3,7. */
export function indexList(indices: number[]): string {
  const set = new Set(indices);
  return indices
    .map((index) => (!set.has(index - 1) ? `,${index}` : set.has(index + 1) ? "" : `-${index}`))
    .join("")
    .slice(1);
}
