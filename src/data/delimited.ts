import Papa from "papaparse";
import { counted, InputError } from "../errors.ts";
import { headerOf, isComment, type Row, SAMPLE, usualWidth } from "./header.ts";
import { isSurelySummary, mayBeSummary } from "./summary-rows.ts";
import { DataTable } from "./table.ts";
import { ESCAPED_DELIMITER, MOST_CELLS, TextCells, tooManyCells } from "./text-cells.ts";
import { unfenced } from "./text-file.ts";

/** In order of preference: where tabs or semicolons split the rows evenly, commas are decimal marks. */
const DELIMITERS = ["\t", ";", ",", "|", " "];
const LINES_AT_ONCE = 10_000;

interface Dialect {
  delimiters?: string[];
  /** What the file calls a line. */
  unit?: string;
}

/** Reads a table as spreadsheets, R and pharmacometric tools save one. */
export function parseTable(source: string, file: string, digest = "", dialect: Dialect = {}): DataTable {
  const { delimiters = DELIMITERS, unit = "line" } = dialect;
  // No step copies a file that does not need it.
  const lines = unfenced(source.replace(/\r(?!\n)/g, "\n"));
  const text = /[\u0300-\uffff]/.test(lines) ? lines.normalize() : lines;
  const layouts = delimiters.map((delimiter) => ({ delimiter, ...usualWidth(firstRows(text, delimiter, SAMPLE)) }));
  const { delimiter, width } = layouts.reduce((best, each) => (each.rows > 1.5 * best.rows ? each : best));
  const top = firstRows(text, delimiter, SAMPLE + 3, file);
  if (width < 2) throw new InputError(`${file} has no table with a header and rows of numbers.`);
  const header = headerOf(top, width);
  const { names } = header;

  const plain = delimiter === " " || text.includes('"') ? unquoted(text, delimiter, file) : text;
  const body = new TextCells(plain, delimiter, Math.max(names.length, 1), unit);
  let silenced = 0;
  const addRows = (hasComments: boolean): void =>
    body.eachLine((start, line, cells, filled) => {
      if (line <= header.lastLine) return;
      const mayBeComment = plain[start] === "#" || plain[start] === " ";
      if (
        mayBeComment &&
        isComment(
          plain
            .slice(start, start + 200)
            .trimStart()
            .split(delimiter)[0]
            .trim(),
        )
      ) {
        silenced += Number(hasComments && cells === width);
        if (hasComments || cells !== width) return;
      }
      if (cells < names.length || filled > names.length) {
        // NONMEM's remarks start with C or @, and have no columns.
        if (/^(C\s|@)/.test(plain.slice(start, start + 2))) return;
        const sizes = `${counted(cells, "cell")}, and the header on ${unit} ${header.line} has ${names.length}`;
        throw new InputError(`${file}, ${unit} ${line}: this row has ${sizes}.`);
      }
      if (body.rows * names.length >= MOST_CELLS) throw tooManyCells(file);
      body.add(start, line);
    });
  addRows(true);
  // Where every subject's row starts with #, that is how they are named.
  if (silenced > body.rows && Array.from({ length: body.rows }).every((_, row) => mayBeSummary(body.text(row, 0)))) {
    body.clear();
    silenced = 0;
    addRows(false);
  }
  const notes = silenced > 0 ? [`Left out ${counted(silenced, "row")} of ${file} starting with #.`] : [];
  if (endsInTotal(body, names.length))
    notes.push(`Left out ${body.place(--body.rows)} of ${file}, which sums up the others.`);
  if (body.rows === 0) throw new InputError(`${file} has no rows under its header.`);
  const hasCommas = plain.includes(delimiter === "," ? ESCAPED_DELIMITER : ",");
  return new DataTable(
    { file, digest, header: names, notes, delimiter, hasOnlyPoints: !hasCommas && delimiter !== ";" },
    body,
  );
}

/** A label that other rows have too, as with free and total drug, is a level. */
function endsInTotal(body: TextCells, width: number): boolean {
  const last = body.rows - 1;
  const cells = last < 0 ? [] : Array.from({ length: width }, (_, column) => body.text(last, column));
  const column = cells.findIndex(Boolean);
  if (column < 0 || !isSurelySummary(cells[column])) return false;
  for (let row = 0; row < last; row++) if (isSurelySummary(body.text(row, column))) return false;
  return true;
}

/** The same cells on the same lines, with no quotes and one delimiter between each two. */
function unquoted(text: string, delimiter: string, file: string): string {
  const [blocks, lines]: string[][] = [[], []];
  let reached = 1;
  eachRow(text, delimiter, file, ({ cells, line }) => {
    const plain = cells.map((cell) => cell.replace(/\r?\n/g, "\u00a0").replaceAll(delimiter, ESCAPED_DELIMITER));
    if (lines.push("\n".repeat(line - reached) + plain.join(delimiter)) === LINES_AT_ONCE)
      blocks.push(lines.splice(0).join(""));
    reached = line;
  });
  return [...blocks, ...lines].join("");
}

function firstRows(text: string, delimiter: string, most: number, file?: string): Row[] {
  const rows: Row[] = [];
  eachRow(text, delimiter, file, (row) => rows.push(row) === most);
  return rows;
}

/** Visits each row that is not empty, until `visit` returns true. Broken quotes are an error where `file` is given. */
function eachRow(text: string, delimiter: string, file: string | undefined, visit: (row: Row) => unknown): void {
  let [line, start] = [1, 0];
  Papa.parse<string[]>(text, {
    delimiter,
    newline: "\n",
    fastMode: false,
    step({ data, errors, meta }, parser) {
      if (file && errors.length > 0)
        throw new InputError(`${file}, line ${line}: a quoted cell is not closed properly.`);
      const cells = delimiter === " " ? data.filter((cell) => cell.trim()) : data;
      for (let i = 0; i < cells.length; i++) {
        const cell = cells[i].trim();
        cells[i] = cell.startsWith('"') ? cell.replace(/^"(.*)"$/, "$1") : cell;
      }
      if (cells.some(Boolean) && visit({ cells, line })) parser.abort();
      for (let end = text.indexOf("\n", start); end >= 0 && end < meta.cursor; line++)
        end = end + 1 < meta.cursor ? text.indexOf("\n", end + 1) : -1;
      start = meta.cursor;
    },
  });
}
