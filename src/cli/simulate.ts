import { createWriteStream, existsSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { InputError } from "../errors.ts";
import * as ranef from "../index.ts";

export async function simulate(options: ranef.SimulateOptions & { study: string; out?: string }): Promise<void> {
  const { out } = options;
  if (out && existsSync(out)) throw new InputError(`${out} exists already. Remove it, or name another file.`);
  const pieces = ranef.simulate(options.study, options);
  // Any mistake shows by the first piece, and must leave no file behind.
  const { value: first } = await pieces.next();
  const target = out ? createWriteStream(out, { flags: "wx" }) : process.stdout;
  target.write(first);
  await pipeline(pieces, target, { end: Boolean(out) });
}
