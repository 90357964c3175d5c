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
    ["criterion", "densities", "estimates", "mise-by-subjects", "trajectories"],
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
    ["bias", "coverage", "empirical_se", "model_se", "rmse", "tests"]
      .map((name) => `${name}-by-a.value`)
      .concat("convergence", "estimates", "zip"),
  ],
  "a fit of real data": [
    {
      ...LINES,
      replicates: 1,
      design: undefined,
      data: { file: csv([["id", "t", "y"], ...observations]) },
      methods: { walk, chain: { type: "mcmc", draws: 200 } },
    },
    ["autocorrelations", "convergence", "fits", "predictive-check", "residuals"],
  ],
};
const folders = Object.fromEntries(Object.keys(CASES).map((name) => [name, newFolder()]));

beforeAll(async () => {
  for (const [name, [study]] of Object.entries(CASES)) {
    await runInto(folders[name], cpu.engine, study);
    await (await open(folders[name])).report();
  }
});

test.each(Object.keys(CASES))("%s has just the figures that its tables allow", (name) => {
  expect(readdirSync(join(folders[name], "figures")).sort()).toEqual(
    CASES[name][1].map((figure) => `${figure}.svg`).sort(),
  );
  const page = readFileSync(join(folders[name], "report.html"), "utf8");
  expect(page).not.toMatch(/NaN|Infinity/);
  expect(page.includes(">Failures<")).toBe(name.includes("fail"));
});

test("a new report removes the last one's figures, and no other file", async () => {
  const out = newFolder();
  await (await open(folders["real paths"])).report({ out });
  writeFileSync(join(out, "figures/mine.svg"), "");
  await (await open(folders["a fit of real data"])).report({ out });
  expect(readdirSync(join(out, "figures"))).toEqual(
    ["autocorrelations", "convergence", "fits", "mine", "predictive-check", "residuals"].map((name) => `${name}.svg`),
  );
});

describe.skipIf(!process.env.RANEF_CHROMIUM)("in Chromium", () => {
  let browser = null;
  beforeAll(async () => {
    const executablePath = execFileSync("which", [process.env.RANEF_CHROMIUM], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  test.each(Object.keys(CASES))(
    "%s works offline, keeps labels as text, and has every label inside its figure",
    async (name) => {
      const page = await browser.newPage({ offline: true, bypassCSP: true });
      const events = [];
      for (const event of ["request", "pageerror", "console"])
        page.on(event, (detail) => events.push(detail.url?.() ?? `${detail}`));
      const url = pathToFileURL(join(folders[name], "report.html")).href;
      await page.goto(url);
      expect(events).toEqual([url]);
      expect(await page.title()).toBe(CASES[name][0].name ?? "study");
      expect(await page.locator("script, img").count()).toBe(0);
      expect(await page.locator("figure > svg").count()).toBe(CASES[name][1].length);
      if (name.includes("simulation")) expect(await page.locator("th").allTextContents()).toContain(HOSTILE[0]);

      for (const file of readdirSync(join(folders[name], "figures"))) {
        await page.goto(pathToFileURL(join(folders[name], "figures", file)).href);
        const found = await page.evaluate(() => {
          const frame = document.documentElement.getBoundingClientRect();
          const isOutside = ({ left, right, top, bottom }) =>
            left < frame.left - 1 || right > frame.right + 1 || top < frame.top - 1 || bottom > frame.bottom + 1;
          const cut = [...document.querySelectorAll("text")].filter((text) => isOutside(text.getBoundingClientRect()));
          return {
            root: document.documentElement.localName,
            errors: document.querySelectorAll("parsererror").length,
            cut: cut.map((text) => text.textContent),
          };
        });
        expect(found, file).toEqual({ root: "svg", errors: 0, cut: [] });
      }
    },
  );
});
