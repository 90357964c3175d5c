import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTable } from "../../src/data/delimited.ts";
import { readTable } from "../../src/data/read.ts";
import { decode, readText } from "../../src/data/text-file.ts";
import { readTrajectories } from "../../src/data/trajectories.ts";
import { InputError } from "../../src/errors.ts";
import { writeFile } from "../support/studies.ts";

const CLEAN = "id,soil nitrogen,y\na,70,6.75\na,70,NA\nb,1.5,-8e-1\n";
const EXPECTED = [
  ["a", 70, 6.75],
  ["a", 70, Number.NaN],
  ["b", 1.5, -0.8],
];

function contentOf(table) {
  const [id, soil, y] = ["id", "soil.nitrogen", "y"].map((name) => table.column(name, []));
  return Array.from({ length: table.rows }, (_, row) => [
    table.text(row, id),
    table.number(row, soil),
    table.number(row, y),
  ]);
}

test.each([
  ["clean", CLEAN],
  ["a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["semicolons and decimal commas", CLEAN.replaceAll(",", ";").replaceAll(".", ",")],
  ["a code fence", `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ["tabs", CLEAN.replaceAll(",", "\t")],
  ["R's write.table", '"id" "soil.nitrogen" "y"\n"1" "a" 70 6.75\n"2" "a" 70 NA\n"3" "b" 1.5 -0.8\n'],
  ["R's write.csv", '"","id","soil.nitrogen","y"\n"1","a",70,6.75\n"2","a",70,NA\n"3","b",1.5,-0.8\n'],
  ["aligned columns", "#ID   SOIL_NITROGEN      Y\n a     70     6.75\n a     70     .\n b    1.5     -0.8\n"],
  ["a title and empty rows", `Wheat trial,,\n,,\n${CLEAN.replace("NA\n", "\n\n")},,\n`],
  ["a row of units", CLEAN.replace("\n", "\n,kg/ha,t/ha\n")],
  ["units that look like data", CLEAN.replace("\n", "\n.,kg/ha,t/ha\n")],
  ["a row that is commented out", `${CLEAN}#b,1.5,9\n`],
  ["two unnamed columns", ",,id,soil nitrogen,y\n0,1,a,70,6.75\n1,2,a,70,\n2,3,b,1.5,-0.8\n"],
  ["a row of totals", `${CLEAN}Total,141.5,5.95\n`],
  ["a comment", `# made by hand, 2020\n${CLEAN}# the end\n`],
  ["padding and trailing commas", CLEAN.replaceAll(",", " , ").replaceAll("\n", ",\n")],
])("%s", (_, text) => {
  expect(contentOf(readTable(writeFile("data.csv", text)))).toEqual(EXPECTED);
});

test("an accent is one letter, however it was typed", () => {
  expect([...parseTable("id,y\n\u00e9,1\ne\u0301,2\n", "f").groupBy(0)]).toEqual([["é", [0, 1]]]);
});

test("any Western text reads alike in UTF-8, UTF-16 and Windows-1252", () => {
  const word = fc
    .array(fc.constantFrom(..."aZéüßøñçµ°€–œ"), { minLength: 1, maxLength: 6 })
    .map((letters) => `x${letters.join("x")}x`);
  const windows = (text) =>
    Buffer.from(
      text.replace(/[€–œ]/g, (sign) => ({ "€": "\x80", "–": "\x96", œ: "\x9c" })[sign]),
      "latin1",
    );
  const property = fc.property(word, fc.constantFrom(1, 30_000), (label, rows) => {
    const text = `id,y\n${"a,1\n".repeat(rows)}${label},2\n`;
    const wide = Buffer.from(`\uFEFF${text}`, "utf16le");
    for (const bytes of [Buffer.from(text), windows(text), wide, Buffer.from(wide).swap16()])
      expect(decode(bytes, "f").slice(-20)).toBe(text.slice(-20));
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each(["BMI,y\n22,1\n", "MZ,Größe\n1,2\n"])("%j is text, though other kinds of file start so", (text) => {
  expect(decode(Buffer.from(text), "f")).toBe(text);
});

test.each(["de-DE", "en-US", "fr-FR", "de-CH"])("numbers with the thousands of %s read back", (locale) => {
  const amounts = fc.array(fc.tuple(fc.integer({ min: -2e6, max: 2e6 }), fc.integer({ min: 1, max: 2e6 })), {
    minLength: 1,
  });
  const spell = (value, digits) => value.toLocaleString(locale, { minimumFractionDigits: digits });
  const property = fc.property(amounts, fc.constantFrom(";", "\t", ","), (rows, delimiter) => {
    const lines = rows.map(([whole, cents]) => `"${spell(whole, 0)}"${delimiter}"${spell(cents / 100, 2)}"`);
    const table = parseTable([`a${delimiter}b`, ...lines].join("\n"), "f");
    expect(rows.map((_, row) => [table.number(row, 0), table.number(row, 1)])).toEqual(
      rows.map(([whole, cents]) => [whole, cents / 100]),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each(["a;b\n1.000;1\n2.000;2", "a;b\n1.000;1\n2,5;2", "a\tb\n1,000\t1\n2,000\t2"])(
  "%j does not show what its mark is",
  (text) => {
    expect(() => parseTable(text, "f").number(0, 0)).toThrow(/line 2, column "a": .* may have a thousands separator/);
  },
);

test("a first row that has few numbers is not taken for units", () => {
  for (const first of ["a,8:00,BLQ", "b,0,BLQ", "b,2021-03-02,<0.5"])
    expect(parseTable(`id,t,y\n${first}\na,1,2\na,2,3`, "f").rows).toBe(3);
});

test("a last row is no total where other rows have that label", () => {
  expect(parseTable("drug,y\nfree,1\ntotal,2\nfree,3\ntotal,4", "f").rows).toBe(4);
});

test("gzip", () => {
  expect(contentOf(readTable(writeFile("data.csv.gz", gzipSync(CLEAN))))).toEqual(EXPECTED);
});

test.each([
  ["a short row", CLEAN.replace("a,70,NA", "a,70"), /line 3: this row has 2 cells, and the header on line 1 has 3/],
  ["an unquoted decimal comma", CLEAN.replace("6.75", "6,75"), /line 2: this row has 4 cells/],
  [
    "a thousands separator",
    CLEAN.replace("70", '"1,234"'),
    /line 2, column "soil nitrogen": "1,234" may have a thousands separator/,
  ],
  ["an unclosed quote", CLEAN.replace("b", '"b'), /line 4: a quoted cell is not closed/],
  [
    "a line break in a cell",
    CLEAN.replace("a,70,6.75", '"a\nb",70,6.75').replace("1.5", "x"),
    /line 5, column "soil nitrogen": "x" is not/,
  ],
  ["two columns of one name", CLEAN.replace("soil nitrogen", "y"), /no column "soil.nitrogen"/],
  ["a picture", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"), /is not text in UTF-8, UTF-16 or Windows-1252/],
  ["no rows", "", /has no table/],
])("%s is refused with its place", (_, text, message) => {
  expect(() => contentOf(readTable(writeFile("data.csv", text)))).toThrow(message);
});

test("a file that unpacks past the limit is refused", () => {
  expect(() => readText(writeFile("bomb.gz", gzipSync(Buffer.alloc(2 ** 21))), 1)).toThrow(
    /too large: the limit is 1 MiB/,
  );
});

test("any table of numbers reads back as written, whatever its separator and decimal mark", () => {
  const numbers = fc.array(fc.array(fc.double({ min: -1e9, max: 1e9, noNaN: true }), { minLength: 3, maxLength: 3 }), {
    minLength: 2,
  });
  const style = fc.constantFrom([",", "."], [";", ","], [";", "."], ["\t", "."], [" ", "."]);
  const property = fc.property(numbers, style, (rows, [delimiter, mark]) => {
    const text = [["a", "b", "c"], ...rows.map((row) => row.map((value) => `${value}`.replace(".", mark)))]
      .map((row) => row.join(delimiter))
      .join("\n");
    const table = parseTable(text, "f");
    expect(rows.map((row, i) => row.map((_, j) => table.number(i, j)))).toEqual(
      rows.map((row) => row.map((value) => value + 0)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a decimal is read to the same double as JavaScript reads it", () => {
  const texts = fc.sample(fc.stringMatching(/^-?\d{0,9}\.?\d{1,9}$/), { seed: 1, numRuns: 3000 });
  const table = parseTable(["a,b", ...texts.map((text) => `1,${text}`)].join("\n"), "f");
  expect(texts.map((_, row) => table.number(row, 1))).toEqual(texts.map(Number));
});

test("any text is a table with full rows, or an input error", () => {
  const property = fc.property(
    fc.array(fc.constantFrom(...'a 1 2.5 , , ; \t \n \n \r " #'.split(" "), " "), { size: "large" }),
    (pieces) => {
      try {
        const { header, rows, cells } = parseTable(pieces.join(""), "f");
        for (let row = 0; row < rows; row++)
          expect(header.map((_, column) => cells.text(row, column)).join()).not.toContain("\n");
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

const pathsOf = (text, columns = {}) => readTrajectories(parseTable(text, "f"), columns);

const plain = ({ paths }) => paths.map(({ times, values }) => [[...times], [...values]]);

test("a column for time 0 gives each subject its start, `start` does where there is none, and else the first value", () => {
  const times = [0, 0.5, 1];
  expect(plain(pathsOf("id,0,0.5,1\na,7,1,2\nb,8,3,4", { start: 0 }))).toEqual([
    [times, [7, 1, 2]],
    [times, [8, 3, 4]],
  ]);
  expect(plain(pathsOf("id,0.5,1\na,1,2\nb,3,4", { start: 9 }))).toEqual([
    [times, [9, 1, 2]],
    [times, [9, 3, 4]],
  ]);
  const unstarted = pathsOf("id,0.5,1\na,1,2\nb,3,4");
  expect(plain(unstarted)).toEqual([
    [
      [0, 0.5],
      [1, 2],
    ],
    [
      [0, 0.5],
      [3, 4],
    ],
  ]);
  expect(unstarted.notes).toEqual([expect.stringMatching(/2 paths began at the first observation/)]);
});

test("rounded times are a regular grid, and a missing value makes the times ragged", () => {
  expect(pathsOf("id,0,0.333,0.667,1\na,0,1,2,3\nb,0,1,2,3").step).toBe(1 / 3);
  const ragged = pathsOf("id,0,1,2\na,0,1,2\nb,0,,2\nc,0,,");
  expect(ragged).toMatchObject({
    step: undefined,
    notes: ["Passed over 3 missing values.", "Left out 1 subject with under two values: c."],
  });
  expect(plain(ragged)[1]).toEqual([
    [0, 2],
    [0, 2],
  ]);
});

test.each([
  ["id,0,1,1\na,0,1,2\nb,0,1,2", /line 2, column "1": subject a has two values at time 1/],
  ["id,0,1,2\na,0,1,2\na,0,1,2", /line 3, column "id": subject a already has a path, on line 2/],
  ["id,t,x\n1,0,1\n1,1,2", /No column of f is headed by a time/],
])("the trajectories %j are refused", (text, message) => {
  expect(() => pathsOf(text)).toThrow(message);
});
