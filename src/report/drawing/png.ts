import { readFileSync } from "node:fs";
import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { type Typeface, unbundled } from "./font.ts";
import type { Drawing } from "./svg.ts";

const DOTS_PER_MM = 300 / 25.4;

await initWasm(readFileSync(unbundled.resolve("@resvg/resvg-wasm/index_bg.wasm")));

export function pngOf({ svg, width }: Drawing, { regular, bold }: Typeface): Uint8Array {
  const renderer = new Resvg(svg, {
    dpi: 96,
    fitTo: { mode: "width", value: Math.round(width * DOTS_PER_MM) },
    font: { fontBuffers: [readFileSync(regular), readFileSync(bold)] },
  });
  const image = renderer.render();
  const png = image.asPng();
  // WebAssembly's memory is not collected.
  image.free();
  renderer.free();
  return png;
}
