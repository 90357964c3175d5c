import { workerData } from "node:worker_threads";
import { remembered } from "../../collections.ts";
import type { Grid } from "../engine.ts";

export interface Task {
  id: number;
  module: WebAssembly.Module;
  /** The file of its native code, to run in place of the module. */
  addon?: string;
  grid: Grid;
  bindings: number;
  scratch: number;
  /** The next workgroup that no thread has taken, and how many a thread takes at once. */
  next: Uint32Array;
  share: number;
}

/** Runs the workgroups from `first` up to `end`. */
type Runner = (task: Task, first: number, end: number) => void;

const runners = new Map<number | string, Runner>();

function fromModule(module: WebAssembly.Module): Runner {
  const workgroup = new WebAssembly.Instance(module, { ranef: workerData }).exports.workgroup as (
    ...args: number[]
  ) => void;
  return ({ bindings, scratch, grid: [width] }, first, end) => {
    for (let group = first; group < end; group++)
      workgroup(bindings, scratch, group % width, Math.floor(group / width));
  };
}

/** Its arguments are as native/loader.c takes them. */
function fromAddon(file: string): Runner {
  const addon = { exports: (_memory: Uint32Array, _share: Uint32Array): void => {} };
  process.dlopen(addon, file);
  const share = new Uint32Array(new SharedArrayBuffer(20));
  return ({ bindings, scratch, grid: [width] }, first, end) => {
    share.set([bindings, scratch, width, first, end]);
    addon.exports(new Uint32Array(workerData.memory.buffer), share);
  };
}

/** Returns the seconds that it took. */
export default function runWorkgroups(task: Task): number {
  const { id, module, addon, grid, next, share } = task;
  const run = remembered(runners, addon ?? id, () => (addon ? fromAddon(addon) : fromModule(module)));
  const [count, begun] = [grid[0] * grid[1], performance.now()];
  for (let first = Atomics.add(next, 0, share); first < count; first = Atomics.add(next, 0, share))
    run(task, first, Math.min(first + share, count));
  return (performance.now() - begun) / 1000;
}
