import { InputError } from "../../errors.ts";
import type { Variable } from "../compiler/syntax.ts";
import { type DeviceBuffer, DeviceLost, type Engine, type Grid, type Kernel } from "../engine.ts";
import { compilingOnce, type Shader, withFiles } from "../shader.ts";

// The values of GPUBufferUsage, GPUMapMode and GPUShaderStage, which Node does not have as globals.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [0x1, 0x4, 0x8, 0x40, 0x80];
const COMPUTE = 0x4;

const PORTABLE_LANES = 32;

interface Allocation extends DeviceBuffer {
  buffer: GPUBuffer;
}

/** The device is sound, but Dawn or the driver will not compile one of a study's kernels. */
export class KernelRejected extends InputError {
  constructor(readonly reason: string) {
    super(`${reason}. Use --engine cpu.`);
  }
}

/** Runs WGSL on a WebGPU adapter, through Dawn. */
export class WebGpuEngine implements Engine {
  readonly name = "gpu";
  readonly device: string;
  readonly concurrency: number;
  readonly largestBuffer: number;
  readonly batchBytes = 2 ** 29;
  readonly laneSpeed = 1e8;
  private failure?: Error;

  /** `lanes` overrides the workgroup size, and must be a power of two. */
  static async open(adapter: GPUAdapter, lanes?: number): Promise<WebGpuEngine> {
    const { subgroupMinSize, subgroupMaxSize } = adapter.info;
    const subgroup =
      adapter.features.has("subgroups") && subgroupMinSize === subgroupMaxSize ? subgroupMinSize : undefined;
    const size = lanes ?? subgroup ?? PORTABLE_LANES;
    const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
    const gpu = await adapter.requestDevice({
      requiredFeatures: size === subgroup ? ["subgroups"] : [],
      requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
    });
    return new WebGpuEngine(gpu, adapter.info, size);
  }

  private constructor(
    private readonly gpu: GPUDevice,
    info: GPUAdapterInfo,
    readonly lanes: number,
  ) {
    this.device = `${info.device} (${info.description})`;
    this.concurrency = info.isFallbackAdapter ? 8 : 1024;
    this.largestBuffer = Math.min(gpu.limits.maxBufferSize, gpu.limits.maxStorageBufferBindingSize, 2 ** 30);
    gpu.lost.then(({ message }) => {
      this.failure ??= new DeviceLost(`The GPU was lost: ${message}`);
    });
    this.watchForErrors();
  }

  readonly compile = compilingOnce(async (shader, entryPoint): Promise<Kernel> => {
    const variables = shader.bindingsOf(entryPoint);
    const entries = variables.map(layoutEntry);
    const { layout, pipeline } = await this.pipelineOf(shader, entryPoint, entries).catch((error: Error) => {
      const [said] = error.message.trim().split("\n");
      throw this.failure ?? new KernelRejected(`The kernel ${entryPoint} does not compile on ${this.device}: ${said}`);
    });
    const dispatch = async (grid: Grid, buffers: DeviceBuffer[]): Promise<void> => {
      const bound = entries.map(({ binding }, i) => ({
        binding,
        resource: { buffer: (buffers[i] as Allocation).buffer },
      }));
      this.submit((commands) => {
        const pass = commands.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, this.gpu.createBindGroup({ layout, entries: bound }));
        pass.dispatchWorkgroups(...grid);
        pass.end();
      });
    };
    return { bindings: variables.map(({ name }) => name), dispatch };
  });

  private readonly shaderModule = compilingOnce(async (shader: Shader): Promise<GPUShaderModule> => {
    const subgroups = this.gpu.features.has("subgroups");
    const header = `${subgroups ? "enable subgroups; diagnostic(off, subgroup_uniformity);" : ""} const W = ${this.lanes}u;`;
    const files = withFiles(shader.files, [subgroups ? "engine/reduce-subgroup.wgsl" : "engine/reduce-portable.wgsl"]);
    const code = [header, ...files.map(({ text }) => text)].join("\n");
    return this.validated(() => this.gpu.createShaderModule({ code }));
  });

  private async pipelineOf(shader: Shader, entryPoint: string, entries: GPUBindGroupLayoutEntry[]) {
    await this.throwIfFailed();
    const layout = await this.validated(() => this.gpu.createBindGroupLayout({ entries }));
    const pipeline = await this.gpu.createComputePipelineAsync({
      label: entryPoint,
      layout: await this.validated(() => this.gpu.createPipelineLayout({ bindGroupLayouts: [layout] })),
      compute: { module: await this.shaderModule(shader, ""), entryPoint },
    });
    return { layout, pipeline };
  }

  /** An object that is invalid spoils only its own kernel, so its error is kept from `throwIfFailed`. */
  private async validated<T>(create: () => T): Promise<T> {
    this.gpu.pushErrorScope("validation");
    const created = create();
    const error = await this.gpu.popErrorScope();
    if (error) throw new Error(error.message);
    return created;
  }

  allocate(bytes: number): Allocation {
    return { bytes, buffer: this.gpu.createBuffer({ size: bytes, usage: STORAGE | UNIFORM | COPY_SRC | COPY_DST }) };
  }

  write(target: DeviceBuffer, data: ArrayBufferView): void {
    this.gpu.queue.writeBuffer((target as Allocation).buffer, 0, data.buffer, data.byteOffset, data.byteLength);
  }

  async read(source: DeviceBuffer, bytes: number): Promise<ArrayBuffer> {
    const staging = this.gpu.createBuffer({ size: bytes, usage: MAP_READ | COPY_DST });
    this.submit((commands) => commands.copyBufferToBuffer((source as Allocation).buffer, 0, staging, 0, bytes));
    try {
      await staging.mapAsync(MAP_READ);
      return staging.getMappedRange().slice(0);
    } finally {
      staging.destroy();
      await this.throwIfFailed();
    }
  }

  free(allocation: DeviceBuffer): void {
    (allocation as Allocation).buffer.destroy();
  }

  async close(): Promise<void> {
    this.gpu.destroy();
  }

  private submit(record: (commands: GPUCommandEncoder) => void): void {
    const commands = this.gpu.createCommandEncoder();
    record(commands);
    this.gpu.queue.submit([commands.finish()]);
  }

  private watchForErrors(): void {
    for (const filter of ["validation", "out-of-memory", "internal"] as const) this.gpu.pushErrorScope(filter);
  }

  /** WebGPU skips a failed command and carries on, so no result is trusted until this has passed. */
  private async throwIfFailed(): Promise<void> {
    const errors = Promise.all([0, 1, 2].map(() => this.gpu.popErrorScope()));
    this.watchForErrors();
    for (const error of await errors)
      if (error) this.failure ??= new DeviceLost(`The GPU refused a command: ${error.message}`);
    if (this.failure) throw this.failure;
  }
}

function layoutEntry({ attributes, space: [space, access] }: Variable): GPUBindGroupLayoutEntry {
  const [index] = attributes.get("binding") ?? [];
  const type = space === "uniform" ? "uniform" : access === "read_write" ? "storage" : "read-only-storage";
  return { binding: Number(index.kind === "literal" && index.text), visibility: COMPUTE, buffer: { type } };
}
