import { counted } from "../errors.ts";
import * as ranef from "../index.ts";
import { briefly } from "../report/notes.ts";
import { duration, formatTable, grouped, printable, size } from "../report/text.ts";
import { label } from "../study/sweep.ts";

const MOST_PRINTED_ROWS = 100;

export async function check(options: Parameters<typeof ranef.check>[1] & { study: string }): Promise<void> {
  const { name, keys, methods, scenarios, isCapped, fits, seconds, threads, isTimed, bytes, notes } = await ranef.check(
    options.study,
    options,
  );
  const rows = scenarios
    .slice(0, MOST_PRINTED_ROWS)
    .map(({ levels, replicates, description }, i) => [`${i + 1}`, ...levels.map(label), `${replicates}`, description]);
  console.log(formatTable(["scenario", ...keys, "replicates", "size"], rows));
  if (rows.length < scenarios.length) console.log(`… and ${grouped(scenarios.length - rows.length)} more`);

  const most = isCapped ? "at most " : "";
  const sizes = `${counted(scenarios.length, "scenario")}, ${counted(methods.length, "method")}, ${most}${counted(fits, "fit")}`;
  console.log(`\n${name} is valid: ${sizes}.`);
  console.log(
    `Expect ${most}roughly ${duration(seconds)} on the cpu engine with ${counted(threads, "thread")}, and ${size(bytes)} on disk.`,
  );
  if (!isTimed) console.log("Its work was too large to try here, so that time may be out by a factor of ten.");
  for (const note of briefly(notes)) console.error(printable(note));
}
