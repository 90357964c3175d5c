import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import Papa from "papaparse";
import { beforeAll, describe, expect, test } from "vitest";
import { assemble, open } from "../../src/index.ts";
import { rounded, withError } from "../../src/report/text.ts";
import { ranef } from "../support/command.ts";
import { useEngine } from "../support/engines.ts";
import { DENSITIES, HOSTILE, LINES } from "../support/examples.ts";
import { mean, sd } from "../support/statistics.ts";
import { column, newFolder, ROOT, runInto, tablesIn, where } from "../support/studies.ts";

const cpu = useEngine("cpu");
const [plain, hostile, lines] = [newFolder(), newFolder(), newFolder()];

beforeAll(async () => {
  await runInto(plain, cpu.engine, { ...DENSITIES, keep: { curves: 100 }, grid: { points: 601 } });
  await runInto(hostile, cpu.engine, {
    ...DENSITIES,
    methods: Object.fromEntries(HOSTILE.map((name) => [name, { type: "deconvolution" }])),
  });
  await runInto(lines, cpu.engine, LINES);
});

const summaryOf = async (folder, options) => (await open(folder)).summary(options);

test.each([
  [0.058851, 0.00052, "0.05885 (0.00052)"],
  [190.222, 10.34, "190 (10)"],
  [12_345.6, 996, "12300 (1000)"],
  [-8.7143e-5, 5.65e-7, "-8.714e-5 (0.057e-5)"],
  [-0.0001, 0.26, "0.00 (0.26)"],
  [1, 0, "1 (0)"],
  [20.951312, Number.NaN, "20.951"],
  [Number.NaN, Number.NaN, "-"],
])("%d with an error of %d is printed as %s", (value, mcse, text) => {
  expect(withError(value, mcse)).toBe(text);
});

test("rounding moves a value by at most a twentieth of its error", () => {
  const property = fc.property(
    fc.integer({ min: -1e6, max: 1e6 }),
    fc.integer({ min: 100, max: 1e6 }),
    fc.integer({ min: -15, max: 9 }),
    (a, b, power) => {
      const [value, mcse] = [a * 10 ** power, b * 10 ** power];
      const [text, error] = rounded(value, mcse).map(Number);
      expect(Math.max(Math.abs(text - value), Math.abs(error - mcse)) / mcse).toBeLessThan(0.0503);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("the MISE table has scenarios against methods, with differences from paired replicates", async () => {
  const { replicates } = tablesIn(plain);
  const [adaptive, oracle] = ["adaptive", "oracle"].map((method) =>
    column(where(replicates, { scenario: 2, method }), "ise"),
  );
  const samples = [adaptive, oracle, oracle.map((value, i) => value - adaptive[i])];
  const expected = samples.map((values) => [mean(values), sd(values) / Math.sqrt(30)]);
  const [, head, , second] = (await summaryOf(plain)).split("\n").map((line) => line.split(/ {2,}/));
  expect(head).toEqual(["design.subjects", "adaptive", "oracle", "oracle − adaptive", "n"]);
  expect(second).toEqual(["50", ...expected.map((pair) => withError(...pair)), "30"]);

  expect(where(JSON.parse(await summaryOf(plain, { format: "json" })), { scenario: 2 })).toMatchObject(
    expected.map(([value, mcse]) => ({
      "design.subjects": 50,
      value: expect.closeTo(value, 12),
      mcse: expect.closeTo(mcse, 12),
      n: 30,
    })),
  );
  const { data } = Papa.parse(await summaryOf(plain, { format: "csv" }), { header: true });
  expect([data[1].oracle, data[1]["oracle mcse"]]).toEqual(rounded(...expected[1]));
});

test("the command selects terms, measures and methods, and suggests the right name", () => {
  const { stdout } = ranef(
    "summary",
    plain,
    "--terms",
    "m,tau",
    "--measures",
    "median",
    "--methods",
    "oracle",
    "--format",
    "markdown",
  );
  expect(stdout).toMatch(
    /^\*\*Median\*\*\n\n\| design.subjects \| term \| +oracle \| +n \|\n.*\n\| 30 +\| m .*\n\| +\| tau /,
  );
  expect(ranef("summary", plain, "--against", "orakle")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/Did you mean "oracle"/),
  });
  expect(ranef("summary", newFolder()).stderr).toMatch(/holds no results of ranef/);
});

test("a hostile label stays text in every format", async () => {
  const [text, markdown, latex, csv, json] = await Promise.all(
    ["text", "markdown", "latex", "csv", "json"].map((format) => summaryOf(hostile, { format })),
  );
  expect(text).not.toContain("\x1b");
  const bars = markdown
    .split("\n")
    .filter((line) => line.startsWith("|"))
    .map((line) => line.replace(/\\./g, "").split("|").length);
  expect(new Set(bars)).toEqual(new Set([HOSTILE.length + 4]));
  expect(markdown).not.toMatch(/(?<!\\)[<`]/);
  const head = latex.split("\n").find((line) => line.startsWith("design.subjects"));
  expect(head.replace(/\\text\w+\{\}|\\[&%$#_{}]|\{[[*]\}| \\\\$/g, "").split(/[\\{}$%#_^~&]/)).toHaveLength(
    HOSTILE.length + 2,
  );
  expect(Papa.parse(csv).data[0].filter((cell) => /^[=+\-@]/.test(cell))).toEqual([]);
  expect([...new Set(column(JSON.parse(json), "method"))]).toEqual(HOSTILE);

  const [file] = await (await open(hostile)).export({ format: "csv", tables: ["replicates"] });
  const methods = new Set(
    column(Papa.parse(readFileSync(file, "utf8"), { header: true, skipEmptyLines: true }).data, "method"),
  );
  expect([...methods]).toEqual(HOSTILE.map((name) => name.replace(/^[=+\-@]/, "'$&")));
});

describe.each(["0.1.0", "0.2.0"])("the results stored by %s", (version) => {
  const copy = () => {
    const folder = newFolder();
    cpSync(join(ROOT, "test/fixtures", version), folder, { recursive: true });
    return folder;
  };

  test("open whole", async () => {
    const folder = copy();
    const results = await open(folder);
    expect(await results.status()).toMatchObject({
      complete: true,
      assembled: true,
      engine: "cpu",
      counts: Array(4).fill({ done: 6, planned: 6 }),
    });
    const [{ value, mcse }] = where(tablesIn(folder).summary, {
      scenario: 2,
      method: "walk",
      term: "b",
      measure: "rmse",
    });
    expect(await results.summary()).toContain(withError(value, mcse));
    expect((await results.table("traces")).numRows).toBe(4 * 41);
    expect(readFileSync(await results.report(), "utf8")).toContain("Convergence of SAEM");
    expect(await results.export()).toHaveLength(results.tables.length);
  });

  test("are kept when their study is run again", async () => {
    const folder = copy();
    const before = tablesIn(folder);
    const { archive } = await runInto(folder, cpu.engine, LINES);
    expect(tablesIn(archive)).toEqual(before);
  });

  test.runIf(version !== "0.1.0")("are assembled again from their chunks alone", async () => {
    const folder = copy();
    const before = tablesIn(folder);
    await assemble(folder);
    const { summary, ...rest } = tablesIn(folder);
    const measures = new Set(before.summary.map(({ measure }) => measure));
    expect({ ...rest, summary: summary.filter(({ measure }) => measures.has(measure)) }).toEqual(before);
  });
});

const READERS = `import json, sys, polars, pyarrow.csv, pyarrow.ipc, pyarrow.parquet
def ends(rows): return [len(rows), rows[:1], rows[-1:]]
def read(stem):
    table = pyarrow.ipc.open_file(stem + ".arrow").read_all()
    table.validate(full=True)
    text = pyarrow.csv.read_csv(stem + ".csv", convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True))
    arrow = [table, pyarrow.parquet.read_table(stem + ".parquet"), text]
    frames = [polars.read_ipc(stem + ".arrow"), polars.read_parquet(stem + ".parquet")]
    return [ends(each.to_pylist()) for each in arrow] + [ends(each.to_dicts()) for each in frames]
print(json.dumps([read(stem) for stem in sys.argv[1:]]))`;

test.skipIf(!process.env.RANEF_PYTHON)(
  "pyarrow and polars read every table and every export, over several record batches",
  async () => {
    for (const folder of [plain, lines]) {
      for (const format of ["parquet", "csv"]) expect(ranef("export", folder, "--format", format).status).toBe(0);
      const tables = tablesIn(folder);
      const found = JSON.parse(
        execFileSync(process.env.RANEF_PYTHON, [
          "-c",
          READERS,
          ...Object.keys(tables).map((name) => join(folder, name)),
        ]),
      );
      expect(found).toEqual(
        Object.values(tables).map((rows) => Array(5).fill([rows.length, rows.slice(0, 1), rows.slice(-1)])),
      );
    }
  },
);
