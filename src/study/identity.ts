/** What stored results are keyed by, so that a study finds its own work again and no other. */

import { readFileSync } from "node:fs";
import { digest } from "../digest.ts";

export const fileDigest = (file: string): string => digest(readFileSync(file));

/** One for each method. Everything counts but names, the number of replicates, `keep` and the other methods. */
export function identitiesOf(
  settings: object,
  dataDigest: string | undefined,
  otherDigests: unknown[],
  ownDigests: string[][],
): string[] {
  const {
    name: _name,
    replicates: _count,
    keep: _keep,
    methods,
    design,
    data,
    ...rest
  } = settings as Record<string, object>;
  const source = dataDigest ? { ...data, file: dataDigest } : design;
  const shared = JSON.stringify([rest, source, otherDigests]);
  return Object.values(methods).map((method, i) => digest(`${shared}${JSON.stringify(method)}${ownDigests[i]}`));
}
