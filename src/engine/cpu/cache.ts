import { closeSync, fstatSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";
import { digest } from "../../digest.ts";
import { writeAtomically } from "../../files.ts";
import { versionOf } from "../code-version.ts";

const MOST_FILES = 1000;
const WRITABLE_BY_OTHERS = 0o022;
const KERNEL_FILE = /^[\da-f]{32}\.kernel/;

export function cacheDirectory(): string | undefined {
  const directory = process.env.RANEF_CACHE || envPaths("ranef", { suffix: "" }).cache;
  return directory === "off" ? undefined : directory;
}

/** One kernel's place in the cache, by all that its code depends on besides ranef's compiler. */
export class CacheEntry<Kept extends { code: Uint8Array }> {
  private readonly directory = cacheDirectory();
  private readonly name: string;

  constructor(key: unknown) {
    this.name = `${digest(JSON.stringify([versionOf(["engine/cpu"]), key]))}.kernel`;
  }

  read(): Kept | undefined {
    const { directory } = this;
    return directory ? attempt(() => read(join(directory, this.name))) : undefined;
  }

  write(kept: Kept): Kept {
    const { directory } = this;
    if (directory) attempt(() => write(directory, this.name, kept));
    return kept;
  }
}

/** The cache only saves time, so one that is absent, damaged or read-only is no fault. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** It is run as this user, so a file that another could have written is passed over. */
function read<Kept>(file: string): Kept | undefined {
  const descriptor = openSync(file, "r");
  const [{ uid, mode }, contents] = [fstatSync(descriptor), readFileSync(descriptor, "utf8")];
  closeSync(descriptor);
  if (process.getuid && (uid !== process.getuid() || mode & WRITABLE_BY_OTHERS)) return undefined;
  const [checksum, text] = contents.split("\n");
  const { code, ...rest } = JSON.parse(text);
  return digest(text) === checksum ? { ...rest, code: Buffer.from(code, "base64") } : undefined;
}

function write(directory: string, name: string, binary: { code: Uint8Array }): void {
  const text = JSON.stringify({ ...binary, code: Buffer.from(binary.code).toString("base64") });
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeAtomically(directory, name, `${digest(text)}\n${text}`, false, 0o600);
  const paths = readdirSync(directory)
    .filter((name) => KERNEL_FILE.test(name))
    .map((name) => join(directory, name));
  if (paths.length <= MOST_FILES) return;
  const byAge = paths.map((path) => ({ path, written: statSync(path).mtimeMs })).sort((a, b) => a.written - b.written);
  for (const { path } of byAge.slice(0, MOST_FILES / 2)) rmSync(path, { force: true });
}
