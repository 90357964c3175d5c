import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import envPaths from "env-paths";
import { digest } from "../../digest.ts";
import { writeAtomically } from "../../files.ts";
import { versionOf } from "../code-version.ts";
import type { Shader } from "../shader.ts";
import type { Binary } from "./compile.ts";

const MOST_FILES = 1000;
const KERNEL_FILE = /^[\da-f]{32}\.kernel/;

export function cacheDirectory(): string | undefined {
  const directory = process.env.RANEF_CACHE || envPaths("ranef", { suffix: "" }).cache;
  return directory === "off" ? undefined : directory;
}

/** Looks a kernel up by its source and the compiler's version, or else compiles it and keeps it. */
export async function cached({ files }: Shader, entry: string, compile: () => Promise<Binary>): Promise<Binary> {
  const directory = cacheDirectory();
  if (!directory) return compile();
  const file = join(directory, `${digest(JSON.stringify([versionOf(["engine/cpu"]), entry, files]))}.kernel`);
  const found = attempt(() => read(file));
  if (found) return found;
  const binary = await compile();
  attempt(() => write(directory, file, binary));
  return binary;
}

/** The cache only saves time, so one that is absent, damaged or read-only is no fault. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function read(file: string): Binary | undefined {
  const [checksum, text] = readFileSync(file, "utf8").split("\n");
  const { code, ...rest } = JSON.parse(text);
  return digest(text) === checksum ? { ...rest, code: Buffer.from(code, "base64") } : undefined;
}

function write(directory: string, file: string, binary: Binary): void {
  const text = JSON.stringify({ ...binary, code: Buffer.from(binary.code).toString("base64") });
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeAtomically(directory, basename(file), `${digest(text)}\n${text}`, false);
  const paths = readdirSync(directory)
    .filter((name) => KERNEL_FILE.test(name))
    .map((name) => join(directory, name));
  if (paths.length <= MOST_FILES) return;
  const byAge = paths.map((path) => ({ path, written: statSync(path).mtimeMs })).sort((a, b) => a.written - b.written);
  for (const { path } of byAge.slice(0, MOST_FILES / 2)) rmSync(path, { force: true });
}
