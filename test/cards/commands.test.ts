import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { COMMAND, studyFile, until } from "../support/command.ts";
import { hasGpu } from "../support/engines.ts";
import { bytesIn, chunksIn, DENSITIES } from "../support/examples.ts";
import { newFolder, ROOT, tablesIn } from "../support/studies.ts";

const [FIRST, SECOND] = ["0000:3b:00.0", "0000:af:00.0"];
const TWINS = { layer: "sound", cards: [FIRST, SECOND].map((address) => ({ name: "Model X", address })) };
const ONE = { cards: TWINS.cards.slice(0, 1) };
const SOFTWARE = { cards: [{ name: "soft", vendor: "mesa", isSoftware: true }] };
const NVIDIA_SMI = "#!/bin/sh\necho '0, GPU-a, 00000000:3B:00.0, Model X\n1, GPU-b, 00000000:AF:00.0, Model X'";

const SHORT = studyFile(DENSITIES);
/** Its cap makes it look long, and it stops at the first look. */
const LONG = studyFile({ ...DENSITIES, replicates: 2_000_000, until: { term: "ise", mcse: 1 } });

/** Runs the command on a pretended machine. `opened` has the address of each card on which it made a device. */
function start(machine, args, env = {}) {
  const cwd = newFolder();
  const log = join(cwd, "log");
  writeFileSync(log, "");
  writeFileSync(join(cwd, "nvidia-smi"), NVIDIA_SMI, { mode: 0o755 });
  const own = Object.entries(process.env).filter(([name]) => !/^(SLURM_|CUDA_VISIBLE)/.test(name));
  const child = spawn(process.execPath, [COMMAND, ...args], {
    cwd,
    env: {
      ...{ ...Object.fromEntries(own), ...env, PATH: cwd + delimiter + process.env.PATH },
      NODE_OPTIONS: `--import=${pathToFileURL(join(ROOT, "test/support/pretend-dawn.js"))}`,
      PRETEND: JSON.stringify({ ...machine, log }),
    },
  });
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]).then(
    ([[status], stdout, stderr]) => {
      return { status, stdout, stderr, opened: readFileSync(log, "utf8").split("\n").slice(0, -1).sort() };
    },
  );
  return { child, ended };
}

const on = (...args) => start(...args).ended;
const run = (machine, study, out, more = [], env = {}) =>
  on(machine, ["run", study, "--out", out, "--threads", "1", ...more], env);
const STACK = /^\s+at /m;

describe("where Dawn cannot load", () => {
  const loadError = "/lib64/libstdc++.so.6: version `GLIBCXX_3.4.30' not found";

  test.runIf(process.platform === "linux")("devices and the gpu engine name the cause", async () => {
    const [devices, gpu] = await Promise.all([
      on({ loadError }, ["devices"]),
      run({ loadError }, SHORT, newFolder(), ["--engine", "gpu"]),
    ]);
    expect(devices).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/takes cpu\.\nDawn needs .*GLIBCXX_3.4.30/),
      stderr: "",
    });
    expect(gpu).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^The gpu engine cannot run\. Dawn needs .*GLIBCXX.*\n$/),
    });
  });

  test("a crash is put down to the driver", async () => {
    expect((await on({ crashes: true }, ["devices"])).stdout).toMatch(/crashed \(SIGKILL\).*broken driver/);
  });
});

describe.skipIf(!hasGpu || process.platform !== "linux")("with pretended cards", () => {
  test("devices lists every card, and tests only those that it may use", async () => {
    const { stdout, opened } = await on(TWINS, ["devices"], { CUDA_VISIBLE_DEVICES: "1" });
    expect(stdout).toMatch(
      /^gpu +0 +Model X at 0000:3b:00.0 +not run: CUDA_VISIBLE_DEVICES=1 leaves it out\ngpu +1 .* passed$/m,
    );
    expect(stdout).toMatch("--engine auto takes gpu, on card 1");
    expect(opened).toEqual([SECOND]);
  });

  test("CUDA_VISIBLE_DEVICES chooses the card, and --card cannot overrule it", async () => {
    const env = { CUDA_VISIBLE_DEVICES: "GPU-b" };
    expect(await run(TWINS, SHORT, newFolder(), ["--engine", "gpu"], env)).toMatchObject({
      status: 0,
      opened: [SECOND],
    });
    expect(await run(TWINS, SHORT, newFolder(), ["--card", "0"], env)).toMatchObject({ status: 2, opened: [] });
  });

  test.each([undefined, "faulty"])("where the layer is %s, no card is guessed at", async (layer) => {
    const ended = await run({ ...TWINS, layer }, SHORT, newFolder(), ["--engine", "gpu"], {
      CUDA_VISIBLE_DEVICES: "1",
    });
    expect(ended).toMatchObject({ status: 2, opened: [], stderr: expect.stringMatching("device-select layer") });
  });

  test("all cards give the tables of one, bit for bit, even after one of them has died", async () => {
    const [alone, shared] = [newFolder(), newFolder()];
    expect(await run(TWINS, SHORT, alone, ["--card", "1"])).toMatchObject({ status: 0, opened: [SECOND] });
    const dying = { ...TWINS, cards: [TWINS.cards[0], { ...TWINS.cards[1], dies: true }] };
    expect(await run(dying, SHORT, shared, ["--card", "all"])).toMatchObject({
      ...{ status: 1, opened: [FIRST, SECOND] },
      stderr: expect.stringMatching(
        /On Model X at 0000:af:00.0: the process ended with SIGKILL\. What was stored is kept/,
      ),
    });
    expect(tablesIn(shared).replicates).toHaveLength(60);
    expect(await run(TWINS, SHORT, shared, ["--card", "all"])).toMatchObject({
      ...{ status: 0, opened: [SECOND] },
      stderr: expect.stringMatching("Computed 60 fits"),
    });
    expect(bytesIn(shared)).toEqual(bytesIn(alone));
    expect(await run(TWINS, SHORT, shared, ["--card", "all"])).toMatchObject({ status: 0, opened: [] });
  });

  test("a signal stops every card, and tables of what they finished are written", async () => {
    const out = newFolder();
    const { child, ended } = start(TWINS, ["run", SHORT, "--out", out, "--card", "all", "--replicates", "5000000"]);
    await until(() => chunksIn(out).length > 0);
    child.kill("SIGTERM");
    expect(await ended).toMatchObject({ status: 143, stderr: expect.stringMatching("Stopped early") });
    expect(existsSync(join(out, "replicates.arrow"))).toBe(true);
  });

  test.each([
    [["--card", "all", "--shard", "1/2"], /^A shard runs on one card/m],
    [["--card", "0", "--engine", "cpu"], /^--card names a GPU/m],
  ])("%j is refused", async (more, message) => {
    expect(await run(TWINS, SHORT, newFolder(), more)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
  });

  describe("in a Slurm job", () => {
    const job = { SLURM_JOB_ID: "7", SLURM_GPUS_ON_NODE: "1" };

    test("the gpu engine fails on a software driver, unless --card names it", async () => {
      expect(await run(SOFTWARE, SHORT, newFolder(), ["--engine", "gpu"], job)).toMatchObject({
        ...{ status: 2, opened: [] },
        stderr: expect.stringMatching("This Slurm job has only a software driver, soft."),
      });
      expect(await run(SOFTWARE, SHORT, newFolder(), ["--card", "soft"], job)).toMatchObject({ status: 0 });
    });

    test("auto leaves alone a card that the job was not given", async () => {
      expect(await run(ONE, LONG, newFolder(), [], { SLURM_JOB_ID: "7" })).toMatchObject({
        ...{ status: 0, opened: [] },
        stderr: expect.stringMatching(/^Taking the cpu engine\. Slurm has allotted this job no GPU/),
      });
    });
  });

  describe("auto", () => {
    const engineIn = ({ stderr }) => [...stderr.matchAll(/on the (\w+) engine \(/g)].map(([, name]) => name).join();
    const rejecting = { ...ONE, rejects: true };

    test("takes the CPU for a short study, and stays there when it grows", async () => {
      const out = newFolder();
      const pilot = await run(ONE, SHORT, out);
      const full = await run(ONE, LONG, out);
      expect([pilot, full].map(engineIn)).toEqual(["cpu", "cpu"]);
      expect(full.stderr).toMatch(/^These results began on the cpu engine, so they go on there/);
      expect(full.stderr).not.toMatch("stored fit");
      expect([...pilot.opened, ...full.opened]).toEqual([]);
      expect((await run(ONE, LONG, out, ["--card", "0"])).stderr).toMatch(/began on the cpu engine.*add --engine gpu/);
    });

    test("takes the GPU for a long study, and stays there when it shrinks", async () => {
      const out = newFolder();
      expect(engineIn(await run(ONE, LONG, out))).toBe("gpu");
      expect((await run(ONE, SHORT, out)).stderr).toMatch("Nothing was left to compute");
    });

    test("says that a kernel does not compile, and takes the CPU", async () => {
      const [out, expected] = [newFolder(), newFolder()];
      expect(await run(rejecting, SHORT, out, ["--engine", "gpu"])).toMatchObject({
        status: 1,
        stderr: expect.not.stringMatching(STACK),
      });
      const ended = await run(rejecting, LONG, out);
      expect(ended).toMatchObject({ status: 0, stderr: expect.not.stringMatching(STACK) });
      expect(ended.stderr).toMatch(/^Taking the cpu engine\. The kernel \w+ does not compile on Model X/m);
      await run(ONE, LONG, expected, ["--engine", "cpu"]);
      expect(bytesIn(out)).toEqual(bytesIn(expected));
    });

    test("does not give up stored work for a kernel that does not compile", async () => {
      const out = newFolder();
      await run(ONE, SHORT, out, ["--engine", "gpu"]);
      const ended = await run(rejecting, LONG, out);
      expect([ended.status, engineIn(ended)]).toEqual([1, "gpu"]);
      expect(ended.stderr).toMatch(/does not compile.*Use --engine cpu/);
      expect(tablesIn(out).replicates).toHaveLength(120);
    });
  });
});
