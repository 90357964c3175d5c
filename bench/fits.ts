/** Fits at default settings, with standard errors, beside R's fitters on the same data. Times are CPU time on both sides. */

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tableFromIPC } from "apache-arrow";
import { parse, stringify } from "yaml";
import type { Engine } from "../src/engine/engine.ts";
import { outputOf } from "./peers.ts";
import { command, cpuSeconds, newFolder, print, ROOT, rounded, runText, workload } from "./timing.ts";

/** What R needs where it cannot take ranef's formulas: lmer's formula, or a closed form of the ODEs for nlme. */
const FOR_R: Record<string, { lmer?: string; closed?: string }> = {
  growth: { lmer: "y ~ age + (age | id)" },
  "two-compartments": {
    closed: `k <- CL / V; k12 <- Q / V; k21 <- Q / Vp; half <- (k + k12 + k21) / 2
      a <- half + sqrt(half^2 - k * k21); b <- k * k21 / a
      term <- function(r, s, u) (k21 - r) / ((s - r) * (u - r)) * exp(-r * time)
      500 * ka / V * (term(a, b, ka) + term(b, a, ka) + term(ka, a, b))`,
  },
};

type Row = Record<string, number>;

interface Peer {
  name: string;
  seconds: number;
  estimates: Row;
}

/** The fitters that can take a workload, each timed on its data. */
function peersFor(name: string, { model, methods }: ReturnType<typeof parse>, data: string): Peer[] {
  const { start } = methods.fit;
  const parameters = Object.entries<Row>(model.parameters).map(([key, { value, sd = 0, distribution = "normal" }]) => [
    key,
    { value: start[key] ?? value, sd: start[`sd_${key}`] ?? sd, distribution },
  ]);
  const error = Object.entries(model.error).map(([part, value]) => [part, start[`sigma_${part}`] ?? value]);
  const file = join(newFolder(), "fit.json");
  writeFileSync(
    file,
    JSON.stringify({
      ...model,
      ...FOR_R[name],
      parameters: Object.fromEntries(parameters),
      error: Object.fromEntries(error),
    }),
  );
  const { lmer, closed } = FOR_R[name] ?? {};
  const fitters = [...(!model.odes || closed ? ["nlme"] : ["focei"]), ...(lmer ? ["lmer"] : [])];
  return fitters.flatMap((fitter) => {
    const lines = outputOf(
      process.env.RANEF_RSCRIPT ?? "Rscript",
      [join(ROOT, "bench/fits.R"), fitter, file, data],
      ONE_CORE,
    );
    return lines ? { name: fitter, ...JSON.parse(lines.at(-1) as string) } : [];
  });
}

const ONE_CORE = { OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1" };

/** The farthest that a peer's estimate is from ranef's, in ranef's standard errors. */
const gapOf = (ours: Row, { estimates }: Peer): number =>
  Math.max(
    ...Object.entries(estimates).map(
      ([term, value]) => Math.abs(value - ours[term]) / (ours[`se_${term}`] ?? Infinity),
    ),
  );

export async function fits(engine: Engine): Promise<void> {
  const rows = [];
  const names =
    process.env.RANEF_BENCH_FITS?.split(",") ??
    readdirSync(join(ROOT, "bench/workloads/fits")).map((file) => file.replace(".yaml", ""));
  for (const name of names) {
    const study = parse(workload(`fits/${name}`));
    const data = join(newFolder(), "data.csv");
    writeFileSync(
      data,
      command(["simulate", join(ROOT, "bench/workloads/fits", `${name}.yaml`), "--engine", "cpu"]).stdout,
    );
    const peers = peersFor(name, study, data).sort((a, b) => a.seconds - b.seconds);
    for (const type of ["saem", "focei"]) {
      const text = stringify({ ...study, methods: { fit: { ...study.methods.fit, type } } });
      const out = newFolder();
      await runText(engine, text, out, 1);
      const ours: Row =
        tableFromIPC(readFileSync(join(out, "replicates.arrow")))
          .get(0)
          ?.toJSON() ?? {};
      const seconds = await cpuSeconds(engine, text);
      const [peer] = peers;
      const beside = peer
        ? [
            peer.name,
            rounded(1000 * peer.seconds),
            `${rounded(peer.seconds / seconds)}x`,
            gapOf(ours, peer).toFixed(2),
            (ours.loglik - peer.estimates.loglik).toFixed(2),
          ]
        : ["not run", "", "", "", ""];
      rows.push([`${name}, ${type}`, rounded(1000 * seconds), ...beside]);
    }
  }
  print(["CPU time of a fit", "ranef, ms", "fastest peer", "ms", "ratio", "gap in SEs", "lead in loglik"], rows);
}
