import type { EngineName } from "../engine/engine.ts";

/** Of a plan's `work`: on one core of a server of 2021, and a guess for a data-centre GPU. */
const OPERATIONS_PER_SECOND = { cpu: 2e10, gpu: 5e12 };
/** What the host spends on setting up, storing and summarising. */
const [SECONDS_PER_SCENARIO, SECONDS_PER_FIT] = [3e-3, 1.5e-6];

export interface Size {
  work: number;
  scenarios: number;
  fits: number;
}

/** To within a factor of about 3 on the cpu engine. */
export function expectedSeconds({ work, scenarios, fits }: Size, engine: EngineName, threads: number): number {
  const speed = OPERATIONS_PER_SECOND[engine] * (engine === "cpu" ? threads : 1);
  return 1 + work / speed + scenarios * SECONDS_PER_SCENARIO + fits * SECONDS_PER_FIT;
}
