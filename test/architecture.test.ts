import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { codeOfParts } from "../scripts/code-of-parts.js";
import * as METHODS from "../src/methods/registry.ts";
import { ROOT } from "./support/studies.ts";

/** From the top down. A file that stands in src/ itself, other than the library's entry, is under them all. */
const LAYERS = [
  "cli",
  "index.ts",
  "library",
  "report",
  "run",
  "results",
  "study",
  "methods",
  "sources",
  "models",
  "data",
  "formula",
  "engine",
  "maths",
];

const read = (file) => readFileSync(join(ROOT, file), "utf8");
const filesIn = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => /\.(ts|wgsl)$/.test(name))
    .map((name) => posix.join(folder, name.replaceAll("\\", "/")));

const importsOf = (file, pattern = /(?:from |import\()"(\.[^"]+)"/g) =>
  [...read(file).matchAll(pattern)].map(([, path]) => posix.join(posix.dirname(file), path));
const usesOf = (file) =>
  [...read(file).matchAll(/^\/\/ Uses (.*)$/gm)].flatMap(([, list]) =>
    list.split(", ").map((name) => `shaders/${name}`),
  );

const GRAPH = new Map([
  ...filesIn("src").map((file) => [file, importsOf(file)]),
  ...filesIn("shaders").map((file) => [file, usesOf(file)]),
]);
const EDGES = [...GRAPH].flatMap(([file, others]) => others.map((other) => [file, other]));
const depthOf = (file) => (LAYERS.includes(file.split("/")[1]) ? LAYERS.indexOf(file.split("/")[1]) : LAYERS.length);

test("imports point down, those of types and of shaders too", () => {
  expect(EDGES.length).toBeGreaterThan(500);
  expect(EDGES.filter(([file, other]) => depthOf(other) < depthOf(file))).toEqual([]);
});

test("no file imports itself by way of others", () => {
  const cycles = [];
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" → "));
    else if (!done.has(file)) for (const other of GRAPH.get(file) ?? []) visit(other, [...path, file]);
    done.add(file);
  };
  for (const file of GRAPH.keys()) visit(file, []);
  expect(cycles).toEqual([]);
});

test("no method imports from another's folder", () => {
  const folders = importsOf("src/methods/registry.ts").map((file) => file.split("/")[2]);
  const folderOf = (file) =>
    file.split("/")[1] === "methods" && folders.find((folder) => file.split("/")[2] === folder);
  const intruding = EDGES.filter(
    ([file, other]) =>
      folderOf(other) && folderOf(other) !== folderOf(file) && /^src\/methods\/(?!registry)/.test(file),
  );
  expect(intruding).toEqual([]);
});

test("every constant and function that a shader leaves to the host has its meaning beside it", () => {
  const blocks = filesIn("shaders").flatMap((file) => read(file).match(/^.*\n(override .*\n)+/gm) ?? []);
  expect(blocks.length).toBeGreaterThan(40);
  expect(blocks.filter((block) => !block.startsWith("// "))).toEqual([]);
});

test("mending one method changes the identity of no other, and a comment changes none", () => {
  const atRunTime = /^(?:import|export) (?!type )[^;]*? from "(\.[^"]+\.ts)"/gm;
  const inputs = Object.fromEntries(
    filesIn("src").map((file) => [file, { imports: importsOf(file, atRunTime).map((path) => ({ path })) }]),
  );
  const before = codeOfParts(inputs, read);
  const changedBy = (edited, more) => {
    const after = codeOfParts(inputs, (file) => read(file) + (file === edited ? more : ""));
    return Object.keys(before).filter((part) => before[part].host !== after[part].host);
  };
  expect(Object.keys(METHODS).filter((type) => !before[`methods/${type}`])).toEqual([]);
  expect(changedBy("src/methods/saem/runner.ts", "\n// A remark.\n")).toEqual([]);
  expect(changedBy("src/methods/saem/runner.ts", "console.log();")).toEqual(["methods/saem"]);
  expect(changedBy("src/methods/deconvolution/problem.ts", "console.log();")).toEqual([
    "methods/comte",
    "methods/deconvolution",
  ]);
  expect(before["methods/kernel"].shaders).toContain("methods/kernel/kernel.wgsl");
  expect(before["methods/auto"].shaders).not.toContain("methods/kernel/kernel.wgsl");
});
