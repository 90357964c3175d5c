import type { Engine } from "../../engine/engine.ts";
import type { Simulated } from "../family.ts";
import type { Origin } from "./dataset.ts";
import type { NlmeSettings } from "./schema.ts";
export async function simulatedData(_e: Engine, _o: Origin, _s: NlmeSettings, _r: number): Promise<Simulated> {
  throw new Error("next");
}
