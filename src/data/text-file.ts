import { readFileSync, statSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { gunzipSync } from "node:zlib";
import { InputError } from "../errors.ts";

export const tooLarge = (file: string, mebibytes: number): InputError =>
  new InputError(`${file} is too large: the limit is ${mebibytes} MiB.`);

/** A file of at most so many mebibytes, after unpacking where its name ends in .gz. */
export function readBytes(file: string, mebibytes: number): Buffer {
  const maxOutputLength = mebibytes * 2 ** 20;
  try {
    if (statSync(file).size > maxOutputLength) throw tooLarge(file, mebibytes);
    const bytes = readFileSync(file);
    return /\.gz$/i.test(file) ? gunzipSync(bytes, { maxOutputLength }) : bytes;
  } catch (error) {
    const { code, errno, message, syscall } = error as NodeJS.ErrnoException;
    if (error instanceof InputError || code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(file, mebibytes);
    throw new InputError(`Cannot read ${file}: ${(syscall && getSystemErrorMap().get(errno ?? 0)?.[1]) || message}.`);
  }
}

export function decode(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export const readText = (file: string, mebibytes: number): string => decode(readBytes(file, mebibytes), file);
