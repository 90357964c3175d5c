import { allottedThreads } from "../engine/threads.ts";
import { expectedSeconds } from "../run/cost.ts";
import { bytesOf, fitsOf, sizeOfStudy } from "../study/size.ts";
import type { Overrides } from "../study/study.ts";
import { load, type StudySource } from "./source.ts";

/** What a valid study would do. Under `until` the figures are those of its cap. */
export interface Check {
  name: string;
  /** The swept keys, which name each scenario's `levels`. */
  keys: string[];
  methods: string[];
  scenarios: { levels: unknown[]; replicates: number; description: string }[];
  isCapped: boolean;
  fits: number;
  /** On the cpu engine with so many threads, to within a factor of about 3. */
  seconds: number;
  threads: number;
  /** Of the result folder. */
  bytes: number;
  notes: string[];
}

export function checkStudy(source: StudySource, options: Overrides & { threads?: number }): Check {
  const { study } = load(source, options);
  const { name, axes, scenarios } = study;
  const { threads = allottedThreads() } = options;
  return {
    ...{ name, threads, keys: axes.map(({ key }) => key), isCapped: study.until !== undefined },
    methods: scenarios[0].plan.methods.map((method) => method.name),
    scenarios: scenarios.map(({ levels, replicates, plan: { description } }) => ({
      ...{ replicates, description },
      levels: levels.map((level, axis) => axes[axis].values[level]),
    })),
    fits: scenarios.reduce((sum, scenario) => sum + fitsOf(scenario), 0),
    seconds: expectedSeconds(sizeOfStudy(study), "cpu", threads),
    bytes: scenarios.reduce((sum, scenario) => sum + bytesOf(scenario), 0),
    notes: [...new Set(scenarios.flatMap(({ plan }) => plan.notes))],
  };
}
