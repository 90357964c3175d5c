import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { extractText, getDocumentProxy } from "unpdf";
import { beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { InputError, open } from "../../src/index.ts";
import { ARIMO } from "../../src/report/drawing/font.ts";
import { ranef } from "../support/command.ts";
import { useEngine } from "../support/engines.ts";
import { DENSITIES, HOSTILE } from "../support/examples.ts";
import { column, newFolder, runInto, studyOf, tablesIn, writeFile } from "../support/studies.ts";
import { dataOf, fileOf, legendOf, scaleOf, svgOf, textsIn, ticksOf } from "./figure-files.ts";

const cpu = useEngine("cpu");
const LAWS = { gamma: "gamma(shape = 2, scale = 0.2)", "flat & wide": "uniform(0, 1)" };
const PLAIN = {
  ...{ ...DENSITIES, replicates: 4, keep: {} },
  sweep: { "model.effect": Object.values(LAWS), "design.subjects": [30, 60, 200] },
};
const LABELS = { methods: { adaptive: "Dion’s κ", oracle: HOSTILE[2] }, keys: { "design.subjects": "N" } };
const DRESSED = {
  ...PLAIN,
  sweep: { ...PLAIN.sweep, "model.effect": { named: LAWS } },
  report: {
    labels: LABELS,
    figures: { "Figure 1": { type: "curve", where: { "model.effect": "gamma" }, width: 85, height: 60 } },
  },
};
const [plain, dressed] = [newFolder(), newFolder()];

beforeAll(async () => {
  await runInto(plain, cpu.engine, PLAIN);
  await runInto(dressed, cpu.engine, DRESSED);
});

/** Into a new folder, which it returns. */
async function report(folder, options) {
  const out = newFolder();
  await (await open(folder)).report({ out, ...options });
  return out;
}

test("names, labels and figures change no stored result, and nothing is computed again for them", async () => {
  const identities = (study) => column(studyOf(study).scenarios, "identities");
  expect(identities(DRESSED)).toEqual(identities(PLAIN));
  expect(tablesIn(dressed)).toEqual(tablesIn(plain));
  const folder = newFolder();
  await runInto(folder, cpu.engine, PLAIN);
  expect(await runInto(folder, cpu.engine, DRESSED)).toMatchObject({ computed: 0, complete: true });
  expect(await (await open(folder)).summary()).toContain("Dion’s κ");
});

test("tables for people have the labels, and those for programs keep the names", async () => {
  const results = await open(dressed);
  expect(await results.summary()).toMatch(/^model\.effect +N +Dion’s κ .*\ngamma +30 /m);
  expect(await results.summary({ format: "latex" })).toContain("\nflat \\& wide & 30 &");
  expect(await results.summary({ format: "csv" })).toMatch(
    /^scenario,model\.effect,design\.subjects,term,measure,adaptive,.*\n1,"gamma\(/,
  );
});

test("a study's figure has its name, levels, labels and size, in every format", async () => {
  const out = await report(dressed, {
    figures: ["svg", "pdf", "png"],
    methods: ["adaptive"],
    where: { "design.subjects": 30 },
  });
  const svg = svgOf(out, "figure-1");
  expect(["width", "height"].map((side) => svg.getAttribute(side))).toEqual(["85mm", "60mm"]);
  expect(legendOf(svg)).toEqual(Object.values(LABELS.methods));
  expect(column(dataOf(out, "figure-1"), "model.effect")).toEqual(Array(6).fill(LAWS.gamma));
  expect(textsIn(svgOf(out, "mise-by-effect"))).toEqual(expect.arrayContaining(Object.keys(LAWS)));
  expect(dataOf(out, "mise-by-effect")).toMatchObject(Array(2).fill({ method: "adaptive", "design.subjects": 30 }));

  const bytes = fileOf(out, "figure-1.pdf");
  expect(bytes.includes("/FontFile2")).toBe(true);
  const pdf = await getDocumentProxy(new Uint8Array(bytes));
  expect((await pdf.getPage(1)).view).toEqual([0, 0, 85, 60].map((mm) => expect.closeTo((mm * 72) / 25.4, 2)));
  const { text, totalPages } = await extractText(pdf, { mergePages: true });
  expect(totalPages).toBe(1);
  for (const label of [...Object.values(LABELS.methods), "MISE"]) expect(text).toContain(label);

  const png = fileOf(out, "figure-1.png");
  expect([`${png.subarray(1, 4)}`, png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual(["PNG", 1004, 709]);
});

test("the command chooses a figure's factors, axes and size", () => {
  const out = newFolder();
  const flags = `--draw curve --terms m --measure median --x design.subjects --series model.effect --facets method --columns 1
    --x-scale linear --y-limits 0,100 --y-label cutoff --width 100 --where design.subjects=30,design.subjects=200`;
  expect(ranef("report", dressed, "--out", out, ...flags.split(/\s+/))).toMatchObject({ status: 0, stderr: "" });
  const svg = svgOf(out, "chosen");
  expect(svg.getAttribute("width")).toBe("100mm");
  expect(legendOf(svg)).toEqual(Object.keys(LAWS));
  expect(textsIn(svg).filter((text) => text === "cutoff")).toHaveLength(2);
  expect(column(ticksOf(svg, "x"), "value")).toEqual([30, 200]);
  expect([scaleOf(svg, "y"), ticksOf(svg, "y")[0].value, ticksOf(svg, "y").at(-1).value]).toEqual(["linear", 0, 100]);
  expect(dataOf(out, "chosen")).toMatchObject(Array(8).fill({ term: "m", measure: "median" }));
});

test("the bundled command writes PDF and PNG, with a font of the user's", () => {
  const out = newFolder();
  const flags = [
    "--figures",
    "pdf,png",
    "--font",
    ARIMO.bold,
    "--where",
    `model.effect=${LAWS.gamma},design.subjects=30`,
  ];
  expect(ranef("report", plain, "--out", out, ...flags)).toMatchObject({ status: 0, stderr: "" });
  expect(readdirSync(join(out, "figures"))).toEqual(["csv", "pdf", "png"].map((ending) => `mise-by-method.${ending}`));
  expect(`${fileOf(out, "mise-by-method.pdf")}`.match(/Arimo-\w+/g)).not.toContain("Arimo-Regular");
});

test("another study file can dress results that are already there", async () => {
  const study = writeFile("dressed.yaml", stringify(DRESSED));
  const [out, own] = [await report(plain, { study }), await report(dressed)];
  expect(textsIn(svgOf(out, "figure-1"))).toEqual(textsIn(svgOf(own, "figure-1")));
  expect(readFileSync(join(out, "report.html"), "utf8")).toContain("<td>flat &#38; wide</td>");
});

const reporting = (report) => ({ study: writeFile("study.yaml", stringify({ report })) });

test("a study's figure that the results cannot give is left out, with a note", async () => {
  const notes = [];
  const out = await report(plain, {
    ...reporting({ figures: { f: { type: "zip" } } }),
    onNote: (note) => notes.push(note),
  });
  expect(notes).toEqual([expect.stringMatching(/^The figure f is left out\. .*needs a truth/)]);
  expect(readFileSync(join(out, "report.html"), "utf8")).toContain("The figure f is left out.");
});

const curve = (more) => ({ draw: { type: "curve", ...more } });

test.each([
  [{ figures: ["pfd"] }, /^figures\.0: Unknown value "pfd"\. Did you mean "pdf"/],
  [{ methods: ["orakle"] }, /^methods: .*Did you mean "oracle"/],
  [{ where: { "design.subjects": 31 } }, /^where\.design\.subjects: .*"31"/],
  [{ width: 5 }, /^width: This must be at least 30/],
  [{ font: import.meta.filename }, /^Cannot read the font /],
  [{ draw: { type: "heatmap" } }, /Did you mean "heat-map"/],
  [{ draw: { type: "zip", x: "method" } }, /^draw\.x: A figure of type zip does not take this/],
  [{ draw: { type: "fits" } }, /^draw\.type: .*needs the table fits/],
  [curve({ x: "design.subject" }), /^draw\.x: .*Did you mean "design\.subjects"/],
  [curve({ x: "method", facets: ["method"] }), /method can have only one part/],
  [curve({ terms: ["isee"] }), /^draw\.terms: .*Did you mean "ise"/],
  [curve({ y_limits: [0, 1] }), /^draw\.y_limits: This axis is logarithmic/],
  [curve({ y_limits: [1, 0.1] }), /The lower limit comes first/],
  [curve({ x: "model.effect", y_scale: "log" }), /^draw\.y_scale: The y axis has names/],
  [curve({ x: "model.effect", slope: true }), /^draw\.slope: A slope needs/],
  [curve({ facets: ["method", "model.effect"], width: 40, height: 30 }), /no room for its 4 panels/],
  [{ ...curve({ x_label: "样本" }), figures: ["pdf"] }, /chosen\.pdf needs the character "样".*--font/],
  [reporting({ labels: { methods: { orakle: "O" } } }), /study\.yaml:4:\d+: .*Did you mean "oracle"/],
  [reporting({ figures: { f: { type: "curve", x: "N" } } }), /study\.yaml:5:10: These results have no swept key/],
])("mistake %# is named, and nothing is written", async (options, message) => {
  const out = newFolder();
  const error = await (await open(plain)).report({ out, ...options }).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(readdirSync(out)).toEqual([]);
});

test("a mistake in a study's report stops it before it runs, and a flag of one figure needs --draw", () => {
  expect(() => studyOf({ ...PLAIN, report: { figures: { f: { type: "curve", widht: 85 } } } })).toThrow(
    /study\.yaml:\d+:\d+: .*"width"/,
  );
  expect(ranef("report", plain, "--x", "method")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--draw"),
  });
});

test("a file of the user's that has a figure's name is never replaced", async () => {
  const out = newFolder();
  mkdirSync(join(out, "figures"));
  writeFileSync(join(out, "figures/figure-1.csv"), "mine");
  await expect((await open(dressed)).report({ out })).rejects.toThrow(/figure-1\.csv is in the way/);
  expect([`${fileOf(out, "figure-1.csv")}`, existsSync(join(out, "report.html"))]).toEqual(["mine", false]);
});
