import type { DataTable } from "../../data/table.ts";
import { type Engine, largestBatch } from "../../engine/engine.ts";
import { counted } from "../../errors.ts";
import type { Family, Job, Outcome, Plan } from "../family.ts";
import { Dataset } from "./dataset.ts";
import { rowsOf, subjectsOf } from "./frame.ts";
import { type PlannedMethod, planMethod } from "./methods.ts";
import { type Origin, originOf } from "./origin.ts";
import { type NlmeSettings, nlmeShape } from "./schema.ts";
import { simulatedData } from "./simulated-data.ts";

/** Nonlinear mixed-effects models given by a formula. */
export const nlme = { shape: nlmeShape, plan } satisfies Family<NlmeSettings>;

function plan(settings: NlmeSettings, table: DataTable | undefined): Plan {
  const origin = originOf(settings, table);
  const { frame, model } = origin;
  const { dynamics } = model.structure;
  const methods = Object.keys(settings.methods).map((name) => planMethod(settings, origin, name));
  return {
    methods,
    description: [
      counted(subjectsOf(frame), "subject"),
      counted(rowsOf(frame), "row"),
      counted(model.effects, "random effect"),
      ...(dynamics
        ? [`${counted(dynamics.states.length, "state")} by the ${dynamics.isExact ? "exact" : "adaptive"} solver`]
        : []),
    ].join(", "),
    notes: [
      ...frame.notes,
      ...(table && origin.resample !== "none" ? [resampling(origin, table)] : []),
      ...(dynamics?.notes ?? []),
      ...methods.flatMap(({ notes }) => notes),
    ],
    start: (engine, places) =>
      start(
        engine,
        origin,
        places.map((place) => methods[place]),
      ),
    simulate: (engine, replicate) => simulatedData(engine, origin, settings, replicate),
  };
}

const resampling = ({ resample }: Origin, { file }: DataTable): string =>
  `With data.resample, each replicate fits ${resample === "bootstrap" ? "subjects drawn from" : "responses simulated on the rows of"} ${file}, and not the file itself.`;

async function start(engine: Engine, origin: Origin, methods: PlannedMethod[]): Promise<Job> {
  const dataset = new Dataset(engine, origin);
  const runners = methods.map((method) => method.start(dataset));
  await Promise.all([...runners, dataset].map((each) => each.prepare()));
  const total = methods.reduce((sum, { work }) => sum + work, 0);
  return {
    largestBatch: largestBatch(
      engine,
      [dataset, ...runners].flatMap(({ words }) => Object.values(words)),
    ),
    dispatches: runners.reduce((sum, { dispatches }) => sum + dispatches, 0),
    async run(replicates, onProgress, bookmarks): Promise<Outcome[]> {
      await dataset.draw(replicates);
      const outcomes: Outcome[] = [];
      let done = 0;
      for (const [i, runner] of runners.entries()) {
        const onOwnProgress = (fraction: number): void => onProgress((done + fraction * methods[i].work) / total);
        outcomes.push(await runner.run(replicates, onOwnProgress, bookmarks?.[i]));
        bookmarks?.[i].finish(outcomes[i]);
        done += methods[i].work;
      }
      return outcomes;
    },
    release(): void {
      for (const runner of runners) runner.release();
      dataset.workspace.release();
    },
  };
}
