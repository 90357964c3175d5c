import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { asksForGpus, sbatchOptions, secondsIn, valueIn, wordsOf } from "../../src/run/sbatch-options.ts";
import { COMMAND, studyFile } from "../support/command.ts";
import { DENSITIES } from "../support/examples.ts";
import { newFolder } from "../support/studies.ts";

const read = (line, env = {}) => sbatchOptions(line.match(/\S+/g) ?? [], env);

test.each([
  ...["--gres=gpu", "--gres gpu:1", "--gres=gpu:a100:2", "--gres=lscratch:10,gpu:1", "--gres gres/gpu:1"],
  ...["--gres=gres:gpu:1", "--gres=shard:2", "--gres=mps:50", "--tres-per-task=cpu=2,gres/gpu=1"],
  ...["-G1", "-G h100:1", "-HG1", "--gpus=10", "--gpus-per-node 1", "--gpus-per-t=1"],
])("%s asks for GPUs", (line) => {
  expect(asksForGpus(read(line))).toBe(true);
});

test.each([
  ...["--gres=lscratch:10", "--gres=gpu:0", "--gres=none", "--gpus=0", "--gres=gpu:1 --gres=none"],
  ...["--partition gpu", "--gres-flags=enforce-binding", "--comment=--gpus", "--tres-per-task=cpu=2"],
])("%s asks for none", (line) => {
  expect(asksForGpus(read(line))).toBe(false);
});

test("sbatch's variables count, and give way to its options", () => {
  expect(asksForGpus(read("", { SBATCH_GRES: "gpu:1" }))).toBe(true);
  expect(asksForGpus(read("--gres=none", { SBATCH_GRES: "gpu:1" }))).toBe(false);
});

test("every spelling of an option gives its name and value, and is passed on as it was written", () => {
  const names = fc.constantFrom(["partition", "p"], ["qos", "q"], ["constraint", "C"], ["clusters", "M"]);
  const option = fc.tuple(names, fc.stringMatching(/^\w[\w ,:=&|-]*$/), fc.nat(4));
  const spell = ([[name, letter], value, form]) =>
    [
      [`--${name}=${value}`],
      [`--${name}`, value],
      [`--${name.slice(0, -1)}=${value}`],
      [`-${letter}${value}`],
      [`-${letter}`, value],
    ][form];
  const property = fc.property(fc.array(option), (written) => {
    const words = written.flatMap(spell);
    const options = sbatchOptions(words, {});
    expect(options).toMatchObject(written.map(([[name], value]) => ({ name, value })));
    expect(wordsOf(options)).toEqual(words);
  });
  fc.assert(property, { seed: 1 });
});

test("a name that starts a longer one stays itself", () => {
  expect(valueIn(read("--mem 4G --mem-per-gpu 8G"), "mem")).toBe("4G");
});

test("a stray word, and an option that ranef sets, are refused", () => {
  expect(() => read("--qos=long job.sh")).toThrow('"job.sh" is no option of sbatch');
  expect(() => read("--depend=afterok:1")).toThrow("--depend=afterok:1 cannot be passed");
});

test("times are read as sbatch reads them", () => {
  const times = ["5", "5:30", "2:00:00", "1-2", "1-2:03", "1-2:03:04", "0", "UNLIMITED"];
  expect(times.map(secondsIn)).toEqual([300, 330, 7200, 93_600, 93_780, 93_784, Infinity, Infinity]);
});

describe("with stand-ins for Slurm's commands", () => {
  /** Each stand-in is a shell script. `calls` has the arguments that each got, and after them $SBATCH_GRES. */
  function submit(line, scripts = {}, env = {}, cwd = newFolder()) {
    const bin = newFolder();
    const usual = { scontrol: "echo MaxArraySize = 2", squeue: "", sbatch: "echo 7", sacctmgr: "" };
    for (const [name, script] of Object.entries({ ...usual, ...scripts })) {
      const text = `#!/bin/sh\ncat >/dev/null\necho ${name} "$@" $SBATCH_GRES >>"$CALLS"\n${script}\n`;
      writeFileSync(join(bin, name), text, { mode: 0o755 });
    }
    const ended = spawnSync(process.execPath, [COMMAND, "submit", studyFile(DENSITIES), ...line.split(" ")], {
      ...{ cwd, encoding: "utf8" },
      env: { ...process.env, ...env, PATH: bin + delimiter + process.env.PATH, CALLS: join(bin, "calls") },
    });
    const lines = readFileSync(join(bin, "calls"), "utf8").split("\n");
    return { ...ended, cwd, calls: (name) => lines.filter((each) => each.startsWith(name)) };
  }

  test("the assembly leaves the GPU partition, its QOS and its constraints, and keeps the account", () => {
    const line = "--shards 1 --account lab --partition gpu -- -q gpu -Ch100 --exclusive --mem-per-gpu 8G --nice=5";
    const { calls, stderr } = submit(line, {}, { SBATCH_GRES: "gpu:1" });
    const [array, assembly] = calls("sbatch");
    expect(stderr).toMatch("for the gpu engine");
    expect(array).toMatch(/--partition=gpu --account=lab -q gpu -Ch100 --exclusive --mem-per-gpu 8G --nice=5 gpu:1$/);
    expect(assembly).toMatch(/--ntasks=1 --account=lab --nice=5$/);
  });

  test("without GPUs it goes where the shards go", () => {
    const [, assembly] = submit("--shards 1 --partition long -- --qos=long -C skylake").calls("sbatch");
    expect(assembly).toMatch(/--partition=long --qos=long -C skylake$/);
  });

  test("it stays in the GPU partition where Slurm will have it nowhere else", () => {
    const sbatch = 'case "$*" in *--partition*) echo 7;; *) echo No partition specified >&2; exit 1;; esac';
    const { calls, stdout } = submit("--shards 1 --partition gpu --gpus 1", { sbatch });
    expect(stdout).toBe("7 array\n7 assembly\n");
    expect(calls("sbatch").at(-1)).toMatch(/assemble .*--ntasks=1 --partition=gpu$/);
  });

  test("where it is refused everywhere, the user learns that the shards are on their way", () => {
    const sbatch = 'case "$*" in *--gpus*) echo 7;; *) echo QOSMinGRES >&2; exit 1;; esac';
    expect(submit("--shards 1 --gpus 1", { sbatch })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^QOSMinGRES\nThe shards are submitted \(7\).*ranef assemble /),
    });
  });

  test.each(["--clusters far", "-- -M far"])("%s takes limits and the queue from that cluster", (option) => {
    const { calls, stdout } = submit(`--shards 1 ${option}`, { sbatch: "echo '7;far'" });
    expect(stdout).toBe("7 array\n7 assembly\n");
    expect(calls("scontrol")).toEqual(["scontrol --clusters=far show config"]);
    expect(calls("squeue")[0]).toMatch("--clusters=far");
    expect(calls("sbatch")[1]).toMatch(/--dependency=afterany:7 .*far$/);
  });

  test("of several clusters, all jobs go to the one that took the first, and so do later ones", () => {
    const scripts = { sacctmgr: "echo near; echo far", sbatch: "echo '7;far'" };
    const lastWords = ({ calls }) => calls("sbatch").map((call) => call.split(" ").at(-1));
    const first = submit("--shards 3 --clusters all", scripts);
    expect(lastWords(first)).toEqual(["--clusters=all", "--clusters=far", "--clusters=far"]);

    const [, name] = /--job-name=(\S+)/.exec(first.calls("sbatch")[0]);
    const squeue = `case "$1" in *far) echo "CLUSTER: far"; echo 5 0 ${name};; esac`;
    const second = submit("--shards 3 --clusters near,far", { ...scripts, squeue }, {}, first.cwd);
    expect(second.stderr).toMatch("Already waiting or running: 1 shard (1).");
    expect(lastWords(second)).toEqual(Array(3).fill("--clusters=far"));
    expect(second.calls("sbatch")[2]).toMatch("--dependency=afterany:5:7 ");
  });
});
