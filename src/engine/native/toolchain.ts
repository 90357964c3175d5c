/** The system's C compiler, which ranef uses where there is one and never needs. */

import { type ChildProcess, execFile, type SpawnOptions, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { InstructionSet } from "./prelude.ts";
import { INSTRUCTION_SETS } from "./prelude.ts";

const FLAGS = [
  ...["-O1", "-shared", "-fPIC", "-pipe", "-w", "-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv"],
  ...(process.platform === "darwin" ? ["-undefined", "dynamic_lookup"] : []),
];

export const loaderCode = (): string => readFileSync(createRequire(import.meta.url).resolve("#loader"), "utf8");

export class Toolchain {
  /** Only this user can write here, and it goes with the engine. */
  readonly directory = mkdtempSync(join(tmpdir(), "ranef-native-"));
  private readonly running = new Set<ChildProcess>();
  private builds = 0;

  /** Undefined where no compiler answers, or the processor has no vectors wider than WebAssembly's. */
  static async find(): Promise<Toolchain | undefined> {
    const wanted = process.env.RANEF_NATIVE;
    if (wanted === "off" || process.platform === "win32") return undefined;
    const macros = await new Promise<string>((resolve) =>
      execFile("cc", ["-march=native", "-dM", "-E", "-x", "c", "/dev/null"], (_, text) => resolve(text)),
    );
    const set = INSTRUCTION_SETS.find(
      ({ name, macros: needed }) => (wanted ?? name) === name && needed.every((macro) => macros.includes(macro)),
    );
    return set && new Toolchain(set, macros);
  }

  /** `macros` tell the compiler's version and the processor's features. */
  private constructor(
    readonly set: InstructionSet,
    readonly macros: string,
  ) {
    process.once("exit", this.close);
  }

  /** The addon of a kernel's C. */
  build(kernel: string): Promise<Buffer> {
    const file = join(this.directory, `${this.builds++}.so`);
    return new Promise((resolve, reject) => {
      // In a group of its own, so that all its stages can be stopped together.
      const options = {
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
        env: { ...process.env, TMPDIR: this.directory },
      } satisfies SpawnOptions;
      const child = spawn("cc", [...FLAGS, ...this.set.flags, "-o", file, "-x", "c", "-"], options);
      this.running.add(child);
      child.on("error", reject).on("close", (code) => {
        this.running.delete(child);
        if (code === 0) resolve(readFile(file));
        else reject(new Error(`cc ended with ${code}`));
      });
      child.stdin?.on("error", reject).end(`${kernel}${loaderCode()}`);
    });
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    for (const { pid, exitCode } of this.running) if (pid && exitCode === null) process.kill(-pid, "SIGKILL");
    this.running.clear();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 3 });
  };
}
