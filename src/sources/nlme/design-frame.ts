import { counted, SettingError, type SettingPath } from "../../errors.ts";
import type { Law } from "../../models/laws/law.ts";
import { parseLaw } from "../../models/laws/parse.ts";
import { byCodePoint, type Column, columnsAt, type Frame, type Outline, subjectsOf } from "../../models/nlme/frame.ts";
import { dosingOf, type Entry, fieldsOf } from "../../models/nlme/odes/timeline.ts";
import { hasLimits } from "../../models/nlme/responses.ts";
import { MOST_SUBJECTS } from "../../schema.ts";
import { entriesOf } from "./design-rows.ts";
import type { NlmeSettings } from "./schema.ts";

type Design = NonNullable<NlmeSettings["design"]>;

/** A list has a value for each row. Text is a law where it has brackets, and a label otherwise. */
type Cell = number[] | number | Law | string;

interface Arm {
  name: string;
  subjects: number;
  rows: number;
  entries: Entry[];
  cells: Map<string, Cell>;
  path: SettingPath;
}

/** `canonical` is a form of the design that seeds are derived from, so it must not change. */
export function designFrame(design: Design, outline: Outline, time = "time"): Frame & { canonical: unknown } {
  const written = [design, ...Object.values(design.groups ?? {})].flatMap(({ columns }) => Object.keys(columns));
  const named = (name: string): string | undefined => written.find((each) => each.toLowerCase() === name.toLowerCase());
  const timeName = named(time);
  const arms = armsOf(design, outline, timeName, named("dvid")).sort(
    (a, b) => a.rows - b.rows || byCodePoint(a.name, b.name),
  );
  const names = [...new Set(arms.flatMap(({ cells }) => [...cells.keys()]))].sort(byCodePoint);
  const [columns, rests] = [new Map<string, Column>(), new Map<Column, Column>()];
  for (const name of names) {
    const column = columnOf(name, arms);
    columns.set(name, { ...column, index: columnsAt({ columns, rests }, column.level).length });
  }
  const timelines = arms.map(({ entries }) => entries);
  const hasOdes = outline.states.length > 0;
  const fields = hasOdes ? fieldsOf(timelines) : { kind: timelines.flat().map(({ kind }) => kind) };
  const spell = (cell?: Cell): unknown => (typeof cell === "object" && "canonical" in cell ? cell.canonical : cell);
  const canonical = arms.map(({ subjects, cells }) => [subjects, names.map((name) => [name, spell(cells.get(name))])]);
  const frame = {
    ...{ groups: arms, columns, rests, fields, outline, names, timeName, notes: notesOn(design) },
    entries: hasOdes ? timelines.flat() : undefined,
    dosing: hasOdes ? dosingOf(timelines, false) : undefined,
    isCensored: hasLimits(outline.responses),
    canonical: hasOdes ? [canonical, canonicalFields(timelines)] : canonical,
    column: (name: string) => columns.get(name),
    subjectName: (subject: number) => `${subject + 1}`,
    place(subject: number, row: number): string {
      const { entries } = arms.find((_, arm) => subject < subjectsOf({ groups: arms.slice(0, arm + 1) })) as Arm;
      return `subject ${subject + 1}, ${hasOdes ? `time ${entries[row].time}` : `row ${entries[row].row + 1} of its design`}`;
    },
  };
  const subjects = subjectsOf(frame);
  if (subjects < 2 || subjects > MOST_SUBJECTS) {
    throw new SettingError(
      ["design", "subjects"],
      `A design needs from 2 to ${counted(MOST_SUBJECTS, "subject")}, not ${subjects}.`,
    );
  }
  return frame;
}

function notesOn(design: Design): string[] {
  const doses = [design, ...Object.values(design.groups ?? {})].flatMap(({ doses }) => doses ?? []);
  return doses.some(({ ii, addl, ss }) => ii > 0 && addl === undefined && ss === undefined)
    ? ["A dose of the design has ii, and neither addl nor ss, so it is given once."]
    : [];
}

function canonicalFields(timelines: Entry[][]): unknown {
  const { record, kind, clock, resets, target, rate, duration, interval } = fieldsOf(timelines);
  const time = timelines.flatMap((entries) => {
    const origin = (entries.find(({ isImplied }) => !isImplied) as Entry).time;
    return entries.map((entry) => entry.time - origin);
  });
  const amount = timelines.flat().map(({ dose }) => dose?.amt ?? 0);
  return { record, kind, time, clock, resets, amount, target, rate, duration, interval };
}

function armsOf(design: Design, outline: Outline, timeName?: string, dvidName?: string): Arm[] {
  const cellsOf = (columns: Design["columns"], path: SettingPath): [string, Cell][] =>
    Object.entries(columns).map(([name, cell]) => [
      name,
      typeof cell === "string" && cell.includes("(") ? parseLaw(cell, [...path, "columns", name]) : cell,
    ]);
  const shared = cellsOf(design.columns, ["design"]);
  const groups = Object.entries(design.groups ?? {});
  const armOf = (
    name: string,
    subjects: number | undefined,
    cells: [string, Cell][],
    path: SettingPath,
    own?: Design["doses"],
  ): Arm => {
    if (subjects === undefined) throw new SettingError(path, `${path.join(".")}.subjects: This is required.`);
    const lists = [...new Map(cells)].filter((entry): entry is [string, number[]] => Array.isArray(entry[1]));
    const rows = lists[0]?.[1].length ?? 1;
    const odd = lists.find(([, list]) => list.length !== rows);
    if (odd) {
      const lengths = `${lists[0][0]} has ${rows}, and ${odd[0]} has ${odd[1].length}`;
      throw new SettingError(
        [...path, "columns", odd[0]],
        `Each list needs one value for each row of a subject, but ${lengths}.`,
      );
    }
    const byName = new Map(cells);
    const [times, dvids] = [timeName, dvidName].map((key) => {
      const cell = byName.get(key as string);
      return typeof cell === "number" ? Array(rows).fill(cell) : Array.isArray(cell) ? cell : undefined;
    });
    if (outline.states.length > 0 && !times)
      throw new SettingError(
        [...path, "columns"],
        "ODEs need the times of the observations, as in columns: { time: [1, 2, 4] }.",
      );
    const dosesPath = [...(own ? path : ["design"]), "doses"];
    const entries = entriesOf({ length: rows, times, dvids, doses: own ?? design.doses, path, dosesPath }, outline);
    return { name, subjects, rows: entries.length, entries, cells: byName, path };
  };
  if (groups.length === 0) return [armOf("", design.subjects, shared, ["design"])];
  if (design.subjects !== undefined && groups.every(([, { subjects }]) => subjects !== undefined)) {
    throw new SettingError(
      ["design", "subjects"],
      "Every group has its own number of subjects, so this one has no effect.",
    );
  }
  return groups.map(([name, { subjects = design.subjects, columns, doses }]) => {
    const path = ["design", "groups", name];
    return armOf(name, subjects, [["group", name], ...shared, ...cellsOf(columns, path)], path, doses);
  });
}

function columnOf(name: string, arms: Arm[]): Omit<Column, "index"> {
  const refuse = ({ path }: Arm, message: string): never => {
    throw new SettingError([...path, "columns", name], message);
  };
  const cells = arms.map(
    (arm) => arm.cells.get(name) ?? refuse(arm, `The group ${arm.name} lacks the column ${name}, which another has.`),
  );
  const mixed = (arm: number): never =>
    refuse(arms[arm], `The column ${name} is of a different kind in another group.`);
  if (cells.some(Array.isArray)) {
    const rowValues = cells.flatMap((cell, arm) =>
      Array.isArray(cell)
        ? arms[arm].entries.map(({ row }) => cell[row])
        : typeof cell === "number"
          ? Array(arms[arm].rows).fill(cell)
          : mixed(arm),
    );
    return { level: "row", values: [], rowValues };
  }
  if (!cells.some((cell) => typeof cell === "string"))
    return { level: "subject", values: cells as (number | Law)[], rowValues: [] };
  const texts = cells.map((cell, arm) => (typeof cell === "string" ? cell : mixed(arm)));
  const labels = [...new Set(texts)].sort(byCodePoint);
  return { level: "subject", labels, values: texts.map((label) => labels.indexOf(label)), rowValues: [] };
}
