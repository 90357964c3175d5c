import type { Engine, EngineName } from "../engine/engine.ts";
import { findCards, hasFreeCard, openEngine, openHardware } from "../engine/open.ts";
import { allottedThreads } from "../engine/threads.ts";
import type { Card } from "../engine/webgpu/cards.ts";
import { InputError } from "../errors.ts";
import type { EngineSource } from "../run/run-study.ts";

export interface EngineOptions {
  /**
   * `auto`, the default, takes the engine that the result folder began with. For a new folder it takes a hardware GPU,
   * unless there is none, the study is too short to gain by one, or its kernels do not compile there.
   */
  engine?: EngineName | "auto";
  /** Of the cpu engine. By default, all that this process may use. */
  threads?: number;
  /** Which GPUs to use: `all`, or numbers, names or addresses from `ranef devices`, separated by commas. */
  card?: string;
  /** Told why `auto` passes over a GPU. */
  onNote?: (note: string) => void;
}

/** An allowance for finding a GPU, testing it and compiling a study's kernels. */
const GPU_START_SECONDS = 5;

/** Starts the likely engine at once, while the study is still being read, and changes it if the work needs the other. */
export class EngineChoice {
  readonly isAutomatic: boolean;
  private current?: { name: EngineName; opening: Promise<Engine> };
  private named?: Promise<Card[]>;

  constructor(private readonly options: EngineOptions) {
    const { engine = "auto", card } = options;
    this.isAutomatic = engine === "auto" && card === undefined;
    // A failure matters only once there is work for it.
    if (card === undefined) this.open(engine === "gpu" ? "gpu" : "cpu").catch(() => {});
  }

  /** Those that the user named, if any. */
  cards(): Promise<Card[]> {
    const { card } = this.options;
    this.named ??= card === undefined ? Promise.resolve([]) : findCards(card);
    return this.named;
  }

  /** `begun` is the engine of the folder's results, and `coreSeconds` what the work would take one core. */
  async settle(begun?: EngineName, coreSeconds = 0): Promise<EngineSource> {
    const { engine = "auto", threads = allottedThreads(), card, onNote } = this.options;
    if (card !== undefined && engine === "cpu")
      throw new InputError("--card names a GPU, so it cannot go with --engine cpu.");
    if (engine !== "auto") return this.source(engine);
    if (card !== undefined && begun === "cpu")
      throw new InputError(
        "These results began on the cpu engine. To compute them again on that card, add --engine gpu.",
      );
    if (card !== undefined) return this.source("gpu");
    const isLong = coreSeconds / threads > GPU_START_SECONDS;
    if (begun) return { name: begun, open: () => this.resume(begun, isLong) };
    const gpu = isLong ? await openHardware(onNote) : undefined;
    if (gpu) await this.open("gpu", async () => gpu);
    return this.source(gpu ? "gpu" : "cpu");
  }

  source(name: EngineName): EngineSource {
    return { name, open: () => this.open(name) };
  }

  async close(): Promise<void> {
    await (await this.current?.opening.catch(() => undefined))?.close();
  }

  private async resume(begun: EngineName, isLong: boolean): Promise<Engine> {
    const { onNote } = this.options;
    // A short pilot takes the cpu engine, and its folder would hold the full study to that unnoticed.
    if (begun === "cpu" && isLong && onNote && (await hasFreeCard()))
      onNote(
        "These results began on the cpu engine, so they go on there. --engine gpu would compute them all again on the GPU.",
      );
    return this.open(begun).catch((error: Error) => {
      throw new InputError(
        `These results began on the ${begun} engine, and another would start them again. ${error.message}`,
      );
    });
  }

  private open(name: EngineName, start = () => this.start(name)): Promise<Engine> {
    if (this.current?.name !== name)
      this.current = { name, opening: this.current ? this.close().then(start) : start() };
    return this.current.opening;
  }

  private async start(name: EngineName): Promise<Engine> {
    return openEngine(name, { threads: this.options.threads, card: (await this.cards())[0] });
  }
}
