import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Piscina } from "piscina";
import { LANES, SPARE_BYTES } from "../compiler/ir.ts";
import type { DeviceBuffer, Engine, Grid, Kernel } from "../engine.ts";
import type { Target } from "../native/prelude.ts";
import { INSTRUCTION_SETS } from "../native/prelude.ts";
import type { Upgradable } from "../native/upgrades.ts";
import { Upgrades } from "../native/upgrades.ts";
import type { Program } from "../program.ts";
import { compilingOnce } from "../shader.ts";
import { allottedThreads } from "../threads.ts";
import type { Binary } from "../wasm/compile.ts";
import { CacheEntry } from "./cache.ts";
import { type Allocation, Heap } from "./heap.ts";
import type { Spent, Task } from "./worker.ts";

/** Each thread comes back for work about this often in a dispatch, which evens out their loads. */
const SHARES_PER_THREAD = 64;

/** In one vector of any instruction set. */
const MOST_GROUPS = INSTRUCTION_SETS[0].groups;

const { resolve } = createRequire(import.meta.url);

type Compiled = Binary & { id: number; module: WebAssembly.Module; along: Record<Target["axis"], Upgradable> };

/** Runs WGSL as WebAssembly SIMD, or as native code once that is built, with workgroups spread over worker threads. */
export class CpuEngine implements Engine {
  readonly name = "cpu";
  readonly device: string;
  readonly concurrency: number;
  readonly lanes = LANES;
  readonly largestBuffer = 2 ** 30;
  readonly batchBytes: number;
  readonly laneSpeed = 4e9;
  private readonly heap = new Heap();
  private readonly pool: Piscina<Task, Spent>;
  /** Compiling can take a minute, during which the main thread must still hear a signal. */
  private compiler?: Piscina;
  private readonly upgrades: Upgrades;
  /** How many kernels it has loaded. */
  kernels = 0;

  /** With `waitsForNative`, every kernel is built before it runs, as tests and benchmarks of native code need. */
  constructor(
    readonly threads = allottedThreads(),
    private readonly waitsForNative = false,
  ) {
    this.concurrency = threads * MOST_GROUPS;
    this.upgrades = new Upgrades(threads, (program, target) => this.inThread({ program, target }));
    this.device = `WebAssembly SIMD, ${threads} thread${threads === 1 ? "" : "s"}`;
    this.batchBytes = Math.min(threads * 2 ** 24, 2 ** 29);
    this.pool = new Piscina({
      filename: resolve("#worker"),
      workerData: { memory: this.heap.memory },
      minThreads: threads,
      maxThreads: threads,
      recordTiming: false,
    });
  }

  readonly compile = compilingOnce(async (shader, entry): Promise<Kernel> => {
    const compiled = await this.load({ files: shader.files, entry });
    return { bindings: compiled.bindings, dispatch: (grid, buffers) => this.dispatch(compiled, grid, buffers) };
  });

  foresee(seconds: number): void {
    this.upgrades.remaining = seconds;
  }

  settled(): Promise<boolean> {
    return this.upgrades.finish();
  }

  allocate(bytes: number): DeviceBuffer {
    return this.heap.allocate(bytes);
  }

  write(buffer: DeviceBuffer, data: ArrayBufferView): void {
    this.heap.view(buffer as Allocation).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  }

  async read(buffer: DeviceBuffer, bytes: number): Promise<ArrayBuffer> {
    return this.heap.view(buffer as Allocation).slice(0, bytes).buffer;
  }

  free(buffer: DeviceBuffer): void {
    this.heap.free(buffer as Allocation);
  }

  async close(): Promise<void> {
    await Promise.all([this.pool.destroy(), this.compiler?.destroy(), this.upgrades.close()]);
  }

  private inThread<Result>(order: { program: Program; target?: Target }): Promise<Result> {
    this.compiler ??= new Piscina({
      filename: resolve("#compiler"),
      // A larger nursery costs 30 MB, and saves no time.
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
      minThreads: 1,
      maxThreads: 1,
      recordTiming: false,
    });
    return this.compiler.run(order);
  }

  private async load(program: Program): Promise<Compiled> {
    // Node 24 does not count compiling WebAssembly as pending work, and would exit during it.
    const pending = setInterval(() => {}, 1000);
    try {
      const entry = new CacheEntry<Binary>(program);
      const binary = entry.read() ?? entry.write(await this.inThread({ program }));
      const form = (axis: Target["axis"]): Upgradable => ({ program, axis, length: binary.length, seconds: 0 });
      return {
        ...binary,
        along: { x: form("x"), y: form("y") },
        id: this.kernels++,
        module: await optimised(binary.code),
      };
    } finally {
      clearInterval(pending);
    }
  }

  private async dispatch(
    { id, module, scratchBytes, along }: Compiled,
    grid: Grid,
    buffers: DeviceBuffer[],
  ): Promise<void> {
    const [[width, height], { threads }] = [grid, this];
    // Slots have more in common than the items of one slot have, so they stand side by side unless they are too few.
    const kernel = along[height >= Math.min(width, MOST_GROUPS) ? "y" : "x"];
    const [length, lines] = kernel.axis === "x" ? grid : [height, width];
    // With a thread for each workgroup, wider vectors would gain nothing.
    const isWide = width * height > threads;
    if (this.waitsForNative && !kernel.native) await this.upgrades.upgrade(kernel);
    const isFaster = this.waitsForNative || (isWide && kernel.native?.race.isNativeFaster);
    const native = isFaster === false ? undefined : kernel.native;
    const turn = native && !isFaster ? native.race.turn++ : undefined;
    const groups = native?.groups ?? 1;
    const count = Math.ceil(length / groups) * lines;
    const table = this.heap.allocate(4 * buffers.length + 4);
    this.write(
      table,
      Uint32Array.from(buffers, (buffer) => (buffer as Allocation).address),
    );
    const scratches = Array.from({ length: Math.min(threads, count) }, () =>
      this.heap.allocate(SPARE_BYTES + groups * scratchBytes),
    );
    const next = new Uint32Array(new SharedArrayBuffer(4));
    const share = Math.ceil(count / (SHARES_PER_THREAD * threads));
    const task = {
      id,
      module,
      addon: native?.file,
      turn,
      axis: kernel.axis,
      length,
      lines,
      groups,
      bindings: table.address,
      next,
      share,
    };
    const spent = await Promise.all(
      scratches.map(({ address }) => this.pool.run({ ...task, scratch: address + SPARE_BYTES })),
    );
    for (const allocation of [table, ...scratches]) this.heap.free(allocation);
    if (!isWide) return;
    for (const efforts of spent) {
      kernel.seconds += efforts[0].seconds;
      if (turn !== undefined) native?.race.add(efforts);
    }
    this.upgrades.consider(kernel);
  }
}

/** V8 starts on a baseline compiler and cannot leave it in mid-call, and one call here can be a whole fit. */
function optimised(binary: Uint8Array): Promise<WebAssembly.Module> {
  setFlagsFromString("--no-liftoff");
  setFlagsFromString("--no-wasm-lazy-compilation");
  return WebAssembly.compile(binary as Uint8Array<ArrayBuffer>);
}
