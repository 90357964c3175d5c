import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { deserialize } from "node:v8";
import { digest } from "../digest.ts";
import { InputError } from "../errors.ts";
import { parseArrow } from "./arrow.ts";
import { columnTable } from "./columns.ts";
import { parseTable } from "./delimited.ts";
import type { Converters, Request } from "./formats/converter.ts";
import type { DataTable } from "./table.ts";
import { decode, readBytes } from "./text-file.ts";

const LARGEST_FILE_MIB = 400;

/** The file's name says what kind it is. `sheet` is for a workbook. */
export function readTable(file: string, sheet?: string | number): DataTable {
  const ending = /\.(\w+?)(\.gz)?$/i.exec(file)?.[1].toLowerCase() ?? "";
  if (/^(xls|xlsb|ods|numbers|sas7bdat|sav|dta|rds|rda|rdata)$/.test(ending))
    throw new InputError(`${file} is of a kind that ranef does not read. Save it as .csv, .xlsx, .parquet or .xpt.`);
  const bytes = readBytes(file, LARGEST_FILE_MIB);
  const identity = digest(bytes);
  if (/^(arrows?|feather|ipc)$/.test(ending)) return parseArrow(bytes, file, identity, LARGEST_FILE_MIB);
  if (/^xls[xm]$/.test(ending)) {
    const { text, notes } = convert("Excel", file, sheet);
    const table = parseTable(text, file, identity, { delimiters: ["\t"], unit: "row" });
    table.notes.unshift(...notes);
    return table;
  }
  if (/^(parquet|pq|xpt)$/.test(ending)) {
    const columns = convert(ending === "xpt" ? "SAS transport" : "Parquet", file);
    return columnTable(file, identity, columns, (column) => columns.values[column]);
  }
  return parseTable(decode(bytes, file), file, identity);
}

/** In a process of its own a format's library loads only when it is needed, and a small file cannot take all memory. */
function convert<F extends keyof Converters>(
  format: F,
  file: string,
  sheet?: string | number,
): Awaited<ReturnType<Converters[F]>> {
  const request: Request = { format, file, sheet, mebibytes: LARGEST_FILE_MIB };
  const heapMebibytes = Math.min(256 + Math.ceil((200 * statSync(file).size) / 2 ** 20), 4096);
  const converter = createRequire(import.meta.url).resolve("#converter");
  const args = [`--max-old-space-size=${heapMebibytes}`, converter, JSON.stringify(request)];
  const { status, stdout, stderr, error } = spawnSync(process.execPath, args, { maxBuffer: 2 ** 31 });
  if (status === 0) return deserialize(stdout);
  if (status === 2) throw new InputError(`${stderr}`.trim());
  if (/heap|memory|invalid size/i.test(`${stderr}`) || (error as NodeJS.ErrnoException)?.code === "ENOBUFS")
    throw new InputError(`${file} is too large once it is unpacked. Save only the data, or save it as CSV.`);
  throw (
    error ??
    new InputError(
      `${file} cannot be read as ${format}: ${/^\w*Error: (.*)/m.exec(`${stderr}`)?.[1] ?? "its reader was stopped"}.`,
    )
  );
}
