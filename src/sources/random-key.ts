import { createHash } from "node:crypto";

/**
 * The 128-bit key of a scenario's random streams. `generator` is a canonical form of all that shapes simulated
 * data, and is null for real data. Changing how it is hashed would change every user's results.
 */
export function randomKey(seed: number, generator: unknown): Uint32Array {
  const digest = createHash("sha256")
    .update(JSON.stringify([seed, generator]))
    .digest();
  return Uint32Array.from([0, 4, 8, 12], (offset) => digest.readUInt32LE(offset));
}
