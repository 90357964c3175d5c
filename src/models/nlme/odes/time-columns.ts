/** A column that formulas set against the time, such as that of the last dose, needs as many digits as the time has. */

import { type Graph, type Node, reachable } from "../../../formula/graph.ts";
import { wideNodes } from "../../../formula/wide.ts";
import { columnCode, locate } from "../centres.ts";
import { type Column, columnsAt, type Frame } from "../frame.ts";

const columnOf = (input: Node, { columns }: Frame): Column | undefined =>
  [...columns.values()].find((column) => input.operation === "input" && input.code === columnCode(column));

/** Gives each such column a second one, of what float32 leaves of it. */
export function keepRests(graph: Graph, roots: Node[], frame: Frame): void {
  const operands = [...wideNodes(roots, graph.input("time"), () => false)].flatMap(({ args }) => args);
  for (const column of operands.flatMap((node) => columnOf(node, frame) ?? [])) {
    if (frame.rests.has(column)) continue;
    const { stored } = locate(column);
    const restOf = (value: unknown): number =>
      typeof value === "number" ? value - stored - Math.fround(value - stored) : 0;
    const [values, rowValues] = [column.values.map(restOf), Float64Array.from(column.rowValues, restOf)];
    if (values.some(Boolean) || rowValues.some(Boolean))
      frame.rests.set(column, { level: column.level, index: columnsAt(frame, column.level).length, values, rowValues });
  }
}

/** The nodes that formulas read in float32, and not only as wide numbers. */
export function narrowlyRead(graph: Graph, roots: Node[], states: Node[]): Node[] {
  const wide = wideNodes(roots, graph.input("time"), (input) => states.includes(input));
  return [...roots, ...reachable(roots).flatMap((node) => (wide.has(node) ? [] : node.args))];
}

/** The WGSL for an input as a wide number, or undefined unless it is a column. */
export function wideColumn(input: Node, frame: Frame): string | undefined {
  const column = columnOf(input, frame);
  const rest = column && frame.rests.get(column);
  return column && `Wide(${columnCode(column)}, ${rest ? columnCode(rest) : "0.0"})`;
}
