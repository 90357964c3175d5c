import { DataType, type Field, RecordBatchReader } from "apache-arrow";
import { type FileMetaData, parquetMetadata, parquetRead, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { type Columns, clockText, secondsIn, textOf, type Values } from "../columns.ts";
import { MOST_CELLS, tooManyCells } from "../text-cells.ts";
import { tooLarge } from "../text-file.ts";

const PARQUET_UNITS = { MILLIS: 1, MICROS: 2, NANOS: 3 };

/** Parquet has no factors or durations, so R, pandas and polars store Arrow's schema beside its own. */
function arrowFields({ key_value_metadata: notes }: FileMetaData): Field[] {
  const schema = notes?.find(({ key }) => key === "ARROW:schema")?.value;
  return schema ? RecordBatchReader.from(Uint8Array.from(Buffer.from(schema, "base64"))).open().schema.fields : [];
}

/** For a time of day or a duration, its unit as Arrow numbers them. */
function unitOf({ logical_type: type }: SchemaElement, field?: Field): number | undefined {
  if (type?.type === "TIME") return PARQUET_UNITS[type.unit];
  return DataType.isDuration(field?.type) ? field.type.unit : undefined;
}

export async function readParquet(
  bytes: Uint8Array,
  name: string,
  mebibytes: number,
): Promise<Columns & { values: Values[] }> {
  const file = Uint8Array.from(bytes).buffer;
  const metadata = parquetMetadata(file);
  const elements = parquetSchema(metadata).children.map(({ element }) => element);
  const rows = Number(metadata.num_rows);
  if (rows * elements.length > MOST_CELLS) throw tooManyCells(name);
  const chunks = metadata.row_groups.flatMap(({ columns }) => columns);
  if (chunks.reduce((sum, { meta_data }) => sum + Number(meta_data?.total_uncompressed_size), 0) > mebibytes * 2 ** 20)
    throw tooLarge(name, mebibytes);

  const fields = arrowFields(metadata);
  const values: Values[] = [];
  for (const [i, element] of elements.entries()) {
    const cells: unknown[] = new Array(rows).fill(null);
    await parquetRead({
      ...{ file, metadata, compressors, columns: [element.name] },
      onChunk({ columnData, rowStart }) {
        for (let row = 0; row < columnData.length; row++) cells[rowStart + row] = columnData[row];
      },
    });
    const unit = unitOf(element, fields[i]);
    const isNumber = (cell: unknown): boolean =>
      cell === null || typeof cell === "number" || (typeof cell === "bigint" && Number.isSafeInteger(Number(cell)));
    if (unit !== undefined) values.push(cells.map((cell) => (cell === null ? "" : clockText(secondsIn(cell, unit)))));
    else if (cells.every(isNumber))
      values.push(new Float64Array(rows).map((_, row) => Number(cells[row] ?? Number.NaN)));
    else values.push(cells.map(textOf));
  }
  const factors = elements.map((_, i) => DataType.isDictionary(fields[i]?.type));
  return { names: elements.map(({ name }) => name), rows, factors, values };
}
