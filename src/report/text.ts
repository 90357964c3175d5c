/** Numbers and tables as plain text. */

import stringWidth from "string-width";

/** Control characters in users' labels must not reach the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}+/gu, " ");

const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

/** Pads cells to the width of their column. The first `labels` columns are aligned left, and the rest right. */
export function padded(rows: string[][], labels: number): string[][] {
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0));
  return rows.map((row) =>
    row.map((cell, column) => {
      const gap = " ".repeat(widths[column] - widthOf(cell));
      return column < labels ? cell + gap : gap + cell;
    }),
  );
}

export function formatTable(head: string[], rows: string[][], labels = head.length): string {
  const cells = [head, ...rows].map((row) => row.map(printable));
  return padded(cells, labels)
    .map((row) => row.join("  ").trimEnd())
    .join("\n");
}

/** A value to the second digit of its Monte Carlo standard error, and that error. Either is empty where it is unknown. */
export function rounded(value: number, mcse: number): [value: string, mcse: string] {
  if (!Number.isFinite(value)) return ["", ""];
  if (!(mcse > 0)) return [`${Number(value.toPrecision(5))}`, mcse === 0 ? "0" : ""];
  const magnitude = Math.floor(Math.log10(Math.max(Math.abs(value), mcse)));
  const last = Math.max(Math.floor(Math.log10(Number(mcse.toPrecision(2)))) - 1, magnitude - 6);
  const spell = (each: number): string => {
    const kept = Math.round(each / 10 ** last) * 10 ** last || 0;
    if (magnitude >= -3 && magnitude < 7) return kept.toFixed(Math.max(0, -last));
    return `${(kept / 10 ** magnitude).toFixed(Math.max(0, magnitude - last))}e${magnitude}`;
  };
  return [spell(value), spell(mcse)];
}

export function withError(value: number, mcse: number): string {
  const [text, error] = rounded(value, mcse);
  return error ? `${text} (${error})` : text || "-";
}

/** Writes each of some levels with the fewest digits, from 4, that keep them all apart. */
export function levelWriter(levels: Iterable<string | number>): (level: string | number) => string {
  const numbers = [...new Set(levels)].filter((level) => typeof level === "number");
  const written = (level: number, digits: number): number =>
    Number.isInteger(level) ? level : Number(level.toPrecision(digits));
  const digits =
    [4, 6, 8, 12].find((each) => new Set(numbers.map((level) => written(level, each))).size === numbers.length) ?? 17;
  return (level) => `${typeof level === "number" ? written(level, digits) : level}`;
}

export const grouped = (count: number): string => count.toLocaleString("en-US");

export function size(bytes: number): string {
  const power = Math.min(Math.max(Math.floor(Math.log10(bytes) / 3), 1), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(2))} ${"kMGT"[power - 1]}B`;
}

export function duration(seconds: number): string {
  if (seconds < 100) return `${Math.ceil(seconds)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

/** As the text of an HTML or SVG element or attribute. */
export const escaped = (text: unknown): string =>
  printable(`${text}`).replace(
    /[&<>"'\ufffe\uffff]/g,
    (character) => `&#${character < "\ufffe" ? character.charCodeAt(0) : 32};`,
  );
