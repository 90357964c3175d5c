/** Builds the native code of the kernels that a run spends its time in, while WebAssembly goes on with the same bits. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CacheEntry } from "../cpu/cache.ts";
import type { Program } from "../program.ts";
import type { Target } from "./prelude.ts";
import { Race } from "./race.ts";
import { loaderCode, Toolchain } from "./toolchain.ts";

/** A kernel, as it is dispatched on grids that are long in one axis. */
export interface Upgradable {
  program: Program;
  axis: Target["axis"];
  /** Its number of instructions, and the seconds that threads have spent in it. */
  length: number;
  seconds: number;
  /** Its addon, once that is ready, and the workgroups in one of its vectors. */
  native?: { file: string; groups: number; race: Race };
}

/** A compiler takes about this long to start, and for each instruction. */
const BUILD_SECONDS = { start: 0.5, instruction: 2e-4 };
/** Native code saves at least this share of a kernel's time. */
const SAVING = 0.5;
/** Looking for a compiler and in the cache is worth it once threads have spent so long. */
const FIRST_LOOK_SECONDS = 0.03;

export class Upgrades {
  /** Seconds of wall time that the run expects to go on for. */
  remaining = 0;
  private toolchain?: Promise<Toolchain | undefined>;
  private readonly tried = new Map<Upgradable, "cache" | "build">();
  private readonly begun = performance.now();
  private building = 0;
  private files = 0;
  private finished = 0;
  private latest?: Promise<unknown>;

  constructor(
    private readonly threads: number,
    private readonly toC: (program: Program, target: Target) => Promise<string>,
  ) {}

  /** Takes a kernel a step towards native code, where that will pay. */
  consider(kernel: Upgradable): void {
    const stage = this.tried.get(kernel);
    if (kernel.native || stage === "build" || kernel.seconds < FIRST_LOOK_SECONDS) return;
    const elapsed = (performance.now() - this.begun) / 1000;
    const cost = BUILD_SECONDS.start + BUILD_SECONDS.instruction * kernel.length;
    // With no word of what remains, a kernel is taken to run as long again as it has.
    const toCome = Math.max(kernel.seconds, (kernel.seconds / elapsed) * (this.remaining - cost));
    const isWorthBuilding = SAVING * toCome > cost && this.building < Math.ceil(this.threads / 2);
    if (stage && !isWorthBuilding) return;
    this.latest = Promise.all([this.latest, this.upgrade(kernel, isWorthBuilding).catch(() => {})]);
  }

  /** Builds every kernel that it has considered. Returns whether any has become native since it was last asked. */
  async finish(): Promise<boolean> {
    await this.latest;
    for (const [kernel, stage] of this.tried)
      if (!kernel.native && stage === "cache") await this.upgrade(kernel).catch(() => {});
    const before = this.finished;
    this.finished = this.files;
    return this.files > before;
  }

  /** Throws where the compiler fails. The kernel then stays as it is. */
  async upgrade(kernel: Upgradable, mayBuild = true): Promise<void> {
    this.tried.set(kernel, mayBuild ? "build" : "cache");
    this.building += Number(mayBuild);
    try {
      this.toolchain ??= Toolchain.find();
      const toolchain = await this.toolchain;
      if (!toolchain) return;
      const { set, macros, directory } = toolchain;
      const target = { set, axis: kernel.axis };
      const entry = new CacheEntry<{ code: Uint8Array }>([kernel.program, target, macros, loaderCode()]);
      const { code } =
        entry.read() ??
        (mayBuild ? entry.write({ code: await toolchain.build(await this.toC(kernel.program, target)) }) : {});
      if (!code) return;
      const file = join(directory, `${this.files++}.node`);
      writeFileSync(file, code);
      // A folder may forbid running code, which is better found here than in a dispatch.
      process.dlopen({ exports: {} }, file);
      kernel.native = { file, groups: set.groups, race: new Race() };
    } finally {
      this.building -= Number(mayBuild);
    }
  }

  async close(): Promise<void> {
    (await this.toolchain)?.close();
  }
}
