// Lists the code that each method, source and engine runs. A stored result is reused only while that stays the same.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { transformSync } from "esbuild";

/** Comments, types and layout change no result. */
const BARE = { loader: "ts", minifyWhitespace: true, legalComments: "none" };

/** Each `type` in a folder's registry, with the file that it comes from. */
const registered = (folder, read) =>
  [...read(`src/${folder}/registry.ts`).matchAll(/^export \{ (.*) \} from "(.*)";$/gm)].flatMap(([, types, file]) =>
    types.split(", ").map((type) => [`${folder}/${type}`, [posix.join("src", folder, file)]]),
  );

/** `inputs` has each file's imports, as esbuild lists them. Imports of types alone are not among those. */
export function codeOfParts(inputs, read = (file) => readFileSync(file, "utf8")) {
  const roots = [
    ...registered("methods", read),
    ...registered("sources", read),
    ["engine/cpu", ["engine", "compile", "worker"].map((name) => `src/engine/wasm/${name}.ts`)],
    ["engine/gpu", ["src/engine/webgpu/engine.ts"]],
    ["job", ["src/run/job.ts", "src/data/read.ts", "src/data/formats/converter.ts"]],
  ];
  const bare = new Map();
  const partOf = (entries) => {
    const files = new Set(entries);
    for (const file of files) for (const { path } of inputs[file].imports) if (path.startsWith("src/")) files.add(path);
    for (const file of files) if (!bare.has(file)) bare.set(file, transformSync(read(file), BARE).code);
    const code = [...files]
      .sort()
      .map((file) => bare.get(file))
      .join("");
    const shaders = [...new Set(code.match(/(?<=")[\w/-]+\.wgsl(?=")/g))];
    return { host: createHash("sha256").update(code).digest("hex"), shaders };
  };
  return Object.fromEntries(roots.map(([part, entries]) => [part, partOf(entries)]));
}
