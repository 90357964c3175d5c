/** A process that reads one file through its format's library, and sends what it holds to its parent. */

import { serialize } from "node:v8";
import { InputError } from "../../errors.ts";
import { readBytes } from "../text-file.ts";

export interface Request {
  format: keyof Converters;
  file: string;
  mebibytes: number;
  sheet?: string | number;
}

export type Converters = typeof CONVERTERS;

const CONVERTERS = {
  Parquet: async (bytes: Buffer, { file, mebibytes }: { file: string; mebibytes: number }) =>
    (await import("./parquet.ts")).readParquet(bytes, file, mebibytes),
  "SAS transport": async (bytes: Buffer, { file }: { file: string }) =>
    (await import("./transport.ts")).readTransport(bytes, file),
  Excel: async (bytes: Buffer, { file, mebibytes, sheet }: Omit<Request, "format">) =>
    (await import("./workbook.ts")).readSheet(bytes, file, mebibytes, sheet),
};

const request: Request = JSON.parse(process.argv[2]);
const { format, file, mebibytes } = request;
try {
  process.stdout.write(serialize(await CONVERTERS[format](readBytes(file, mebibytes), request)));
} catch (error) {
  const { message } = error as Error;
  console.error(error instanceof InputError ? message : `${file} cannot be read as ${format}: ${message}`);
  process.exitCode = 2;
}
