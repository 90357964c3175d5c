/** The report's HTML. Every piece of a user's text goes through `escaped`. */

import { extname } from "node:path";
import type { Figure } from "./drawing/figure.ts";
import type { Drawing } from "./drawing/svg.ts";
import type { Grid } from "./grids.ts";
import { escaped } from "./text.ts";

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
h3 { margin: 2rem 0 .4rem; font-size: 1rem }
nav ol { columns: 17rem; padding: 0; list-style-position: inside; font-weight: bold }
nav ol > li { break-inside: avoid; margin-bottom: .4rem }
nav ul { padding-left: 1.2rem; list-style: none; font-weight: normal; font-size: .87rem }
a { color: #0072b2 }
figure { margin: 0; break-inside: avoid }
svg { display: block; width: 100%; height: auto }
figcaption, .aside { color: #555; font-size: .87rem }
.scroll { overflow: auto }
.rows { max-height: 40rem }
table { border-collapse: collapse; font-size: .87rem; font-variant-numeric: tabular-nums; border-block: 1.5px solid; overflow-wrap: normal }
th, td { padding: .15rem .7rem; text-align: left; vertical-align: top }
th { border-bottom: 1px solid }
.number { text-align: right; white-space: nowrap }
pre { background: #f6f6f6; padding: 1rem; overflow: auto; font-size: .82rem }
@media print { .rows { max-height: none } nav { display: none } }`;

/** A piece of a section. One with a title is listed in the contents. */
export interface Part {
  title?: string;
  html: string;
}

export function tablePart({ title, head, labels, rows }: Grid): Part {
  const line = (tag: string, cells: string[]): string =>
    `<tr>${cells.map((cell, column) => `<${tag}${column < labels ? "" : ' class="number"'}>${escaped(cell)}</${tag}>`).join("")}</tr>`;
  const table = `<table>${head.some(Boolean) ? `<thead>${line("th", head)}</thead>` : ""}<tbody>${rows.map((row) => line("td", row)).join("\n")}</tbody></table>`;
  return { title, html: `<div class="scroll rows">${table}</div>` };
}

/** On a narrow screen a figure shrinks only while its text can be read, and then scrolls. */
export function figurePart({ title, caption }: Figure, { svg, width }: Drawing, files: string[]): Part {
  const links = files.map((file) => `<a href="${escaped(file)}">${extname(file).slice(1).toUpperCase()}</a>`);
  const sized = `<div style="min-width: ${Math.round(3.2 * width)}px; max-width: ${Math.round(4.4 * width)}px">${svg}</div>`;
  const html = `<figure><div class="scroll">${sized}</div><figcaption>${escaped(caption)} ${links.join(" ")}</figcaption></figure>`;
  return { title, html };
}

export const asidePart = (text: string): Part => ({ html: `<p class="aside">${escaped(text)}</p>` });

export const textPart = (text: string): Part => ({ html: `<p>${escaped(text)}</p>` });

export const listPart = (items: string[]): Part => ({
  html: items.length > 0 ? `<ul>${items.map((item) => `<li>${escaped(item)}</li>`).join("")}</ul>` : "",
});

export const codePart = (text: string): Part => ({ html: `<pre>${text.split("\n").map(escaped).join("\n")}</pre>` });

/** `sections` holds parts by heading. Those with none are left out. */
export function pageHtml(title: string, lead: string, sections: Record<string, Part[]>): string {
  const filled = Object.entries(sections).filter(([, parts]) => parts.some(({ html }) => html));
  const contents = filled.map(([heading, parts], i) => {
    const links = parts.flatMap(({ title }, j) =>
      title ? `<li><a href="#part-${i}-${j}">${escaped(title)}</a></li>` : [],
    );
    return `<li><a href="#part-${i}">${heading}</a>${links.length > 0 ? `<ul>${links.join("")}</ul>` : ""}</li>`;
  });
  const body = filled.flatMap(([heading, parts], i) => [
    `<h2 id="part-${i}">${heading}</h2>`,
    ...parts.map(({ title, html }, j) => `${title ? `<h3 id="part-${i}-${j}">${escaped(title)}</h3>` : ""}${html}`),
  ]);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="ranef">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>${escaped(title)}</h1>
<p>${escaped(lead)}</p>
<nav aria-label="Contents"><ol>${contents.join("\n")}</ol></nav>
${body.join("\n")}
</body>
</html>
`;
}
