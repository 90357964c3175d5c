import { createWriteStream, existsSync } from "node:fs";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { InputError } from "../errors.ts";
import * as ranef from "../index.ts";

export async function simulate(options: ranef.SimulateOptions & { study: string; out?: string }): Promise<void> {
  const { out } = options;
  if (out && existsSync(out)) throw new InputError(`${out} exists already. Remove it, or name another file.`);
  const pieces = ranef.simulate(options.study, { ...options, onNote: console.error });
  // Any mistake shows by the first piece, and must leave no file behind.
  const { value: first } = await pieces.next();
  const coder = /\.gz$/i.test(out ?? "") ? createGzip() : new PassThrough();
  coder.write(first);
  await pipeline(pieces, coder, out ? createWriteStream(out, { flags: "wx" }) : process.stdout, { end: Boolean(out) });
}
