import { describe, expect, test } from "vitest";
import { COMPARED, countAgreeing, measure } from "../../src/library/measure.ts";
import { SAMPLE_STUDIES } from "../../src/library/sample-studies.ts";
import { hasGpu, useEngine } from "../support/engines.ts";
import { miscompiling, withCompile } from "../support/miscompiling.ts";
import { studyOf } from "../support/studies.ts";

const cpu = useEngine("cpu", { threads: 1 });
const ONE_KIND = { kernel: SAMPLE_STUDIES["kernel density"] };
const AMPLE_SECONDS = 100;

test.each(Object.entries(SAMPLE_STUDIES))("the sample study of %s is valid", (_, text) => {
  expect(studyOf(text).scenarios).toHaveLength(1);
});

test("a replicate agrees if it succeeded on both engines, with every term close", () => {
  const trusted = [1, 2, 3, 4, 5].map((V) => ({ status: "ok", V, m: 80, se_V: null, note: "" }));
  const changes = [{ V: 1.1, m: 80.001, note: "other" }, { V: 3 }, { m: 81 }, { se_V: 0 }, { status: "failed" }];
  const agreeing = changes.map((change, i) => countAgreeing(trusted.with(i, { ...trusted[i], ...change }), trusted));
  expect(agreeing).toEqual([5, 4, 4, 4, 4]);
});

test("an engine that cannot compile is at fault, and one that runs out of time is not", async () => {
  const refusing = withCompile(cpu.engine, () => Promise.reject(new Error("no room")));
  expect(await measure(refusing, cpu.engine, AMPLE_SECONDS, ONE_KIND)).toEqual([
    { kind: "kernel", error: "no room", isFaulty: true, rates: [] },
  ]);
  const hanging = withCompile(cpu.engine, () => new Promise(() => {}));
  expect(await measure(hanging, cpu.engine, 0.1, ONE_KIND)).toEqual([{ kind: "kernel", isFaulty: false, rates: [] }]);
});

describe.skipIf(!hasGpu)("beside Dawn", () => {
  const gpu = useEngine("gpu");

  test("the engines agree, and each gets a rate", async () => {
    const [{ agreeing, isFaulty, rates }] = await measure(gpu.engine, cpu.engine, AMPLE_SECONDS, ONE_KIND);
    expect([agreeing, isFaulty, rates.map(Number.isFinite)]).toEqual([COMPARED, false, [true, true]]);
  });

  test("a GPU whose sums are out by a few per cent is caught", async () => {
    const skewed = miscompiling(gpu.engine, "sum_over_lanes(lane, ", "sum_over_lanes(lane, 1.05 * ");
    const [{ isFaulty, error }] = await measure(skewed, cpu.engine, AMPLE_SECONDS, ONE_KIND);
    expect({ isFaulty, error }).toEqual({ isFaulty: true, error: undefined });
  });
});
