import { pipeline } from "node:stream/promises";
import * as ranef from "../index.ts";

export async function simulate({
  study,
  out,
  ...rest
}: ranef.SimulateOptions & { study: string; out?: string }): Promise<void> {
  const options = { ...rest, onNote: console.error };
  if (out) await ranef.simulateTo(out, study, options);
  else await pipeline(ranef.simulate(study, options), process.stdout, { end: false });
}
