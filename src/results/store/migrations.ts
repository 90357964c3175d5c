/** What format 1 left unsaid, so that its folders read as those of today's format. */

import type { Term } from "../../models/term.ts";

/** Its pieces hold a status as a place in this list. */
export const FORMAT_1_STATUSES = [
  "ok",
  "effects too widely spread",
  "no spread beyond the noise",
  "path unstable or overflowing",
  "steps too long to estimate the constants",
  "prediction undefined in simulation",
  "likelihood undefined at the start",
  "likelihood unbounded",
  "estimate not finite",
  "not converged",
  "beyond float32",
];

/** Its terms have no kind. Only tests ask for one, to know an sd and an estimate, and that format's names tell as much. */
export const fromFormat1 = (term: Omit<Term, "kind" | "parameters">): Term => ({
  ...term,
  kind: /^(sd|sigma)_/.test(term.name) ? "sd" : term.scale ? "mean" : "derived",
  parameters: [],
});
