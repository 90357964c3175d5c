import { Presets, SingleBar } from "cli-progress";
import { counted } from "../errors.ts";
import type { Failure, Progress, Repeats, RunOptions } from "../index.ts";
import { duration, grouped, printable } from "../report/text.ts";

/** A log gets its first line soon, and later ones less and less often. */
const [FIRST_LOG_MS, LONGEST_LOG_GAP_MS] = [5000, 300_000];
const MOST_FAILURE_LINES = 20;

export const repeatsNote = ({ fits, reason }: Repeats): string =>
  printable(`Computing ${counted(fits, "stored fit")} again, because ${reason}. The earlier work is kept.`);

/** A bar on a terminal, and a plain line now and then in a log. */
export class RunDisplay {
  readonly listeners: RunOptions = {
    onStart: ({ name, scenarios, engine, device, scripts, repeats }) => {
      console.error(`${name}: ${counted(scenarios, "scenario")} on the ${engine} engine (${device})`);
      for (const script of scripts) console.error(`This study runs the code in ${printable(script)}.`);
      if (repeats) console.error(repeatsNote(repeats));
      this.bar.start(1, 0, { status: "starting" });
    },
    onProgress: (progress) => this.update(progress),
    onFailure: (failure) => this.tell(failure),
  };
  private readonly bar = new SingleBar(
    { format: "{bar} {status}", barsize: 24, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  private nextLog = FIRST_LOG_MS;
  private shown = 0;
  private failureLines = 0;

  stop(): void {
    this.bar.stop();
  }

  private update({ fraction, scenario, scenarios, fits, failed, remaining }: Progress): void {
    const now = performance.now();
    if (process.stderr.isTTY ? now < this.shown + 100 : now < this.nextLog) return;
    const parts = [
      ...(scenarios > 1 ? [`scenario ${grouped(scenario)}/${grouped(scenarios)}`] : []),
      counted(fits, "fit"),
      ...(failed > 0 ? [`${grouped(failed)} failed`] : []),
      `ETA ${Number.isFinite(remaining) ? duration(remaining) : "unknown"}`,
    ];
    const status = `${Math.floor(100 * fraction)}%  ${parts.join(", ")}`;
    if (process.stderr.isTTY) this.bar.update(fraction, { status });
    else console.error(status);
    [this.shown, this.nextLog] = [now, now + Math.min(now, LONGEST_LOG_GAP_MS)];
  }

  private tell({ scenario, method, reason, note }: Failure): void {
    if (++this.failureLines > MOST_FAILURE_LINES + 1) return;
    const what = method === undefined ? ` ${reason}` : `, method ${method}: a replicate failed: ${reason}`;
    const line =
      this.failureLines > MOST_FAILURE_LINES
        ? "More fail. ranef status lists them."
        : `Scenario ${scenario}${what}${note ? ` (${note})` : ""}.`;
    console.error((process.stderr.isTTY ? "\r\x1b[K" : "") + printable(line));
  }
}
