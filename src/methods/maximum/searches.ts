/** Runs a batch's searches in step with the kernels. A fast device would outrun one thread, so they are shared out. */

import { createRequire } from "node:module";
import type { Piscina } from "piscina";
import type { Engine } from "../../engine/engine.ts";
import { allottedThreads } from "../../engine/threads.ts";
import type { Batch } from "../method.ts";
import type { Assignment, PartyFits, Turn } from "./party.ts";
import type { Answering, Prober } from "./prober.ts";
import { type Answers, ENTRIES, type Questions } from "./probes.ts";
import search, { type Order } from "./searcher.ts";

type Host = (order: Order) => Promise<Turn | undefined>;

/** Fewer slots than this are not worth a thread's messages. */
const SMALLEST_PARTY = 32;
const MOST_THREADS = 32;
/** Searches hold many small arrays for a short while, which a roomy nursery never has to copy. */
const NURSERY_MIB = 96;

/** A party must stay on its thread, so each thread is a pool of its own. Idle ones do not keep the process alive. */
const threads: Promise<Piscina<Order, Turn | undefined>>[] = [];
let parties = 0;

function threadHost(thread: number): Host {
  threads[thread] ??= import("piscina").then(
    ({ Piscina }) =>
      new Piscina({
        filename: createRequire(import.meta.url).resolve("#searcher"),
        ...{ minThreads: 1, maxThreads: 1, recordTiming: false },
        resourceLimits: { maxYoungGenerationSizeMb: NURSERY_MIB },
      }),
  );
  return async (order) => (await threads[thread]).run(order);
}

/** On the cpu engine the searches are a small part of the work, and the kernels need the cores. */
function hostsFor({ name, concurrency }: Engine, batch: number): Host[] {
  const available = Math.min(name === "gpu" ? allottedThreads() - 1 : Math.floor(concurrency / 4), MOST_THREADS);
  const count = Math.min(available, Math.floor(batch / SMALLEST_PARTY));
  return count === 0
    ? [async (order) => search(order)]
    : Array.from({ length: count }, (_, i) => threadHost((parties + i) % available));
}

function joined(parts: Float32Array[]): Float32Array {
  const whole = new Float32Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((start, part) => {
    whole.set(part, start);
    return start + part.length;
  }, 0);
  return whole;
}

/** Returns the fits of each party, with the place of its first slot. */
export async function runSearches(
  prober: Prober,
  whole: Omit<Assignment, "first">,
  { onProgress, bookmark }: Batch,
): Promise<[number, PartyFits][]> {
  const { workspace, model } = prober.units;
  const batch = whole.layouts.length;
  const members = hostsFor(workspace.engine, batch).map((host, i, { length }) => {
    const [first, end] = [i, i + 1].map((part) => Math.floor((part * batch) / length));
    const estimates = whole.estimates.slice(first * model.size, end * model.size);
    return {
      host,
      party: parties++,
      assignment: { ...whole, first, estimates, layouts: whole.layouts.slice(first, end) },
    };
  });
  // A search depends on nothing but its answers, so it resumes by hearing them again.
  const heard = bookmark?.resume<Float64Array[]>("search", workspace, ["records"], []);
  let [dispatches, open] = [0, batch];
  const answering: Answering = async (compute) => {
    const known = heard?.[dispatches++];
    if (known) return known;
    const sums = await compute();
    heard?.push(sums);
    await bookmark?.mark();
    onProgress(1 - open / batch);
    return sums;
  };

  try {
    let turns = (await Promise.all(
      members.map(({ host, party, assignment }) => host({ party, assignment })),
    )) as Turn[];
    for (;;) {
      open = turns.reduce((sum, turn) => sum + turn.open, 0);
      if (open === 0) return turns.map(({ fits }, i) => [members[i].assignment.first, fits as PartyFits]);
      const questions = Object.fromEntries(
        ([...ENTRIES, "bases"] as const).map((name) => [name, joined(turns.map((turn) => turn.questions[name]))]),
      ) as Questions;
      const answers = turns.map(() => ({}) as Answers);
      for (const entry of ENTRIES) {
        const sums = await prober.answer(entry, questions, batch, answering);
        let start = 0;
        for (const [i, turn] of turns.entries()) {
          const length = (turn.questions[entry].length / prober.sizes.probe.words) * prober.sizes.words[entry];
          answers[i][entry] = sums.slice(start, start + length);
          start += length;
        }
      }
      turns = (await Promise.all(
        members.map(({ host, party }, i) => (turns[i].fits ? turns[i] : host({ party, answers: answers[i] }))),
      )) as Turn[];
    }
  } finally {
    await Promise.all(members.map(({ host, party }) => host({ party })));
  }
}
