/** What holds of a script in each language. */

import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { useEngine } from "../support/engines.ts";
import { LINES } from "../support/examples.ts";
import { canRun } from "../support/scripts.ts";
import { expectMean } from "../support/statistics.ts";
import { column, newFolder, run, runInto, where, writeFile } from "../support/studies.ts";

const cpu = useEngine("cpu");

const SCRIPTS = {
  "own.R": `
    fit <- function(data, options) {
      cat("no end of line"); print(1:3); message("aside"); system("echo from the shell")
      switch(attr(data, "replicate"), stop('a "bad" fit, \\u00e9'), warning("careful"), quit(status = 3), Sys.sleep(100), return("text"))
      list(a = mean(data$y), rows = nrow(data), arms = sum(data$arm == "b \\u00e9"), draw = runif(1), absent = NA)
    }
    echo <- function(data, options) c(number = options$number, text = nchar(options$deep$text), sum = sum(options$list), flag = options$flag)`,
  "own.py": `
import os, time, warnings, numpy
def fit(data, options):
    print("no end of line", end=""); os.system("echo from the shell")
    replicate = data.attrs["replicate"]
    if replicate == 1: raise ValueError('a "bad" fit, \\u00e9')
    if replicate == 2: warnings.warn("careful")
    if replicate == 3: os._exit(3)
    if replicate == 4: time.sleep(100)
    if replicate == 5: return "text"
    return dict(a=data.y.mean(), rows=len(data), arms=(data.arm == "b \\u00e9").sum(), draw=numpy.random.rand(), absent=numpy.ma.masked)
def echo(data, options):
    return dict(number=options["number"], text=len(options["deep"]["text"]), sum=sum(options["list"]), flag=options["flag"])`,
  "own.mjs": `
    export function fit(data) {
      process.stdout.write("no end of line");
      const replicate = Number(data.schema.metadata.get("replicate"));
      if (replicate === 1) throw new Error('a "bad" fit, \\u00e9');
      if (replicate === 2) console.warn("careful");
      if (replicate === 3) process.exit(3);
      while (replicate === 4);
      if (replicate === 5) return "text";
      const [y, arm] = ["y", "arm"].map((name) => [...data.getChild(name)]);
      const arms = arm.filter((each) => each === "b \\u00e9").length;
      return { a: y.reduce((sum, each) => sum + each) / y.length, rows: data.numRows, arms, draw: Math.random(), absent: null };
    }
    export const echo = (_, { number, deep, list, flag }) => ({ number, text: [...deep.text].length, sum: list[0] + list[1], flag });`,
};

const design = {
  columns: { t: [-1, 0, 1] },
  groups: { a: { subjects: 3, columns: { arm: "a" } }, b: { subjects: 4, columns: { arm: "b é" } } },
};
const studyWith = (method, replicates) => ({
  model: LINES.model,
  design,
  replicates,
  methods: { own: { type: "script", ...method } },
});

describe.each(Object.keys(SCRIPTS))("%s", (name) => {
  const it = test.skipIf(!canRun(name));
  const file = writeFile(name, SCRIPTS[name]);

  it("fails one replicate alone, prints freely, and draws the same numbers in any batch", async () => {
    const { replicates, summary } = await run(cpu.engine, studyWith({ file, timeout: 3 }, 200));
    expect(replicates.slice(0, 6)).toMatchObject([
      { status: "script failed", note: expect.stringContaining('a "bad" fit, é'), a: null },
      { status: "ok", note: "careful" },
      { status: "script crashed", note: expect.stringContaining("status 3") },
      { status: "script timed out" },
      { status: "script failed", note: expect.stringContaining("numbers with names") },
      { status: "ok", note: null, rows: 21, arms: 12, absent: null },
    ]);
    const fits = where(replicates, { status: "ok" });
    expect(new Set(column(fits, "draw")).size).toBe(196);
    expectMean(column(fits, "draw"), 0.5);
    expectMean(column(fits, "a"), 2);
    expect(column(where(summary, { measure: "bias" }), "term")).toEqual(["a"]);
    expect((await run(cpu.engine, studyWith({ file, timeout: 3 }, 7))).replicates[6]).toEqual(replicates[6]);
  });

  it("gets any options as they were written", async () => {
    const number = fc.double({ noNaN: true, min: -1e300, max: 1e300 });
    const text = fc.string({ unit: fc.constantFrom(...`a"'\\\n$\`{}é😀 `) });
    const options = fc.record({
      number,
      deep: fc.record({ text }),
      list: fc.tuple(fc.nat(), fc.nat()),
      flag: fc.boolean(),
    });
    for (const each of fc.sample(options, { seed: 1, numRuns: 30 })) {
      const { replicates } = await run(cpu.engine, studyWith({ file, function: "echo", options: each }, 1));
      const { number, deep, list, flag } = each;
      expect(replicates[0]).toMatchObject({ text: [...deep.text].length, sum: list[0] + list[1], flag: Number(flag) });
      expect(replicates[0].number + 0).toBe(number + 0);
    }
  });

  it("stops the run, and stores nothing, where it cannot be loaded", async () => {
    const [broken, out] = [writeFile(name, "fit fit ("), newFolder()];
    await expect(runInto(out, cpu.engine, studyWith({ file: broken }, 3))).rejects.toThrow(
      /own\.\w+ cannot be loaded: \S/,
    );
    writeFileSync(broken, `\ufeff${SCRIPTS[name].replaceAll("\n", "\r\n")}`);
    await expect(runInto(out, cpu.engine, studyWith({ file: broken, function: "fitt" }, 2))).rejects.toThrow(
      /no function named fitt/,
    );
    expect((await runInto(out, cpu.engine, studyWith({ file: broken }, 2))).computed).toBe(2);
  });
});
