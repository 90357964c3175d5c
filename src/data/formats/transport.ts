/** SAS transport files of version 5, as regulators take them. */

import xport from "xport-js";
import { InputError } from "../../errors.ts";
import { type Columns, clockText, textOf, type Values } from "../columns.ts";
import { decode } from "../text-file.ts";

/** The length of the format's records, to which a data set is padded with spaces. */
const RECORD = 80;
const EPOCH = Date.UTC(1960, 0, 1);

/** SAS's dates and times are numbers that only their formats tell apart. */
const CALENDAR: [RegExp, (value: number) => string][] = [
  [/^(DATETIME|DATEAMPM|[BE]8601D[TNZ]|IS8601DT)/, (seconds) => textOf(new Date(EPOCH + 1000 * seconds))],
  [/^(TIME|TOD|HHMM|MMSS|[BE]8601T[MZ]|IS8601TM)/, clockText],
  [/^(DATE|YYMMDD|DDMMYY|MMDDYY|[BE]8601DA|IS8601DA)/, (days) => textOf(new Date(EPOCH + 86_400_000 * days))],
];

export async function readTransport(bytes: Buffer, file: string): Promise<Columns & { values: Values[] }> {
  const member = "HEADER RECORD*******MEMBER  HEADER RECORD";
  if (!bytes.includes(member))
    throw new InputError(`${file} is not a SAS transport file of version 5. In R, save it by write_xpt(version = 5).`);
  if (bytes.indexOf(member) !== bytes.lastIndexOf(member))
    throw new InputError(`${file} holds several data sets. Save the one to fit by itself.`);
  const library = new xport.default(file);
  await library.getMetadata();
  const [{ variables, variableOrder: names, obsStart }] = library.members;
  const size = names.reduce((sum, name) => sum + variables[name].length, 0);
  const isPadding = (from: number): boolean =>
    bytes.length - from < RECORD && bytes.subarray(from).every((byte) => byte === 32);
  if (!(size > 0) || bytes.length % RECORD > 0 || !isPadding(bytes.length - ((bytes.length - obsStart) % size)))
    throw new InputError(`${file} is cut short or damaged.`);

  const cells: unknown[][] = names.map(() => []);
  let rows = 0;
  for await (const row of library.read({ skipHeader: true })) {
    // The library takes the padding for further rows.
    if (isPadding(obsStart + rows * size)) break;
    for (const [i, cell] of (row as unknown[]).entries()) cells[i].push(cell);
    rows++;
  }
  const values = names.map((name, i): Values => {
    const { type, formatName } = variables[name];
    if (type !== "Num")
      return decode(Buffer.from(cells[i].join("\t"), "latin1"), file)
        .split("\t")
        .map(textOf);
    const [, spell] = CALENDAR.find(([formats]) => formats.test(formatName)) ?? [];
    const numbers = cells[i] as (number | null)[];
    return spell
      ? numbers.map((value) => (value === null ? "" : spell(value)))
      : Float64Array.from(numbers, (value) => value ?? Number.NaN);
  });
  return { names, rows, factors: names.map(() => false), values };
}
