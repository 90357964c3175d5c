/** The files of a report's figures: each in the chosen formats, with its data beside it. */

import type { Font } from "fontkit";
import { InputError } from "../errors.ts";
import { csvLines } from "../results/tables/csv.ts";
import type { Figure, Row } from "./drawing/figure.ts";
import { ARIMO, openSync, type Typeface } from "./drawing/font.ts";
import type { Size } from "./drawing/layout.ts";
import { type Drawing, drawingOf } from "./drawing/svg.ts";
import type { CheckedOptions } from "./options.ts";

function csvOf(rows: Row[]): string {
  const columns = new Set<string>();
  for (const row of rows) for (const name in row) columns.add(name);
  const head = [...columns];
  return csvLines([head, ...rows.map((row) => head.map((name) => row[name]))]);
}

function fontIn(file: string): Font {
  let font: ReturnType<typeof openSync>;
  try {
    font = openSync(file);
  } catch (error) {
    throw new InputError(`Cannot read the font ${file}: ${(error as Error).message}`);
  }
  if (font.type === "TTF") return font;
  throw new InputError(`${file} is a ${font.type} file. Give one font, as a .ttf or .otf file.`);
}

export class FigureFiles {
  /** By their paths from the report. */
  readonly contents = new Map<string, string | Uint8Array>();
  private readonly formats: NonNullable<CheckedOptions["figures"]>;
  private readonly typeface: Typeface;
  private readonly font: Font;

  constructor({ figures = ["svg"], font }: CheckedOptions) {
    this.formats = [...new Set(figures)];
    this.typeface = font === undefined ? ARIMO : { regular: font, bold: font };
    this.font = fontIn(this.typeface.regular);
  }

  /** Returns the drawing, and the paths of its files. */
  async add(figure: Figure, size: Size): Promise<{ drawing: Drawing; files: string[] }> {
    const drawing = drawingOf(figure, size);
    const stem = this.freeStem(figure.name);
    for (const format of this.formats)
      this.contents.set(`${stem}.${format}`, await this.converted(drawing, format, stem));
    this.contents.set(`${stem}.csv`, csvOf(figure.data));
    return { drawing, files: [...this.formats, "csv"].map((format) => `${stem}.${format}`) };
  }

  /** A name that every file system and LaTeX take, and that no earlier figure has. */
  private freeStem(name: string): string {
    const plain =
      name
        .replace(/[^\w.]+/g, "-")
        .replace(/^[-.]+|[-.]+$/g, "")
        .slice(0, 80)
        .toLowerCase() || "figure";
    let stem = `figures/${plain}`;
    for (let copy = 2; this.contents.has(`${stem}.csv`); copy++) stem = `figures/${plain}-${copy}`;
    return stem;
  }

  private async converted(drawing: Drawing, format: string, stem: string): Promise<string | Uint8Array> {
    if (format === "svg") return drawing.svg;
    // A viewer finds a font for any letter of an SVG, but these formats would show an empty box.
    const lacking = drawing.svg
      .match(/[^ -~]/gu)
      ?.find((letter) => !this.font.hasGlyphForCodePoint(letter.codePointAt(0) as number));
    if (lacking)
      throw new InputError(
        `${stem}.${format} needs the character "${lacking}", which the font ${this.font.familyName} lacks. Name a font that has it with --font, or write SVG.`,
      );
    return format === "pdf"
      ? (await import("./drawing/pdf.ts")).pdfOf(drawing, this.typeface)
      : (await import("./drawing/png.ts")).pngOf(drawing, this.typeface);
  }
}
