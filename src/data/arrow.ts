import { CompressionType, compressionRegistry, DataType, type Table, tableFromIPC, type Vector } from "apache-arrow";
import { Decompress } from "fzstd";
import lz4 from "lz4js";
import { InputError } from "../errors.ts";
import { clockText, columnTable, secondsIn, textOf, type Values } from "./columns.ts";
import type { DataTable } from "./table.ts";
import { MOST_CELLS, tooManyCells } from "./text-cells.ts";
import { tooLarge } from "./text-file.ts";

/** R and pandas compress Feather files unless told not to. `spend` is told of all that is unpacked. */
function registerCodecs(spend: (bytes: number) => void): void {
  compressionRegistry.set(CompressionType.LZ4_FRAME, {
    decode(packed) {
      // Its published types say that this returns nothing.
      const room = Number(lz4.decompressBound(packed));
      spend(room);
      const bytes = lz4.decompress(packed, room) as Uint8Array;
      spend(bytes.length - room);
      return bytes;
    },
  });
  compressionRegistry.set(CompressionType.ZSTD, {
    decode(packed) {
      const parts: Uint8Array[] = [];
      new Decompress((part) => {
        spend(part.length);
        parts.push(part.slice());
      }).push(packed, true);
      return Uint8Array.from(Buffer.concat(parts));
    },
  });
}

function valuesOf(vector: Vector): Values {
  const { type } = vector;
  if (DataType.isFloat(type) || (DataType.isInt(type) && type.bitWidth < 64)) {
    const numbers = new Float64Array(vector.length);
    let row = 0;
    for (const value of vector) numbers[row++] = value ?? Number.NaN;
    return numbers;
  }
  return Array.from(vector, (value) => {
    if (value === null) return "";
    if (DataType.isTimestamp(type) || DataType.isDate(type)) return textOf(new Date(value));
    if (DataType.isTime(type) || DataType.isDuration(type)) return clockText(secondsIn(value, type.unit));
    return DataType.isDecimal(type) ? `${value}e${-type.scale}` : textOf(value);
  });
}

/** Reads an Arrow IPC file or stream, which R and pandas call Feather. */
export function parseArrow(bytes: Uint8Array, file: string, digest: string, mebibytes: number): DataTable {
  let room = mebibytes * 2 ** 20;
  registerCodecs((spent) => {
    room -= spent;
    if (room < 0) throw tooLarge(file, mebibytes);
  });
  let table: Table;
  try {
    table = tableFromIPC(bytes);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${file} is not an Arrow or Feather version 2 file: ${(error as Error).message}`);
  }
  // apache-arrow 21 loses its place in a compressed file that has string views.
  if (room < mebibytes * 2 ** 20 && table.schema.fields.some(({ type }) => /View/.test(`${type}`)))
    throw new InputError(
      `${file} is compressed and has string views, as polars writes them. Save it with compression="uncompressed".`,
    );
  if (table.numRows === 0) throw new InputError(`${file} has no rows, or is not an Arrow file.`);
  if (table.numRows * table.numCols > MOST_CELLS) throw tooManyCells(file);

  const { fields } = table.schema;
  const [names, factors] = [fields.map(({ name }) => name), fields.map(({ type }) => DataType.isDictionary(type))];
  return columnTable(file, digest, { names, factors, rows: table.numRows }, (column) =>
    valuesOf(table.getChildAt(column) as Vector),
  );
}
