/** What a figure is, before it has a size. */

import type * as Plot from "@observablehq/plot";
import type { CsvCell } from "../../results/tables/csv.ts";
import type { Look } from "./looks.ts";

export type Row = Record<string, CsvCell>;

export interface Axis {
  label?: string;
  /** What it must take in. The first is at the left or the bottom. */
  domain: number[];
  isLog?: boolean;
  /** Used where they have room. */
  ticks?: number[];
  /** Makes it an axis of categories, at 0, 1, 2 and so on. A row's name may have parts, with a new line between. */
  names?: string[];
  /** Between the domain and the frame, in pixels. */
  inset?: number;
}

/** An entry of a legend. */
export interface Key extends Look {
  label: string;
  swatch: "line" | "dot" | "both" | "area" | "block" | "none";
}

export interface Panel {
  /** Its first line is bold. */
  heading?: string[];
  /** Under the heading, for what holds in this panel alone. */
  legend?: Key[];
  x: Axis;
  y: Axis;
  marks: Plot.Markish[];
  /** Whether marks may pass the frame, and are then cut off there. */
  isClipped?: boolean;
}

export interface Figure {
  /** Of its files. */
  name: string;
  title: string;
  caption: string;
  panels: Panel[];
  legend?: Key[];
  /** The numbers that it shows. */
  data: Row[];
  /** The most panels in a row. A narrow figure has fewer. */
  columns: number;
  /** The least width of a panel's frame, in pixels. */
  narrowest?: number;
  /** Of a panel's frame, from its width. */
  height?(width: number): number;
  /** Marks under the panels that share their x axis. They are placed in pixels from its top. */
  footer?(width: number): { marks: Plot.Markish[]; height: number };
}
