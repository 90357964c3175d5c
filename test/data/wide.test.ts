import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTable } from "../../src/data/delimited.ts";
import { readTrajectories } from "../../src/data/trajectories.ts";
import { InputError } from "../../src/errors.ts";

const read = (rows, columns = {}) =>
  readTrajectories(parseTable(rows.map((row) => row.join("\t")).join("\n"), "f"), { start: 0, ...columns });
const plain = ({ paths }) => paths.map(({ times, values }) => [[...times], [...values]]);
const transposed = (rows) => rows[0].map((_, column) => rows.map((row) => row[column]));

const TIMES = [0.5, 1, 1.5, 2];
const VALUES = [
  [0.11, 0.52, 0.43, 0.94],
  [0.21, 0.32, 0.73, 0.64],
  [0.01, 0.62, 0.53, 0.84],
  [0.31, 0.22, 0.83, 0.74],
];
const EXPECTED = VALUES.map((values) => [
  [0, ...TIMES],
  [0, ...values],
]);
const wide = ({ corner = "id", heading = String, id = (i) => `n${i + 1}` } = {}) => [
  [corner, ...TIMES.map((time) => heading(time))],
  ...VALUES.map((values, i) => [id(i), ...values]),
];

test.each(["X#", "X#.s", "# s", "#h", "# (min)", "t=#", "t_#", "Time # h", "day #"])(
  "the heading %s is a time",
  (form) => {
    expect(plain(read(wide({ heading: (time) => form.replace("#", time) })))).toEqual(EXPECTED);
  },
);

test("R's names for small and negative numbers are times", () => {
  const times = (...headings) => [
    ...read([["id", ...headings], ...wide().slice(1)], { start: undefined }).paths[0].times,
  ];
  expect(times("X0", "X1e.04", "X3e.04", "X0.001")).toEqual([0, 1e-4, 3e-4, 1e-3]);
  expect(times("X.2", "X0", "X1", "X5")).toEqual([0, 2, 3, 7]);
});

test("summaries anywhere, in rows or in columns, are left out and reported", () => {
  const label = fc.constantFrom(
    "Mean",
    "SD",
    "sem",
    "Total:",
    "Group A mean",
    "Std. dev.",
    "Median (n = 4)",
    "N",
    "CV%",
    "Mittelwert",
    "group_mean",
    "97.5%",
  );
  const summaries = fc.array(fc.tuple(label, fc.nat(4)), { minLength: 1, maxLength: 3 });
  const id = fc.constantFrom(
    (i) => `n${i + 1}`,
    (i) => `#${i + 1}`,
    (i) => `rat ${i + 1}`,
  );
  const property = fc.property(summaries, id, fc.boolean(), (added, id, turned) => {
    const rows = wide({ id, corner: turned ? "Time (s)" : "id" });
    for (const [label, place] of added) rows.splice(1 + place, 0, [label, 0.16, 0.42, 0.63, 0.79]);
    const trajectories = read(turned ? transposed(rows) : rows);
    expect(plain(trajectories)).toEqual(EXPECTED);
    expect(`${trajectories.notes}`).toMatch(/sums up/);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("South Dakota is a subject, and a long file's mean profile is not", () => {
  expect(plain(read(wide({ id: (i) => ["NE", "SD", "MN", "Max"][i] })))).toEqual(EXPECTED);
  const long = ["1", "Mean", "2"].flatMap((id) => TIMES.map((time) => [id, time, time / 4]));
  const { paths } = read([["id", "t", "x"], ...long], { subject: "id", time: "t", response: "x" });
  expect(paths.map(({ id }) => id)).toEqual(["1", "2"]);
});

test.each([
  ["time", (i) => i + 1],
  ["t", (i) => 101 + i],
  ["id", (i) => i + 1],
  ["", (i) => `s${i + 1}`],
  ["time", (i) => "abcd"[i]],
])("times may run down the first column, headed %j", (corner, id) => {
  expect(plain(read(transposed(wide({ corner, id }))))).toEqual(EXPECTED);
});

test.each([
  ["a mean under an unknown name", [...wide(), ["Ø", 0.16, 0.42, 0.63, 0.79]], /"Ø" is the mean of the other subjects/],
  ["no header", wide().slice(1), /has no header/],
  ["no header, and numbered subjects", wide({ id: (i) => i + 1 }).slice(1), /has no header/],
  ["no header, and named subjects", wide({ id: (i) => "abcd"[i] }).slice(1), /has no header/],
  ["no header and no subjects", VALUES, /has no header/],
  ["R's names for a matrix", wide({ heading: (time) => `V${2 * time}` }), /V1, V2, … of f may only count its columns/],
  [
    "two units",
    wide({ heading: (time) => (time < 1 ? "30 min" : `${time} h`) }),
    /both the headings "1 h" and "30 min"/,
  ],
  ["an infinite time", wide({ heading: (time) => (time === 0.5 ? "Inf" : time) }), /"Inf" of column 2 stands among/],
  ["a mistyped time", wide({ heading: (time) => (time === 1 ? "l" : time) }), /"l" of column 3 stands among the times/],
  ["a lost first time", wide({ heading: (time) => (time < 1 ? "#REF!" : time) }), /"#REF!" of column 2/],
  [
    "counts both ways",
    wide({ corner: "time", heading: (time) => 2 * time, id: (i) => i + 1 }),
    /may run down the first column or along/,
  ],
])("a file with %s gets a message", (_, rows, message) => {
  expect(() => read(rows)).toThrow(message);
});

test("any small table gives paths whose times rise, or an input error", () => {
  const cell = fc.constantFrom(
    "id",
    "time",
    "Mean",
    "",
    "NA",
    "1",
    "2",
    "3",
    "0.5",
    "X1",
    "X2",
    "1 h",
    "2 h",
    "n1",
    "#1",
  );
  const tables = fc
    .integer({ min: 2, max: 4 })
    .chain((width) => fc.array(fc.array(cell, { minLength: width, maxLength: width }), { maxLength: 5 }));
  const property = fc.property(tables, (rows) => {
    let paths = [];
    try {
      ({ paths } = read(rows));
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
    }
    for (const { times } of paths) expect(times.every((time, i) => i === 0 || time > times[i - 1])).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
