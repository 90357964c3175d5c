// Bundles the command and the library, because loading a thousand modules one by one takes longer than most studies.
import { createHash } from "node:crypto";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build, transformSync } from "esbuild";

/** Stored results are reused only while the shaders and the code outside these folders stay the same. */
const SHAPES_RESULTS = /^(?!(cli|library|report|results|run|study)[\\/])\w+[\\/].*\.ts$/;

const shared = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  legalComments: "linked",
  minifyWhitespace: true,
  lineLimit: 120,
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
};
// These find files of their own at run time.
const external = ["webgpu", "piscina", "wabt"];

rmSync("dist", { recursive: true, force: true });
const entryPoints = {
  ranef: "src/cli/main.ts",
  worker: "src/engine/wasm/worker.ts",
  compiler: "src/engine/wasm/compile.ts",
  searcher: "src/methods/nlme/maximum/searcher.ts",
  probe: "src/engine/webgpu/probe.ts",
};
await Promise.all([
  build({ ...shared, entryPoints: { ...entryPoints, settings: "src/study/settings.ts" }, outdir: "dist", external }),
  build({ ...shared, entryPoints: ["src/data/formats/converter.ts"], outdir: "dist/converter" }),
  // A program's tables must be instances of its own copy of Arrow.
  build({ ...shared, entryPoints: ["src/index.ts"], outdir: "dist/library", external: [...external, "apache-arrow"] }),
]);
chmodSync("dist/ranef.js", 0o755);

const hash = createHash("sha256");
const names = readdirSync("src", { recursive: true }).filter((name) => SHAPES_RESULTS.test(name));
// Comments, types and layout change no result.
const bare = { loader: "ts", minifyWhitespace: true, legalComments: "none" };
for (const name of names.sort()) hash.update(transformSync(readFileSync(`src/${name}`, "utf8"), bare).code);
writeFileSync("dist/host-code.json", JSON.stringify({ digest: hash.digest("hex") }));
writeFileSync("dist/schema.json", JSON.stringify((await import("../dist/settings.js")).jsonSchema()));
