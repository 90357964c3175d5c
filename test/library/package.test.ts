import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { newFolder, ROOT } from "../support/studies.ts";

const PROGRAM = `import { Table } from "apache-arrow";
import { type Progress, run } from "ranef";

const seen: Progress[] = [];
const results = await run(
  {
    replicates: 5,
    model: { type: "ou", sigma: 0.0135, alpha: 0.039, effect: "normal(0.3, 0.1)" },
    design: { subjects: 50, horizon: 0.3, step: 0.01 },
  },
  { engine: "cpu", onProgress: (progress) => seen.push(progress) },
);
const table = await results.table("replicates");
console.log(table instanceof Table, table.numRows, seen.at(-1)?.fits);
// @ts-expect-error
export const misspelt = () => run({ model: { type: "ou", sigam: 1 } });
`;

/** The checkout as git would have it if all were committed. It leaves the checkout's own dist alone. */
function committedCopy() {
  const copy = newFolder();
  const git = (cwd, ...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], {
      cwd,
      encoding: "utf8",
    });
  const files = git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(copy, file));
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "All"],
  ])
    git(copy, ...args);
  return copy;
}

function packed() {
  const [copy, destination] = [committedCopy(), newFolder()];
  execFileSync("ln", ["-s", join(ROOT, "node_modules"), copy]);
  return join(
    destination,
    execFileSync("npm", ["pack", "--silent", "--pack-destination", destination], { cwd: copy, encoding: "utf8" })
      .trim()
      .split("\n")
      .at(-1),
  );
}

// These need the npm registry.
describe.skipIf(!process.env.RANEF_INSTALL)("installed outside the checkout", () => {
  test.each([
    ["npm pack", packed],
    ["a git URL", () => `git+${pathToFileURL(committedCopy())}`],
  ])("from %s, it runs the MISE table and a typed program", { timeout: 300_000 }, (_, source) => {
    const cwd = newFolder();
    const call = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    call("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source());
    const ranef = join(cwd, "node_modules/.bin/ranef");
    call(ranef, "init");
    expect(call(ranef, "run", "ou-mise.yaml")).toMatch(
      /^MISE\n.*adaptive +oracle.*\ngamma\(shape = 1.5, scale = 0.25\) +0\.0[56]/,
    );
    expect(readFileSync(join(cwd, call(ranef, "report", "results/ou-mise").trim()), "utf8")).toContain(
      "Estimated densities",
    );

    writeFileSync(join(cwd, "main.ts"), PROGRAM);
    call(
      join(ROOT, "node_modules/.bin/tsc"),
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "--target",
      "es2023",
      "main.ts",
    );
    expect(call(process.execPath, "main.js")).toBe("true 5 5\n");
  });
});
