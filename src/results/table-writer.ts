import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import {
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
import type { Column, ColumnType } from "../methods/family.ts";

/** A list of labels makes a categorical column, whose values are indices into it. */
export type ColumnSpec = ColumnType | readonly string[];

/** A single number stands for a column of equal values. */
export type Block = Record<string, Column | Uint8Array | number | undefined>;

const ROWS_PER_BATCH = 65_536;

/** Writes one Arrow IPC file, gathering small blocks of rows into record batches. */
export class TableWriter {
  private readonly schema: Schema;
  private readonly dictionaries = new Map<string, Vector>();
  private readonly writer = new RecordBatchFileWriter();
  private readonly written: Promise<void>;
  private pending: { block: Block; length: number }[] = [];
  private pendingRows = 0;

  constructor(file: string, columns: Map<string, ColumnSpec>, metadata: Map<string, string>) {
    const fields = [...columns].map(([name, spec], id) => {
      if (typeof spec === "string")
        return new Field(name, { integer: new Int32(), number: new Float64(), text: new Utf8() }[spec], true);
      // Every batch has the same dictionary, because polars cannot read dictionary deltas.
      this.dictionaries.set(name, vectorFromArray(spec, new Utf8()));
      return new Field(name, new Dictionary(new Utf8(), new Int32(), id), true);
    });
    this.schema = new Schema(fields, metadata);
    this.writer.reset(undefined, this.schema);
    this.written = pipeline(this.writer, createWriteStream(file, { flags: "wx", flush: true }));
    // A failure is reported by `close`, and must not end the process before that.
    this.written.catch(() => {});
  }

  /** Columns that the block lacks are null. */
  append(length: number, block: Block): void {
    this.pending.push({ block, length });
    this.pendingRows += length;
    if (this.pendingRows >= ROWS_PER_BATCH) this.flush();
  }

  close(): Promise<void> {
    this.flush();
    this.writer.close();
    return this.written;
  }

  private flush(): void {
    const length = this.pendingRows;
    if (length === 0) return;
    const children = this.schema.fields.map(({ name, type }) => this.gather(name, type));
    this.writer.write(
      new RecordBatch(this.schema, makeData({ type: new Struct(this.schema.fields), length, children })),
    );
    [this.pending, this.pendingRows] = [[], 0];
  }

  private gather(name: string, type: DataType): Data {
    const length = this.pendingRows;
    if (type instanceof Utf8) {
      const texts = this.pending.flatMap(({ block, length }) => (block[name] as string[]) ?? Array(length).fill(""));
      return vectorFromArray(
        texts.map((text) => text || null),
        type,
      ).data[0];
    }
    const data = type instanceof Float64 ? new Float64Array(length) : new Int32Array(length);
    const nullBitmap = new Uint8Array(Math.ceil(length / 8)).fill(0xff);
    let [start, nullCount] = [0, 0];
    for (const { block, length } of this.pending) {
      const values = (block[name] ?? Number.NaN) as Float64Array | number;
      const end = start + length;
      if (typeof values === "number") data.fill(values, start, end);
      else data.set(values, start);
      if (values instanceof Float64Array || Number.isNaN(values)) {
        for (let row = start; row < end; row++) {
          if (typeof values !== "number" && !Number.isNaN(data[row])) continue;
          nullBitmap[row >> 3] &= ~(1 << (row & 7));
          nullCount++;
        }
      }
      start = end;
    }
    return makeData({ type, length, data, nullBitmap, nullCount, dictionary: this.dictionaries.get(name) } as never);
  }
}
