/** The columns by which NONMEM and Monolix files say what each row is. */

import { type DataTable, isMissing } from "../../data/table.ts";
import { InputError, SettingError, suggestion } from "../../errors.ts";
import type { Outline } from "./frame.ts";
import { kindOf } from "./responses.ts";
import { type DataSettings, RECORD_KEYS } from "./schema.ts";
import { AS_MODELLED, type Dose, type Entry, faultOfDose } from "./timeline.ts";

type Key = (typeof RECORD_KEYS)[number];

/** The other names that a column goes by. */
const ALIASES: Partial<Record<Key, string[]>> = {
  amt: ["amount"],
  dur: ["tinf"],
  cens: ["censoring"],
  dvid: ["ytype"],
};
/** These change what a row means, in ways that ranef does not follow. */
const UNSUPPORTED = ["adm", "date", "dat1", "dat2", "dat3", "pcmt", "call", "cont", "l2"];

export class RecordColumns {
  readonly at: Partial<Record<Key, number>> = {};
  /** NONMEM's custom is to mark rows to leave out with a C in an otherwise empty first column of that name. */
  private readonly hasComments: boolean;
  /** By column, the one value that it has on observations. */
  private readonly onlyCodes = new Map<number, string>();

  constructor(
    private readonly table: DataTable,
    private readonly settings: DataSettings,
    private readonly outline: Outline,
    readonly response: number,
  ) {
    const ignored = (settings.ignore ?? []).map((name, i) => table.column(name, ["data", "ignore", i]));
    const find = (name: string): number | undefined => {
      const column = table.findColumn(name);
      return column === response || ignored.includes(column as number) ? undefined : column;
    };
    const { states, responses } = outline;
    // Without ODEs a column such as AMT is only a column.
    const wanted: readonly Key[] =
      states.length > 0 ? RECORD_KEYS : ["evid", "mdv", "cens", ...(responses.length > 1 ? (["dvid"] as const) : [])];
    for (const key of [...wanted, ...(settings.time ? (["time"] as const) : [])]) {
      const named = settings[key];
      this.at[key] = named
        ? table.column(named, ["data", key])
        : [key, ...(ALIASES[key] ?? [])].map(find).find((column) => column !== undefined);
    }
    this.hasComments = find("C") === 0;
    // Without ODEs it may be a covariate that has the level C.
    for (let row = 0; this.hasComments && states.length === 0 && row < table.rows; row++)
      this.hasComments = /^(C|0|\.|)$/i.test(table.text(row, 0));
    if (states.length > 0 && this.at.time === undefined)
      throw new SettingError(["data"], `ODEs need the column of times in ${table.file}. Name it, as in time: TIME.`);
    if (responses.length > 1 && this.at.dvid === undefined)
      throw new SettingError(
        ["data"],
        `Several responses need the column of ${table.file} that tells them apart, as in dvid: DVID.`,
      );

    for (const name of [...(states.length > 0 ? UNSUPPORTED : []), ...(this.at.cens === undefined ? [] : ["limit"])]) {
      const column = find(name);
      if (column === undefined || Object.values(this.at).includes(column)) continue;
      for (let row = 0; row < table.rows; row++) {
        const cell = table.text(row, column);
        if (isMissing(cell) || (cell === "0" && name !== "limit")) continue;
        const remedy =
          name === "adm"
            ? `If it counts the states, say cmt: ${table.header[column]} under data.`
            : "If it means something else, list it under data.ignore.";
        table.fail(row, column, `ranef does not support this column of NONMEM's or Monolix's. ${remedy}`);
      }
    }
  }

  isComment(row: number): boolean {
    return this.hasComments && /^C/i.test(this.table.text(row, 0));
  }

  /** Whether EVID or MDV says that the row is no observation. */
  isFlagged(row: number): boolean {
    return this.code(row, "evid", [0, 1, 2, 3, 4]) > 0 || this.code(row, "mdv", [0, 1]) > 0;
  }

  censoring(row: number): number {
    return this.code(row, "cens", [0, 1, -1]);
  }

  /** For an observation. Where a censored one has no value, the model's limit stands in. */
  value(row: number): number {
    const y = this.table.number(row, this.response);
    const censoring = this.censoring(row);
    if (!Number.isNaN(y) || censoring === 0) return y;
    const limit = this.outline.responses[this.kind(row) - 1][censoring > 0 ? "lloq" : "uloq"];
    return (
      limit ??
      this.table.fail(row, this.response, "a censored row needs its limit here, or as lloq or uloq in the model.")
    );
  }

  /** Which response an observation is, from 1. */
  kind(row: number): number {
    const { table, at, outline } = this;
    if (at.dvid === undefined) return 1;
    const code = table.text(row, at.dvid);
    if (outline.responses.length === 1) return this.onlyKind(row, at.dvid);
    const codes = outline.responses.flatMap(({ name, dvid }, i) => [`${dvid ?? i + 1}`, name]);
    return (
      kindOf(code, outline.responses) ||
      table.fail(row, at.dvid, `"${code}" is not one of the model's responses.${suggestion(code, codes)}`)
    );
  }

  /** What a row is, under ODEs. */
  entry(row: number): Entry {
    const { table, at } = this;
    const time = table.number(row, at.time as number);
    if (Number.isNaN(time)) table.fail(row, at.time, "the time is missing.");
    const evid = this.code(row, "evid", [0, 1, 2, 3, 4]);
    const amount = this.number(row, "amt");
    const isDose = at.evid === undefined ? amount !== 0 || this.number(row, "ss") !== 0 : evid === 1 || evid === 4;
    if (isDose) return { row, time, kind: 0, resets: evid === 4, dose: this.dose(row) };
    const stray = (["amt", "rate", "dur", "addl", "ii", "ss"] as const).find((key) => this.number(row, key) !== 0);
    if (stray)
      table.fail(
        row,
        at[stray],
        stray === "amt"
          ? `this row has an amount, but its EVID is ${evid}.`
          : "this belongs to a dose, and the row has no AMT.",
      );
    const isObserved = !this.isFlagged(row) && !Number.isNaN(this.value(row));
    if (isObserved && at.cmt !== undefined && this.outline.responses.length === 1) this.onlyKind(row, at.cmt);
    return { row, time, kind: isObserved ? this.kind(row) : 0, resets: evid === 3 };
  }

  private dose(row: number): Dose {
    const { table, at, outline } = this;
    if (at.amt === undefined)
      throw new InputError(
        `${table.place(row)} is a dose, but the file has no column AMT. Name it under data, as in amt: DOSE.`,
      );
    const says =
      at.mdv === undefined
        ? at.evid === undefined && table.number(row, this.response)
        : table.text(row, at.mdv) === "0";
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
    const state = at.cmt === undefined ? "" : table.text(row, at.cmt);
    const cmt = outline.states.indexOf(state) + 1 || (isMissing(state) || Number(state) === 0 ? 1 : Number(state));
    if (!outline.states[cmt - 1])
      table.fail(
        row,
        at.cmt,
        `there is no state ${state}. The states are ${outline.states.map((name, i) => `${i + 1} (${name})`).join(", ")}.`,
      );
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

  /** A model with one response must not be fitted to rows of two kinds. */
  private onlyKind(row: number, column: number): number {
    const cell = this.table.text(row, column);
    const code = `${Number(cell) || cell}`;
    if (isMissing(cell) || (cell === "0" && column === this.at.cmt)) return 1;
    const only = this.onlyCodes.get(column) ?? code;
    this.onlyCodes.set(column, only);
    if (code === only) return 1;
    const remedy = `Give the model responses, and say dvid: ${this.table.header[column]} under data.`;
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
