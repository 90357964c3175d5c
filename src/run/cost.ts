import type { EngineName } from "../engine/engine.ts";
import type { Size } from "../study/size.ts";

/** Of a plan's `work`: on one core of a server of 2021, and a guess for a data-centre GPU. */
const OPERATIONS_PER_SECOND = { cpu: 2e10, gpu: 5e12 };
/** What the host spends on starting, and on storing and summarising one method of a scenario, one fit and one byte. */
const SECONDS = { start: 0.4, method: 4e-4, fit: 5e-7, byte: 8e-9 };

/** Seconds of one core: in all, and the part that threads cannot share. */
export interface Effort {
  all: number;
  serial: number;
}

/** From the plans' own counts of operations, which can be out by a factor of ten. */
export const guessedEffort = ({ work }: Size, engine: EngineName): Effort => ({
  all: work / OPERATIONS_PER_SECOND[engine],
  serial: 0,
});

export function expectedSeconds({ methods, fits, bytes }: Size, { all, serial }: Effort, threads: number): number {
  const storing = methods * SECONDS.method + fits * SECONDS.fit + bytes * SECONDS.byte;
  return SECONDS.start + storing + Math.max(serial, all / threads);
}
