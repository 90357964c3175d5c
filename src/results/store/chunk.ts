/** The bytes of a chunk file, as docs/format.md specifies them. */

import { readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { mapValues, remembered } from "../../collections.ts";
import { digest } from "../../digest.ts";
import type { Columns, Keep, KeptTable } from "../../kept.ts";
import type { Fits } from "../../methods/fits.ts";
import { OK } from "../../methods/fits.ts";
import { FORMAT_1_STATUSES } from "./migrations.ts";

/** One method's fits of consecutive replicates. */
export interface Piece {
  key: string;
  first: number;
  last: number;
  /** For how many of a scenario's first replicates each bulky table was being kept. */
  keep: Keep;
  /** How many of its replicates are not ok. Format 1 does not say. */
  failed?: number;
  /** Its columns, where its method is open. */
  columns?: string[];
  bytes: number;
  crc32: number;
}

export interface StoredFits extends Pick<Fits, "size" | "terms" | "failures"> {
  kept: { table: KeptTable; replicate: number; columns: Columns }[];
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

/** `first` is the replicate of the first slot. */
export function encodeFits({ size, terms, failures, notes, kept }: Fits, first: number): Buffer {
  const parts: Uint8Array[] = [];
  let offset = 0;
  const reference = (values: Int32Array | Float64Array): object => {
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
    const coded = Int32Array.from(values, (text) => remembered(codes, text, () => codes.size));
    return { ...reference(coded), labels: [...codes.keys()] };
  };
  const texts = (some: Map<number, string>, usual: string): object | undefined =>
    some.size > 0 ? column(Array.from({ length: size }, (_, place) => some.get(place) ?? usual)) : undefined;
  const contents = {
    status: texts(failures, OK),
    terms: mapValues(terms, column),
    notes: texts(notes, ""),
    kept: kept.map(({ table, place, columns }) => ({
      table,
      replicate: first + place,
      columns: mapValues(columns, column),
    })),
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
export function decodeFits(bytes: Buffer<ArrayBuffer>, { first, last }: Piece): StoredFits {
  const start = 4 + bytes.readUInt32LE();
  const { status, terms, notes, kept } = JSON.parse(bytes.toString("utf8", 4, start));
  const column = <T>({ type, offset, length, labels }: Reference): T => {
    const values = new ARRAYS[type](bytes.buffer, start + offset, length);
    return (labels ? Array.from(values, (code) => labels[code]) : values) as T;
  };
  const statuses = status ? column<string[]>({ labels: FORMAT_1_STATUSES, ...status }) : [];
  return {
    size: last - first + 1,
    failures: new Map([...statuses.entries()].filter(([, label]) => label !== OK)),
    terms: mapValues(terms, column<Float64Array>),
    notes: () => (notes ? column(notes) : []),
    kept: kept.map((rows: { columns: Record<string, Reference> }) => ({
      ...rows,
      columns: mapValues(rows.columns, column),
    })),
  };
}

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
