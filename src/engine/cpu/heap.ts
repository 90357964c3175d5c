import type { DeviceBuffer } from "../engine.ts";

export interface Allocation extends DeviceBuffer {
  readonly address: number;
}

const PAGE = 65_536;
const MOST_PAGES = 65_536;
/** Idle lanes of a vector load read a little past a buffer's ends, so the heap has a margin at both of its own. */
const MARGIN = PAGE;
/** Buffers start on a cache line, so that threads do not share one by accident. */
const ALIGNMENT = 64;

/** A first-fit allocator for the memory that all threads share. */
export class Heap {
  readonly memory = new WebAssembly.Memory({ initial: 2, maximum: MOST_PAGES, shared: true });
  /** In order of address. */
  private readonly live: Allocation[] = [];

  allocate(bytes: number): Allocation {
    let address = MARGIN;
    let index = 0;
    for (; index < this.live.length && address + bytes > this.live[index].address; index++) {
      address = Math.ceil((this.live[index].address + this.live[index].bytes) / ALIGNMENT) * ALIGNMENT;
    }
    const pages = Math.ceil((address + bytes + MARGIN) / PAGE);
    if (pages > MOST_PAGES) throw new Error("the cpu engine is out of memory: WebAssembly has 4 GiB");
    const shortfall = pages - this.memory.buffer.byteLength / PAGE;
    if (shortfall > 0) this.memory.grow(shortfall);
    const allocation = { address, bytes };
    this.live.splice(index, 0, allocation);
    return allocation;
  }

  free(allocation: Allocation): void {
    this.live.splice(this.live.indexOf(allocation), 1);
  }

  view({ address, bytes }: Allocation): Uint8Array {
    return new Uint8Array(this.memory.buffer, address, bytes);
  }
}
