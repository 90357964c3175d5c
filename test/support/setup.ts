import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Suites share their compiled kernels with each other, and with no earlier run. */
export default function setup() {
  const cache = mkdtempSync(join(tmpdir(), "ranef-kernels-"));
  process.env.RANEF_CACHE = cache;
  return () => rmSync(cache, { recursive: true });
}
