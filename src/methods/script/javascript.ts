/** Calls a user's JavaScript function on one data set, in a worker or in the user's own program. */

import { createCipheriv } from "node:crypto";
import { format } from "node:util";
import { type Table, tableFromArrays } from "apache-arrow";
import type { Reply, Request } from "./protocol.ts";

type Numbers = number | boolean | null | undefined | ArrayLike<number>;

// biome-ignore lint/suspicious/noExplicitAny: the options are the user's own.
export type Estimator = (data: Table, options: any) => Record<string, Numbers> | Promise<Record<string, Numbers>>;

const BLOCK = Buffer.alloc(4096);

/** JavaScript's own generator takes no seed, so a cipher's stream stands in for it. */
function seededRandom(seed: number): () => number {
  const cipher = createCipheriv("aes-128-ctr", Uint32Array.of(seed, 0, 0, 0), BLOCK.subarray(0, 16));
  let [bytes, used] = [Buffer.alloc(0), 0];
  return () => {
    if (used === bytes.length) [bytes, used] = [cipher.update(BLOCK), 0];
    used += 8;
    return bytes.readUIntLE(used - 8, 6) / 2 ** 48;
  };
}

function numbersOf(name: string, value: unknown): number[] {
  const items = typeof value === "object" && value && "length" in value ? Array.from(value as unknown[]) : [value];
  if (!items.every((item) => item === null || ["number", "boolean", "undefined"].includes(typeof item)))
    throw new TypeError(`The value ${name} is not a number.`);
  return items.map((item) => Number(item ?? Number.NaN));
}

export const failure = (error: unknown): Reply => ({ values: [], warnings: [], error: `${error}` });

/** Calls must not overlap, since each has `Math.random` and `console.warn` to itself. */
export async function callEstimator(
  estimator: Estimator,
  { columns, options, replicate, seed }: Request,
): Promise<Reply> {
  const [{ random }, { warn }, warnings] = [Math, console, [] as string[]];
  const data = tableFromArrays(columns);
  data.schema.metadata.set("replicate", `${replicate}`).set("seed", `${seed}`);
  Math.random = seededRandom(seed);
  console.warn = (...parts) => warnings.push(format(...parts));
  try {
    const result = await estimator(data, structuredClone(options));
    if (typeof result !== "object" || !result || Array.isArray(result))
      throw new TypeError("The function must return numbers with names, as in an object.");
    return {
      values: [...(result instanceof Map ? result : Object.entries(result))].map(([name, value]) => [
        name,
        numbersOf(name, value),
      ]),
      warnings,
    };
  } catch (error) {
    return failure(error);
  } finally {
    [Math.random, console.warn] = [random, warn];
  }
}
