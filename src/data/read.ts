import { digest } from "../digest.ts";
import { parseArrow } from "./arrow.ts";
import { parseTable } from "./delimited.ts";
import type { DataTable } from "./table.ts";
import { decode, readBytes } from "./text-file.ts";

const LARGEST_FILE_MIB = 400;

/** The file's name says what kind it is. */
export function readTable(file: string): DataTable {
  const bytes = readBytes(file, LARGEST_FILE_MIB);
  return /\.(arrows?|feather|ipc)(\.gz)?$/i.test(file)
    ? parseArrow(bytes, file, digest(bytes), LARGEST_FILE_MIB)
    : parseTable(decode(bytes, file), file, digest(bytes));
}
