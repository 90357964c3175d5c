/** Pieces of the study file's schema that models, sources and methods share. */

import * as z from "zod";

/** Kernels square their inputs in float32, which ends near 1e±38. */
const [SMALLEST, LARGEST] = [1e-18, 1e18];

export const MOST_SUBJECTS = 1_000_000;

export const number = z.number().min(-LARGEST).max(LARGEST);
export const positive = z.number().positive({ abort: true }).min(SMALLEST).max(LARGEST);

/** YAML reads a name such as 2014 as a number. */
export const text = z.union([z.string().min(1), z.number().transform(String)]);
