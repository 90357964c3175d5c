/** The bytes of a chunk file, as docs/format.md specifies them. */

import { readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { digest } from "../digest.ts";
import type { KeptTable, Outcome } from "../methods/family.ts";

/** One method's outcome for consecutive replicates. */
export interface Piece {
  key: string;
  first: number;
  last: number;
  /** For how many of a scenario's first replicates each bulky table was being kept. */
  keep: Partial<Record<KeptTable, number>>;
  bytes: number;
  crc32: number;
}

export interface StoredOutcome extends Pick<Outcome, "status" | "terms" | "kept"> {
  /** One for each replicate, or none at all. */
  notes(): string[];
}

export interface ChunkIndex {
  version: string;
  device: string;
  /** In the order of their bytes. */
  pieces: Piece[];
}

const ARRAYS = { u8: Uint8Array, i32: Int32Array, f64: Float64Array };
const ALIGNMENT = 8;
const LARGEST_INDEX = 2 ** 28;

const padding = (bytes: number): number => (ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT;

/** A length, JSON, and spaces up to where arrays can start. */
function framed(json: string): Buffer {
  const text = Buffer.from(json + " ".repeat(padding(4 + Buffer.byteLength(json))));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(text.length);
  return Buffer.concat([length, text]);
}

export function encodeOutcome({ status, terms, kept, notes }: Outcome): Buffer {
  const parts: Uint8Array[] = [];
  let offset = 0;
  const reference = (values: Uint8Array | Int32Array | Float64Array): object => {
    const type = Object.entries(ARRAYS).find(([, Type]) => values instanceof Type)?.[0];
    const at = offset;
    parts.push(new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
    parts.push(new Uint8Array(padding(values.byteLength)));
    offset += values.byteLength + padding(values.byteLength);
    return { type, offset: at, length: values.length };
  };
  const column = (values: Float64Array | Int32Array | string[]): object => {
    if (!Array.isArray(values)) return reference(values);
    const codes = new Map<string, number>();
    const coded = Int32Array.from(values, (text) => codes.get(text) ?? codes.set(text, codes.size).size - 1);
    return { ...reference(coded), labels: [...codes.keys()] };
  };
  const contents = {
    status: reference(status),
    terms: mapValues(terms, column),
    notes: notes?.size ? column(Array.from(status, (_, i) => notes.get(i) ?? "")) : undefined,
    kept: kept.map((rows) => ({ ...rows, columns: mapValues(rows.columns, column) })),
  };
  return Buffer.concat([framed(JSON.stringify(contents)), ...parts]);
}

interface Reference {
  type: keyof typeof ARRAYS;
  offset: number;
  length: number;
  labels?: string[];
}

/** `bytes` must start its own ArrayBuffer, so that its arrays are aligned. */
export function decodeOutcome(bytes: Buffer<ArrayBuffer>): StoredOutcome {
  const start = 4 + bytes.readUInt32LE();
  const { status, terms, notes, kept } = JSON.parse(bytes.toString("utf8", 4, start));
  const column = <T>({ type, offset, length, labels }: Reference): T => {
    const values = new ARRAYS[type](bytes.buffer, start + offset, length);
    return (labels ? Array.from(values, (code) => labels[code]) : values) as T;
  };
  return {
    status: column(status),
    terms: mapValues(terms, column<Float64Array>),
    notes: () => (notes ? column(notes) : []),
    kept: kept.map((rows: { columns: Record<string, Reference> }) => ({
      ...rows,
      columns: mapValues(rows.columns, column),
    })),
  };
}

const mapValues = <A, B>(record: Record<string, A>, change: (value: A) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

/** A chunk is named by a digest of its index, which has each piece's checksum. `start` is where its pieces begin. */
export function encodeChunk(index: ChunkIndex, pieces: Uint8Array[]): { name: string; bytes: Buffer; start: number } {
  const head = framed(JSON.stringify(index));
  return { name: `${digest(head)}.chunk`, bytes: Buffer.concat([head, ...pieces]), start: head.length };
}

function readAt(descriptor: number, position: number, length: number): Buffer<ArrayBuffer> {
  const bytes = Buffer.allocUnsafeSlow(length) as Buffer<ArrayBuffer>;
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
}

/** Undefined where the index is damaged. */
export function readIndex(descriptor: number, name: string): { index: ChunkIndex; start: number } | undefined {
  const length = readAt(descriptor, 0, 4);
  if (length.length < 4 || length.readUInt32LE() > LARGEST_INDEX) return undefined;
  const head = readAt(descriptor, 0, 4 + length.readUInt32LE());
  return `${digest(head)}.chunk` === name
    ? { index: JSON.parse(head.toString("utf8", 4)), start: head.length }
    : undefined;
}

/** Undefined where the piece is damaged. */
export function readPiece(descriptor: number, position: number, piece: Piece): Buffer<ArrayBuffer> | undefined {
  const bytes = readAt(descriptor, position, piece.bytes);
  return bytes.length === piece.bytes && crc32(bytes) === piece.crc32 ? bytes : undefined;
}
