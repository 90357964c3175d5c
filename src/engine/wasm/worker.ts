import { workerData } from "node:worker_threads";
import type { Grid } from "../engine.ts";

export interface Task {
  id: number;
  module: WebAssembly.Module;
  grid: Grid;
  bindings: number;
  scratch: number;
  /** The next workgroup that no thread has taken, and how many a thread takes at once. */
  next: Uint32Array;
  share: number;
}

type Workgroup = (bindings: number, scratch: number, x: number, y: number) => void;

const instances = new Map<number, Workgroup>();

export default function runWorkgroups({
  id,
  module,
  grid: [width, height],
  bindings,
  scratch,
  next,
  share,
}: Task): void {
  const workgroup =
    instances.get(id) ?? (new WebAssembly.Instance(module, { ranef: workerData }).exports.workgroup as Workgroup);
  instances.set(id, workgroup);
  const count = width * height;
  for (let first = Atomics.add(next, 0, share); first < count; first = Atomics.add(next, 0, share)) {
    const end = Math.min(first + share, count);
    for (let group = first; group < end; group++)
      workgroup(bindings, scratch, group % width, Math.floor(group / width));
  }
}
