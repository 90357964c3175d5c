/** Starts a process for each card, which computes one shard, and gathers what they report. */

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { DeviceLost } from "../engine/engine.ts";
import { type Card, labelOf } from "../engine/webgpu/cards.ts";
import { InputError } from "../errors.ts";
import type { Failure } from "../run/compute.ts";
import type { Progress } from "../run/progress.ts";
import type { Controls, Run } from "../run/run-study.ts";
import type { Shard } from "../run/shards.ts";
import type { Overrides } from "../study/study.ts";

/** The study as this process read it, and where its results go. */
export interface Assignment {
  text: string;
  file: string;
  overrides: Overrides;
  out: string;
}

export type Order = Assignment & { card: Card; shard: Shard };

export type Tally = Pick<Run, "complete" | "computed" | "damaged" | "broken">;

/** What card-shard.ts tells the process that started it. */
export interface Report {
  progress?: Progress;
  failure?: Failure;
  tally?: Tally;
  error?: { message: string; isInput: boolean };
}

/** A card that fails leaves its shard unfinished while the others go on, and `error` then names it. */
export async function computeOnCards(
  assignment: Assignment,
  cards: Card[],
  { signal, onProgress, onFailure }: Controls,
): Promise<Omit<Tally, "complete"> & { error?: Error }> {
  const latest: Report[] = cards.map(() => ({}));
  const told = new Set<string>();
  const hear = (i: number, report: Report): void => {
    const { progress, failure } = report;
    Object.assign(latest[i], report);
    if (progress) onProgress?.(overall(progress, latest));
    const key = `${failure?.scenario} ${failure?.reason} ${failure?.method}`;
    if (failure && !told.has(key)) onFailure?.(failure);
    told.add(key);
  };
  const command = createRequire(import.meta.url).resolve("#command");
  const children: ChildProcess[] = [];
  // A message that cannot be sent is to a process that has ended, which is dealt with there.
  const stop = (): void => {
    for (const child of children) child.send("stop", () => {});
  };
  const errors = cards.map(async (card, i): Promise<Error | undefined> => {
    const child = fork(command, ["card-shard"], {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    children.push(child);
    child.on("message", (report: Report) => hear(i, report));
    child.send({ ...assignment, card, shard: { index: i + 1, count: cards.length } } satisfies Order, () => {});
    const [status, killer] = await once(child, "close");
    const { tally, error } = latest[i];
    if (error?.isInput) return new InputError(error.message);
    const isSound = tally ? tally.complete || tally.broken.length > 0 : false;
    if (!error && (isSound || signal?.aborted)) return undefined;
    const end = tally ? "was stopped" : `ended with ${killer ?? `status ${status}`}`;
    return new DeviceLost(`On ${labelOf(card)}: ${error?.message ?? `the process ${end}`}`);
  });
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  const error = (await Promise.all(errors).finally(() => signal?.removeEventListener("abort", stop))).find(Boolean);
  const tallies = latest.flatMap(({ tally }) => tally ?? []);
  const broken = new Map(tallies.flatMap(({ broken }) => broken).map((failure) => [failure.scenario, failure]));
  return {
    computed: total(tallies, "computed"),
    damaged: total(tallies, "damaged"),
    broken: [...broken.values()],
    error,
  };
}

const total = <Key extends string>(items: Record<Key, number>[], key: Key): number =>
  items.reduce((sum, item) => sum + item[key], 0);

/** Shards are of equal cost, and the run ends with the slowest. */
function overall(newest: Progress, reports: Report[]): Progress {
  const heard = reports.flatMap(({ progress }) => progress ?? []);
  const shares = reports.map(({ progress, tally }) => ({ fraction: tally?.complete ? 1 : (progress?.fraction ?? 0) }));
  return {
    ...{ ...newest, fraction: total(shares, "fraction") / shares.length },
    ...{ fits: total(heard, "fits"), failed: total(heard, "failed") },
    remaining: Math.max(...heard.map(({ remaining }) => remaining)),
  };
}
