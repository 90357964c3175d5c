import { counted, SettingError, type SettingPath } from "../../errors.ts";
import type { Law } from "../laws/law.ts";
import { parseLaw } from "../laws/parse.ts";
import { MOST_SUBJECTS } from "../schema.ts";
import { byCodePoint, type Column, columnsAt, type Frame, subjectsOf } from "./frame.ts";
import type { NlmeSettings } from "./schema.ts";

type Design = NonNullable<NlmeSettings["design"]>;

/** A list has a value for each row. Text is a law where it has brackets, and a label otherwise. */
type Cell = number[] | number | Law | string;

interface Arm {
  name: string;
  subjects: number;
  rows: number;
  cells: Map<string, Cell>;
  path: SettingPath;
}

/** `canonical` is a form of the design that seeds are derived from, so it must not change. */
export function designFrame(design: Design): Frame & { canonical: unknown } {
  const arms = armsOf(design).sort((a, b) => a.rows - b.rows || byCodePoint(a.name, b.name));
  const names = [...new Set(arms.flatMap(({ cells }) => [...cells.keys()]))].sort(byCodePoint);
  const columns = new Map<string, Column>();
  for (const name of names) {
    const column = columnOf(name, arms);
    columns.set(name, { ...column, index: columnsAt({ columns }, column.level).length });
  }
  const spell = (cell?: Cell): unknown => (typeof cell === "object" && "canonical" in cell ? cell.canonical : cell);
  const frame = {
    groups: arms,
    columns,
    responses: [],
    names,
    notes: [],
    canonical: arms.map(({ subjects, cells }) => [subjects, names.map((name) => [name, spell(cells.get(name))])]),
    column: (name: string) => columns.get(name),
    subjectName: (subject: number) => `${subject + 1}`,
    place: (subject: number, row: number) => `subject ${subject + 1}, row ${row + 1} of its design`,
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

function armsOf(design: Design): Arm[] {
  const cellsOf = (columns: Design["columns"], path: SettingPath): [string, Cell][] =>
    Object.entries(columns).map(([name, cell]) => [
      name,
      typeof cell === "string" && cell.includes("(") ? parseLaw(cell, [...path, "columns", name]) : cell,
    ]);
  const shared = cellsOf(design.columns, ["design"]);
  const groups = Object.entries(design.groups ?? {});
  const armOf = (name: string, subjects: number | undefined, cells: [string, Cell][], path: SettingPath): Arm => {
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
    return { name, subjects, rows, cells: new Map(cells), path };
  };
  if (groups.length === 0) return [armOf("", design.subjects, shared, ["design"])];
  if (design.subjects !== undefined && groups.every(([, { subjects }]) => subjects !== undefined)) {
    throw new SettingError(
      ["design", "subjects"],
      "Every group has its own number of subjects, so this one has no effect.",
    );
  }
  return groups.map(([name, { subjects = design.subjects, columns }]) => {
    const path = ["design", "groups", name];
    return armOf(name, subjects, [["group", name], ...shared, ...cellsOf(columns, path)], path);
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
      Array.isArray(cell) ? cell : typeof cell === "number" ? Array(arms[arm].rows).fill(cell) : mixed(arm),
    );
    return { level: "row", values: [], rowValues };
  }
  if (!cells.some((cell) => typeof cell === "string"))
    return { level: "subject", values: cells as (number | Law)[], rowValues: [] };
  const texts = cells.map((cell, arm) => (typeof cell === "string" ? cell : mixed(arm)));
  const labels = [...new Set(texts)].sort(byCodePoint);
  return { level: "subject", labels, values: texts.map((label) => labels.indexOf(label)), rowValues: [] };
}
