import type { Engine } from "../engine/engine.ts";
import { ResultFolder } from "../results/folder.ts";
import { ResultTables, type Summary } from "../results/tables.ts";
import { type Study, workOf } from "../study/study.ts";
import { runScenario } from "./batches.ts";

export interface Progress {
  /** The share of the study's work that is done. */
  fraction: number;
  scenario: number;
  replicates: number;
}

export interface Run {
  summaries: Summary[];
  tables: string[];
  /** Where the folder's earlier tables went, if they differed from these. */
  archive?: string;
}

/** Runs every scenario, and writes the tables into the folder `out`. */
export async function runStudy(
  study: Study,
  engine: Engine,
  out: string,
  onProgress?: (progress: Progress) => void,
): Promise<Run> {
  const folder = new ResultFolder(out);
  const discard = (): void => folder.discardStaging();
  process.once("exit", discard);
  const tables = new ResultTables(study, engine, folder);
  try {
    const summaries: Summary[] = [];
    const total = workOf(study);
    let [work, replicates] = [0, 0];
    for (const scenario of study.scenarios) {
      const { plan, number } = scenario;
      const outcomes = await runScenario(scenario, engine, (done) =>
        onProgress?.({
          fraction: (work + done * plan.work) / total,
          scenario: number,
          replicates: replicates + Math.floor(done),
        }),
      );
      for (const [i, method] of plan.methods.entries()) summaries.push(tables.add(scenario, method, outcomes[i]));
      work += scenario.replicates * plan.work;
      replicates += scenario.replicates;
    }
    await tables.close();
    return { summaries, tables: tables.names, archive: await folder.publish() };
  } finally {
    await tables.close().catch(() => {});
    process.off("exit", discard);
    discard();
  }
}
