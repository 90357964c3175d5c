/** What a row holds besides its columns. shaders/models/nlme/row.wgsl explains each field, and gives its place. */

import { Shader } from "../../engine/shader.ts";

export type Field =
  | ("y" | "kind" | "censoring" | "intervalWidth" | "clock" | "clockRest" | "gap" | "resets")
  | ("amount" | "target" | "rate" | "duration" | "interval" | "record");

const { constants } = Shader.of(["models/nlme/row.wgsl"], { ROW_COLUMNS: 0, ROW_LENGTH: 0, RESPONSES: 1 });

/** Codes for a dose's rate. */
export const { MODELLED_RATE, MODELLED_DURATION, AS_MODELLED } = constants;

/** After the row's columns. */
export const placeOf = (field: Field): number => constants[field.replace(/[A-Z]/, "_$&").toUpperCase()];
