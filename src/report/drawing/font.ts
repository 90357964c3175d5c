/** The figures' typeface, and fitting text into a width. */

import { createRequire } from "node:module";
import type { Font } from "fontkit";
import { printable } from "../text.ts";

export interface Typeface {
  regular: string;
  bold: string;
}

/** For packages that find files of their own at run time, and so cannot be bundled. */
export const unbundled = createRequire(import.meta.url);

export const { openSync }: typeof import("fontkit") = unbundled("fontkit");

/** Arimo has the widths of Helvetica and Arial, so a layout that fits in one fits in all three. */
export const ARIMO: Typeface = {
  regular: unbundled.resolve("@expo-google-fonts/arimo/400Regular/Arimo_400Regular.ttf"),
  bold: unbundled.resolve("@expo-google-fonts/arimo/700Bold/Arimo_700Bold.ttf"),
};

export const [FONT_SIZE, LINE_HEIGHT] = [11, 13];
/** More than fit in any figure. */
const MOST_CHARACTERS = 300;

const measured = [ARIMO.regular, ARIMO.bold].map((file) => ({
  font: openSync(file) as Font,
  widths: new Map<string, number>(),
}));

export function widthOf(text: string, isBold = false): number {
  const { font, widths } = measured[Number(isBold)];
  let sum = 0;
  for (const character of text) {
    if (!widths.has(character)) {
      const glyph = font.glyphForCodePoint(character.codePointAt(0) as number);
      // What the font lacks is most likely a square ideograph.
      widths.set(character, glyph.id === 0 ? 1 : glyph.advanceWidth / font.unitsPerEm);
    }
    sum += widths.get(character) as number;
  }
  return FONT_SIZE * sum;
}

/** Breaks after spaces and underscores, and inside a word only where that alone is too long. */
function wrapped(text: string, width: number, isBold: boolean): string[] {
  const fits = (piece: string): boolean => widthOf(piece.trimEnd(), isBold) <= width;
  const lines = [""];
  for (const piece of text.split(/(?<=[ _])(?!= )(?<!= )/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (fits(lines[lines.length - 1] + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.map((line) => line.trim());
}

/** As at most so many lines. What is too long loses its middle, since labels often differ only at one end. */
export function fitted(text: string, width: number, mostLines = 1, isBold = false): string[] {
  const whole = printable(text).replace(/[\ufffe\uffff]/g, " ");
  // A long law is still clear without most of its arguments' names.
  const terse = whole.replace(/(?<=\((?:[^()]{0,80}, )?)(?!rate)\w+ = | \*/g, "");
  let lines = wrapped(whole, width, isBold);
  if (lines.length > mostLines) lines = wrapped(terse, width, isBold);
  const characters = [...terse];
  for (let half = Math.min(characters.length, MOST_CHARACTERS) >> 1; lines.length > mostLines && half > 0; half--)
    lines = wrapped(
      [...characters.slice(0, half), "…", ...characters.slice(characters.length + 1 - half)].join(""),
      width,
      isBold,
    );
  return lines.slice(0, mostLines);
}
