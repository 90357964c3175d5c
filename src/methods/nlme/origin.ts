import type { DataTable } from "../../data/table.ts";
import { SettingError } from "../../errors.ts";
import { randomKey } from "../random-key.ts";
import { dataFrame } from "./data-frame.ts";
import { designFrame } from "./design-frame.ts";
import type { Frame } from "./frame.ts";
import { Model } from "./model.ts";
import { hasLimits, type PathOf, responsesOf } from "./responses.ts";
import type { NlmeSettings } from "./schema.ts";

/** Where a scenario's data come from. */
export interface Origin {
  frame: Frame;
  /** The study's own model, which simulates. */
  model: Model;
  resample: "none" | "bootstrap" | "simulate";
  key: Uint32Array;
}

export function originOf({ model: settings, design, data, seed }: NlmeSettings, table: DataTable | undefined): Origin {
  const pathOf: PathOf = (key) => ["model", key];
  const { t0, ties, interpolation } = settings;
  const responses = responsesOf(settings, pathOf);
  const outline = { states: Object.keys(settings.odes ?? {}), responses, rules: { t0, ties, interpolation } };
  if (table) {
    const frame = dataFrame(table, data ?? {}, outline);
    const resample = data?.resample ?? "none";
    if (resample === "simulate" && frame.isCensored && !hasLimits(responses))
      throw new SettingError(
        ["data", "resample"],
        `${table.file} has censored rows, so simulating it needs lloq or uloq in the model.`,
      );
    return { frame, model: new Model(settings, frame, pathOf), resample, key: randomKey(seed, null) };
  }
  if (!design)
    throw new SettingError(
      data ? ["data"] : [],
      "A study needs a design to simulate, or data: name a file there or with --data.",
    );
  const frame = designFrame(design, outline, data?.time);
  const model = new Model(settings, frame, pathOf);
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
    responses[0].error.exponential !== undefined,
    frame.canonical,
    ...(responses.length > 1 || frame.isCensored
      ? [responses.map(({ error, lloq, uloq }) => [Boolean(error.exponential), lloq, uloq])]
      : []),
  ];
  return { frame, model, resample: "simulate", key: randomKey(seed, generator) };
}
