import fc from "fast-check";
import { expect, test } from "vitest";
import { clockHours, dateHours } from "../../src/data/dates.ts";
import { censoredReading } from "../../src/sources/nlme/records/response-cells.ts";

const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");

test("a moment is the same in every way of writing it", () => {
  const property = fc.property(fc.integer({ min: 0, max: 2e9 }), (seconds) => {
    const iso = new Date(1000 * seconds).toISOString();
    const [y, m, d, clock] = iso.slice(0, 19).split(/[-T]/);
    for (const [text, order] of [
      [iso, "d/M/y"],
      [`${y}-${m}-${d} ${clock} UTC`, "M/d/y"],
      [`${y}/${m}/${d} ${clock}`, "d/M/y"],
      [`${+m}/${+d}/${y.slice(2)} ${clock}`, "M/d/y"],
      [`${d}.${m}.${y} ${clock}`, "d/M/y"],
      [`${y}-${d}-${m} ${clock}`, "y/d/M"],
      [`${d}${MONTHS[m - 1]}${y}:${clock}`, "M/d/y"],
    ])
      expect(3600 * dateHours(text, order), text).toBeCloseTo(seconds, 3);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("clock times may pass 24 hours, or have AM and PM", () => {
  expect(["44:30", "0:00:36", "12:15 AM", "1:30 pm", "13:00 PM", "8:60", "8"].map(clockHours)).toEqual([
    44.5,
    0.01,
    0.25,
    13.5,
    NaN,
    NaN,
    NaN,
  ]);
});

test("any text is a time or NaN, and is censored only with a sign or a word for it", () => {
  const pieces = fc.constantFrom(..."1 12 2021 99999999999 - / . : T Z + Mar PM < > = BLQ ULOQ".split(" "), " ");
  const property = fc.property(fc.array(pieces), (list) => {
    const text = list.join("");
    for (const hours of [clockHours(text), dateHours(text, "M/d/y")]) expect(Math.abs(hours)).not.toBe(Infinity);
    if (censoredReading(text)) expect(text).toMatch(/^([<>]|BLQ$|ULOQ$)/);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
