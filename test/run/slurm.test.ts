import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { surveyAdapters } from "../../src/engine/webgpu/survey.ts";
import { indexList, quoted } from "../../src/run/slurm.ts";
import { ranef, studyFile, until } from "../support/command.ts";
import { DENSITIES } from "../support/examples.ts";
import { sequence } from "../support/statistics.ts";
import { newFolder, tablesIn } from "../support/studies.ts";

test("any word comes through a shell unchanged", () => {
  const words = fc.sample(fc.string({ unit: fc.constantFrom(..."a '\"\\$`!*?~#;&|<>(){}\né-") }), {
    seed: 1,
    numRuns: 300,
  });
  const printed = execFileSync("sh", ["-c", `printf '%s\\0' ${words.map(quoted).join(" ")}`], { encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});

test("a list of indices names just those", () => {
  const property = fc.property(fc.uniqueArray(fc.nat(30), { minLength: 1 }), (unsorted) => {
    const indices = unsorted.toSorted((a, b) => a - b);
    const ranges = indexList(indices)
      .split(",")
      .map((range) => range.split("-").map(Number));
    expect(ranges.flatMap(([first, last = first]) => sequence(last - first + 1, (i) => first + i))).toEqual(indices);
  });
  fc.assert(property, { seed: 1 });
});

test("a dry run passes options on, keeps GPUs from the assembly, and writes nothing", () => {
  const options = ["--shards", "2", "--partition", "big", "--time", "2:00:00", "--gpus", "1", "--cpus", "4"];
  const { cwd, stdout } = ranef(
    "submit",
    studyFile(DENSITIES),
    "--dry-run",
    ...options,
    "--",
    "--qos=long",
    "--gres",
    "gpu:a100:1",
  );
  const [array, assembly] = stdout.trim().split("\n\n");
  expect(array).toMatch(
    /--engine=gpu .*--array=0-1 .*--cpus-per-task=4 --partition=big --time=2:00:00 --gpus=1 --qos=long --gres gpu:a100:1$/s,
  );
  expect(assembly).toMatch(/ assemble .*--dependency=afterany:ARRAY .*--ntasks=1 --time=60$/s);
  expect(readdirSync(cwd)).toEqual([]);
  expect(ranef("submit", studyFile(DENSITIES), "--dry-run", "--", "--array=1-3")).toMatchObject({ status: 2 });
});

const isSoftwareOnly = (await surveyAdapters()).kind === "software";

// .ci/slurm starts such a cluster, whose MaxArraySize is 3.
describe.skipIf(!process.env.RANEF_SLURM)("on a real cluster", () => {
  const slurm = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
  const drained = () => until(() => slurm("squeue", "--me", "--noheader") === "", 200);

  test("a cancelled task is all that is submitted again, and odd paths survive", async () => {
    const home = join(newFolder(), `it's a "test" $HOME 100%j`);
    mkdirSync(home);
    const [study, out] = [join(home, "my `study`.yaml"), join(home, "out; dir")];
    writeFileSync(study, stringify(DENSITIES));
    const submit = (...more) =>
      ranef("submit", study, "--out", out, "--shards", "4", "--partition", "main", "--time", "5", ...more);

    const first = submit("--", "--hold");
    const ids = first.stdout.match(/^\d+/gm);
    expect(first.stdout).toMatch(/^\d+ array\n\d+ array\n\d+ assembly\n$/);
    expect(submit()).toMatchObject({ stdout: "", stderr: "Already waiting or running: 4 shards (1-4).\n" });
    // Jobs that wait must not see an edit.
    writeFileSync(study, "half written");
    slurm("scancel", `${ids[0]}_1`);
    spawnSync("scontrol", ["release", ids.join()]);
    await drained();
    writeFileSync(study, stringify(DENSITIES));
    const partial = tablesIn(out).replicates.length;
    expect(partial).toBeGreaterThan(60);
    expect(partial).toBeLessThan(120);

    expect(submit().stderr).toMatch(/^Submitted 1 of 4 shards \(2\)/);
    await drained();
    expect(tablesIn(out)).toEqual(tablesIn(join(ranef("run", study, "--engine", "cpu").cwd, "results/my `study`")));
    expect(submit().stderr).toMatch(/^Nothing is missing/);
    expect(readFileSync(join(out, "slurm", `slurm-${ids[0]}_0.out`), "utf8")).toMatch(/WebAssembly SIMD, 1 thread\)/);
  });

  test.runIf(isSoftwareOnly)("a GPU job fails on a software driver, and its assembly waits elsewhere", async () => {
    const options = ["--shards", "1", "--partition", "gpu", "--", "--gres", "gpu:1", "-C", "h100", "--hold"];
    const { cwd, stdout } = ranef("submit", studyFile(DENSITIES), ...options);
    const ids = stdout.match(/^\d+/gm);
    const placeOf = (id) => slurm("squeue", "--noheader", `--jobs=${id}`, "--format=%P %f").trim();
    expect(ids.map(placeOf)).toEqual(["gpu h100", "main (null)"]);
    spawnSync("scontrol", ["release", ids.join()]);
    await drained();
    expect(readFileSync(join(cwd, `results/study/slurm/slurm-${ids[0]}_0.out`), "utf8")).toMatch(
      /^The gpu engine cannot run\. This Slurm job has only a software driver/,
    );
    expect(slurm("scontrol", "show", "job", `${ids[0]}_0`)).toMatch("JobState=FAILED");
  });

  test("sbatch's own complaint reaches the user", () => {
    expect(ranef("submit", studyFile(DENSITIES), "--partition", "absent")).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/invalid partition/i),
    });
  });
});
