import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Piscina } from "piscina";
import { LANES, SPARE_BYTES } from "../compiler/ir.ts";
import type { DeviceBuffer, Engine, Grid, Kernel } from "../engine.ts";
import { compilingOnce, type Shader } from "../shader.ts";
import { allottedThreads } from "../threads.ts";
import { cached } from "./cache.ts";
import type { Binary, Program } from "./compile.ts";
import { type Allocation, Heap } from "./heap.ts";
import type { Task } from "./worker.ts";

/** Each thread comes back for work about this often in a dispatch, which evens out their loads. */
const SHARES_PER_THREAD = 64;

const { resolve } = createRequire(import.meta.url);

type Compiled = Binary & { module: WebAssembly.Module };

/** Runs WGSL as WebAssembly SIMD, with workgroups spread over worker threads. */
export class WasmEngine implements Engine {
  readonly name = "cpu";
  readonly device: string;
  readonly lanes = LANES;
  readonly largestBuffer = 2 ** 30;
  readonly batchBytes: number;
  readonly laneSpeed = 4e9;
  private readonly heap = new Heap();
  private readonly pool: Piscina<Task, void>;
  /** Compiling can take a minute, during which the main thread must still hear a signal. */
  private compiler?: Piscina<Program, Binary>;
  /** How many kernels it has loaded. */
  kernels = 0;

  constructor(readonly concurrency = allottedThreads()) {
    this.device = `WebAssembly SIMD, ${concurrency} thread${concurrency === 1 ? "" : "s"}`;
    this.batchBytes = Math.min(concurrency * 2 ** 24, 2 ** 29);
    this.pool = new Piscina({
      filename: resolve("#worker"),
      workerData: { memory: this.heap.memory },
      minThreads: concurrency,
      maxThreads: concurrency,
      recordTiming: false,
    });
  }

  readonly compile = compilingOnce(async (shader, entry): Promise<Kernel> => {
    const compiled = await this.load(shader, entry);
    const id = this.kernels++;
    return { bindings: compiled.bindings, dispatch: (grid, buffers) => this.dispatch(id, compiled, grid, buffers) };
  });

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
    await Promise.all([this.pool.destroy(), this.compiler?.destroy()]);
  }

  private async load(shader: Shader, entry: string): Promise<Compiled> {
    // Node 24 does not count compiling WebAssembly as pending work, and would exit during it.
    const pending = setInterval(() => {}, 1000);
    try {
      const binary = await cached(shader, entry, () => {
        this.compiler ??= new Piscina({
          filename: resolve("#compiler"),
          // A larger nursery costs 30 MB, and saves no time.
          resourceLimits: { maxYoungGenerationSizeMb: 4 },
          minThreads: 1,
          maxThreads: 1,
          recordTiming: false,
        });
        return this.compiler.run({ files: shader.files, entry });
      });
      return { ...binary, module: await optimised(binary.code) };
    } finally {
      clearInterval(pending);
    }
  }

  private async dispatch(id: number, { module, scratchBytes }: Compiled, grid: Grid, buffers: DeviceBuffer[]) {
    const groups = grid[0] * grid[1];
    const table = this.heap.allocate(4 * buffers.length + 4);
    this.write(
      table,
      Uint32Array.from(buffers, (buffer) => (buffer as Allocation).address),
    );
    const scratches = Array.from({ length: Math.min(this.concurrency, groups) }, () =>
      this.heap.allocate(SPARE_BYTES + scratchBytes),
    );
    const next = new Uint32Array(new SharedArrayBuffer(4));
    const share = Math.ceil(groups / (SHARES_PER_THREAD * this.concurrency));
    const task = { id, module, grid, bindings: table.address, next, share };
    await Promise.all(scratches.map(({ address }) => this.pool.run({ ...task, scratch: address + SPARE_BYTES })));
    for (const allocation of [table, ...scratches]) this.heap.free(allocation);
  }
}

/** V8 starts on a baseline compiler and cannot leave it in mid-call, and one call here can be a whole fit. */
function optimised(binary: Uint8Array): Promise<WebAssembly.Module> {
  setFlagsFromString("--no-liftoff");
  setFlagsFromString("--no-wasm-lazy-compilation");
  return WebAssembly.compile(binary as Uint8Array<ArrayBuffer>);
}
