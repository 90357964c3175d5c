import { constants } from "node:os";
import { DeviceLost } from "../engine/engine.ts";
import { counted } from "../errors.ts";
import * as ranef from "../index.ts";
import { printable } from "../report/text.ts";
import { RunDisplay } from "./progress.ts";

const MOST_PRINTED_ROWS = 60;
/** The exit code of a command that leaves work for a later run. */
const UNFINISHED = 3;

export async function run(options: ranef.RunOptions & { study: string; maxTime?: number }): Promise<void> {
  const stopping = new AbortController();
  // Node undoes nohup, so a run that writes to a log ignores the hang-up itself.
  if (!process.stderr.isTTY) process.on("SIGHUP", () => {});
  const timer =
    options.maxTime && setTimeout(() => stopping.abort(UNFINISHED), 1000 * options.maxTime - performance.now());
  const display = new RunDisplay();
  const onStart: ranef.RunOptions["onStart"] = (start) => {
    // Before now, and a second time, a signal finds no handler and ends the process at once. That loses nothing.
    for (const signal of ["SIGINT", "SIGTERM"] as const)
      process.once(signal, () => stopping.abort(128 + constants.signals[signal]));
    display.listeners.onStart?.(start);
  };
  const results = await ranef
    .run(options.study, { ...options, ...display.listeners, onStart, signal: stopping.signal })
    .catch((error: Error) => {
      if ("syscall" in error || error instanceof DeviceLost)
        error.message += ". What was stored is kept, and the same command goes on from there.";
      throw error;
    })
    .finally(() => {
      clearTimeout(timer);
      display.stop();
    });
  const { complete, computed, broken } = results.run;
  await conclude(
    results,
    `${computed > 0 ? `Computed ${counted(computed, "fit")}` : complete ? "Nothing was left to compute" : "Computed nothing"}. `,
  );
  if (options.shard && complete)
    console.error("This shard is complete. When all are, run the study without --shard to write its tables.");
  if (!complete && stopping.signal.aborted) {
    console.error("Stopped early. The same command goes on from here.");
    process.exitCode = stopping.signal.reason;
  } else if (broken.length > 0) {
    console.error(
      `${counted(broken.length, "scenario")} could not run. The first is scenario ${broken[0].scenario}: ${broken[0].note}`,
    );
    process.exitCode = 1;
  }
}

export async function assemble({ folder }: { folder: string }): Promise<void> {
  const results = await ranef.assemble(folder);
  await conclude(results, "");
  if (results.run.complete) return;
  console.error("Run or submit the study again for the rest.");
  process.exitCode = UNFINISHED;
}

async function conclude(results: ranef.RunResults, effort: string): Promise<void> {
  const { folder, tables, run } = results;
  if (run.damaged > 0)
    console.error(`Set aside ${counted(run.damaged, "damaged chunk")}, whose work counts as not done.`);
  if (!run.wroteTables) return console.error(effort.trim());
  console.log(await results.summary({ mostRows: MOST_PRINTED_ROWS }));
  const { notes, counts } = await results.status();
  for (const note of notes) console.error(printable(note));
  if (run.archive) console.error(`The different tables that were in ${folder} are now in ${run.archive}.`);
  const files = tables.map((table) => `${table}.arrow`).join(", ");
  console.error(`${effort}Wrote ${files} to ${folder} in ${(performance.now() / 1000).toFixed(1)} s.`);
  if (counts.every(({ done, failures }) => failures.reduce((sum, { n }) => sum + n, 0) === done)) process.exitCode = 1;
}
