import { rmSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { mapValues } from "../../collections.ts";
import { writeAtomically } from "../../files.ts";
import type { Fits } from "../../methods/fits.ts";
import { VERSION } from "../../version.ts";
import { encodeChunk, encodeFits } from "./chunk.ts";
import type { StoredMethod } from "./manifest.ts";
import type { Entry, Store } from "./store.ts";

const INTERVAL_MS = 1000;
const LARGE_BYTES = 2 ** 23;
/** So many small chunks are merged into one, since clusters limit the number of a user's files. */
const MERGED_CHUNKS = 64;

type Held = { entry: Entry; bytes: Buffer };

const totalOf = (held: Held[]): number => held.reduce((sum, { bytes }) => sum + bytes.length, 0);

/** Adds new results to a store, as a chunk every second. */
export class Checkpoints {
  /** How long writing has taken. */
  seconds = 0;
  private waiting: Held[] = [];
  private waitingBytes = 0;
  private small: { name: string; held: Held[] }[] = [];
  private written = performance.now();

  constructor(
    private readonly store: Store,
    readonly device: string,
    readonly interval = INTERVAL_MS,
  ) {}

  add({ key, kept, isOpen }: StoredMethod, first: number, fits: Fits): void {
    const begun = performance.now();
    const bytes = encodeFits(fits, first) as Buffer<ArrayBuffer>;
    const keep = mapValues(kept, ({ replicates }) => replicates);
    const piece = {
      key,
      first,
      last: first + fits.size - 1,
      keep,
      failed: fits.failures.size,
      columns: isOpen ? Object.keys(fits.terms) : undefined,
      bytes: bytes.length,
      crc32: crc32(bytes),
    };
    this.waiting.push({ entry: this.store.add({ ...piece, device: this.device, place: bytes }), bytes });
    this.waitingBytes += bytes.length;
    this.seconds += (performance.now() - begun) / 1000;
  }

  writeIfDue(): void {
    if (this.waitingBytes > LARGE_BYTES || performance.now() - this.written > this.interval) this.write();
  }

  write(): void {
    if (this.waiting.length === 0) return;
    const begun = performance.now();
    const earlier = this.small.flatMap(({ held }) => held);
    const merges = this.small.length + 1 >= MERGED_CHUNKS || totalOf(earlier) > LARGE_BYTES;
    const held = merges ? [...earlier, ...this.waiting] : this.waiting;
    const pieces = held.map(({ entry: { device: _device, place: _place, ...piece } }) => piece);
    const { name, bytes, start } = encodeChunk(
      { version: VERSION, device: this.device, pieces },
      held.map(({ bytes }) => bytes),
    );
    // A chunk that a power cut tears fails its checksum, so only one that replaces others must reach the disk first.
    writeAtomically(this.store.directory, name, bytes, merges);
    this.store.wrote(name);
    let position = start;
    for (const { entry } of held) {
      entry.place = { name, position };
      position += entry.bytes;
    }
    if (merges)
      for (const merged of this.small.splice(0)) rmSync(join(this.store.directory, merged.name), { force: true });
    else if (this.waitingBytes < LARGE_BYTES / 8) this.small.push({ name, held });
    [this.waiting, this.waitingBytes, this.written] = [[], 0, performance.now()];
    this.seconds += (this.written - begun) / 1000;
  }
}
