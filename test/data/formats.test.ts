import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { strToU8, unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { readParquet } from "../../src/data/formats/parquet.ts";
import { readSheet } from "../../src/data/formats/workbook.ts";
import { readTable } from "../../src/data/read.ts";
import { InputError } from "../../src/errors.ts";
import { sequence } from "../support/statistics.ts";
import { newFolder, writeFile } from "../support/studies.ts";

const saved = (name) => readFileSync(join(import.meta.dirname, "saved", name));
const textsOf = (table) => sequence(table.rows, (row) => table.header.map((_, column) => table.text(row, column)));

const WRITERS = `import sys, datetime as dt, decimal, polars, pyarrow as pa, pyarrow.parquet as pq, pyarrow.feather as feather
table = pa.table({
  "__proto__": ["Zürich", None, "3+"], "arm": pa.array(["10", "20", "10"]).dictionary_encode(), "n": [1, None, 3], "y": [1.234, None, -0.5],
  "when": [dt.datetime(2021, 3, 2, 8, 30), None, dt.datetime(1969, 12, 31, 23, 0, 1)], "clock": [dt.time(8, 5), None, dt.time(23, 59, 59)],
  "after": [dt.timedelta(hours=44), None, dt.timedelta(seconds=1.5)], "price": [decimal.Decimal("1.25"), None, decimal.Decimal("-3.00")]})
for codec in ["snappy", "zstd", "gzip", "brotli"]: pq.write_table(table, f"{sys.argv[1]}/{codec}.parquet", compression=codec, row_group_size=2)
polars.from_arrow(table).write_parquet(sys.argv[1] + "/polars.parquet")
feather.write_feather(table, sys.argv[1] + "/table.feather")
pq.write_table(pa.table({"y": pa.repeat(0.0, 10**6)}), sys.argv[2], compression="zstd", use_dictionary=False)`;

test.skipIf(!process.env.RANEF_PYTHON)("Parquet and Arrow files keep their factors, dates and durations", async () => {
  const [folder, bomb] = [newFolder(), join(newFolder(), "bomb.parquet")];
  execFileSync(process.env.RANEF_PYTHON, ["-c", WRITERS, folder, bomb]);
  for (const name of readdirSync(folder)) {
    const table = readTable(join(folder, name));
    expect(
      textsOf(table).map((row) => row.slice(0, 7)),
      name,
    ).toEqual([
      ["Zürich", "10", "1", "1.234", "2021-03-02 08:30:00", "8:05:00", "44:00:00"],
      ["", "20", "", "", "", "", ""],
      ["3+", "10", "3", "-0.5", "1969-12-31 23:00:01", "23:59:59", "0:00:01.500"],
    ]);
    expect(sequence(3, (row) => table.number(row, 7))).toEqual([1.25, Number.NaN, -3]);
    expect(table.header.filter((_, column) => table.isFactor(column))).toEqual(["arm"]);
    expect(table.findColumn("__proto__")).toBe(0);
  }
  await expect(readParquet(readFileSync(bomb), "bomb", 1)).rejects.toThrow(/too large: the limit is 1 MiB/);
});

/** A workbook in which style 1 is a date with a time, and style 2 a time of day. A cell may be given as its XML. */
function workbook(sheets) {
  const cell = (value, place) =>
    typeof value === "number"
      ? `<c r="${place}"><v>${value}</v></c>`
      : value.startsWith("<")
        ? value
        : `<c r="${place}" t="inlineStr"><is><t>${value}</t></is></c>`;
  const row = (cells, i) =>
    `<row r="${i + 1}">${cells.map((value, j) => cell(value, "ABCDE"[j] + (i + 1))).join("")}</row>`;
  const names = Object.keys(sheets);
  const type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const parts = {
    "xl/workbook.xml": `<workbook xmlns:r="${type}"><sheets>${names.map((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="r${i}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${names.map((_, i) => `<Relationship Id="r${i}" Type="${type}/worksheet" Target="worksheets/${i}.xml"/>`).join("")}</Relationships>`,
    "xl/styles.xml":
      '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="20"/></cellXfs></styleSheet>',
  };
  for (const [i, rows] of Object.values(sheets).entries())
    parts[`xl/worksheets/${i}.xml`] =
      `<worksheet><sheetData>${typeof rows === "string" ? rows : rows.map(row).join("")}</sheetData></worksheet>`;
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));
}

test("a workbook's first table is read, or the sheet that is named", () => {
  const table = (y) => [["A trial"], ["id", "y", "typed"], [1, y, "2,5"], [2, 0.5, "3,5"]];
  const file = writeFile("book.xlsx", workbook({ Notes: [["By Ann, 2020"]], Plasma: table(1.234), Urine: table(7) }));
  const first = readTable(file);
  expect([first.number(0, 1), first.number(0, 2), first.place(1)]).toEqual([1.234, 2.5, `${file}, row 4`]);
  expect(first.notes).toEqual([expect.stringMatching(/sheet "Plasma".*data.sheet/)]);
  for (const sheet of [3, "urine"]) expect(readTable(file, sheet).number(0, 1)).toBe(7);
  expect(() => readTable(file, "Urin")).toThrow(/no sheet "Urin". Did you mean "Urine"/);
});

test("a workbook's dates, times, errors and formulas without values are not taken for numbers or gaps", () => {
  const cells = [
    '<c r="B2" s="1"><v>44257.354166666664</v></c>',
    '<c r="C2" s="2"><v>1.8333333333333333</v></c>',
    '<c r="D2" t="e"><v>#DIV/0!</v></c>',
    '<c r="E2"><f>A2*2</f><v></v></c>',
  ];
  const file = writeFile("book.xlsx", workbook({ Data: [[..."abcde"], [1, ...cells], [2, 3, 4, 5, 6]] }));
  expect(textsOf(readTable(file))[0]).toEqual([
    "1",
    "2021-03-02 08:30:00",
    "44:00:00",
    "#DIV/0!",
    "(a formula with no value)",
  ]);
});

test("a small workbook that unpacks to a great size is refused", async () => {
  const bomb = zipSync({ ...unzipSync(saved("pk.xlsx")), "xl/padding.xml": new Uint8Array(2 ** 21) });
  await expect(readSheet(bomb, "bomb", 1)).rejects.toThrow(/too large: the limit is 1 MiB/);
  const sparse = workbook({ Data: '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>' });
  expect(() => readTable(writeFile("sparse.xlsx", sparse))).toThrow(/too large/);
});

test("a transport file's padding is no row, and a second data set is no data", () => {
  const bytes = saved("pk.xpt");
  // Its rows have 40 bytes, so without the last one it is padded.
  const shorter = readTable(writeFile("pk.xpt", Buffer.from(bytes).fill(" ", bytes.length - 40)));
  expect(textsOf(shorter).slice(-2)).toEqual([
    ["12", "4", "", "30.75", "1"],
    ["12", "12", "", "15.9", "1"],
  ]);
  expect(() => readTable(writeFile("two.xpt", Buffer.concat([bytes, bytes.subarray(240)])))).toThrow(
    /several data sets/,
  );
});

test.each(["pk.parquet", "pk.xlsx", "pk.xpt"])("%s is an input error when it is cut short, or is text", (name) => {
  const bytes = saved(name);
  const cuts = fc.sample(
    fc.nat(bytes.length - 1).filter((length) => length % 80 > 0),
    { seed: 1, numRuns: 4 },
  );
  for (const content of [...cuts.map((length) => bytes.subarray(0, length)), "id,y\n1,2\n"])
    expect(() => readTable(writeFile(name, content))).toThrow(InputError);
});

test("a format that is not read is named", () => {
  expect(() => readTable("old.xls")).toThrow(/Save it as .csv, .xlsx/);
});
