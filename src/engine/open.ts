import { InputError } from "../errors.ts";
import type { Engine, EngineName } from "./engine.ts";
import { findFault } from "./self-test.ts";
import { findAdapter } from "./webgpu/adapter.ts";
import { allottedGpus, isRationed } from "./webgpu/allocation.ts";
import { bestOf, type Card, cardsNamed } from "./webgpu/cards.ts";
import { diagnose, thisMachine } from "./webgpu/diagnosis.ts";
import { KernelRejected, WebGpuEngine } from "./webgpu/engine.ts";
import { mayHaveGpu, type Survey, surveyAdapters } from "./webgpu/survey.ts";

interface EngineOptions {
  /** For the cpu engine. By default, as many as this process may use. */
  threads?: number;
  /** Whether it builds native code for every kernel before that runs, and not only once it pays. */
  waitsForNative?: boolean;
  /** The gpu engine's workgroup size, a power of two. By default, the adapter's subgroup size or 32. */
  lanes?: number;
  /** For the gpu engine. By default, the best that this process may use. */
  card?: Card;
}

/** Why the gpu engine cannot run, in whole sentences. */
export class GpuUnusable extends InputError {
  constructor(readonly reason: string) {
    super(`The gpu engine cannot run. ${reason} To do without it, use --engine cpu.`);
  }
}

/** `auto` takes a hardware GPU that passes its self-test, and the cpu engine otherwise. */
export async function openEngine(name: EngineName | "auto", options: EngineOptions = {}): Promise<Engine> {
  if (name === "gpu") return openGpu(options);
  const gpu = name === "auto" ? await openHardware() : undefined;
  return gpu ?? new (await import("./cpu/engine.ts")).CpuEngine(options.threads, options.waitsForNative);
}

/** The card that `auto` would take. Throws why it takes none. */
export function automaticCard(survey: Survey): Card {
  const card = bestOf(survey.cards);
  if (!card) throw unusable(survey);
  // Not barred outright, since some clusters hand out whole nodes and never count their GPUs.
  if (allottedGpus(process.env) === 0)
    throw new GpuUnusable("Slurm has allotted this job no GPU. Ask for one, or use --engine gpu if the node is yours.");
  return card;
}

/** The GPU that `auto` takes, if any. `onNote` is told why not, where the user has cause to expect one. */
export async function openHardware(onNote?: (note: string) => void): Promise<Engine | undefined> {
  const isPaidFor = Boolean(allottedGpus(process.env));
  if (!isPaidFor && !mayHaveGpu()) return undefined;
  const survey = await surveyAdapters();
  try {
    return await openGpu({ card: automaticCard(survey) });
  } catch (error) {
    if (!(error instanceof GpuUnusable)) throw error;
    if (isPaidFor || survey.kind === "hardware") onNote?.(`Taking the cpu engine. ${error.reason}`);
    return undefined;
  }
}

export const hasFreeCard = async (): Promise<boolean> =>
  mayHaveGpu() && bestOf((await surveyAdapters()).cards) !== undefined;

/** The cards that a value of `--card` names. */
export async function findCards(wanted: string): Promise<Card[]> {
  const survey = await surveyAdapters();
  if (survey.kind === "none") throw unusable(survey);
  return cardsNamed(wanted, survey.cards);
}

const unusable = (survey: Survey, preface = ""): GpuUnusable =>
  new GpuUnusable(preface + diagnose(survey, thisMachine()));

async function permittedCard(): Promise<Card> {
  const survey = await surveyAdapters();
  if (survey.kind !== "software") {
    const card = bestOf(survey.cards);
    if (!card) throw unusable(survey);
    return card;
  }
  const [card] = survey.cards;
  // It would hold a GPU for hours, while it ran slower than the cpu engine.
  if (process.env.SLURM_JOB_ID) throw unusable(survey, `This Slurm job has only a software driver, ${card.name}. `);
  return card;
}

async function openGpu({ lanes, card: given }: EngineOptions): Promise<Engine> {
  const card = given ?? (isRationed(process.env) ? await permittedCard() : undefined);
  const adapter = await findAdapter(card).catch((error: Error) => error);
  if (!adapter || adapter instanceof Error) {
    const survey = await surveyAdapters();
    if (survey.kind === "none") throw unusable(survey, survey.loadError ? "" : "There is no WebGPU adapter. ");
    throw new GpuUnusable(`Dawn does not offer the adapter: ${adapter?.message.split("\n")[0] ?? "it is gone"}.`);
  }
  const engine = await WebGpuEngine.open(adapter, lanes).catch((error: Error) => {
    throw new GpuUnusable(`${adapter.info.device} does not open: ${error.message.split("\n")[0]}.`);
  });
  const fault = await findFault(engine).catch((error: Error) =>
    error instanceof KernelRejected ? `a kernel does not compile (${error.reason})` : error.message,
  );
  if (!fault) return engine;
  await engine.close();
  throw new GpuUnusable(`${engine.device} failed its self-test, because ${fault}. Update its driver.`);
}
