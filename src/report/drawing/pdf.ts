import { buffer } from "node:stream/consumers";
import drawSvg from "svg-to-pdfkit";
import { type Typeface, unbundled } from "./font.ts";
import type { Drawing } from "./svg.ts";

const PdfDocument: typeof import("pdfkit") = unbundled("pdfkit");

const POINTS_PER_MM = 72 / 25.4;

/** One page of the figure's size, in vectors, with its text as text in an embedded font. */
export function pdfOf({ svg, title, width, height }: Drawing, { regular, bold }: Typeface): Promise<Uint8Array> {
  const size = [width * POINTS_PER_MM, height * POINTS_PER_MM];
  const document = new PdfDocument({ size, margin: 0, font: regular, info: { Title: title, Creator: "ranef" } });
  drawSvg(document, svg, 0, 0, { fontCallback: (_, isBold) => (isBold ? bold : regular) });
  document.end();
  return buffer(document);
}
