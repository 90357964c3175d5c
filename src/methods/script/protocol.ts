/** What ranef and a script's worker say to each other. Base R reads no JSON, so requests are in a small binary form. */

export type Column = Float64Array | string[];

/** The first message. The worker loads the function, and replies with no values. */
export interface Task {
  file: string;
  text: string;
  name: string;
  /** A reply is a line of JSON that starts with this, so that whatever the script prints is passed over. */
  mark: string;
}

export interface Request {
  columns: Record<string, Column>;
  options: Record<string, unknown>;
  replicate: number;
  seed: number;
}

export interface Reply {
  values: [name: string, numbers: number[]][];
  warnings: string[];
  error?: string;
}

const [NULL, BOOLEAN, NUMBERS, TEXTS, LIST, RECORD] = [1, 2, 3, 4, 5, 6];
const END_OF_TEXT = "\x1f";

const head = (tag: number, size: number): Uint8Array => new Uint8Array(Int32Array.of(tag, size).buffer);

function texts(values: string[]): Uint8Array[] {
  const bytes = Buffer.from(
    values.map((text) => `${text.replaceAll("\0", " ").replaceAll(END_OF_TEXT, " ")}${END_OF_TEXT}`).join(""),
  );
  return [head(TEXTS, bytes.length), bytes];
}

/** Each value is a tag and a size, as 32-bit integers, and then its contents. A record's names come before its values. */
function partsOf(value: unknown, isColumn: boolean): Uint8Array[] {
  if (value === null || value === undefined) return [head(NULL, 0)];
  if (typeof value === "boolean") return [head(BOOLEAN, Number(value))];
  if (typeof value === "number") return partsOf(Float64Array.of(value), false);
  if (typeof value === "string") return texts([value]);
  if (value instanceof Float64Array)
    return [head(NUMBERS, value.length), new Uint8Array(value.buffer, value.byteOffset, value.byteLength)];
  if (Array.isArray(value))
    return isColumn ? texts(value) : [head(LIST, value.length), ...value.flatMap((each) => partsOf(each, false))];
  return recordOf(value, (each) => partsOf(each, isColumn));
}

function recordOf(record: object, parts: (value: unknown, name: string) => Uint8Array[]): Uint8Array[] {
  const entries = Object.entries(record);
  return [
    head(RECORD, entries.length),
    ...texts(Object.keys(record)),
    ...entries.flatMap(([name, each]) => parts(each, name)),
  ];
}

export const encoded = (message: Task | Request): Buffer =>
  Buffer.concat(recordOf(message, (value, name) => partsOf(value, name === "columns")));

/** Numbers come as text with spaces between them, since JSON has no infinity. R's NA and either's NaN become NaN. */
export function decoded(line: string): Reply {
  const { values, ...rest } = JSON.parse(line);
  const numbersIn = (text: string): number[] => (text.replace(/inf/gi, "Infinity").match(/\S+/g) ?? []).map(Number);
  return { ...rest, values: values.map(([name, text]: string[]) => [name, numbersIn(text)]) };
}
