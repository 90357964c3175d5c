/** Clock times and dates as people write them, in hours. A time with no zone is taken as written, whatever the machine's. */

import { createRequire } from "node:module";

let luxon: typeof import("luxon") | undefined;

const AS_WRITTEN = { zone: "utc", locale: "en-US" };
const HOUR = 3_600_000;

/** The order of the day, the month and the year, where all are numbers. */
export const ORDERS = ["M/d/y", "d/M/y", "y/M/d", "y/d/M"] as const;
export type Order = (typeof ORDERS)[number];

const CLOCK = /^(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([AP])M)?$/i;
const DATE_AND_CLOCK = /^(\d+[-/.]\d+[-/.]\d+|\d+[- ]?[a-z]{3}[- ]?\d+)(?:[ T:]+(\d+:.*))?$/i;

/** NaN unless the text is a time such as 8:30 or 44:00:15. */
export function clockHours(text: string): number {
  const [, hours, minutes, seconds = 0, half] = CLOCK.exec(text) ?? [];
  if (half && !(Number(hours) >= 1 && Number(hours) <= 12)) return Number.NaN;
  const whole = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  return whole + Number(minutes) / 60 + Number(seconds) / 3600;
}

export const looksLikeDate = (text: string): boolean => DATE_AND_CLOCK.test(text);

/** Hours since 1970, or NaN. `order` counts only where neither a month's name nor a year of four digits in front decides. */
export function dateHours(text: string, order: Order): number {
  const [, date, clock] = DATE_AND_CLOCK.exec(text) ?? [];
  if (date === undefined) return Number.NaN;
  // Most files have no dates, and need not wait for the library.
  luxon ??= createRequire(import.meta.url)("luxon") as typeof import("luxon");
  const { DateTime } = luxon;
  if (clock && !CLOCK.test(clock))
    return DateTime.fromISO(`${date}T${clock.replace(/ ?UTC$| /, "")}`, AS_WRITTEN).toMillis() / HOUR;
  const parts = date.match(/\d+|[a-z]+/gi) as string[];
  const isYearFirst = parts[0].length === 4 && !order.startsWith("y");
  const format = /^\d/.test(parts[1]) ? (isYearFirst ? "y/M/d" : order) : "d/MMM/y";
  const midnight = DateTime.fromFormat(parts.join("/"), format.replace("y", "yy"), AS_WRITTEN);
  return midnight.toMillis() / HOUR + (clock ? clockHours(clock) : 0);
}
