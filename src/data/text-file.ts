import { readFileSync, statSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { gunzipSync } from "node:zlib";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { chardet } from "jschardet";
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

/** What Excel and Notepad save. */
const ENCODINGS = {
  includeEncodings: ["ascii", "utf-8", "utf-16", "cp1252"],
  maxBytes: 2 ** 30,
};

export function decode(bytes: Buffer, file: string): string {
  // The detector names no encoding for a header such as BMI or MZ, which is how a picture or a program starts.
  const text = legacyHookDecode(bytes, chardet.detect(bytes, ENCODINGS).encoding ?? "utf-8");
  if (text.includes("\ufffd") && !bytes.includes("\ufffd"))
    throw new InputError(`${file} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.`);
  return text;
}

/** Text that is copied from a chat or a README comes with its code fence. The lines keep their numbers. */
export const unfenced = (text: string): string => (/^\s*```/.test(text) ? text.replace(/^```[\w-]*\s*?$/gm, "") : text);

export const readText = (file: string, mebibytes: number): string => decode(readBytes(file, mebibytes), file);
