/** One replicate's data as a file that the same study reads back. */

import { range, sort } from "d3-array";
import { type Engine, largestBatch } from "../../engine/engine.ts";
import { counted, InputError } from "../../errors.ts";
import { shortest } from "../../maths/shortest.ts";
import type { Dose, Entry } from "../../models/nlme/odes/timeline.ts";
import type { Field } from "../../models/nlme/row.ts";
import { AS_MODELLED, MODELLED_DURATION, MODELLED_RATE } from "../../models/nlme/row.ts";
import type { Wanted, Written } from "../source.ts";
import type { NlmeSource } from "./data-sets.ts";
import { NlmeData } from "./data-sets.ts";

type Cell = (subject: number, row: number) => string | number;

/** More replicates at once would gain nothing. */
const MOST_AT_ONCE = 256;

export async function* writtenData(
  engine: Engine,
  source: NlmeSource,
  { first, count, truth }: Wanted,
): AsyncGenerator<Written> {
  if (truth && source.design.resample !== "simulate")
    throw new InputError("This study simulates no responses, so it has no truth to write.");
  const data = new NlmeData(engine, source);
  const atOnce = Math.min(largestBatch(engine, Object.values(data.words)), MOST_AT_ONCE);
  try {
    for (let done = 0; done < count; done += atOnce) {
      const slots = range(done, Math.min(done + atOnce, count)).map((i) => ({
        scenario: source,
        replicate: first + i,
      }));
      await data.draw(slots);
      for (const place of slots.keys()) yield await writtenAt(data, place, truth);
    }
  } finally {
    data.release();
  }
}

/** One slot of the batch that was last drawn. */
export async function writtenAt(data: NlmeData, place: number, withTruth = false): Promise<Written> {
  const { frame, model, resample, subjects, names } = data.design;
  const observed = await data.observed(place);
  const field = (name: Field, row: number): number =>
    frame.fields[name]?.[observed.frameRows[row]] ?? Number(name === "kind");

  // A bootstrap may draw a subject twice, and the copies are then two subjects.
  const id: Cell = (subject) => (resample === "bootstrap" ? subject + 1 : frame.subjectName(subject));
  const columns = new Map<string, Cell>([[names.subject ?? "id", id]]);
  const entryAt = (row: number): Entry | undefined => frame.entries?.[observed.frameRows[row]];
  if (frame.entries) {
    columns.set(frame.timeName as string, (_, row) => field("clock", row));
    columns.set(names.evid ?? "evid", (subject, row) => {
      const { kind, dose, resets } = entryAt(row) as Entry;
      // A subject's first row starts it by itself.
      const restarts = Number(resets && row > observed.firstRows[subject]);
      return kind > 0 ? 0 : dose ? 1 + 3 * restarts : 2 + restarts;
    });
    const doses = frame.entries.flatMap(({ dose }) => dose ?? []);
    const valueIn = (dose: Dose, key: keyof Dose): number => {
      if (key !== "rate" || dose.rate !== AS_MODELLED) return dose[key];
      const modelled = model.doses?.[frame.outline.states[dose.cmt - 1]];
      return modelled?.rate ? MODELLED_RATE : modelled?.duration ? MODELLED_DURATION : 0;
    };
    for (const key of ["amt", "cmt", "rate", "dur", "addl", "ii", "ss"] as const) {
      // With no column of rates, each method's own model says what they are.
      const isNeeded = doses.some((dose) => {
        if (key === "rate") return dose.rate !== AS_MODELLED && !dose.dur;
        return dose[key] !== 0 || (key === "addl" && dose.ii > 0 && !dose.ss);
      });
      const cell: Cell = (_, row) => (entryAt(row)?.dose ? valueIn(entryAt(row)?.dose as Dose, key) : 0);
      if (isNeeded || names[key] || key === "amt") columns.set(names[key] ?? key, cell);
    }
  }
  const { responses } = frame.outline;
  if (responses.length > 1)
    columns.set(names.dvid ?? "dvid", (_, row) => responses[field("kind", row) - 1]?.dvid ?? field("kind", row));
  const taken = new Set([...columns.keys()].map((name) => name.toLowerCase()));
  for (const [name, column] of frame.columns) {
    const value: Cell = (subject, row) =>
      column.labels?.[observed.valueAt(column, subject, row)] ?? observed.valueAt(column, subject, row);
    if (frame.entries && /^(evid|mdv|cmt|rate|dur|addl|ii|ss|cens)$/i.test(name) && !frame.fields.y)
      throw new InputError(`The design's column ${name} would be read back as NONMEM's. Give it another name.`);
    if (!taken.has(name.toLowerCase())) columns.set(name, value);
    taken.add(name.toLowerCase());
  }
  const file = frame.file?.();
  for (const [name, values] of file?.columns ?? []) {
    if (!taken.has(name.toLowerCase())) columns.set(name, (_, row) => values[observed.frameRows[row]]);
    taken.add(name.toLowerCase());
  }
  columns.set(names.response ?? (frame.dosing || taken.has("y") ? "dv" : "y"), (_, row) =>
    field("kind", row) > 0 ? shortest(observed.y[row]) : Number.NaN,
  );
  if (frame.isCensored) columns.set(names.cens ?? "cens", (_, row) => observed.censoring[row]);
  const otherLimit: Cell = (_, row) =>
    shortest(observed.y[row] - observed.censoring[row] * (field("intervalWidth", row) || Number.NaN));
  if (frame.fields.intervalWidth) columns.set(names.limit ?? "limit", otherLimit);

  const header = [...columns.keys()];
  const cells = [...columns.values()];
  if (withTruth) {
    const { parameters, predictions } = await data.truths(place, observed);
    header.push(...[...parameters.keys(), "prediction"].map((name) => `true_${name}`));
    for (const values of parameters.values()) cells.push((subject) => values[subject]);
    cells.push((_, row) => (field("kind", row) > 0 ? predictions[row] : Number.NaN));
  }
  const hasNumericIds = range(subjects).every((subject) => `${Number(id(subject, 0))}` === `${id(subject, 0)}`);
  const isText = (_: string, c: number): boolean =>
    c === 0
      ? !hasNumericIds
      : typeof cells[c](0, 0) === "string" ||
        (header[c] === (names.dvid ?? "dvid") && responses.some(({ dvid }) => typeof dvid === "string"));
  // The frame's order suits the kernels. A file keeps its own, except that doses and observations stay in order of time.
  const inFileOrder = (list: number[], rowOf: (item: number) => number): number[] =>
    file ? sort(list, (item) => file.rows[observed.frameRows[rowOf(item)]]) : list;
  function* rows(): Generator<(string | number)[]> {
    const all = range(subjects);
    for (const subject of resample === "bootstrap" ? all : inFileOrder(all, (each) => observed.firstRows[each])) {
      const own = range(observed.firstRows[subject], observed.firstRows[subject + 1]);
      for (const row of frame.entries ? own : inFileOrder(own, (each) => each))
        if (!entryAt(row)?.isImplied) yield cells.map((cell) => cell(subject, row));
    }
  }
  const missing = observed.y.filter((y, row) => Number.isNaN(y) && field("kind", row) > 0).length;
  const note = `This replicate fails in a run: ${counted(missing, "response")} could not be simulated, and the file has none there.`;
  return { header, texts: header.filter(isText), rows: rows(), note: missing > 0 ? note : undefined };
}
