/** The columns by which NONMEM and Monolix files say what each row is. */

import { type DataTable, isMissing } from "../../../data/table.ts";
import { InputError, SettingError, suggestion } from "../../../errors.ts";
import type { Outline } from "../../../models/nlme/frame.ts";
import { type Dose, type Entry, faultOfDose } from "../../../models/nlme/odes/timeline.ts";
import { kindOf } from "../../../models/nlme/responses.ts";
import { AS_MODELLED } from "../../../models/nlme/row.ts";
import type { DataSettings } from "../schema.ts";
import { RECORD_KEYS } from "../schema.ts";
import { type Reading, readingAt } from "./response-cells.ts";

type Key = (typeof RECORD_KEYS)[number];

/** NONMEM's names for a column of dates, in the order of `ORDERS` in src/data/dates.ts. */
export const DATE_NAMES = ["date", "dat1", "dat2", "dat3"];

/** The other names that a column goes by. */
const ALIASES: Partial<Record<Key, string[]>> = {
  amt: ["amount"],
  dur: ["tinf"],
  cens: ["censoring"],
  dvid: ["ytype"],
  adm: ["admid"],
  date: DATE_NAMES,
  lloq: ["loq"],
};
/** Without ODEs a column such as AMT is only a column. */
const WITHOUT_ODES: Key[] = ["time", "date", "evid", "mdv", "cens", "limit", "lloq", "uloq", "dvid"];
/** These change what a row means, in ways that ranef does not follow. */
const UNSUPPORTED = ["pcmt", "call", "cont", "l2"];

/** A spreadsheet may write one code as both 1 and 1.0. */
const codeOf = (cell: string): string => `${Number(cell) || cell}`;

export class RecordColumns {
  readonly at: Partial<Record<Key, number>> = {};
  readonly hasOdes: boolean;
  /** The values of ADM that have been taken for the place of a state. */
  readonly assumedRoutes = new Set<number>();
  private readonly ignored: number[];
  private readonly unsupported: number[];
  /** By column, the one value that it has on observations. */
  private readonly onlyCodes = new Map<number, string>();

  /** A file that is only a design may have no column of responses. */
  constructor(
    readonly table: DataTable,
    readonly settings: DataSettings,
    readonly outline: Outline,
    readonly response: number | undefined,
  ) {
    const { states, responses } = outline;
    this.ignored = (settings.ignore ?? []).map((name, i) => table.column(name, ["data", "ignore", i]));
    this.hasOdes = states.length > 0;
    for (const key of this.hasOdes ? RECORD_KEYS : WITHOUT_ODES) {
      const named = settings[key];
      this.at[key] = named ? table.column(named, ["data", key]) : this.find(key, ...(ALIASES[key] ?? []));
    }
    if (this.hasOdes && this.at.time === undefined)
      throw new SettingError(["data"], `ODEs need the column of times in ${table.file}. Name it, as in time: TIME.`);
    if (responses.length > 1 && this.at.dvid === undefined)
      throw new SettingError(
        ["data"],
        `Several responses need the column of ${table.file} that tells them apart, as in dvid: DVID.`,
      );
    for (const [code, state] of Object.entries(settings.routes ?? {})) {
      if (!states.includes(state))
        throw new SettingError(["data", "routes", code], `There is no state "${state}".${suggestion(state, states)}`);
    }
    this.unsupported = UNSUPPORTED.flatMap((name) => this.find(name) ?? []).filter(
      (column) => !Object.values(this.at).includes(column),
    );
  }

  /** The first column with one of these names that has not been given another meaning. */
  find(...names: string[]): number | undefined {
    return names
      .map((name) => this.table.findColumn(name))
      .find((column) => column !== undefined && column !== this.response && !this.ignored.includes(column));
  }

  /** Whether EVID or MDV says that the row is no observation. */
  isFlagged(row: number): boolean {
    return this.code(row, "evid", [0, 1, 2, 3, 4]) > 0 || this.code(row, "mdv", [0, 1]) > 0;
  }

  /** Whether the row is a dose or a reset. */
  isEvent(row: number): boolean {
    return this.isDose(row) || this.number(row, "evid") === 3;
  }

  /** As the row has it, with CENS and whatever the cell itself says. */
  reading(row: number): Reading {
    if (this.response === undefined) return { y: Number.NaN, censoring: 0 };
    const reading = readingAt(this.table, row, this.response);
    const marked = this.code(row, "cens", [0, 1, -1]);
    if (marked * reading.censoring < 0)
      this.table.fail(row, this.at.cens, `this contradicts the response, ${this.table.text(row, this.response)}.`);
    return marked === 0 ? reading : { y: reading.y, censoring: marked };
  }

  /** Which response an observation is, from 1. */
  kind(row: number): number {
    const { table, at, outline } = this;
    if (at.dvid === undefined) return 1;
    if (outline.responses.length === 1) return this.hasOdes ? this.onlyKind(row, at.dvid) : 1;
    const code = table.text(row, at.dvid);
    const codes = outline.responses.flatMap(({ name, dvid }, i) => [`${dvid ?? i + 1}`, name]);
    const remedy = "To leave such rows out, use data.filter.";
    return (
      kindOf(code, outline.responses) ||
      table.fail(row, at.dvid, `"${code}" is not one of the model's responses.${suggestion(code, codes)} ${remedy}`)
    );
  }

  /** What a row is, under ODEs. */
  entry(row: number, time: number, isObserved: boolean): Entry {
    const { table, at } = this;
    for (const column of this.unsupported) {
      const cell = table.text(row, column);
      const remedy = "If it means something else, list it under data.ignore.";
      if (!isMissing(cell) && cell !== "0")
        table.fail(row, column, `ranef does not support this column of NONMEM's. ${remedy}`);
    }
    if (Number.isNaN(time)) table.fail(row, at.time, "the time is missing.");
    const evid = this.code(row, "evid", [0, 1, 2, 3, 4]);
    if (this.isDose(row)) return { row, time, kind: 0, resets: evid === 4, dose: this.dose(row) };
    const stray = (["amt", "rate", "dur", "addl", "ii", "ss"] as const).find((key) => this.number(row, key) !== 0);
    if (stray)
      table.fail(
        row,
        at[stray],
        stray === "amt"
          ? `this row has an amount, but its EVID is ${evid}.`
          : "this belongs to a dose, and the row has no AMT.",
      );
    if (isObserved && at.cmt !== undefined && this.outline.responses.length === 1) this.onlyKind(row, at.cmt);
    return { row, time, kind: isObserved ? this.kind(row) : 0, resets: evid === 3 };
  }

  private isDose(row: number): boolean {
    if (this.at.evid !== undefined) return [1, 4].includes(this.number(row, "evid"));
    const isConstantInfusion = this.number(row, "ss") !== 0 && !this.reading(row).y;
    return this.number(row, "amt") !== 0 || isConstantInfusion;
  }

  private dose(row: number): Dose {
    const { table, at } = this;
    if (at.amt === undefined)
      throw new InputError(
        `${table.place(row)} is a dose, but the file has no column AMT. Name it under data, as in amt: DOSE.`,
      );
    const says = at.mdv === undefined ? at.evid === undefined && this.reading(row).y : table.text(row, at.mdv) === "0";
    if (says)
      table.fail(
        row,
        at.mdv ?? this.response,
        "this row is both a dose and an observation. Put them on two rows, in the order in which they happened.",
      );
    const [rate, dur, addl, ii, ss] = (["rate", "dur", "addl", "ii", "ss"] as const).map((key) =>
      this.number(row, key),
    );
    if (ii > 0 && at.addl === undefined && at.ss === undefined)
      table.fail(
        row,
        at.ii,
        "the file has II, and neither ADDL nor SS, so this dose would be given once. Name the column of further doses under data, as in addl: NDOSES, or list II under data.ignore.",
      );
    const cmt = this.target(row);
    if (rate === AS_MODELLED) table.fail(row, at.rate, `RATE may be 0, positive, -1 or -2, not ${rate}.`);
    const dose = {
      amt: table.number(row, at.amt),
      cmt,
      rate: at.rate === undefined && dur === 0 ? AS_MODELLED : rate,
      dur,
      addl,
      ii,
      ss,
    };
    const [key, problem] = faultOfDose(dose) ?? [];
    return problem ? table.fail(row, at[key as Key], problem) : dose;
  }

  /** The state that a dose enters, from 1. ADM says so where the study has `routes` for it, or the row has no CMT. */
  private target(row: number): number {
    const { table, at, settings } = this;
    const { states } = this.outline;
    const hasCmt = at.cmt !== undefined && !isMissing(table.text(row, at.cmt));
    const column = hasCmt && !settings.routes ? at.cmt : (at.adm ?? at.cmt);
    const cell = column === undefined ? "" : table.text(row, column);
    const code = isMissing(cell) || Number(cell) === 0 ? "1" : codeOf(cell);
    const routes = new Map(Object.entries(settings.routes ?? {}));
    if (column !== undefined && column === at.adm && routes.size > 0)
      return (
        states.indexOf(routes.get(code) as string) + 1 ||
        table.fail(row, column, `data.routes has no state for ${code}.`)
      );
    const place = states.indexOf(cell) + 1 || Number(code);
    if (column === at.adm && column !== at.cmt && !isMissing(cell)) this.assumedRoutes.add(place);
    if (states[place - 1]) return place;
    const remedy = column === at.adm ? ` Give its state under data, as in routes: { ${code}: ${states[0]} }.` : "";
    const known = states.map((name, i) => `${i + 1} (${name})`).join(", ");
    return table.fail(row, column, `there is no state ${cell}. The states are ${known}.${remedy}`);
  }

  /** A model with one response must not be fitted to rows of two kinds. */
  private onlyKind(row: number, column: number): number {
    const cell = this.table.text(row, column);
    const code = codeOf(cell);
    if (isMissing(cell) || (cell === "0" && column === this.at.cmt)) return 1;
    const only = this.onlyCodes.get(column) ?? code;
    this.onlyCodes.set(column, only);
    if (code === only) return 1;
    const name = this.table.header[column];
    const other = Number.isNaN(Number(code)) ? `"${code}"` : code;
    const remedy = `To fit one, say filter: '${name} != ${other}' under data. To fit both, give the model responses, and say dvid: ${name}.`;
    return this.table.fail(
      row,
      column,
      `observations have both ${only} and ${code} here, and the model has one response. ${remedy}`,
    );
  }

  /** 0 where the column or the value is missing. */
  private number(row: number, key: Key): number {
    const column = this.at[key];
    return column === undefined ? 0 : this.table.number(row, column) || 0;
  }

  private code(row: number, key: Key, known: number[]): number {
    const code = this.number(row, key);
    if (code === 0 || known.includes(code)) return code;
    const remedy =
      key === "evid" && code > 100
        ? " It is rxode2's old code for a dose: make it 1, and give the state in CMT."
        : this.settings[key]
          ? ""
          : " If the column means something else, list it under data.ignore.";
    return this.table.fail(
      row,
      this.at[key],
      `${key.toUpperCase()} may be ${known.join(", ")}. ${code} is not supported.${remedy}`,
    );
  }
}
