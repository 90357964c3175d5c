/** The estimators on Z at the horizon: `kernel`, `gaussian` and `auto`. */

import { type Engine, largestBatch } from "../../engine/engine.ts";
import type { Fields } from "../../engine/records.ts";
import { Workspace } from "../../engine/workspace.ts";
import { SettingError } from "../../errors.ts";
import { countKept, type Outcome, type Status, statusCode } from "../family.ts";
import { type Fitter, failedOutcome, type Group, type Request, type Setting, setGrid } from "./fitter.ts";
import { densityShader, MARGIN, MOST_NORMALS, NO_SETTINGS } from "./resolution.ts";
import { Sampler, samplerWords, samplerWork, zStrideOf } from "./sampler.ts";
import type { HorizonMethod } from "./schema.ts";
import type { Source } from "./source.ts";
import { curveRows } from "./tables.ts";
import { TABLE_TAIL } from "./truth.ts";

const TUNING = { kernel: ["h"], gaussian: ["mean", "sd"], auto: ["mean", "sd"] };
const MOST_NODES = 2 ** 20;
/** The finest bandwidth is sd/64, which reaches to u = 352/sd. The rest allows for a sample with a small sd. */
const REACH_IN_SDS = 1000;
/** An estimate resolves each of the true law's components, however narrow, and their edges more finely still. */
const REACH_IN_SCALES = 60;

/** The equal steps of u in shaders/ou/horizon.wgsl. */
interface Spectrum {
  step: number;
  /** Of the data's table, and of the true law's. */
  nodes: number;
  trueNodes: number;
}

export function horizonGroup(source: Source, methods: HorizonMethod[], setting: Setting): Group {
  const spectrum = spectrumOf(source, setting);
  if (Math.max(spectrum.trueNodes, methods.some(({ type }) => type === "kernel") ? spectrum.nodes : 0) > MOST_NODES) {
    throw new SettingError(
      ["model"],
      "The effects are spread too widely, beside their finest detail, for the integrals of this method.",
    );
  }
  const terms = methods.map(({ type }) => [
    ...(setting.truth ? ["ise"] : []),
    ...TUNING[type],
    ...source.terms.map(({ name }) => name),
  ]);
  const workOf = (method: HorizonMethod): number => {
    const { most_components, iterations } = optionsOf(method, source);
    return method.type === "kernel"
      ? spectrum.nodes * (4 * source.subjects + 1500)
      : source.subjects * most_components ** 2 * (50 * iterations + 200);
  };
  return {
    terms,
    pairs: 0,
    work: methods.reduce((sum, method) => sum + workOf(method), samplerWork(source, 1)),
    start: (engine) => new HorizonFitter(engine, source, methods, terms, setting, spectrum).prepare(),
  };
}

/** The period 2π/step must hold the data, the true law and the widest kernel's tails. */
function spectrumOf(source: Source, { truth }: Setting): Spectrum {
  const { horizon } = source;
  const ends = [...source.spread(horizon), ...(truth?.range(TABLE_TAIL) ?? [])];
  const width = Math.max(...ends) - Math.min(...ends);
  const [low, high] = "effect" in source ? source.effect.range(1) : [0, 0];
  const sd =
    "at" in source
      ? sdOf(source.at(horizon).z)
      : Math.hypot((high - low) / 2, Math.sqrt(source.noiseVariance(horizon, 0)));
  const step = (2 * Math.PI) / (1.5 * width + 12 * sd);
  const nodes = Math.ceil(REACH_IN_SDS / (sd * step));
  return {
    step,
    nodes,
    trueNodes: truth ? Math.max(nodes, Math.ceil(REACH_IN_SCALES / (truth.finestScale * step))) : 0,
  };
}

function sdOf(values: Float64Array): number {
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length);
}

function optionsOf(method: HorizonMethod, source: Source): Fields {
  const unused = { kappa1: 0, kappa2: 0, most_components: 0, iterations: 0, noise_share: 1 };
  if (method.type === "kernel") return { ...unused, kappa1: method.kappa1, kappa2: method.kappa2 };
  if (method.type === "gaussian") return { ...unused, most_components: 1, iterations: 30 };
  return {
    ...unused,
    most_components: Math.min(Math.max(2, Math.round(3.3 * Math.log10(source.subjects))), MOST_NORMALS),
    // Stopping EM early is part of how `auto` smooths, and more subjects need less of that.
    iterations: Math.min(Math.max(10, Math.round(0.8 * Math.sqrt(source.subjects))), 200),
    // Z averages over a whole path, so its noise is that of long lags. Too much would be deconvolved into false modes.
    noise_share: "at" in source ? source.longRunShare : 1,
  };
}

class HorizonFitter implements Fitter {
  readonly largestBatch: number;
  private readonly workspace: Workspace;
  private readonly sampler: Sampler;
  private readonly words: Record<string, number>;
  private readonly hasKernel: boolean;

  constructor(
    engine: Engine,
    private readonly source: Source,
    private readonly methods: HorizonMethod[],
    private readonly terms: string[][],
    private readonly setting: Setting,
    { step, nodes, trueNodes }: Spectrum,
  ) {
    const { truth, grid } = setting;
    const workspace = new Workspace(engine, densityShader(source, ["ou/kernel.wgsl", "ou/mixture.wgsl"]));
    this.workspace = workspace;
    this.sampler = new Sampler(workspace, source, [source.roundUp(source.horizon)], false);
    this.hasKernel = methods.some(({ type }) => type === "kernel");
    const table_capacity = nodes + MARGIN + 2;
    const normals = (3 * MOST_NORMALS * (MOST_NORMALS + 1)) / 2;
    this.words = {
      tables: this.hasKernel ? 2 * table_capacity : 0,
      normals,
      log_likelihoods: MOST_NORMALS,
      estimates: 3,
    };
    this.largestBatch = largestBatch(engine, [
      ...Object.values({ ...this.words, ...samplerWords(source, this.sampler.rows) }),
      grid.points,
    ]);

    const transform = new Float32Array(2 * trueNodes);
    for (let node = 0; truth && node < trueNodes; node++)
      transform.set(truth.characteristic(node * step, source.origin), 2 * node);
    workspace.set("true_transform", transform);
    workspace.set("spectrum", { step, true_nodes: trueNodes });
    const sizes = { subjects: source.subjects, z_stride: zStrideOf(source), stops: this.sampler.rows, table_capacity };
    workspace.set("settings", { ...NO_SETTINGS, ...sizes, truth_norm: truth?.squaredNorm() ?? 0 });
  }

  async prepare(): Promise<this> {
    await this.workspace.prepare([...this.sampler.entries, ...this.methods.flatMap(entriesOf)]);
    return this;
  }

  async run({ replicates, resampled, keep }: Request): Promise<Outcome[]> {
    const { workspace, source, setting } = this;
    const batch = replicates.length;
    for (const [binding, words] of Object.entries(this.words)) workspace.reserve(binding, batch * words);
    const sample = await this.sampler.draw(replicates, resampled);
    if (this.hasKernel) await workspace.dispatch("kernel_transform", 1, batch);

    const outcomes: Outcome[] = [];
    for (const [index, method] of this.methods.entries()) {
      const options = optionsOf(method, source);
      workspace.set("options", options);
      for (const entry of entriesOf(method))
        await workspace.dispatch(entry, entry === "fit_mixture" ? options.most_components : 1, batch);
      const { ise, tuning, more_tuning: sd } = await workspace.readRecords("estimates", batch);
      const values: Record<string, Float64Array> = {
        ...sample.terms,
        ise,
        h: tuning,
        mean: tuning.map((mean) => mean + source.origin),
        sd,
      };

      const outcome = failedOutcome(batch, "estimate not finite", this.terms[index]);
      for (let i = 0; i < batch; i++) {
        if (sample.faults.has(i)) outcome.status[i] = statusCode(sample.faults.get(i) as Status);
        else if (sd[i] === 0) outcome.status[i] = statusCode("no spread beyond the noise");
        else if (Number.isFinite(ise[i] + sd[i])) outcome.status[i] = 0;
        if (outcome.status[i] === 0) for (const name of this.terms[index]) outcome.terms[name][i] = values[name][i];
      }
      const curves = countKept(replicates, keep.curves);
      if (curves > 0) {
        const { points } = setting.grid;
        setGrid(workspace, setting.grid, source.origin, curves);
        await workspace.dispatch(
          method.type === "kernel" ? "kernel_density" : "mixture_density",
          Math.ceil(points / workspace.engine.lanes),
          curves,
        );
        const rowsOf = curveRows(setting, new Float32Array(await workspace.read("densities", curves * points)));
        for (let i = 0; i < curves; i++) {
          if (outcome.status[i] === 0)
            outcome.kept.push({ table: "curves", replicate: replicates[i], columns: rowsOf(i) });
        }
      }
      outcomes.push({ ...outcome, notes: sample.notes });
    }
    return outcomes;
  }

  release(): void {
    this.workspace.release();
  }
}

const entriesOf = ({ type }: HorizonMethod): string[] =>
  type === "kernel" ? ["choose_bandwidth"] : ["fit_mixture", "average_fits", "score_mixture"];
