import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Without its comments and layout, which change no result. */
export const bareCode = (wgsl: string): string => wgsl.replace(/(\/\/.*|\/\*[\s\S]*?\*\/|\s)+/g, " ").trim();

let version: string | undefined;

/** A digest of all the code that results depend on: the shaders, and the host code that the build has listed. */
export function kernelVersion(): string {
  if (version) return version;
  const require = createRequire(import.meta.url);
  const shaders = dirname(require.resolve("#shaders/random.wgsl"));
  const hash = createHash("sha256").update(require("#host-code").digest);
  const names = readdirSync(shaders, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".wgsl"));
  for (const name of names.sort()) hash.update(bareCode(readFileSync(join(shaders, name), "utf8")));
  version = hash.digest("hex").slice(0, 16);
  return version;
}
