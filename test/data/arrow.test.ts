import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseArrow } from "../../src/data/arrow.ts";
import { readTable } from "../../src/data/read.ts";
import { InputError } from "../../src/errors.ts";
import { sequence } from "../support/statistics.ts";
import { newFolder, writeFile } from "../support/studies.ts";

const WRITERS = `import sys, polars, pyarrow as pa, pyarrow.feather as feather
columns = {"id": ["subject alpha", "subject alpha", "b"] * 50, "dose": [1, 2, None] * 50, "y": [0.1, float("nan"), 1.234] * 50, "fed": [True, False, None] * 50}
table = pa.table(columns)
for codec in ["lz4", "zstd", "uncompressed"]: feather.write_feather(table, f"{sys.argv[1]}/{codec}.feather", compression=codec, chunksize=64)
feather.write_feather(table.set_column(0, "id", table["id"].dictionary_encode()), sys.argv[1] + "/factor.feather")
polars.DataFrame(columns).write_ipc(sys.argv[1] + "/polars.arrow")
polars.DataFrame(columns).write_ipc(sys.argv[2] + ".arrow", compression="lz4")
feather.write_feather(pa.table({"y": pa.repeat(0.0, 10**6)}), sys.argv[2], compression="zstd")`;

test.skipIf(!process.env.RANEF_PYTHON)(
  "Feather files of pyarrow and polars read alike, however they are compressed",
  () => {
    const [folder, bomb] = [newFolder(), join(newFolder(), "bomb.feather")];
    execFileSync(process.env.RANEF_PYTHON, ["-c", WRITERS, folder, bomb]);
    for (const name of readdirSync(folder)) {
      const table = readTable(join(folder, name));
      const rows = sequence(table.rows, (row) => [
        table.text(row, 0),
        table.number(row, 1),
        table.number(row, 2),
        table.text(row, 3),
      ]);
      const three = [
        ["subject alpha", 1, 0.1, "TRUE"],
        ["subject alpha", 2, Number.NaN, "FALSE"],
        ["b", Number.NaN, 1.234, ""],
      ];
      expect(rows, name).toEqual(sequence(150, (row) => three[row % 3]));
    }
    expect(() => readTable(`${bomb}.arrow`)).toThrow(/compressed and has string views/);
    expect(() => parseArrow(readFileSync(bomb), "bomb", "", 1)).toThrow(/too large: the limit is 1 MiB/);
  },
);

const SMALL = tableToIPC(
  tableFromArrays({ id: ["a", "b"], day: [new Date(0), new Date(1e9)], y: Float64Array.of(1, Infinity) }),
  "file",
);

test("a date or an infinity is no number, and the message has its row and column", () => {
  const table = readTable(writeFile("data.arrow", SMALL));
  expect(() => table.number(0, 1)).toThrow(/row 1, column "day": "1970-01-01 00:00:00" is not a number/);
  expect(() => table.number(1, 2)).toThrow(/row 2, column "y": "Infinity" is not a number/);
});

test("a file that is cut short, or is text, is an input error", () => {
  const property = fc.property(fc.nat(SMALL.length - 1), (length) => {
    expect(() => parseArrow(SMALL.slice(0, length), "f", "", 1)).toThrow(InputError);
  });
  fc.assert(property, { seed: 1 });
  expect(() => readTable(writeFile("data.feather", "id,y\n1,2\n3,4\n"))).toThrow(InputError);
});
