/** A study's data sets, as CSV text or as a file. */

import { createWriteStream, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { InputError } from "../errors.ts";
import { partialIn, rename } from "../files.ts";
import { csvLines } from "../results/tables/csv.ts";
import type { DataTable } from "./data-table.ts";

export async function* csvOf({ columns, blocks }: DataTable): AsyncGenerator<string> {
  yield csvLines([[...columns.keys()]]);
  for await (const rows of blocks()) yield csvLines(rows);
}

async function writeArrow({ columns, blocks }: DataTable, file: string): Promise<void> {
  const { TableWriter } = await import("../results/tables/table-writer.ts");
  const typeOf = ([name, isText]: [string, boolean]) => [name, isText ? "text" : "number"] as const;
  const writer = new TableWriter(file, new Map([...columns].map(typeOf)), new Map());
  try {
    for await (const rows of blocks()) {
      const cells = [...columns].map(([name, isText], c) => [
        name,
        isText
          ? rows.map((row) => (Number.isNaN(row[c]) ? "" : `${row[c]}`))
          : Float64Array.from(rows, (row) => Number(row[c])),
      ]);
      writer.append(rows.length, Object.fromEntries(cells));
    }
    writer.finish();
  } finally {
    writer.close();
  }
}

export function checkNew(file: string): void {
  if (existsSync(file)) throw new InputError(`${file} exists already. Remove it, or name another file.`);
}

/** Its name chooses the format. It appears only once it is whole. */
export async function writeData(table: DataTable, file: string): Promise<void> {
  const staging = partialIn(dirname(file));
  const [arrow, whole] = [join(staging, "arrow"), join(staging, "whole")];
  mkdirSync(staging);
  try {
    if (/\.(arrow|feather)$/i.test(file)) await writeArrow(table, whole);
    else if (/\.parquet$/i.test(file)) {
      const [{ writeParquet }, { TableReader }] = await Promise.all([
        import("../results/tables/export.ts"),
        import("../results/tables/table-reader.ts"),
      ]);
      await writeArrow(table, arrow);
      await writeParquet(await TableReader.open(arrow), whole);
    } else
      await pipeline(csvOf(table), /\.gz$/i.test(file) ? createGzip() : new PassThrough(), createWriteStream(whole));
    checkNew(file);
    rename(whole, file);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
