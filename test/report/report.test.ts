import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { open } from "../../src/index.ts";
import { useEngine } from "../support/engines.ts";
import { DENSITIES, HOSTILE, LINES } from "../support/examples.ts";
import { sequence } from "../support/statistics.ts";
import { newFolder, runInto, writeFile } from "../support/studies.ts";
import { dataOf, fileOf } from "./figure-files.ts";

const cpu = useEngine("cpu");

const quote = (text) => `"${text.replaceAll('"', '""')}"`;
const observations = sequence(48, (i) => [
  quote(HOSTILE[i % 4] + (i % 12)),
  i >> 4,
  2 + Math.sin(i % 12) + 0.5 * (i >> 4) + Math.cos(7 * i) / 3,
]);
const paths = sequence(40, (i) => [
  i,
  ...sequence(5, (n) => (0.3 + Math.sin(i) / 9) * 0.039 * Math.sign(n) + Math.cos(i * n) / 900),
]);
const csv = (rows) => writeFile("data.csv", rows.join("\n"));
const { walk } = LINES.methods;

const CASES = {
  "a simulation of densities": [
    {
      ...DENSITIES,
      name: "a&b 'c'",
      methods: Object.fromEntries(HOSTILE.map((name) => [name, { type: "deconvolution", delta: 0.02 }])),
      keep: { curves: 25, criterion: 1, paths: 1 },
    },
    ["agreement", "criterion", "densities", "estimates", "mise-by-subjects", "trajectories"],
  ],
  "a simulation of many factors, with long labels": [
    {
      ...DENSITIES,
      ...{ replicates: 5, keep: {} },
      sweep: {
        "model.effect": [
          "uniform(0, 1)",
          "0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)",
        ],
        "model.sigma": { named: { [HOSTILE[0]]: 0.01, [HOSTILE[3]]: 0.03 } },
        "design.subjects": [30, 70, 300],
      },
      report: {
        labels: {
          methods: { oracle: HOSTILE[0] },
          terms: { ise: HOSTILE[2] },
          keys: { "design.subjects": HOSTILE[1] },
        },
      },
    },
    ["by-effect", "by-sigma", "by-subjects", "heat-map", "nested-loop"]
      .map((name) => `mise-${name}`)
      .concat("agreement", "estimates"),
  ],
  "real paths": [
    {
      model: DENSITIES.model,
      methods: DENSITIES.methods,
      data: { file: csv([["id", 0, 0.1, 0.2, 0.3, 0.4], ...paths]) },
      bands: { resamples: 20 },
    },
    ["bands", "criterion", "densities", "trajectories"],
  ],
  "a simulation of fits, some of which fail": [
    {
      ...LINES,
      replicates: 24,
      model: { ...LINES.model, predict: "log(a) + b * t" },
      methods: { walk, [HOSTILE[0]]: { ...walk, chains: 1 } },
      sweep: { "model.parameters.a.value": [20, 2] },
      tests: { slope: { type: "wald", term: "b", value: 0.4 } },
      keep: { traces: 12 },
    },
    ["bias", "empirical_se", "model_se", "rmse"]
      .map((name) => `${name}-by-a.value`)
      // Only one scenario has enough replicates left for a rate.
      .concat("coverage-by-method", "tests-by-method", "agreement", "convergence", "estimates", "failures", "zip"),
  ],
  "a fit of real data": [
    {
      ...LINES,
      replicates: 1,
      design: undefined,
      data: { file: csv([["id", "t", "y"], ...observations]) },
      methods: { walk, chain: { type: "mcmc", draws: 200 } },
    },
    ["autocorrelations", "convergence", "effects", "fits", "predictions", "predictive-check", "quantiles", "residuals"],
  ],
};
const [folders, narrow] = sequence(2, () => Object.fromEntries(Object.keys(CASES).map((name) => [name, newFolder()])));
const filesOf = (name) => CASES[name][1].flatMap((figure) => [`${figure}.csv`, `${figure}.svg`]);

beforeAll(async () => {
  for (const [name, [study]] of Object.entries(CASES)) {
    await runInto(folders[name], cpu.engine, study);
    const results = await open(folders[name]);
    await results.report();
    await results.report({ out: narrow[name], width: 85 });
  }
});

test.each(Object.keys(CASES))("%s has just the figures that its tables allow, each with its data", (name) => {
  expect(readdirSync(join(folders[name], "figures")).sort()).toEqual(filesOf(name).sort());
  const page = readFileSync(join(folders[name], "report.html"), "utf8");
  expect(page).not.toMatch(/NaN|Infinity|undefined(?! )/);
  expect(page.includes(">Reasons<")).toBe(name.includes("fail"));
  for (const figure of CASES[name][1]) {
    const rows = dataOf(folders[name], figure);
    expect(rows[0], figure).toMatchObject({ scenario: expect.any(Number), method: expect.any(String) });
    expect(rows.flatMap(Object.values).filter((cell) => typeof cell === "string" && /^[=+\-@]/.test(cell))).toEqual([]);
  }
});

test("a new report removes the last one's figures, and no other file", async () => {
  const out = newFolder();
  await (await open(folders["real paths"])).report({ out });
  writeFileSync(join(out, "figures/mine.svg"), "");
  await (await open(folders["a fit of real data"])).report({ out });
  expect(readdirSync(join(out, "figures")).sort()).toEqual([...filesOf("a fit of real data"), "mine.svg"].sort());
});

/** Runs in the browser, on the text of one figure's file. */
function faultsOfFigure(svg) {
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  document.body.replaceChildren(root);
  const frame = root.getBoundingClientRect();
  // A line's box is taller than its letters.
  const boxes = [...document.querySelectorAll("text")]
    .map((text) => {
      const { left, right, top, bottom, width, height } = text.getBoundingClientRect();
      const [x, y] = text.getCTM().b === 0 ? [0, 1.5] : [1.5, 0];
      return {
        text: text.textContent,
        left: left + x,
        right: right - x,
        top: top + y,
        bottom: bottom - y,
        area: width * height,
      };
    })
    .filter(({ area }) => area > 0);
  const isOutside = ({ left, right, top, bottom }) =>
    left < frame.left - 1 || right > frame.right + 1 || top < frame.top - 1 || bottom > frame.bottom + 1;
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return {
    root: root.localName,
    errors: document.querySelectorAll("parsererror").length,
    cut: boxes.filter(isOutside).map(({ text }) => text),
    overlapping: boxes.flatMap((a, i) => boxes.slice(0, i).flatMap((b) => (meet(a, b) ? `${a.text} | ${b.text}` : []))),
  };
}

describe.skipIf(!process.env.RANEF_CHROMIUM)("in Chromium", () => {
  let browser = null;
  beforeAll(async () => {
    const executablePath = execFileSync("which", [process.env.RANEF_CHROMIUM], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  test.each(Object.keys(CASES))("%s works offline on a phone, and keeps labels as text", async (name) => {
    const page = await browser.newPage({ offline: true, bypassCSP: true, viewport: { width: 360, height: 700 } });
    const events = [];
    for (const event of ["request", "pageerror", "console"])
      page.on(event, (detail) => events.push(detail.url?.() ?? `${detail}`));
    const url = pathToFileURL(join(folders[name], "report.html")).href;
    await page.goto(url);
    expect(events).toEqual([url]);
    expect(await page.title()).toBe(CASES[name][0].name ?? "study");
    expect(await page.locator("script, img").count()).toBe(0);
    expect(await page.locator("figure svg").count()).toBe(CASES[name][1].length);
    if (name.includes("simulation")) expect(await page.locator("th").allTextContents()).toContain(HOSTILE[0]);

    const found = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      smallestText: Math.min(...[...document.querySelectorAll("svg")].map((svg) => 11 * svg.getScreenCTM().a)),
      contents: [...document.querySelectorAll("nav a")].map(({ hash }) => document.querySelector(hash).textContent),
    }));
    expect(found.width).toBe(360);
    expect(found.smallestText).toBeGreaterThan(8.5);
    expect(found.contents).toEqual(await page.locator("h2, h3").allTextContents());
  });

  test.each(Object.keys(CASES))("%s has no text cut off or overlapping, across a page or a column", async (name) => {
    const page = await browser.newPage({ offline: true });
    for (const folder of [folders[name], narrow[name]]) {
      for (const figure of CASES[name][1]) {
        expect(await page.evaluate(faultsOfFigure, `${fileOf(folder, `${figure}.svg`)}`), figure).toEqual({
          root: "svg",
          errors: 0,
          cut: [],
          overlapping: [],
        });
      }
    }
  });
});
