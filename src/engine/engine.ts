import type { Shader } from "./shader.ts";

export type EngineName = "gpu" | "cpu";

/** Memory on the device. Only the engine that allocated it can use it. */
export interface DeviceBuffer {
  readonly bytes: number;
}

/** Workgroups along x and y. Each is at most MOST_WORKGROUPS. */
export type Grid = [x: number, y: number];

const MOST_WORKGROUPS = 65_535;

/** The device can run nothing more. */
export class DeviceLost extends Error {}

export interface Kernel {
  /** Names of the bindings that `dispatch` needs, in order. */
  readonly bindings: string[];
  dispatch(grid: Grid, buffers: DeviceBuffer[]): Promise<void>;
}

/** Something that runs WGSL. Calls take effect in order, provided that each promise is awaited. */
export interface Engine {
  readonly name: EngineName;
  readonly device: string;
  /** The workgroup size, which every shader knows as `W`. */
  readonly lanes: number;
  /** How many workgroups keep the device busy. */
  readonly concurrency: number;
  /** Of the host, where the user may choose them. */
  readonly threads?: number;
  readonly largestBuffer: number;
  /** How many bytes one batch of replicates should use. */
  readonly batchBytes: number;
  /** A cautious figure for arithmetic operations per second in one lane, which bounds the length of a dispatch. */
  readonly laneSpeed: number;
  /** Tells it for how many seconds the work at hand is likely to go on. */
  foresee?(seconds: number): void;
  /** For benchmarks: does now what a long run would have done to speed its kernels. Returns whether there was any. */
  settled?(): Promise<boolean>;
  compile(shader: Shader, entry: string): Promise<Kernel>;
  /** The contents are unspecified. */
  allocate(bytes: number): DeviceBuffer;
  write(buffer: DeviceBuffer, data: ArrayBufferView): void;
  read(buffer: DeviceBuffer, bytes: number): Promise<ArrayBuffer>;
  free(buffer: DeviceBuffer): void;
  close(): Promise<void>;
}

/** How many replicates fit at once, given the words that each takes in every binding, and any that all share. */
export function largestBatch(engine: Engine, words: number[], sharedWords = 0): number {
  const byBuffer = (engine.largestBuffer / 4 - sharedWords - 4) / Math.max(...words);
  const byTotal = engine.batchBytes / 4 / words.reduce((sum, each) => sum + each);
  return Math.max(1, Math.floor(Math.min(byBuffer, byTotal, MOST_WORKGROUPS)));
}
