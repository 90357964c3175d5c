import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import Papa from "papaparse";
import readWorkbook from "read-excel-file/universal";
import { InputError, suggestion } from "../../errors.ts";
import { clockText, textOf } from "../columns.ts";
import { AMBIGUOUS } from "../decimal-marks.ts";
import { usualWidth } from "../header.ts";
import { tooLarge } from "../text-file.ts";

/** Excel stores a time of day or a duration as a date so long after this one. */
const DAY_ZERO = Date.UTC(1899, 11, 30);
const FIRST_REAL_DATE = Date.UTC(1901, 0, 1);

export interface Sheet {
  /** Its rows, with tabs between their cells. */
  text: string;
  notes: string[];
}

function cellText(cell: unknown): string {
  // A fourth decimal keeps a number from looking like a group of thousands.
  if (typeof cell === "number") return AMBIGUOUS.test(`${cell}`) ? `${cell}0` : `${cell}`;
  if (!(cell instanceof Date)) return textOf(cell).replace(/\s*[\r\n]\s*/g, " ");
  // A fraction of a day is seldom exact to the millisecond.
  const time = 10 * Math.round(cell.getTime() / 10);
  return time < FIRST_REAL_DATE ? clockText((time - DAY_ZERO) / 1000) : textOf(new Date(time));
}

/** The library would read an error such as #DIV/0!, or a formula that was never computed, as an empty cell. */
function withErrorsAsText(bytes: Uint8Array, file: string, mebibytes: number): ArrayBuffer {
  let room = mebibytes * 2 ** 20;
  unzipSync(bytes, {
    filter({ originalSize }) {
      room -= originalSize;
      if (room < 0) throw tooLarge(file, mebibytes);
      return false;
    },
  });
  const parts = unzipSync(bytes, { filter: ({ name }) => /\.(xml|rels)$/.test(name) });
  for (const name of Object.keys(parts).filter((each) => each.includes("worksheets/"))) {
    const xml = strFromU8(parts[name])
      .replaceAll(' t="e"', ' t="str"')
      .replace(
        /<c( r="\w+")(?: s="\d+")?(?: t="n")?><f>[^<]*<\/f>(?:<v ?\/>|<v><\/v>)?<\/c>/g,
        '<c$1 t="str"><v>(a formula with no value)</v></c>',
      );
    parts[name] = strToU8(xml);
  }
  return zipSync(parts, { level: 0 }).buffer as ArrayBuffer;
}

/** `wanted` is a sheet's name, or its number from 1. By default it is the first that has a table. */
export async function readSheet(
  bytes: Uint8Array,
  file: string,
  mebibytes: number,
  wanted?: string | number,
): Promise<Sheet> {
  const sheets = (await readWorkbook(withErrorsAsText(bytes, file, mebibytes))).map(({ sheet, data }) => ({
    name: sheet,
    rows: data.map((row) => row.map(cellText)),
  }));
  const tables = sheets.filter(
    ({ rows }) => usualWidth(rows.slice(0, 1000).map((cells) => ({ cells, line: 0 }))).rows > 1,
  );
  const named = sheets.find(({ name }) => name.toLowerCase() === `${wanted}`.toLowerCase());
  const chosen =
    wanted === undefined
      ? (tables[0] ?? sheets[0])
      : ((typeof wanted === "number" ? sheets[wanted - 1] : undefined) ?? named);
  if (!chosen) {
    const names = sheets.map(({ name }) => name);
    throw new InputError(`${file} has no sheet ${JSON.stringify(wanted)}.${suggestion(`${wanted}`, names)}`);
  }
  const isDoubtful = wanted === undefined && tables.length > 1;
  return {
    text: Papa.unparse(chosen.rows, { delimiter: "\t", newline: "\n" }),
    notes: isDoubtful ? [`Read the sheet "${chosen.name}" of ${file}. For another, set data.sheet.`] : [],
  };
}
