import Papa from "papaparse";
import { counted, InputError } from "../errors.ts";
import { DataTable, isMissing, parseNumber } from "./table.ts";
import { readText } from "./text-file.ts";

const LARGEST_FILE_MIB = 400;
/** In order of preference: where tabs or semicolons split the rows evenly, commas are decimal marks. */
const DELIMITERS = ["\t", ";", ",", "|", " "];
/** How many rows decide the delimiter and the header. */
const SAMPLE = 50;

/** What a spreadsheet's last row is called when it is not data. */
const TOTAL = /^(grand )?(total|sum|mean|average)s?:?$/i;

interface Row {
  cells: string[];
  line: number;
}

export function readTable(file: string): DataTable {
  return parseTable(readText(file, LARGEST_FILE_MIB), file);
}

/** Reads a table as spreadsheets, R and pharmacometric tools save one. */
export function parseTable(source: string, file: string): DataTable {
  const text = source.replace(/\r\n?/g, "\n");
  const layouts = DELIMITERS.map((delimiter) => ({ delimiter, ...usualWidth(split(text, delimiter, SAMPLE)) }));
  const { delimiter, width } = layouts.reduce((best, each) => (each.rows > 1.5 * best.rows ? each : best));
  const rows = split(text, delimiter, 0, file);
  if (width < 2) throw new InputError(`${file} has no table with a header and rows of numbers.`);

  const first = headerIndex(rows, width);
  const below = rows.slice(first + (isUnits(rows[first + 1], rows[first + 2]) ? 2 : 1));
  const body = below.filter((row) => !isComment(row));
  const silenced = below.filter((row) => isComment(row) && row.cells.length === width).length;
  const notes = silenced > 0 ? [`Left out ${counted(silenced, "row")} of ${file} starting with #.`] : [];
  const label = (row?: Row): string => row?.cells.find(Boolean) ?? "";
  if (TOTAL.test(label(body.at(-1))) && body.filter((row) => label(row) === label(body.at(-1))).length === 1) {
    notes.push(`Left out line ${body.pop()?.line} of ${file}, which sums up the others.`);
  }
  if (body.length === 0) throw new InputError(`${file} has no rows under its header.`);
  const header = [...rows[first].cells];
  header[0] = header[0].replace(/^#\s*/, "");
  // R's write.table puts no name above its row names.
  if (header.length === width - 1 && body.every(({ cells }) => cells.at(-1) !== "")) header.unshift("");
  while (header.at(-1) === "") header.pop();

  for (const { cells, line } of body) {
    if (cells.length < header.length || cells.slice(header.length).some(Boolean)) {
      const sizes = `${counted(cells.length, "cell")}, and the header on line ${rows[first].line} has ${header.length}`;
      throw new InputError(`${file}, line ${line}: this row has ${sizes}.`);
    }
  }
  return new DataTable(
    file,
    header,
    body.map(({ cells }) => cells),
    body.map(({ line }) => line),
    delimiter,
    notes,
  );
}

/** The rows that are not empty. Broken quotes are an error where `file` is given. */
function split(text: string, delimiter: string, most: number, file?: string): Row[] {
  const rows: Row[] = [];
  let [line, cursor] = [1, 0];
  Papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    fastMode: false,
    step({ data, errors, meta }, parser) {
      if (file && errors.length > 0)
        throw new InputError(`${file}, line ${line}: a quoted cell is not closed properly.`);
      const cells = (delimiter === " " ? data.filter(Boolean) : data).map((cell) =>
        cell.trim().replace(/^"(.*)"$/, "$1"),
      );
      if (cells.some(Boolean) && rows.push({ cells, line }) === most) parser.abort();
      for (
        cursor = text.indexOf("\n", cursor);
        cursor >= 0 && cursor < meta.cursor;
        cursor = text.indexOf("\n", cursor + 1)
      )
        line++;
    },
  });
  return rows;
}

/** The commonest width among rows that hold a number, and how many rows have it. */
function usualWidth(sample: Row[]): { width: number; rows: number } {
  const counts = new Map<number, number>();
  for (const { cells } of sample) {
    if (cells.length > 1 && cells.some(isNumber)) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  }
  const [[width, rows] = [0, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { width, rows };
}

const isNumber = (cell: string): boolean => !Number.isNaN(parseNumber(cell));

/** A spreadsheet's error values start with # too. */
const isComment = ({ cells: [first] }: Row): boolean => first.startsWith("#") && !/^#(N\/A|[A-Z/0]+[!?])$/.test(first);

/** A row of units has words above most of the next row's numbers. */
function isUnits(row: Row | undefined, next: Row | undefined): boolean {
  const above = row?.cells.filter((_, column) => isNumber(next?.cells[column] ?? "")) ?? [];
  return (
    above.filter((cell) => !isNumber(cell) && !isMissing(cell)).length > above.filter(isNumber).length &&
    !(row && isComment(row))
  );
}

/** Titles and comments fill few cells. The header is the first row that is about as full as the data. */
function headerIndex(rows: Row[], width: number): number {
  const sample = rows.slice(0, SAMPLE);
  const filled = ({ cells }: Row): number => cells.filter((cell) => cell !== "").length;
  const fullest = Math.max(...sample.filter(({ cells }) => cells.length === width).map(filled));
  const isFull = (row: Row): boolean =>
    Math.abs(row.cells.length - width) <= 1 && filled(row) >= Math.max(2, fullest - 1);
  // A header may itself start with #, and is then the last such row before the data.
  const isRemark = (i: number): boolean =>
    rows[i].cells[0].startsWith("#") && i + 1 < rows.length && !holdsData(rows[i + 1]);
  const first = Math.max(
    sample.findIndex((row, i) => isFull(row) && !isRemark(i)),
    0,
  );
  // Several unnamed columns make a header look like a title, until the row taken for it turns out to hold numbers.
  const above = rows[first - 1];
  const isSparseHeader = above?.cells.length === width && filled(above) > width / 2 && holdsData(rows[first]);
  return isSparseHeader ? first - 1 : first;
}

function holdsData({ cells }: Row): boolean {
  return cells.some((cell) => isNumber(cell) || (cell !== "" && isMissing(cell)));
}
