/** Copies of the Arrow tables, for tools that cannot read those. */

import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DataType, type Field } from "apache-arrow";
import { fileWriter, ParquetWriter } from "hyparquet-writer";
import { type CsvCell, csvLines } from "./csv.ts";
import type { ResultFolder } from "./folder.ts";
import { cellsIn, numbersIn, type TableReader } from "./table-reader.ts";

export interface ExportOptions {
  /** By default, parquet. */
  format?: "parquet" | "csv";
  /** By default, all. */
  tables?: string[];
  /** By default, the result folder. */
  out?: string;
}

const isNumeric = ({ type }: Field): boolean => DataType.isInt(type) || DataType.isFloat(type);

export async function writeParquet(reader: TableReader, file: string): Promise<void> {
  const { fields, metadata } = reader.schema;
  const elements = fields.map(({ name, type }) => ({
    name,
    repetition_type: "OPTIONAL" as const,
    ...(DataType.isInt(type) || DataType.isFloat(type)
      ? ({ type: DataType.isInt(type) ? "INT32" : "DOUBLE" } as const)
      : ({ type: "BYTE_ARRAY", converted_type: "UTF8" } as const)),
  }));
  const writer = new ParquetWriter({
    writer: fileWriter(file),
    schema: [{ name: "root", num_children: fields.length }, ...elements],
    kvMetadata: [...metadata].map(([key, value]) => ({ key, value })),
  });
  for await (const batch of reader.batches()) {
    const columnData = fields.map((field) => {
      const vector = batch.getChild(field.name);
      return {
        name: field.name,
        data: isNumeric(field) && vector?.nullCount === 0 ? vector.toArray() : cellsIn(batch, field.name),
      };
    });
    await writer.write({ columnData, rowGroupSize: Math.max(batch.numRows, 1) });
  }
  await writer.finish();
}

async function writeCsv(reader: TableReader, file: string): Promise<void> {
  writeFileSync(file, csvLines([reader.columns]));
  for await (const batch of reader.batches()) {
    const columns = reader.schema.fields.map((field) =>
      (isNumeric(field) ? numbersIn : cellsIn<CsvCell>)(batch, field.name),
    );
    appendFileSync(
      file,
      csvLines(Array.from({ length: batch.numRows }, (_, row) => columns.map((cells) => cells[row]))),
    );
  }
}

/** Returns the files that it wrote. */
export async function exportTables(folder: ResultFolder, options: ExportOptions = {}): Promise<string[]> {
  const { format = "parquet", tables = folder.tables, out = folder.path } = options;
  const readers = new Map<string, TableReader>();
  for (const table of tables) readers.set(`${table}.${format}`, await folder.reader(table));
  const names = [...readers.keys()];
  await folder.derive(out, {
    names,
    async write(staging) {
      for (const [name, reader] of readers)
        await (format === "csv" ? writeCsv : writeParquet)(reader, join(staging, name));
    },
  });
  return names.map((name) => join(out, name));
}
