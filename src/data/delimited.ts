import Papa from "papaparse";
import { counted, InputError } from "../errors.ts";
import { DataTable, isMissing, parseNumber } from "./table.ts";
import { TextCells } from "./text-cells.ts";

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

/** Reads a table as spreadsheets, R and pharmacometric tools save one. */
export function parseTable(source: string, file: string, digest = ""): DataTable {
  const text = source.replace(/\r\n?/g, "\n").normalize();
  const layouts = DELIMITERS.map((delimiter) => ({ delimiter, ...usualWidth(firstRows(text, delimiter, SAMPLE)) }));
  const { delimiter, width } = layouts.reduce((best, each) => (each.rows > 1.5 * best.rows ? each : best));
  const top = firstRows(text, delimiter, SAMPLE + 3, file);
  if (width < 2) throw new InputError(`${file} has no table with a header and rows of numbers.`);

  const first = headerIndex(top, width);
  const lastHeading = top[first + Number(isUnits(top[first + 1], top[first + 2]))].line;
  const body = new TextCells(text, file);
  let [silenced, totals] = [0, 0];
  eachRow(text, delimiter, file, (row, start) => {
    if (row.line <= lastHeading) return;
    if (isComment(row)) silenced += Number(row.cells.length === width);
    else {
      body.add(row.cells, start, row.line);
      if (TOTAL.test(row.cells[0] || (row.cells.find(Boolean) as string))) totals++;
    }
  });
  const notes = silenced > 0 ? [`Left out ${counted(silenced, "row")} of ${file} starting with #.`] : [];
  if (totals === 1 && TOTAL.test(body.row(body.rows - 1).find(Boolean) as string))
    notes.push(`Left out line ${body.line(--body.rows)} of ${file}, which sums up the others.`);
  if (body.rows === 0) throw new InputError(`${file} has no rows under its header.`);

  const header = [...top[first].cells];
  header[0] = header[0].replace(/^#\s*/, "");
  const findRow = (test: (row: number) => boolean): number => {
    for (let row = 0; row < body.rows; row++) if (test(row)) return row;
    return -1;
  };
  // R's write.table puts no name above its row names.
  if (header.length === width - 1 && findRow((row) => body.text(row, body.width(row) - 1) === "") < 0)
    header.unshift("");
  while (header.at(-1) === "") header.pop();
  const odd = findRow(
    (row) =>
      body.width(row) !== header.length &&
      (body.width(row) < header.length || body.row(row).slice(header.length).some(Boolean)),
  );
  if (odd >= 0) {
    const sizes = `${counted(body.width(odd), "cell")}, and the header on line ${top[first].line} has ${header.length}`;
    throw new InputError(`${file}, line ${body.line(odd)}: this row has ${sizes}.`);
  }
  return new DataTable({ file, digest, header, delimiter, notes }, body);
}

function firstRows(text: string, delimiter: string, most: number, file?: string): Row[] {
  const rows: Row[] = [];
  eachRow(text, delimiter, file, (row) => rows.push(row) === most);
  return rows;
}

/** Visits each row that is not empty, until `visit` returns true. Broken quotes are an error where `file` is given. */
function eachRow(
  text: string,
  delimiter: string,
  file: string | undefined,
  visit: (row: Row, start: number) => unknown,
): void {
  let [line, start] = [1, 0];
  Papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    fastMode: false,
    step({ data, errors, meta }, parser) {
      if (file && errors.length > 0)
        throw new InputError(`${file}, line ${line}: a quoted cell is not closed properly.`);
      const cells = delimiter === " " ? data.filter(Boolean) : data;
      for (let i = 0; i < cells.length; i++) {
        const cell = cells[i].trim();
        cells[i] = cell.startsWith('"') ? cell.replace(/^"(.*)"$/, "$1") : cell;
      }
      if (cells.some(Boolean) && visit({ cells, line }, start)) parser.abort();
      for (let end = text.indexOf("\n", start); end >= 0 && end < meta.cursor; line++)
        end = end + 1 < meta.cursor ? text.indexOf("\n", end + 1) : -1;
      start = meta.cursor;
    },
  });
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
