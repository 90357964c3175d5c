import { workerData } from "node:worker_threads";
import { remembered } from "../../collections.ts";
import type { Effort } from "../native/race.ts";

/** The grid is so many lines along an axis, each cut into vectors of some workgroups. */
export interface Task {
  id: number;
  module: WebAssembly.Module;
  /** The file of its native code, where that is to run. In a race it takes turns with the module, from this turn on. */
  addon?: string;
  turn?: number;
  axis: "x" | "y";
  length: number;
  lines: number;
  groups: number;
  bindings: number;
  scratch: number;
  /** The next vector that no thread has taken, and how many a thread takes at once. */
  next: Uint32Array;
  share: number;
}

/** Of the module and of the addon. */
export type Spent = [Effort, Effort];

type Runner = (task: Task, first: number, end: number) => void;

const runners = new Map<number | string, Runner>();

function fromModule(module: WebAssembly.Module): Runner {
  const workgroup = new WebAssembly.Instance(module, { ranef: workerData }).exports.workgroup as (
    ...args: number[]
  ) => void;
  return ({ bindings, scratch, axis, length, lines, groups }, first, end) => {
    for (let vector = first; vector < end; vector++) {
      const [start, line] = [Math.floor(vector / lines) * groups, vector % lines];
      for (let place = start; place < Math.min(start + groups, length); place++)
        workgroup(bindings, scratch, axis === "x" ? place : line, axis === "x" ? line : place);
    }
  };
}

/** Its arguments are as native/loader.c takes them. */
function fromAddon(file: string): Runner {
  const addon = { exports: (_memory: Uint32Array, _share: Uint32Array): void => {} };
  process.dlopen(addon, file);
  const share = new Uint32Array(new SharedArrayBuffer(24));
  return ({ bindings, scratch, length, lines }, first, end) => {
    share.set([bindings, scratch, length, lines, first, end]);
    addon.exports(new Uint32Array(workerData.memory.buffer), share);
  };
}

export default function runWorkgroups(task: Task): Spent {
  const { id, module, addon, turn, length, lines, groups, next, share } = task;
  const spent: Spent = [
    { seconds: 0, vectors: 0 },
    { seconds: 0, vectors: 0 },
  ];
  const count = Math.ceil(length / groups) * lines;
  for (let first = Atomics.add(next, 0, share); first < count; first = Atomics.add(next, 0, share)) {
    const file = turn === undefined || (turn + first / share) % 2 === 0 ? addon : undefined;
    const run = remembered(runners, file ?? id, () => (file ? fromAddon(file) : fromModule(module)));
    const [end, begun, own] = [Math.min(first + share, count), performance.now(), spent[Number(Boolean(file))]];
    run(task, first, end);
    own.seconds += (performance.now() - begun) / 1000;
    own.vectors += end - first;
  }
  return spent;
}
