import { closeSync, existsSync, openSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { remembered } from "../../collections.ts";
import { InputError } from "../../errors.ts";
import { checkDirectory, rename } from "../../files.ts";
import type { KeptTable } from "../../kept.ts";
import type { StoredFits } from "./chunk.ts";
import { decodeFits, type Piece, readIndex, readPiece } from "./chunk.ts";
import type { StoredMethod } from "./manifest.ts";
import { gapsIn, type Span } from "./spans.ts";

export interface Entry extends Piece {
  device: string;
  /** Its chunk and its place there or, until it is written, its bytes. */
  place: { name: string; position: number } | Buffer<ArrayBuffer>;
}

/** The replicates of a piece that serve a method. */
export interface Slice {
  entry: Entry;
  span: Span;
}

const CHUNK = /^[\da-f]{32}\.chunk$/;

const isMissing = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "ENOENT";

/** An index of the sound chunks in a result folder, by the key of their method. */
export class Store {
  readonly directory: string;
  /** Chunks that failed their checksums. */
  readonly damaged = new Set<string>();
  /** When a chunk was last written, as a time stamp. */
  lastWritten = 0;
  private readonly entries = new Map<string, Entry[]>();
  private readonly known = new Set<string>();

  /** Only pieces with one of the `keys` are checked and listed. */
  constructor(
    readonly folder: string,
    private readonly keys: Set<string>,
  ) {
    this.directory = join(folder, "store", "chunks");
    checkDirectory(this.directory);
    this.refresh();
  }

  /** Takes in what other processes have written. */
  refresh(): void {
    const names = existsSync(this.directory) ? readdirSync(this.directory).sort() : [];
    let hasVanished = false;
    for (const name of names.filter((each) => CHUNK.test(each) && !this.known.has(each))) {
      try {
        this.scan(name);
        this.known.add(name);
      } catch (error) {
        if (!isMissing(error)) throw error;
        hasVanished = !existsSync(join(this.directory, name));
      }
    }
    // Its writer has merged it into a larger one.
    if (hasVanished && `${readdirSync(this.directory).sort()}` !== `${names}`) this.refresh();
  }

  /** Renames damaged chunks, so that they are reported once. */
  setDamagedAside(): void {
    for (const name of this.damaged) {
      const path = join(this.directory, name);
      if (existsSync(path)) rename(path, `${path}.damaged`);
      this.known.delete(name);
    }
  }

  /** A piece that is there already takes the new place. */
  add(entry: Entry): Entry {
    const listed = remembered(this.entries, entry.key, () => []);
    const same = listed.findLast(
      ({ first, last, crc32 }) => first === entry.first && last === entry.last && crc32 === entry.crc32,
    );
    if (same) return Object.assign(same, entry);
    listed.push(entry);
    return entry;
  }

  /** Notes a chunk whose entries this process has added itself. */
  wrote(name: string): void {
    this.known.add(name);
  }

  /** What there is of some replicates, in order and each replicate once. */
  slices({ key, kept }: StoredMethod, [from, to]: Span): Slice[] {
    const usable = (this.entries.get(key) ?? []).flatMap((entry) => {
      if (entry.last < from || entry.first > to) return [];
      const unkept = Object.entries(kept)
        .map(([table, { replicates }]): Span => [(entry.keep[table as KeptTable] ?? 0) + 1, replicates])
        .filter(([first, last]) => first <= last);
      const whole: Span = [Math.max(entry.first, from), Math.min(entry.last, to)];
      return gapsIn(
        whole,
        unkept.sort(([a], [b]) => a - b),
      ).map((span) => ({ entry, span }));
    });
    let next = from;
    return usable
      .sort((a, b) => a.span[0] - b.span[0])
      .flatMap(({ entry, span: [first, last] }): Slice[] => {
        const span: Span = [Math.max(first, next), last];
        next = Math.max(next, last + 1);
        return span[0] <= last ? [{ entry, span }] : [];
      });
  }

  missing(method: StoredMethod, span: Span): Span[] {
    return gapsIn(
      span,
      this.slices(method, span).map((slice) => slice.span),
    );
  }

  read(entry: Entry): StoredFits {
    const { place } = entry;
    if (place instanceof Uint8Array) return decodeFits(Buffer.from(Uint8Array.from(place).buffer), entry);
    try {
      const bytes = this.withChunk(place.name, (descriptor) => readPiece(descriptor, place.position, entry));
      if (bytes) return decodeFits(bytes, entry);
    } catch (error) {
      if (!isMissing(error)) throw error;
      this.refresh();
      if (entry.place !== place) return this.read(entry);
    }
    throw new InputError(`${join(this.directory, place.name)} was damaged or removed just now. Run the study again.`);
  }

  private scan(name: string): void {
    const entries = this.withChunk(name, (descriptor) => {
      const { index, start = 0 } = readIndex(descriptor, name) ?? {};
      if (!index) return undefined;
      const wanted: Entry[] = [];
      let position = start;
      for (const piece of index.pieces) {
        if (this.keys.has(piece.key)) {
          if (!readPiece(descriptor, position, piece)) return undefined;
          wanted.push({ ...piece, device: index.device, place: { name, position } });
        }
        position += piece.bytes;
      }
      return wanted;
    });
    if (!entries) this.damaged.add(name);
    for (const entry of entries ?? []) this.add(entry);
    if (entries?.length) this.lastWritten = Math.max(this.lastWritten, statSync(join(this.directory, name)).mtimeMs);
  }

  private withChunk<T>(name: string, action: (descriptor: number) => T): T {
    const descriptor = openSync(join(this.directory, name), "r");
    try {
      return action(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }
}
