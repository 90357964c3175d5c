/** `data.filter`: the formula that a row must meet, as NONMEM's ACCEPT. */

import { type DataTable, isMissing } from "../../../data/table.ts";
import { suggestion } from "../../../errors.ts";
import { build, type Names } from "../../../formula/build.ts";
import { evaluate } from "../../../formula/evaluate.ts";
import { Graph, type Node, reachable } from "../../../formula/graph.ts";
import { type Formula, fail, type Place, parseFormula } from "../../../formula/parse.ts";

export interface FilterCells {
  /** NaN where it is missing. */
  number(row: number, column: number): number;
  /** Whether a condition on this cell is beside the point, as one on the response is for a dose. */
  isExempt(row: number, column: number): boolean;
}

/** As in NONMEM, a missing number counts as 0. */
export function rowFilter(text: string, table: DataTable, cells: FilterCells): (row: number) => boolean {
  const graph = new Graph();
  const readers = new Map<string, (row: number) => number | boolean>();
  const leaf = (read: (row: number) => number | boolean): Node => {
    // A bare number as its code would make it one node with that constant.
    const code = `leaf${readers.size}`;
    readers.set(code, read);
    return graph.input(code);
  };

  /** An exempt comparison takes the value `wanted`, which is the one that lets the row pass. */
  const condition = (formula: Formula, wanted: boolean): Node => {
    if (formula.kind === "call" && /^[&|!]$/.test(formula.name)) {
      const operation = formula.name as "&" | "|" | "!";
      return graph.apply(
        operation,
        ...formula.args.map(({ value }) => condition(value, wanted !== (operation === "!"))),
      );
    }
    const used: number[] = [];
    const columnFor = (name: string, at: Place): number => {
      const column =
        table.findColumn(name) ?? fail(at, `${table.file} has no column "${name}".${suggestion(name, table.header)}`);
      used.push(column);
      return column;
    };
    const names: Names = {
      valueFor(name, at) {
        const column = columnFor(name, at);
        return leaf((row) => (cells.isExempt(row, column) ? 0 : cells.number(row, column) || 0));
      },
      hasLevel(name, written, at) {
        const [column, level] = [columnFor(name, at), written.normalize()];
        const matches = (cell: string): boolean => cell === level || (isMissing(level) && isMissing(cell));
        const levels = new Set(Array.from({ length: table.rows }, (_, row) => table.text(row, column)));
        if (!isMissing(level) && !levels.has(level))
          fail(at, `No row has "${level}" in ${name}.${suggestion(level, levels)}`);
        return leaf((row) => matches(table.text(row, column)));
      },
    };
    const value = build(graph, formula, names);
    return graph.apply(
      "ifelse",
      leaf((row) => used.some((column) => cells.isExempt(row, column))),
      graph.number(Number(wanted)),
      value,
    );
  };

  const root = condition(parseFormula(text, ["data", "filter"]), true);
  const [nodes, values] = [reachable([root]), new Float64Array(root.id + 1)];
  return (row) => evaluate(nodes, (code) => Number(readers.get(code)?.(row)), values)[root.id] !== 0;
}
