/** The files that ranef has made from a folder's tables, which would mislead beside other tables. */

import { closeSync, existsSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { TABLES } from "./assemble.ts";

/** report.html and its figures, relative to the folder. */
export function reportFiles(folder: string): string[] {
  const page = existsSync(join(folder, "report.html")) ? readFileSync(join(folder, "report.html"), "utf8") : "";
  if (!page.includes('<meta name="generator" content="ranef">')) return [];
  const figures = Array.from(page.matchAll(/<a href="(figures\/[\w.-]+\.svg)">/g), ([, file]) => file);
  return ["report.html", ...figures.filter((file) => existsSync(join(folder, file)))];
}

/** A user's own subjects.csv is no export. */
function isExport(file: string): boolean {
  if (!existsSync(file) || !file.endsWith(".csv")) return existsSync(file);
  const [descriptor, start] = [openSync(file, "r"), Buffer.alloc("scenario,".length)];
  readSync(descriptor, start);
  closeSync(descriptor);
  return `${start}` === "scenario,";
}

export function derivedFiles(folder: string): string[] {
  const exports = TABLES.flatMap((table) => [`${table}.csv`, `${table}.parquet`]);
  return [...exports.filter((name) => isExport(join(folder, name))), ...reportFiles(folder)];
}
