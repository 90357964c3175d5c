import type { DataTable } from "../../data/table.ts";
import { type Engine, largestBatch } from "../../engine/engine.ts";
import { counted, SettingError } from "../../errors.ts";
import type { Family, Job, Outcome, Plan } from "../family.ts";
import { randomKey } from "../random-key.ts";
import { dataFrame } from "./data-frame.ts";
import { Dataset, type Origin } from "./dataset.ts";
import { designFrame } from "./design-frame.ts";
import { type Frame, rowsOf, subjectsOf } from "./frame.ts";
import { type PlannedMethod, planMethod } from "./methods.ts";
import { Model } from "./model.ts";
import { type NlmeSettings, nlmeShape } from "./schema.ts";
import { simulatedData } from "./simulated-data.ts";

/** Nonlinear mixed-effects models given by a formula. */
export const nlme = { shape: nlmeShape, plan } satisfies Family<NlmeSettings>;

function plan(settings: NlmeSettings, table: DataTable | undefined): Plan {
  const origin = originOf(settings, table);
  const { frame, model } = origin;
  const methods = Object.keys(settings.methods).map((name) => planMethod(settings, origin, name));
  return {
    methods,
    description: [
      counted(subjectsOf(frame), "subject"),
      counted(rowsOf(frame), "row"),
      counted(model.effects, "random effect"),
    ].join(", "),
    notes: [...frame.notes, ...methods.flatMap(({ notes }) => notes)],
    start: (engine, places) =>
      start(
        engine,
        origin,
        places.map((place) => methods[place]),
      ),
    simulate: (engine, replicate) => simulatedData(engine, origin, settings, replicate),
  };
}

function originOf({ model: settings, design, data, seed }: NlmeSettings, table: DataTable | undefined): Origin {
  const modelOn = (frame: Frame): Model => new Model(settings, frame, (key) => ["model", key]);
  if (table) {
    if (!data)
      throw new SettingError([], `Name the columns of ${table.file}, as in data: { subject: id, response: y }.`);
    const frame = dataFrame(table, data.subject, data.response);
    return { frame, model: modelOn(frame), resample: data.resample, key: randomKey(seed, null) };
  }
  if (!design)
    throw new SettingError(
      data ? ["data"] : [],
      "A study needs a design to simulate, or data: name a file there or with --data.",
    );
  const frame = designFrame(design);
  const model = modelOn(frame);
  const values = model.terms.toSorted((a, b) => a.index - b.index).map(({ index, value }) => [index, value]);
  const shape = [
    model.coefficients.map(({ name }) => name),
    model.parameters.map(({ distribution }) => distribution),
    model.effects,
  ];
  const pairs = model.pairs.map(({ first, second }) => [first, second]);
  const generator = [
    "nlme",
    model.structure.canonical,
    shape,
    pairs,
    values,
    settings.error.exponential !== undefined,
    frame.canonical,
  ];
  return { frame, model, resample: "simulate", key: randomKey(seed, generator) };
}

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
    async run(replicates, onProgress): Promise<Outcome[]> {
      await dataset.draw(replicates);
      const outcomes: Outcome[] = [];
      let done = 0;
      for (const [i, runner] of runners.entries()) {
        outcomes.push(
          await runner.run(replicates, (fraction) => onProgress((done + fraction * methods[i].work) / total)),
        );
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
