import type { Engine, EngineName } from "../engine/engine.ts";
import { openEngine } from "../engine/open.ts";
import { InputError } from "../errors.ts";
import type { EngineSource } from "../run/run-study.ts";

export interface EngineOptions {
  /** `auto`, the default, takes the engine that the result folder began with, or else a hardware GPU, or else `cpu`. */
  engine?: EngineName | "auto";
  /** Of the cpu engine. By default, all that this process may use. */
  threads?: number;
}

/** Starts an engine at once, while the study is still being read, and changes it if the result folder needs the other. */
export class EngineChoice {
  private opening: Promise<Engine>;

  constructor(private readonly options: EngineOptions) {
    this.opening = this.start(options.engine ?? "auto");
  }

  /** `begun` is the engine of the results that the folder has. */
  async settle(begun?: EngineName): Promise<EngineSource> {
    const { engine = "auto" } = this.options;
    if (engine !== "auto") return { name: engine, open: () => this.opening };
    const { name } = await this.opening;
    if (!begun || begun === name) return { name, open: () => this.opening };
    const open = async (): Promise<Engine> => {
      await this.close();
      this.opening = this.start(begun);
      return this.opening.catch((error: Error) => {
        throw new InputError(
          `These results began on the ${begun} engine, and another would start them again. ${error.message}`,
        );
      });
    };
    return { name: begun, open };
  }

  async close(): Promise<void> {
    await (await this.opening.catch(() => undefined))?.close();
  }

  private start(name: EngineName | "auto"): Promise<Engine> {
    const opening = openEngine(name, { threads: this.options.threads });
    // A failure matters only once there is work for it.
    opening.catch(() => {});
    return opening;
  }
}
