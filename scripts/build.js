// Bundles the command, because loading its thousand modules one by one takes longer than most studies.
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { ranef: "src/cli/main.ts", worker: "src/engine/wasm/worker.ts", probe: "src/engine/webgpu/probe.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  legalComments: "linked",
  // These find files of their own at run time.
  external: ["webgpu", "piscina", "wabt"],
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
chmodSync("dist/ranef.js", 0o755);
