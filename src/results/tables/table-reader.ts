import { open } from "node:fs/promises";
import {
  type AsyncRecordBatchFileReader,
  DataType,
  type RecordBatch,
  RecordBatchReader,
  type Schema,
} from "apache-arrow";
import { InputError } from "../../errors.ts";

/** Reads an Arrow IPC file a batch at a time, so that its size does not matter. */
export class TableReader {
  private constructor(
    readonly file: string,
    readonly schema: Schema,
  ) {}

  static async open(file: string): Promise<TableReader> {
    for await (const { schema } of readers(file)) return new TableReader(file, schema);
    throw new InputError(`${file} is empty.`);
  }

  get columns(): string[] {
    return this.schema.fields.map(({ name }) => name);
  }

  /** The value of `ranef.KEY` in its metadata. */
  note(key: string): string | undefined {
    return this.schema.metadata.get(`ranef.${key}`);
  }

  async *batches(): AsyncGenerator<RecordBatch> {
    for await (const reader of readers(this.file))
      for (let i = 0; i < reader.numRecordBatches; i++) yield (await reader.readRecordBatch(i)) as RecordBatch;
  }
}

/** Yields the file's one reader, and closes the file after it. */
async function* readers(file: string): AsyncGenerator<AsyncRecordBatchFileReader> {
  const handle = await open(file);
  try {
    let reader: RecordBatchReader;
    try {
      reader = await (await RecordBatchReader.from(handle)).open({ autoDestroy: false });
      if (!reader.isFile()) throw new Error("it has no Arrow file's header");
    } catch (error) {
      throw new InputError(`${file} is damaged: ${(error as Error).message}. Remove it, and run the study again.`);
    }
    yield reader as AsyncRecordBatchFileReader;
  } finally {
    await handle.close();
  }
}

/** A column of numbers, with NaN for null. A categorical column gives its codes. */
export function numbersIn(batch: RecordBatch, name: string): Float64Array {
  const [data] = batch.getChild(name)?.data ?? [];
  if (!data) return new Float64Array(batch.numRows).fill(Number.NaN);
  const numbers = new Float64Array(data.values.subarray(0, data.length));
  const { nullBitmap } = data;
  if (data.nullCount > 0)
    for (let i = 0; i < numbers.length; i++) if (!(nullBitmap[i >> 3] & (1 << (i & 7)))) numbers[i] = Number.NaN;
  return numbers;
}

/** Any column's cells, with null for null. It decodes each label of a categorical column once. */
export function cellsIn<T = string | number | null>(batch: RecordBatch, name: string): T[] {
  const vector = batch.getChild(name);
  if (!vector) return Array(batch.numRows).fill(null);
  const labels = vector.data[0].dictionary?.toArray();
  if (labels) return Array.from(numbersIn(batch, name), (code) => labels[code] ?? null);
  const [data] = vector.data;
  if (!DataType.isUtf8(data.type)) return [...vector];
  // Arrow's own iterator takes ten times as long.
  const bytes = Buffer.from(data.values.buffer, data.values.byteOffset, data.values.byteLength);
  const cells = new Array(data.length).fill(null);
  const ends = data.valueOffsets as Int32Array;
  for (let i = 0; i < cells.length; i++)
    if (ends[i + 1] > ends[i]) cells[i] = bytes.toString("utf8", ends[i], ends[i + 1]);
  return cells;
}
