import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize } from "node:v8";
import { expect, test } from "vitest";
import { runStudy } from "../../src/run/run-study.ts";
import { COMMAND, ranef, startNode, studyFile, until } from "../support/command.ts";
import { onEachEngine } from "../support/engines.ts";
import { bytesIn, chunksIn, LINES } from "../support/examples.ts";
import { newFolder, studyOf } from "../support/studies.ts";

const statesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".state"))
    .map((name) => join(folder, name));

test("a fit that is killed goes on from its state, and ends with the same bits", async () => {
  const long = { ...LINES.methods.walk, iterations: [100_000, 100_000], chains: 16 };
  const study = studyFile({ ...LINES, replicates: 1, methods: { ...LINES.methods, long } });
  const [whole, out] = [newFolder(), newFolder()];
  const command = (folder) => ["run", study, "--engine", "cpu", "--threads", "1", "--out", folder];
  expect(ranef(...command(whole)).status).toBe(0);

  const { child, ended } = startNode(COMMAND, ...command(out));
  const reached = (file) => deserialize(readFileSync(file).subarray(4)).iterations.position.iterations;
  await until(() => (chunksIn(out).length > 0 && statesIn(out).length > 0) || child.exitCode !== null);
  child.kill("SIGKILL");
  await ended;
  expect(reached(statesIn(out)[0])).toBeGreaterThan(0);
  expect(ranef(...command(out))).toMatchObject({ status: 0, stderr: expect.stringMatching(/Computed 1 fit\b/) });
  expect(bytesIn(out)).toEqual(bytesIn(whole));
  expect(statesIn(out)).toEqual([]);
});

onEachEngine((used, name) => {
  /** Saves after every dispatch, and stops after so many of the method's own. Returns how many it made. */
  async function run(settings, out, most = Number.POSITIVE_INFINITY) {
    const stopping = new AbortController();
    let dispatches = 0;
    const compile = async (shader, entry) => {
      const kernel = await used.engine.compile(shader, entry);
      if (!/^(iterate|update|run_chains|pool|integrate|inform)$/.test(entry)) return kernel;
      const dispatch = async (...args) => {
        await kernel.dispatch(...args);
        if (++dispatches === most) stopping.abort();
      };
      return { ...kernel, dispatch };
    };
    // A slow device makes many dispatches of a small fit.
    const engine = Object.create(used.engine, { compile: { value: compile }, laneSpeed: { value: 2e6 } });
    const source = { name, open: async () => engine };
    const { complete } = await runStudy(studyOf(settings), source, out, {
      signal: stopping.signal,
      interval: 0,
      grace: 60_000,
    });
    return { complete, dispatches };
  }

  const small = { ...LINES, replicates: 1, keep: { traces: 1, subjects: 0, fits: 0, predictive: 0 } };
  test.each([
    ["SAEM and its search", small],
    [
      "a split fit",
      {
        ...small,
        design: { ...LINES.design, subjects: 2100 },
        methods: { walk: { ...LINES.methods.walk, iterations: [6, 4], refine: "never", inference: false } },
      },
    ],
    ["MCMC", { ...small, keep: { chains: 1 }, methods: { walk: { type: "mcmc", sampler: "rwm", draws: 2000 } } }],
  ])("%s, stopped again and again, repeats no dispatch", async (_, settings) => {
    const [whole, out] = [newFolder(), newFolder()];
    const { dispatches } = await run(settings, whole);
    expect(dispatches).toBeGreaterThan(3);
    const runs = [];
    while (!runs.at(-1)?.complete && runs.length < 20) runs.push(await run(settings, out, Math.ceil(dispatches / 12)));
    expect(runs.reduce((sum, each) => sum + each.dispatches, 0)).toBe(dispatches);
    expect(bytesIn(out)).toEqual(bytesIn(whole));
    expect(statesIn(out)).toEqual([]);
  });

  test("a damaged state is ignored", async () => {
    const [whole, out] = [newFolder(), newFolder()];
    const expected = await run(small, whole);
    await run(small, out, 2);
    const [state] = statesIn(out);
    writeFileSync(state, readFileSync(state).fill(7, 200, 300));
    expect(await run(small, out)).toEqual(expected);
    expect(bytesIn(out)).toEqual(bytesIn(whole));
  });
});
