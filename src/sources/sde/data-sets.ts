import { remembered } from "../../collections.ts";
import type { Engine } from "../../engine/engine.ts";
import type { SettingPath } from "../../errors.ts";
import type { Unknown } from "../../models/sde/schema.ts";
import type { DataSets, Slot, Source } from "../source.ts";
import type { AnySample, Sample } from "./sample.ts";
import { Sampler } from "./sampler.ts";
import type { OuSettings } from "./schema.ts";

export interface SdeDesign extends Pick<OuSettings, "grid" | "bands" | "replicates"> {
  /** What a method gets that estimates some constants. `path` is where it says so. */
  sample(unknown: Unknown[], path: SettingPath): Sample;
}

/** Methods need Z at different times, so each asks for a sampler, and draws the batch's `replicates` through that. */
export class SdeData implements DataSets {
  /** Each method counts its own sampler's. */
  readonly words = {};
  replicates = new Uint32Array();
  private readonly samplers = new Map<Sample, Map<string, Sampler>>();

  constructor(readonly engine: Engine) {}

  sampler(sample: Sample, times: number[], rescales: boolean): Sampler {
    const known = remembered(this.samplers, sample, () => new Map());
    return remembered(
      known,
      `${rescales} ${times}`,
      () => new Sampler(this.engine, sample as AnySample, times, rescales),
    );
  }

  async prepare(): Promise<void> {}

  async draw(slots: Slot<Source>[]): Promise<void> {
    this.replicates = Uint32Array.from(slots, ({ replicate }) => replicate);
  }

  release(): void {
    for (const known of this.samplers.values()) for (const { workspace } of known.values()) workspace.release();
  }
}
