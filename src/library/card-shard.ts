/** The process that card-processes.ts starts for one card. */

import type { Engine } from "../engine/engine.ts";
import { openEngine } from "../engine/open.ts";
import { InputError } from "../errors.ts";
import { runStudy } from "../run/run-study.ts";
import { parseStudy } from "../study/study.ts";
import type { Order, Report } from "./card-processes.ts";

const PROGRESS_GAP_MS = 100;

const tell = (report: Report): Promise<unknown> =>
  new Promise((sent) => process.send?.(report, undefined, undefined, sent));

export async function serveCard(): Promise<void> {
  if (!process.send) throw new InputError("Only ranef run --card starts this command.");
  const stopping = new AbortController();
  for (const end of ["SIGINT", "SIGTERM", "disconnect"]) process.on(end, () => stopping.abort());
  if (!process.connected) stopping.abort();
  // Whether a hang-up ends the run is for the parent to say, by ending.
  process.on("SIGHUP", () => {});
  const order = await new Promise<Order>((heard) => {
    process.on("message", (message: Order | "stop") => (message === "stop" ? stopping.abort() : heard(message)));
  });
  let engine: Engine | undefined;
  const open = async (): Promise<Engine> => (engine = await openEngine("gpu", { card: order.card }));
  await tell(await compute(order, open, stopping.signal).catch(asReport));
  // All is stored, and a tidy end would wait for kernels that are still compiling or running.
  if (stopping.signal.aborted) process.kill(process.pid, "SIGKILL");
  await engine?.close();
  process.exit();
}

const asReport = (error: Error): Report => ({
  error: { message: error.message, isInput: error instanceof InputError },
});

async function compute(
  { text, file, overrides, out, shard }: Order,
  open: () => Promise<Engine>,
  signal: AbortSignal,
): Promise<Report> {
  let [last, due]: [Report, number] = [{}, 0];
  const { complete, computed, damaged, broken } = await runStudy(
    parseStudy(text, file, overrides),
    { name: "gpu", open },
    out,
    {
      ...{ shard, signal },
      onFailure: (failure) => tell({ failure }),
      onProgress(progress) {
        last = { progress };
        if (performance.now() < due) return;
        due = performance.now() + PROGRESS_GAP_MS;
        tell(last);
      },
    },
  );
  return { ...last, tally: { complete, computed, damaged, broken } };
}
