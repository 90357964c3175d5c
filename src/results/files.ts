/** Writing in a folder that other processes, on other machines, use at once, with no file locks. */

import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

const PREFIX = ".partial-";
const HOST = hostname().replace(/\W/g, "_");
const DAY_MS = 86_400_000;
/** A turn is a few renames, so one that lasts this long belongs to a process that was killed. */
const LONGEST_TURN_MS = 3000;

/** A name for something unfinished, which tells who is writing it. */
export const partialIn = (directory: string): string =>
  join(directory, `${PREFIX}${HOST}-${process.pid}-${randomBytes(6).toString("hex")}`);

/** Readers see the whole file or none. With `flush` it also outlives a power cut. */
export function writeAtomically(directory: string, name: string, content: string | Uint8Array, flush = true): void {
  const partial = partialIn(directory);
  try {
    writeFileSync(partial, content, { flush });
    renameSync(partial, join(directory, name));
  } catch (error) {
    throw Object.assign(error as Error, { message: `Cannot write to ${directory}: ${(error as Error).message}` });
  } finally {
    rmSync(partial, { force: true });
  }
}

/** Removes what killed processes left unfinished. */
export function removeAbandoned(directory: string): void {
  for (const name of readdirSync(directory).filter((each) => each.startsWith(PREFIX))) {
    const [host, pid] = name.slice(PREFIX.length).split("-");
    const path = join(directory, name);
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (age > DAY_MS || (host === HOST && !isAlive(Number(pid)))) rmSync(path, { recursive: true, force: true });
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Lets one process at a time run `action`. Making a directory is atomic on shared file systems too. */
export async function inTurn<T>(directory: string, action: () => Promise<T>): Promise<T> {
  const marker = join(directory, ".publishing");
  // Clocks differ between machines, so a marker's age is how long it has been seen here.
  for (let [seen, since] = [0, 0]; !mkdirSync(marker, { recursive: true }); await setTimeout(20)) {
    const made = statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (made !== seen) [seen, since] = [made, performance.now()];
    if (performance.now() - since > LONGEST_TURN_MS) rmSync(marker, { recursive: true, force: true });
  }
  try {
    return await action();
  } finally {
    rmSync(marker, { recursive: true, force: true });
  }
}
