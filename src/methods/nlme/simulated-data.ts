/** One replicate's data as a file that the same study reads back. */

import type { Engine } from "../../engine/engine.ts";
import { counted } from "../../errors.ts";
import { type Simulated, shortest } from "../family.ts";
import { Dataset } from "./dataset.ts";
import type { Field } from "./frame.ts";
import type { Origin } from "./origin.ts";
import type { DataSettings, NlmeSettings } from "./schema.ts";
import { AS_MODELLED, MODELLED_DURATION, MODELLED_RATE } from "./timeline.ts";

type Cell = (subject: number, row: number) => string | number;

export async function simulatedData(
  engine: Engine,
  origin: Origin,
  settings: NlmeSettings,
  replicate: number,
): Promise<Simulated> {
  const { frame, model, resample } = origin;
  const dataset = new Dataset(engine, origin);
  await dataset.draw(Uint32Array.of(replicate));
  const observed = await dataset.observed(0).finally(() => dataset.workspace.release());
  const names: DataSettings = settings.data ?? {};
  const field = (name: Field, row: number): number =>
    frame.fields[name]?.[observed.frameRows[row]] ?? Number(name === "kind");

  // A bootstrap may draw a subject twice, and the copies are then two subjects.
  const id: Cell = (subject) => (resample === "bootstrap" ? subject + 1 : frame.subjectName(subject));
  const columns = new Map<string, Cell>([[names.subject ?? "id", id]]);
  if (frame.dosing) {
    const { doses = {} } = model.settings;
    const rate = (row: number): number => {
      const modelled = doses[frame.outline.states[field("target", row)]];
      if (field("rate", row) !== AS_MODELLED) return field("rate", row);
      return modelled?.rate ? MODELLED_RATE : modelled?.duration ? MODELLED_DURATION : 0;
    };
    const isDose = (row: number): boolean => field("amount", row) > 0;
    const resets = (row: number): boolean => field("resets", row) > 0 && field("interval", row) === 0;
    const dosing: Record<string, (row: number) => number> = {
      amt: (row) => field("amount", row),
      cmt: (row) => (isDose(row) ? field("target", row) + 1 : 0),
      ...(frame.dosing.targets.size > 0 && {
        rate: (row: number) => (isDose(row) ? rate(row) : 0),
        dur: (row: number) => field("duration", row),
      }),
      ...(frame.dosing.hasSteadyState && {
        ii: (row: number) => field("interval", row),
        ss: (row: number) => Number(field("interval", row) > 0),
      }),
    };
    columns.set(frame.timeName as string, (_, row) => field("clock", row));
    columns.set(names.evid ?? "evid", (subject, row) => {
      // The first row starts the subject by itself.
      const restarts =
        row > observed.firstRows[subject] && (resets(row) || field("clock", row) < field("clock", row - 1));
      return field("kind", row) > 0 ? 0 : isDose(row) ? 1 + 3 * Number(restarts) : 2 + Number(restarts);
    });
    for (const [key, value] of Object.entries(dosing)) columns.set(names[key as "amt"] ?? key, (_, row) => value(row));
    if (names.addl) columns.set(names.addl, () => 0);
  }
  const { responses } = frame.outline;
  if (responses.length > 1)
    columns.set(names.dvid ?? "dvid", (_, row) => responses[field("kind", row) - 1]?.dvid ?? field("kind", row));
  const taken = new Set([...columns.keys()].map((name) => name.toLowerCase()));
  for (const [name, column] of frame.columns) {
    const value: Cell = (subject, row) =>
      column.labels?.[observed.valueAt(column, subject, row)] ?? observed.valueAt(column, subject, row);
    if (!taken.has(name.toLowerCase())) columns.set(name, value);
    taken.add(name.toLowerCase());
  }
  columns.set(names.response ?? (frame.dosing || taken.has("y") ? "dv" : "y"), (_, row) =>
    field("kind", row) > 0 ? shortest(observed.y[row]) : Number.NaN,
  );
  if (frame.isCensored) columns.set(names.cens ?? "cens", (_, row) => observed.censoring[row]);

  const cells = [...columns.values()];
  function* rows(): Generator<(string | number)[]> {
    for (let subject = 0; subject < dataset.subjects; subject++)
      for (let row = observed.firstRows[subject]; row < observed.firstRows[subject + 1]; row++)
        yield cells.map((cell) => cell(subject, row));
  }
  const missing = observed.y.filter((y, row) => Number.isNaN(y) && field("kind", row) > 0).length;
  const note = `This replicate fails in a run: ${counted(missing, "response")} could not be simulated, and the file has none there.`;
  return { header: [...columns.keys()], rows: rows(), note: missing > 0 ? note : undefined };
}
