import { Presets, SingleBar } from "cli-progress";
import type { Progress } from "../run/run-study.ts";
import type { Study } from "../study/study.ts";
import { duration } from "./format.ts";

const LOG_INTERVAL_MS = 30_000;

/** A bar on a terminal, and a plain line now and then in a log. */
export function showProgress({ scenarios }: Study): { update(progress: Progress): void; stop(): void } {
  const total = scenarios.reduce((sum, { replicates }) => sum + replicates, 0).toLocaleString("en-US");
  const bar = new SingleBar(
    { format: "{bar} {status}", barsize: 24, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  const begun = performance.now();
  let logged = begun;
  bar.start(1, 0, { status: "starting" });
  return {
    update({ fraction, scenario, replicates }) {
      const now = performance.now();
      const eta = fraction > 0 ? duration((((now - begun) / 1000) * (1 - fraction)) / fraction) : "unknown";
      const where = scenarios.length > 1 ? `scenario ${scenario}/${scenarios.length}, ` : "";
      const status = `${Math.floor(100 * fraction)}%  ${where}${replicates.toLocaleString("en-US")}/${total} replicates, ETA ${eta}`;
      bar.update(fraction, { status });
      if (process.stderr.isTTY || now - logged < LOG_INTERVAL_MS) return;
      console.error(status);
      logged = now;
    },
    stop: () => bar.stop(),
  };
}
