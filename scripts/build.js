// Bundles the command and the library, because loading a thousand modules one by one takes longer than most studies.
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { codeOfParts } from "./code-of-parts.js";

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
  worker: "src/engine/cpu/worker.ts",
  compiler: "src/engine/cpu/compiler.ts",
  searcher: "src/methods/maximum/searcher.ts",
  "node-worker": "src/methods/script/node-worker.ts",
  probe: "src/engine/webgpu/probe.ts",
};
const [command, converter] = await Promise.all([
  build({
    ...shared,
    entryPoints: { ...entryPoints, settings: "src/study/settings.ts" },
    outdir: "dist",
    external,
    metafile: true,
  }),
  build({ ...shared, entryPoints: ["src/data/formats/converter.ts"], outdir: "dist/converter", metafile: true }),
  // A program's tables must be instances of its own copy of Arrow.
  build({ ...shared, entryPoints: ["src/index.ts"], outdir: "dist/library", external: [...external, "apache-arrow"] }),
]);
chmodSync("dist/ranef.js", 0o755);

writeFileSync(
  "dist/code.json",
  JSON.stringify(codeOfParts({ ...command.metafile.inputs, ...converter.metafile.inputs })),
);
writeFileSync("dist/schema.json", JSON.stringify((await import("../dist/settings.js")).jsonSchema()));
