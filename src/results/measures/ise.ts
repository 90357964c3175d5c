/** Where an estimate of a density meets the true one. An oracle has met it already, and has its `ise`. */

import { Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import type { Fits } from "../../methods/fits.ts";
import { fail, NOT_FINITE } from "../../methods/fits.ts";
import { setCells } from "../../models/laws/cells.ts";
import { squaredDistance } from "../../models/laws/curve.ts";
import { Law } from "../../models/laws/law.ts";
import { ISE } from "../../models/term.ts";

export async function meetTruth(fits: Fits, truth: Law): Promise<void> {
  const { size, density, failures, terms, kept } = fits;
  let heights: Float64Array | undefined;
  for (const rows of kept.filter(({ table }) => table === "curves")) {
    heights ??= (rows.columns.x as Float64Array).map((x) => truth.density(x));
    rows.columns = { ...rows.columns, truth: heights };
  }
  if (density instanceof Law) {
    const ise = density.squaredNorm() - 2 * density.innerProduct(truth) + truth.squaredNorm();
    terms[ISE.name] = new Float64Array(size).fill(Math.max(ise, 0));
  } else if (Array.isArray(density)) {
    terms[ISE.name] = Float64Array.from(density, (curve) => (curve ? squaredDistance(curve, truth) : Number.NaN));
  } else if (density) {
    const { workspace: own, file, origin } = density;
    const workspace = new Workspace(own.engine, Shader.of([file, "results/ise.wgsl"]), own);
    setCells(workspace, truth, origin);
    workspace.reserve("squared_errors", size);
    await workspace.dispatch("squared_error", 1, size);
    const errors = await workspace.readFloats("squared_errors", size).finally(() => workspace.release());
    terms[ISE.name] = Float64Array.from(errors, (ise, place) => (failures.has(place) ? Number.NaN : ise));
    for (const [place, ise] of errors.entries())
      if (!Number.isFinite(ise) && !failures.has(place)) fail(fits, place, NOT_FINITE);
  }
}
