/** Inputs at which to try a model's formulas in float64, to learn what their form alone does not show. */

import type { Inputs } from "../../../formula/evaluate.ts";
import { columnCode, valuesOf } from "../centres.ts";
import type { Column, Frame } from "../frame.ts";

export class Specimens {
  private state = 1;
  private readonly columns = new Map<string, Column>();
  private readonly values = new Map<string, ArrayLike<number>>();

  constructor(private readonly frame: Frame) {
    for (const column of frame.columns.values()) this.columns.set(columnCode(column), column);
  }

  /** Park and Miller's generator, from a fixed seed, so that a study is always planned alike. */
  uniform(): number {
    this.state = (this.state * 48_271) % 2_147_483_647;
    return this.state / 2_147_483_647;
  }

  /** A value of no special kind, near 1. */
  generic(): number {
    return 0.3 + 1.4 * this.uniform();
  }

  /** One of the values that the data give an input, or undefined for a parameter or a state. */
  observed(code: string): number | undefined {
    const values = this.values.get(code) ?? this.listed(code);
    if (!values) return undefined;
    this.values.set(code, values);
    return values[Math.floor(this.uniform() * values.length)];
  }

  /** Inputs that each take a value from `draw` when they are first read. */
  static of(draw: (code: string) => number): Inputs {
    const drawn = new Map<string, number>();
    return (code) => drawn.get(code) ?? (drawn.set(code, draw(code)).get(code) as number);
  }

  private listed(code: string): ArrayLike<number> | undefined {
    const { fields, outline } = this.frame;
    const column = this.columns.get(code);
    if (column) return valuesOf(column);
    if (code === "row[KIND]") return outline.responses.map((_, r) => r + 1);
    return { time: fields.clock, "row[AMOUNT]": fields.amount, "row[TARGET]": fields.target }[code];
  }
}
