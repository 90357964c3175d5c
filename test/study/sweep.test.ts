import fc from "fast-check";
import { expect, test } from "vitest";
import { secondsOf, shardOf } from "../../src/cli/values.ts";
import { InputError } from "../../src/errors.ts";
import { check } from "../../src/index.ts";
import { valuesOf } from "../../src/study/levels.ts";
import { DENSITIES, LINES } from "../support/examples.ts";
import { sequence } from "../support/statistics.ts";
import { studyOf, writeRows } from "../support/studies.ts";

const levelsOf = async (sweep) => (await check({ ...DENSITIES, sweep })).scenarios.map(({ levels }) => levels);

test.each([
  [{ from: 0.1, to: 0.5, step: 0.1 }, [0.1, 0.2, 0.3, 0.4, 0.5]],
  [{ from: 0.3, to: -0.3, points: 7 }, [0.3, 0.2, 0.1, 0, -0.1, -0.2, -0.3]],
  [{ from: 0.001, to: 1, points: 4, scale: "log" }, [0.001, 0.01, 0.1, 1]],
  [{ from: 25, to: 300, step: 2, scale: "log" }, [25, 50, 100, 200]],
  [{ from: 30, to: 1000, points: 4, scale: "log", round: 10 }, [30, 100, 310, 1000]],
])("the range %j is %j", (range, values) => {
  expect(valuesOf({ scale: "linear", ...range }, [])).toEqual(values);
});

test("a range has its ends, and values in order", () => {
  const end = fc.integer({ min: 1, max: 1e6 }).map((n) => n / 1000);
  const property = fc.property(
    end,
    end,
    fc.integer({ min: 2, max: 50 }),
    fc.constantFrom("linear", "log"),
    (from, gap, points, scale) => {
      const to = Number((from + gap).toFixed(3));
      const values = valuesOf({ from, to, points, scale }, []);
      expect([values[0], values.at(-1), values.length]).toEqual([from, to, points]);
      expect(values).toEqual(values.toSorted((a, b) => a - b));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

const LAWS = { bell: "normal(0.3, 0.1)", flat: "uniform(0, 1)" };

test("levels may have names, which exclusions may use", async () => {
  const sweep = { "model.effect": { named: LAWS }, "design.subjects": [30, 40] };
  const found = await levelsOf({ ...sweep, exclude: { "model.effect": "flat", "design.subjects": 30 } });
  expect(found.map(Object.values)).toEqual([
    [LAWS.bell, 30],
    [LAWS.bell, 40],
    [LAWS.flat, 40],
  ]);
});

test.each([
  [{}, /each level after its name/],
  [{ ...LAWS, again: LAWS.bell }, /already has the name "bell"\.\n +again:/],
  [{ ...LAWS, 2: "normal(0, 1)" }, /must be more than a whole number/],
  [{ ...LAWS, odd: "gama(1, 2)" }, /gama.*\n +odd: gama/],
  [[LAWS.bell], /each level after its name/],
])("the named levels %j are refused, at their place", (named, message) => {
  expect(() => studyOf({ ...DENSITIES, sweep: { "model.effect": { named } } })).toThrow(message);
});

test("zipped keys advance together, are crossed with the rest, and lose what is excluded", async () => {
  const sweep = {
    "design.subjects": [30, 60],
    zip: { "design.horizon": [0.3, 3, 3], "design.step": [0.01, 0.01, 0.1] },
    exclude: [
      { "design.subjects": 30, "design.horizon": 3 },
      { "design.subjects": [30, 60], "design.step": 0.1 },
    ],
  };
  expect(await levelsOf(sweep)).toEqual([
    [30, 0.3, 0.01],
    [60, 0.3, 0.01],
    [60, 3, 0.01],
  ]);
});

test("a data file takes the design's place, and so that of the design's sweep and precision", async () => {
  const data = writeRows(sequence(30, (id) => ({ id, "0.0": 0, 0.1: Math.sin(id) / 90, 0.2: Math.cos(id) / 90 })));
  const { keys, scenarios } = await check(
    { ...DENSITIES, until: { term: "ise", mcse: 0.01 }, sweep: { "design.subjects": [30, 60], seed: [1, 2] } },
    { data },
  );
  expect([keys, scenarios.map(({ levels }) => levels)]).toEqual([["seed"], [[1], [2]]]);
});

test("an excluded scenario need not be valid", async () => {
  const sweep = { "design.subjects": [10, 50], "methods.adaptive.kappa": [0.1, 1] };
  await expect(levelsOf(sweep)).rejects.toThrow(/collection of pairs \(m, s\) is empty.*Scenario 1/);
  expect(await levelsOf({ ...sweep, exclude: { "design.subjects": 10 } })).toHaveLength(2);
});

test.each([
  [
    { sweep: { zip: { "design.horizon": [1, 2], "design.step": [0.1] } } },
    /design.horizon has 2, and design.step has 1\.\n +design.step:/,
  ],
  [{ sweep: { zip: { seed: [1, 1], "design.subjects": [30, 30] } } }, /1 with 30 is listed twice/],
  [{ sweep: { seed: [1], zip: { seed: [2] } } }, /seed is swept twice/],
  [{ sweep: { seed: [1, 2], exclude: { sead: 1 } } }, /sead is not swept. Did you mean "seed"/],
  [{ sweep: { seed: [1, 2], exclude: { seed: 3 } } }, /seed never is 3. The nearest value is 2/],
  [{ sweep: { design: { subjects: [30] } } }, /by its whole path, as in design.subjects/],
  [{ sweep: { "methods.third": [{ type: "kernel" }] } }, /methods.third cannot be swept/],
  [{ sweep: { seed: [1, 2], exclude: { seed: [1, 2] } } }, /This leaves no scenario/],
  [{ sweep: { seed: { from: 1, to: 9 } } }, /either points or step/],
  [{ sweep: { seed: { from: 0, to: 9, points: 3, scale: "log" } } }, /positive ends/],
  [{ sweep: { seed: { from: 0, to: 1e12, step: 1 } } }, /the limit is 100000/],
  [{ sweep: { "design.subjects": { from: 30, to: 100, points: 4 } } }, /Expected a whole number, but found 53.3/],
  [{ replicates: 1e7, sweep: { seed: { from: 1, to: 1e5, step: 1 } } }, /2,000,000,000,000 fits or more/],
  [{ until: { term: "mise", mcse: 0.1 } }, /no term "mise". Did you mean "ise"/],
  [{ until: { term: "ise", measure: "bias", mcse: 0.1 } }, /ise has no true value/],
])("%j is refused", (change, message) => {
  expect(() => studyOf({ ...DENSITIES, ...change })).toThrow(message);
});

const { walk } = LINES.methods;

test.each([
  [{ type: "wald", term: "b" }, /needs a value that is positive, not 0/],
  [{ type: "wald", term: "loglik" }, /loglik has no standard error/],
  [{ type: "lrt", full: "walk", reduced: "same" }, /they estimate the same terms/],
  [{ type: "lrt", full: "small", reduced: "walk" }, /only walk estimates a/],
  [{ type: "lrt", full: "walk", reduced: "quick" }, /quick has no likelihood/],
])("the test %j is refused", (mine, message) => {
  const methods = {
    walk,
    same: walk,
    small: { ...walk, model: { fixed: ["a"] } },
    quick: { ...walk, inference: false },
  };
  expect(() => studyOf({ ...LINES, methods, tests: { mine } })).toThrow(message);
});

test("a time is read in any mix of units, and other text is a number of seconds or an input error", () => {
  const part = fc.integer({ min: 1, max: 20 });
  fc.assert(
    fc.property(part, part, part, (h, m, s) => secondsOf(`${h}h${m}m${s}s`) === 3600 * h + 60 * m + s),
    { seed: 1 },
  );
  const property = fc.property(fc.string({ unit: fc.constantFrom(..."019.:/hms -") }), (text) => {
    for (const parse of [secondsOf, (each) => shardOf(each).index]) {
      let value = 0;
      try {
        value = parse(text);
      } catch (error) {
        value = Number(error instanceof InputError);
      }
      expect(value).toBeGreaterThan(0);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  for (const text of ["1:30", "1h30", "0", "30 days"]) expect(() => secondsOf(text)).toThrow(/--max-time takes/);
});
