import { join } from "node:path";
import type { EngineName } from "../engine/engine.ts";
import { openEngine } from "../engine/open.ts";
import { counted } from "../errors.ts";
import type { Overrides } from "../study/study.ts";

interface Options extends Overrides {
  study: string;
  out?: string;
  engine: EngineName | "auto";
  threads?: number;
}

export async function run(options: Options): Promise<void> {
  // The engine starts while the rest of the program loads. Any failure of it is reported after the study's own.
  const opening = openEngine(options.engine, { threads: options.threads });
  opening.catch(() => {});
  const [{ readStudy }, { runStudy }, { showProgress }, { formatSummary, studyNotes }] = await Promise.all([
    import("../study/study.ts"),
    import("../run/run-study.ts"),
    import("./progress.ts"),
    import("./summary.ts"),
  ]);
  const study = readStudy(options.study, options);
  const engine = await opening;
  console.error(
    `${study.name}: ${counted(study.scenarios.length, "scenario")} on the ${engine.name} engine (${engine.device})`,
  );

  const out = options.out ?? join("results", study.name);
  const progress = showProgress(study);
  const { summaries, tables, archive } = await runStudy(study, engine, out, progress.update).finally(() => {
    progress.stop();
    return engine.close();
  });
  console.log(formatSummary(study, summaries));
  for (const note of studyNotes(study, summaries)) console.error(note);
  if (archive) console.error(`The different results that were in ${out} are now in ${archive}.`);
  console.error(
    `Wrote ${tables.map((table) => `${table}.arrow`).join(", ")} to ${out} in ${(performance.now() / 1000).toFixed(1)} s.`,
  );
  const failed = ({ failures, scenario }: (typeof summaries)[number]): boolean =>
    [...failures.values()].reduce((sum, count) => sum + count, 0) === scenario.replicates;
  if (summaries.every(failed)) process.exitCode = 1;
}
