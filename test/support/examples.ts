/** Small studies for tests of everything but the estimators. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const DENSITIES = {
  replicates: 30,
  model: { type: "ou", sigma: 0.0135, alpha: 0.039, effect: "gamma(shape = 2, scale = 0.2)" },
  design: { subjects: 50, horizon: 0.3, step: 0.01 },
  methods: { adaptive: { type: "deconvolution" }, oracle: { type: "deconvolution", select: "oracle" } },
  sweep: { "design.subjects": [30, 50] },
  keep: { curves: 3 },
  grid: { points: 11 },
};

export const LINES = {
  replicates: 12,
  model: {
    type: "nlme",
    predict: "a + b * t",
    parameters: { a: { value: 2, sd: 1 }, b: { value: 0.5, sd: 0.4, distribution: "lognormal" } },
    error: { additive: 0.3 },
  },
  design: { subjects: 20, columns: { t: [0, 1, 2, 3] } },
  methods: { walk: { type: "saem", sampler: "rwm", iterations: [40, 20], chains: 2, draws: 32 } },
};

export const chunksIn = (folder) =>
  existsSync(join(folder, "store/chunks"))
    ? readdirSync(join(folder, "store/chunks"))
        .filter((name) => name.endsWith(".chunk"))
        .map((name) => join(folder, "store/chunks", name))
    : [];

/** Each table's file, as text that is equal only if every bit is. */
export const bytesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder)
      .filter((name) => name.endsWith(".arrow"))
      .map((name) => [name, readFileSync(join(folder, name), "base64")]),
  );

/** Labels that would do harm if they were read as markup, as a formula or by a terminal. */
export const HOSTILE = [
  '</text></svg><img src=x onerror="document.title=1"><script>document.title=1</script>',
  "=HYPERLINK(A1) | `x` *y*",
  "\\input{/etc/passwd} 100% & $_#^~",
  "@SUM(1)\x1b[2J, é\uffff",
];
