import { expect, test } from "vitest";
import { parseTable } from "../../src/data/delimited.ts";
import { rowFilter } from "../../src/sources/nlme/records/row-filter.ts";

const table = parseTable("A,B\n0,3\n1,2\n2,1\n3,0\n", "f");
const cells = { number: (row, column) => table.number(row, column), isExempt: () => false };

test.each([
  ["A != 1", [0, 2, 3]],
  ["A == 1", [1]],
  ["A > 0", [1, 2, 3]],
  ["A == 0 | B == 2", [0, 1]],
  ["!(A == 3) & B <= 2", [1, 2]],
  ["A", [1, 2, 3]],
])("the filter %s keeps the rows %j", (text, rows) => {
  expect([0, 1, 2, 3].filter(rowFilter(text, table, cells))).toEqual(rows);
});
