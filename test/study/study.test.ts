import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../src/errors.ts";
import { studyOf } from "../support/studies.ts";

const OU = `model:
  type: ou
  sigma: 0.0135
  alpha: 0.039
  effect: normal(mean = 0, sd = 1)
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods:
  adaptive: { type: deconvolution, kappa: 0.3 }
`;

const NLME = `model:
  type: nlme
  predict: Ymax + B * min(dose - Xmax, 0)^2
  parameters:
    Ymax: { value: 8, sd: 2 }
    Xmax: { value: 150, sd: 50, covariates: { soil.nitrogen: 0 } }
    B: { value: -1e-4, sd: 1e-4 }
  error: { additive: 1 }
design: { subjects: 37, columns: { dose: [0, 100, 200], soil.nitrogen: "normal(80, 20)" } }
methods:
  fit: { type: saem, sampler: rwm, start: { Xmax: 100 } }
`;

const SWEPT = `${OU}sweep:\n  design.subjects: [50, 240]\n`;

test.each([
  [OU, "sigma:", "sigam:", '3:3: Unknown key "sigam". Did you mean "sigma"?'],
  [OU, "model:", "modle:", '1:1: Unknown key "modle". Did you mean "model"?'],
  [OU, "type: ou", "type: uo", '2:9: model.type: Unknown value "uo".'],
  [
    OU,
    "deconvolution",
    "deconvoluton",
    '8:21: methods.adaptive.type: Unknown value "deconvoluton". Did you mean "deconvolution"?',
  ],
  [OU, "kappa: 0.3", "kappa: 0,3", '8:45: Unknown key "3". Write decimals with a point.'],
  [OU, "0.039", "-1", "4:10: model.alpha: This must be more than 0, not -1."],
  [OU, "240", "many", '6:21: design.subjects: Expected a number, but found "many".'],
  [OU, "  alpha: 0.039\n", "", "1:1: model.alpha: This is required to simulate."],
  [OU, "normal", "normla", '5:11: Unknown law "normla". Did you mean "normal"?'],
  [OU, "sd = 1)", "sd = 1", '5:34: Expected ")", but the formula ends.'],
  [OU, "0.00015", "0.007", "6:46: The horizon 0.3 is not a whole number of steps."],
  [OU, "0.3 }\n", "0.3\n", "9:1: Flow map"],
  [SWEPT, "design.subjects", "design.subject", '10:3: Unknown key "subject". Did you mean "subjects"?'],
  [SWEPT, "design.subjects", "desing.subjects", '10:3: There is no desing to sweep. Did you mean "design"?'],
  [SWEPT, "[50, 240]", "[50, 2.5]", "10:25: design.subjects: Expected a whole number"],
  [SWEPT, "[50, 240]", "[50, 50]", "10:25: 50 is listed twice."],
  [SWEPT, "[50, 240]", "[50, 10]", "at least 21 subjects, not 10. (Scenario 2: design.subjects = 10)"],
  [NLME, "dose - Xmax", "dose - Xmx", '3:34: "Xmx" is not a parameter, a definition or a column. Did you mean "Xmax"?'],
  [
    NLME,
    "predict: Ymax + B * min",
    "predict: >\n    Ymax +\n    B * mni",
    '5:9: Unknown function "mni". Did you mean "min"?',
  ],
  [NLME, "rwm", "rmw", '11:31: methods.fit.sampler: Unknown value "rmw". Did you mean "rwm"?'],
  [NLME, "type: saem", "type: seam", '11:16: methods.fit.type: Unknown value "seam". Did you mean "saem"?'],
  [NLME, "{ Xmax: 100 }", "{ sd_xmax: 100 }", '11:45: The model has no term "sd_xmax". Did you mean "sd_Xmax"?'],
  [
    NLME,
    "soil.nitrogen: 0",
    "soil.nitrogn: 0",
    '6:47: There is no column "soil.nitrogn". Did you mean "soil.nitrogen"?',
  ],
  [NLME, "sd: 1e-4", "sd: 1, distribution: lognormal", "7:17: B must be positive, not -0.0001."],
  [
    NLME,
    "  error:",
    "  correlations: { Ymax~Xmax: 0.9, Xmax~B: 0.9 }\n  error:",
    "8:3: These correlations contradict each other",
  ],
  [NLME, "  predict: Ymax", "  define: { a: b, b: a }\n  predict: a + Ymax", "3:22: a is defined in terms of itself."],
])("mistake %# is located and explained", (study, right, wrong, message) => {
  expect(() => studyOf(study.replace(right, wrong))).toThrow(/^\d/.test(message) ? `study.yaml:${message}` : message);
});

test("a sweep crosses its lists with the last fastest, and reaches defaults and keys that hold a dot", () => {
  const { scenarios } = studyOf(`${NLME}sweep:
  model.parameters.Xmax.covariates.soil.nitrogen: [0, -1]
  methods.fit.chains: [1, 2, 3]`);
  expect(scenarios.map(({ levels }) => levels.join(""))).toEqual(["00", "01", "02", "10", "11", "12"]);
  expect(scenarios.map(({ plan }) => plan.methods[0].terms.find(({ name }) => name.startsWith("beta")).truth)).toEqual([
    0, 0, 0, -1, -1, -1,
  ]);
});

test("studies past a limit are refused", () => {
  const list = `[${Array.from({ length: 400 }, (_, i) => i + 1)}]`;
  expect(() => studyOf(`${OU}sweep: { seed: ${list}, replicates: ${list} }`)).toThrow(
    /160,000 scenarios, and the limit is 100000/,
  );
  expect(() => studyOf(OU.replace("kappa: 0.3", "delta: 1e-12"))).toThrow(/over 50000 pairs/);
  expect(() => studyOf(OU.replace("sd = 1", "sd = 1e9"))).toThrow(/too wide for cut-offs/);
  const laughs = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join("\n");
  expect(() => studyOf(`a0: &a0 x\n${laughs}`)).toThrow(/aliases cannot be expanded/);
});

test.each([OU, NLME])("a damaged study is valid, or is a mistake with a line and a column", (study) => {
  const insert = fc.constantFrom(
    "",
    "0",
    "-",
    "1e99",
    ".nan",
    "null",
    "[",
    "{",
    "}",
    ":",
    "\n",
    " ",
    "x",
    "*a",
    "&a ",
    "~",
    "__proto__",
    "[]",
    "{}",
  );
  const property = fc.property(fc.nat(study.length), fc.nat(12), insert, (at, cut, text) => {
    try {
      expect(studyOf(study.slice(0, at) + text + study.slice(at + cut)).scenarios).toHaveLength(1);
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
      expect(error.message).toMatch(/^study\.yaml:\d+:\d+: /);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});
