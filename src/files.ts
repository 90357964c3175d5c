/** Writing in a folder that other processes, on other machines, use at once, with no file locks. */

import { randomBytes } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import stubborn from "stubborn-fs";
import { InputError } from "./errors.ts";

const PARTIAL = /^\.partial-(\w*)-(\d+)-[\da-f]{12}$/;
const HOST = hostname().replace(/\W/g, "_");
const DAY_MS = 86_400_000;
/** A turn is a few renames, so one that lasts this long belongs to a process that was killed. */
const LONGEST_TURN_MS = 3000;

/** Tries again for a while, since Windows refuses as long as some readers have the file open. */
export const rename = (from: string, to: string): void =>
  stubborn.retry.renameSync({ timeout: LONGEST_TURN_MS / 2 })(from, to);

/** Stops where something else stands in the place of a directory, or of one above it. */
export function checkDirectory(path: string): void {
  if (existsSync(path) && statSync(path).isDirectory()) return;
  if (dirname(path) !== path) checkDirectory(dirname(path));
  // Another process may have made it by now.
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new InputError(`${path} is a file, where ranef needs a folder. Move it away, or name another folder.`);
}

/** A name for something unfinished, which tells who is writing it. */
export const partialIn = (directory: string): string =>
  join(directory, `.partial-${HOST}-${process.pid}-${randomBytes(6).toString("hex")}`);

/** Readers see the whole file or none. With `flush` it also outlives a power cut. */
export function writeAtomically(directory: string, name: string, content: string | Uint8Array, flush = true): void {
  const partial = partialIn(directory);
  try {
    writeFileSync(partial, content, { flush });
    rename(partial, join(directory, name));
  } catch (error) {
    throw Object.assign(error as Error, { message: `Cannot write to ${directory}: ${(error as Error).message}` });
  } finally {
    rmSync(partial, { force: true });
  }
}

/** Removes what killed processes left unfinished. */
export function removeAbandoned(directory: string): void {
  for (const name of readdirSync(directory)) {
    const [, host, pid] = PARTIAL.exec(name) ?? [];
    if (!pid) continue;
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
  checkDirectory(marker);
  // Clocks differ between machines, so a marker's age is how long it has been seen here.
  for (let [seen, since] = [0, 0]; !mkdirSync(marker, { recursive: true }); await setTimeout(20)) {
    const made = statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (made !== seen) [seen, since] = [made, performance.now()];
    if (performance.now() - since > LONGEST_TURN_MS) release(marker);
  }
  try {
    return await action();
  } finally {
    release(marker);
  }
}

/** A marker is empty, so one that holds anything is the user's. */
function release(marker: string): void {
  try {
    rmdirSync(marker);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT")
      throw new InputError(`${marker} is in the way, and is not ranef's. Move it away, or write to another folder.`);
  }
}
