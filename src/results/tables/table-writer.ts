import { closeSync, fsyncSync, openSync, writeFileSync } from "node:fs";
import {
  AsyncByteQueue,
  type Data,
  type DataType,
  Dictionary,
  Field,
  Float64,
  Int32,
  makeData,
  RecordBatch,
  RecordBatchFileWriter,
  Schema,
  Struct,
  Utf8,
  type Vector,
  vectorFromArray,
} from "apache-arrow";
import type { Column, ColumnType } from "../../kept.ts";

/** A list of labels makes a categorical column, whose values are indices into it. */
export type ColumnSpec = ColumnType | readonly string[];

/** A single number stands for a column of equal values. Texts may have holes, which are null. */
export type Cells = Record<string, Column | number | undefined>;

const ROWS_PER_BATCH = 65_536;

/** Arrow's own sink holds all that a busy program writes in memory. */
class FileSink extends AsyncByteQueue {
  constructor(readonly descriptor: number) {
    super();
  }

  override write(bytes: Uint8Array): void {
    writeFileSync(this.descriptor, bytes);
  }
}

/** Writes one Arrow IPC file, gathering blocks of rows into record batches of one size. */
export class TableWriter {
  private readonly schema: Schema;
  private readonly dictionaries = new Map<string, Vector>();
  private readonly writer = new RecordBatchFileWriter();
  private readonly sink: FileSink;
  private pending: { cells: Cells; from: number; length: number }[] = [];
  private pendingRows = 0;
  private hasBatch = false;

  constructor(file: string, columns: Map<string, ColumnSpec>, metadata: Map<string, string>) {
    const fields = [...columns].map(([name, spec], id) => {
      if (typeof spec === "string")
        return new Field(name, { integer: new Int32(), number: new Float64(), text: new Utf8() }[spec], true);
      // Every batch has the same dictionary, because polars cannot read dictionary deltas.
      this.dictionaries.set(name, vectorFromArray(spec, new Utf8()));
      return new Field(name, new Dictionary(new Utf8(), new Int32(), id), true);
    });
    this.schema = new Schema(fields, metadata);
    this.sink = new FileSink(openSync(file, "wx"));
    this.writer.reset(this.sink, this.schema);
  }

  /** Columns that `cells` lacks are null. */
  append(rows: number, cells: Cells): void {
    for (let from = 0; from < rows; ) {
      const length = Math.min(rows - from, ROWS_PER_BATCH - this.pendingRows);
      this.pending.push({ cells, from, length });
      this.pendingRows += length;
      from += length;
      if (this.pendingRows === ROWS_PER_BATCH) this.flush();
    }
  }

  finish(): void {
    // An empty table still needs a batch, to carry its dictionaries.
    if (this.pendingRows > 0 || !this.hasBatch) this.flush();
    this.writer.close();
    fsyncSync(this.sink.descriptor);
  }

  close(): void {
    closeSync(this.sink.descriptor);
  }

  private flush(): void {
    const { fields } = this.schema;
    const children = fields.map(({ name, type }) =>
      type instanceof Utf8 ? this.texts(name, type) : this.numbers(name, type),
    );
    this.writer.write(
      new RecordBatch(this.schema, makeData({ type: new Struct(fields), length: this.pendingRows, children })),
    );
    [this.pending, this.pendingRows, this.hasBatch] = [[], 0, true];
  }

  private texts(name: string, type: Utf8): Data {
    const length = this.pendingRows;
    const valueOffsets = new Int32Array(length + 1);
    const nullBitmap = new Uint8Array(Math.ceil(length / 8));
    const present: string[] = [];
    let [row, end] = [0, 0];
    for (const { cells, from, length } of this.pending) {
      const texts = cells[name] as string[] | undefined;
      for (let i = from; i < from + length; i++, row++) {
        const text = texts?.[i];
        if (text) {
          nullBitmap[row >> 3] |= 1 << (row & 7);
          end += Buffer.byteLength(text);
          present.push(text.toWellFormed());
        }
        valueOffsets[row + 1] = end;
      }
    }
    return makeData({
      type,
      length,
      valueOffsets,
      nullBitmap,
      nullCount: length - present.length,
      data: Buffer.from(present.join("")),
    });
  }

  private numbers(name: string, type: DataType): Data {
    const length = this.pendingRows;
    const data = type instanceof Float64 ? new Float64Array(length) : new Int32Array(length);
    const nullBitmap = new Uint8Array(Math.ceil(length / 8)).fill(0xff);
    let [start, nullCount] = [0, 0];
    for (const { cells, from, length } of this.pending) {
      const values = (cells[name] ?? Number.NaN) as Float64Array | number;
      const end = start + length;
      if (typeof values === "number") data.fill(values, start, end);
      else data.set(values.subarray(from, from + length), start);
      if (values instanceof Float64Array || Number.isNaN(values)) {
        for (let row = start; row < end; row++) {
          if (typeof values !== "number" && !Number.isNaN(data[row])) continue;
          // A NaN's bits depend on where it came from, and tables must repeat bit for bit.
          data[row] = 0;
          nullBitmap[row >> 3] &= ~(1 << (row & 7));
          nullCount++;
        }
      }
      start = end;
    }
    return makeData({ type, length, data, nullBitmap, nullCount, dictionary: this.dictionaries.get(name) } as never);
  }
}
