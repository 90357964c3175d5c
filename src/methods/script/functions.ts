/** Functions that a program puts into a study. A study is text by the time that it is planned, so each gets a name. */

import { randomUUID } from "node:crypto";
import { digest } from "../../digest.ts";
import type { Estimator } from "./javascript.ts";

const named = new Map<string, Estimator>();

export const functionNamed = (name: string): Estimator | undefined => named.get(name);

/** A function's text does not show what it closes over, so its stored work is used again only under a `version`. */
export function nameFunction(fit: Estimator, isVersioned: boolean): string {
  const name = `function ${isVersioned ? digest(`${fit}`) : randomUUID()}`;
  named.set(name, fit);
  return name;
}
