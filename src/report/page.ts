/** The report's HTML. Every piece of a user's text goes through `escaped`. */

import type { Grid } from "./grids.ts";
import { escaped, type Figure } from "./svg.ts";

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
h3 { margin: 2rem 0 .4rem; font-size: 1rem }
nav a { margin-right: 1rem }
a { color: #0072b2 }
figure { margin: 0; break-inside: avoid }
svg { max-width: 100%; height: auto }
figcaption, .aside { color: #555; font-size: .87rem }
.scroll { overflow: auto; max-height: 40rem }
table { border-collapse: collapse; font-size: .87rem; font-variant-numeric: tabular-nums; border-block: 1.5px solid; overflow-wrap: normal }
th, td { padding: .15rem .7rem; text-align: left; vertical-align: top }
th { border-bottom: 1px solid }
.number { text-align: right; white-space: nowrap }
pre { background: #f6f6f6; padding: 1rem; overflow: auto; font-size: .82rem }
@media print { .scroll { max-height: none } nav { display: none } }`;

export function tableHtml({ title, head, labels, rows }: Grid): string {
  const line = (tag: string, cells: string[]): string =>
    `<tr>${cells.map((cell, column) => `<${tag}${column < labels ? "" : ' class="number"'}>${escaped(cell)}</${tag}>`).join("")}</tr>`;
  const table = `<table>${head.some(Boolean) ? `<thead>${line("th", head)}</thead>` : ""}<tbody>${rows.map((row) => line("td", row)).join("\n")}</tbody></table>`;
  return `${title && `<h3>${escaped(title)}</h3>`}<div class="scroll">${table}</div>`;
}

export const figureHtml = ({ title, caption }: Figure, svg: string, file: string): string =>
  `<h3>${escaped(title)}</h3><figure>${svg}<figcaption>${escaped(caption)} <a href="figures/${file}">SVG</a></figcaption></figure>`;

export const asideHtml = (text: string): string => `<p class="aside">${escaped(text)}</p>`;

export const listHtml = (items: string[]): string =>
  items.length > 0 ? `<ul>${items.map((item) => `<li>${escaped(item)}</li>`).join("")}</ul>` : "";

export const codeHtml = (text: string): string => `<pre>${text.split("\n").map(escaped).join("\n")}</pre>`;

/** `sections` holds HTML by heading. Those with none are left out. */
export function pageHtml(title: string, lead: string, sections: Record<string, string[]>): string {
  const filled = Object.entries(sections).filter(([, parts]) => parts.some(Boolean));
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
<nav>${filled.map(([heading], i) => `<a href="#part-${i}">${heading}</a>`).join("")}</nav>
${filled.map(([heading, parts], i) => `<h2 id="part-${i}">${heading}</h2>\n${parts.join("\n")}`).join("\n")}
</body>
</html>
`;
}
