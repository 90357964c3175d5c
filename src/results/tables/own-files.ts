/** The record of the files that ranef has written in a directory. It replaces or moves no others. */

import {
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import * as z from "zod";
import { InputError } from "../../errors.ts";
import { checkDirectory, inTurn, partialIn, rename, writeAtomically } from "../../files.ts";

const RECORD = ".ranef-files.json";

const written = z.object({
  name: z.string().regex(/^(figures\/)?(?!\.\.?$)[^/\\]+$/),
  fingerprint: z.string(),
  /** The stamp of the tables that it is one of, or was made from. Empty for other files. */
  of: z.string(),
});
const record = z.object({ writtenByRanef: z.array(written) });

export type Written = z.infer<typeof written>;

const fingerprints = new Map<string, string>();

/** A file's size and checksum. Each file is read once, since a table may have gigabytes. */
export function fingerprintOf(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false, bigint: true });
  if (!stats?.isFile()) return stats && "not a file";
  const state = `${[path, stats.ino, stats.size, stats.ctimeNs]}`;
  try {
    if (!fingerprints.has(state)) fingerprints.set(state, `${stats.size}:${checksumOf(path)}`);
  } catch (error) {
    // Another process may just have moved it.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
  return fingerprints.get(state);
}

function checksumOf(path: string): number {
  const [descriptor, buffer] = [openSync(path, "r"), Buffer.allocUnsafe(2 ** 20)];
  try {
    let checksum = 0;
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer))
      checksum = crc32(buffer.subarray(0, size), checksum);
    return checksum;
  } finally {
    closeSync(descriptor);
  }
}

function readRecord(directory: string): Written[] {
  const file = join(directory, RECORD);
  if (!lstatSync(file, { throwIfNoEntry: false })) return [];
  try {
    return record.parse(JSON.parse(readFileSync(file, "utf8"))).writtenByRanef;
  } catch {
    throw new InputError(`${file} is damaged, or is not ranef's record of its files. Move it away, and try again.`);
  }
}

export class OwnFiles {
  /** The files that are still as ranef wrote them. One that has been edited is the user's. */
  readonly files = new Map<string, Written>();
  private readonly recorded: Written[];

  constructor(readonly directory: string) {
    checkDirectory(directory);
    this.recorded = readRecord(directory);
    for (const each of this.recorded)
      if (fingerprintOf(join(directory, each.name)) === each.fingerprint) this.files.set(each.name, each);
  }

  hasRecordOf(name: string): boolean {
    return this.recorded.some((each) => each.name === name);
  }

  /** Stops at the first of these names that something of the user's has. */
  checkFree(names: string[]): void {
    for (const name of names) {
      const path = join(this.directory, name);
      checkDirectory(dirname(path));
      if (this.files.has(name) || !fingerprintOf(path)) continue;
      const reason = this.hasRecordOf(name)
        ? "it has changed since ranef wrote it"
        : "ranef has no record of writing it";
      throw new InputError(`${path} is in the way, and ${reason}. Move it away, or write to another folder.`);
    }
  }

  /** Takes in files from another directory, in place of its own of the same names. */
  receive(source: string, arrivals: Written[]): void {
    this.checkFree(arrivals.map(({ name }) => name));
    // The record comes first and has both the old files and the new, so it is true wherever the process is killed.
    const edited = this.recorded.filter(({ name }) => !this.files.has(name) && existsSync(join(this.directory, name)));
    const writtenByRanef = [...edited, ...this.files.values(), ...arrivals];
    writeAtomically(this.directory, RECORD, JSON.stringify({ writtenByRanef }));
    for (const arrival of arrivals) {
      const path = join(this.directory, arrival.name);
      mkdirSync(dirname(path), { recursive: true });
      this.remove(arrival.name);
      rename(join(source, arrival.name), path);
      this.files.set(arrival.name, arrival);
    }
  }

  /** Windows lets a file that a reader has open be renamed, but not replaced. */
  remove(name: string): void {
    if (!this.files.delete(name)) return;
    const aside = partialIn(this.directory);
    rename(join(this.directory, name), aside);
    rmSync(aside, { force: true });
  }

  moveTo(destination: string, files: Written[]): void {
    new OwnFiles(destination).receive(this.directory, files);
    for (const { name } of files) this.files.delete(name);
  }
}

export interface Delivery {
  names: string[];
  of: string;
  /** Writes the files, under those names, into an empty directory. */
  write(staging: string): unknown;
  /** Runs just before they are moved in, while no other process of ranef may move any. */
  prepare?(own: OwnFiles): unknown;
}

/** Writes one file, unless it has that text already. */
export async function deliverText(file: string, text: string): Promise<void> {
  checkDirectory(dirname(file));
  if (statSync(file, { throwIfNoEntry: false })?.isFile() && readFileSync(file, "utf8") === text) return;
  const name = basename(file);
  await deliver(dirname(file), { names: [name], of: "", write: (staging) => writeFileSync(join(staging, name), text) });
}

/** Writes files aside, and moves them into a directory when all are whole. */
export async function deliver(directory: string, { names, of, write, prepare }: Delivery): Promise<void> {
  // This also reads the files that are there, which would take too long during the turn.
  new OwnFiles(directory);
  const staging = partialIn(directory);
  try {
    for (const name of names) mkdirSync(dirname(join(staging, name)), { recursive: true });
    await write(staging);
    const arrivals = names.map((name) => ({ name, of, fingerprint: fingerprintOf(join(staging, name)) as string }));
    await inTurn(directory, async () => {
      const own = new OwnFiles(directory);
      await prepare?.(own);
      own.receive(staging, arrivals);
    });
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
