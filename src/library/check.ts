import { allottedThreads } from "../engine/threads.ts";
import { expectedSeconds, guessedEffort } from "../run/cost.ts";
import { stopwatch, tryOut } from "../run/trial.ts";
import { type Size, sizeOf, sumOf } from "../study/size.ts";
import type { Overrides } from "../study/study.ts";
import { outline, type StudySource } from "./source.ts";

/** A trial holds a copy of the data, and runs at least one pass over them. */
const MOST_TIMED_CELLS = 2_000_000;
const MOST_NOTES = 1000;

/** What a valid study would do. Under `until` the figures are those of its cap. */
export interface Check {
  name: string;
  /** The swept keys, which name each scenario's `levels`. */
  keys: string[];
  methods: string[];
  scenarios: { levels: unknown[]; replicates: number; description: string }[];
  isCapped: boolean;
  fits: number;
  /** On the cpu engine with so many threads. */
  seconds: number;
  threads: number;
  /** Whether `seconds` comes from timing some of the work, and is good to a factor of 2. Otherwise it is a rough guess. */
  isTimed: boolean;
  /** Of the result folder. */
  bytes: number;
  notes: string[];
}

/** It keeps no scenario's plan, since a large sweep's take gigabytes. */
export async function checkStudy(source: StudySource, options: Overrides & { threads?: number }): Promise<Check> {
  const clock = stopwatch();
  const { study } = outline(source, options);
  const { name, axes } = study;
  const { threads = allottedThreads() } = options;
  const scenarios: Check["scenarios"] = [];
  const sizes: Size[] = [];
  const notes = new Set<string>();
  let methods: string[] = [];
  for (const scenario of study.eachScenario()) {
    const { levels, replicates, plan } = scenario;
    scenarios.push({
      replicates,
      description: plan.description,
      levels: levels.map((level, axis) => axes[axis].values[level]),
    });
    sizes.push(sizeOf(scenario));
    methods = plan.methods.map((method) => method.name);
    for (const { runs } of plan.methods.map((method) => method.plan))
      if (runs) notes.add(`The time leaves out ${runs}, which only a run starts.`);
    if (notes.size < MOST_NOTES) for (const note of plan.notes) notes.add(note);
  }
  const reading = clock().serial;
  const size = sumOf(sizes);
  const isSmall = study.tables().every(({ rows, header }) => rows * header.length <= MOST_TIMED_CELLS);
  const timed = isSmall
    ? await tryOut({ weights: sizes.map(({ work }) => work), scenarioAt: study.scenarioAt })
    : undefined;
  const busy = timed ? Math.min(threads, Math.max(size.replicates, timed.width)) : threads;
  return {
    ...{ name, threads, methods, scenarios, keys: axes.map(({ key }) => key), isCapped: study.until !== undefined },
    ...{ fits: size.fits, bytes: size.bytes, notes: [...notes], isTimed: timed !== undefined },
    seconds: reading + expectedSeconds(size, timed ?? guessedEffort(size, "cpu"), busy),
  };
}
