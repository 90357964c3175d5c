import { readFileSync, statSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { gunzipSync } from "node:zlib";
import { InputError } from "../errors.ts";

/** A UTF-8 file of at most so many mebibytes, after unpacking where its name ends in .gz. */
export function readText(file: string, mebibytes: number): string {
  const maxOutputLength = mebibytes * 2 ** 20;
  const tooLarge = new InputError(`${file} is too large: the limit is ${mebibytes} MiB.`);
  try {
    if (statSync(file).size > maxOutputLength) throw tooLarge;
    const bytes = readFileSync(file);
    return new TextDecoder("utf-8", { fatal: true }).decode(
      /\.gz$/i.test(file) ? gunzipSync(bytes, { maxOutputLength }) : bytes,
    );
  } catch (error) {
    const { code, errno, message, syscall } = error as NodeJS.ErrnoException;
    if (error === tooLarge || code === "ERR_BUFFER_TOO_LARGE") throw tooLarge;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw new InputError(`${file} is not UTF-8 text. Save it as UTF-8.`);
    throw new InputError(`Cannot read ${file}: ${(syscall && getSystemErrorMap().get(errno ?? 0)?.[1]) || message}.`);
  }
}
