import { counted } from "../errors.ts";
import * as ranef from "../index.ts";
import { indexList, quoted } from "../run/slurm.ts";
import { repeatsNote } from "./progress.ts";

export async function submit(options: ranef.SubmitOptions & { study: string }): Promise<void> {
  const { folder, engine, shards, submitted, queued, repeats, jobs } = await ranef.submit(options.study, options);
  if (repeats) console.error(repeatsNote(repeats));
  for (const [i, { id, options, script, unset = [] }] of jobs.entries()) {
    const sbatch = [...(unset.length > 0 ? ["env", ...unset.map((name) => `-u${name}`)] : []), "sbatch", ...options];
    if (id) console.log(`${id} ${i + 1 < jobs.length ? "array" : "assembly"}`);
    else console.log(`printf %s ${quoted(script)} |\n  ${sbatch.map(quoted).join(" ")}\n`);
  }
  if (queued.length > 0)
    console.error(`Already waiting or running: ${counted(queued.length, "shard")} (${indexList(queued)}).`);
  if (submitted.length > 0) {
    const which = `${submitted.length} of ${counted(shards, "shard")} (${indexList(submitted)}) for the ${engine} engine`;
    console.error(
      options.dryRun
        ? `Would submit ${which}.`
        : `Submitted ${which}. Follow them with: ranef status ${quoted(folder)}`,
    );
  } else if (queued.length === 0) {
    console.error("Nothing is missing, so nothing was submitted.");
    if (options.dryRun || (await (await ranef.open(folder)).status()).assembled) return;
    console.error(
      `To write the tables: ranef ${["run", options.study, "--out", folder].map(quoted).join(" ")}, with the same options.`,
    );
  }
}
