import { once } from "node:events";
import { setTimeout } from "node:timers/promises";

/** Waits for some work, but no longer than `graceMs` after a signal, since a kernel cannot be stopped while it compiles or runs. */
export async function orAbandoned(
  work: Promise<void>,
  signal: AbortSignal | undefined,
  graceMs: number,
): Promise<void> {
  if (!signal) return work;
  const settled = new AbortController();
  const deadline = async (): Promise<void> => {
    if (!signal.aborted) await once(signal, "abort", { signal: settled.signal });
    await setTimeout(graceMs, undefined, { signal: settled.signal });
  };
  await Promise.race([work, deadline()]).finally(() => settled.abort());
}
