import { mapValues } from "../collections.ts";
import type { DeviceBuffer, Engine } from "./engine.ts";
import type { Fields, RecordLayout } from "./records.ts";
import type { Shader } from "./shader.ts";

/** WebGPU wants room for one element even in an empty array. */
const FEWEST_WORDS = 16;

/** One shader on one engine, with a buffer for each of its bindings, by name. */
export class Workspace {
  private readonly buffers = new Map<string, DeviceBuffer>();

  constructor(
    readonly engine: Engine,
    readonly shader: Shader,
    /** Lends the bindings that this workspace does not set itself. */
    private readonly lender?: Workspace,
  ) {}

  /** Makes room for so many 32-bit words. Growing a binding loses its contents. */
  reserve(binding: string, words: number): DeviceBuffer {
    const bytes = 16 * Math.ceil(Math.max(words, FEWEST_WORDS) / 4);
    const present = this.buffers.get(binding);
    if (present && present.bytes >= bytes) return present;
    if (present) this.engine.free(present);
    this.buffers.delete(binding);
    const buffer = this.engine.allocate(bytes);
    this.buffers.set(binding, buffer);
    return buffer;
  }

  /** Makes room for a batch, given the words that one slot takes in each of some bindings. */
  reserveFor(slots: number, words: Record<string, number>): void {
    for (const [binding, each] of Object.entries(words)) this.reserve(binding, slots * each);
  }

  /** The words of so many records in each of some bindings. */
  wordsOf(records: Record<string, number>): Record<string, number> {
    return mapValues(records, (count, binding) => count * this.layout(binding).words);
  }

  set(binding: string, data: ArrayBufferView | Fields | Fields[]): void {
    const words = ArrayBuffer.isView(data) ? data : this.layout(binding).pack([data].flat());
    this.engine.write(this.reserve(binding, words.byteLength / 4), words);
  }

  /** Compiles entry points side by side, ahead of their first dispatch. */
  async prepare(entries: string[]): Promise<void> {
    await Promise.all(entries.map((entry) => this.engine.compile(this.shader, entry)));
  }

  async dispatch(entry: string, x: number, y = 1): Promise<void> {
    const kernel = await this.engine.compile(this.shader, entry);
    const buffers = kernel.bindings.map((binding) => this.buffer(binding));
    await kernel.dispatch([x, y], buffers);
  }

  /** A dispatch in which each lane takes one of a slot's items. */
  dispatchOver(entry: string, items: number, slots = 1): Promise<void> {
    return this.dispatch(entry, Math.ceil(items / this.engine.lanes), slots);
  }

  async readFloats(binding: string, words: number): Promise<Float32Array> {
    return new Float32Array(await this.read(binding, words));
  }

  read(binding: string, words: number): Promise<ArrayBuffer> {
    return this.engine.read(this.buffer(binding), 4 * words);
  }

  /** All that some bindings hold, which `set` can put back. */
  async contents(bindings: string[]): Promise<Record<string, Uint8Array>> {
    const contents: Record<string, Uint8Array> = {};
    for (const binding of bindings)
      contents[binding] = new Uint8Array(await this.read(binding, this.buffer(binding).bytes / 4));
    return contents;
  }

  /** The first records of an array of structs, as columns. */
  async readRecords(binding: string, count: number): Promise<Record<string, Float64Array>> {
    const layout = this.layout(binding);
    return layout.unpack(await this.read(binding, count * layout.words));
  }

  layout(binding: string): RecordLayout {
    return this.shader.layoutOf(binding);
  }

  release(): void {
    for (const buffer of this.buffers.values()) this.engine.free(buffer);
    this.buffers.clear();
  }

  private buffer(binding: string): DeviceBuffer {
    const buffer = this.buffers.get(binding) ?? this.lender?.buffer(binding);
    if (!buffer) throw new Error(`the binding ${binding} was never set`);
    return buffer;
  }
}
