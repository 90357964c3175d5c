/** A file's rows under its header. */
export interface Cells {
  rows: number;
  /** Trimmed. */
  text(row: number, column: number): string;
  /** The cell's value, where that is quick to tell and beyond doubt. */
  plainNumber?(row: number, column: number): number | undefined;
  /** Whether the file says that the column holds labels. */
  isFactor?(column: number): boolean;
  /** Where a row is in the file, as in "line 7". */
  place(row: number): string;
}
