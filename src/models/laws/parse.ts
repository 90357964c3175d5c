import { SettingError, type SettingPath, suggestion } from "../../errors.ts";
import { constantValue, requireConstant } from "../../formula/constant.ts";
import { type Formula, fail, parseFormula } from "../../formula/parse.ts";
import { KNOWN_FAMILIES } from "./families.ts";
import { type Component, Law } from "./law.ts";

const MOST_COMPONENTS = 100;

interface Notation {
  labels: string[];
  /** Why these arguments are wrong, or else the components that they stand for. */
  build(a: number, b: number): string | Omit<Component, "weight">;
}

const NOTATIONS = new Map<string, Notation>(
  Object.entries({
    normal: {
      labels: ["mean", "sd"],
      build: (mean, sd) =>
        sd > 0 ? { family: "normal", location: mean, scale: sd, shape: 0 } : "sd must be positive.",
    },
    gamma: {
      labels: ["shape", "scale"],
      build: (shape, scale) =>
        shape > 0 && scale > 0 && scale < Infinity
          ? { family: "gamma", location: 0, scale, shape }
          : "A gamma law's shape, and its scale or rate, must be positive.",
    },
    lognormal: {
      labels: ["meanlog", "sdlog"],
      build: (meanlog, sdlog) =>
        sdlog > 0 && sdlog <= 5 && Math.abs(meanlog) <= 50
          ? { family: "lognormal", location: 0, scale: Math.exp(meanlog), shape: sdlog }
          : "sdlog must be positive and at most 5, and meanlog between -50 and 50.",
    },
    uniform: {
      labels: ["min", "max"],
      build: (min, max) =>
        min < max ? { family: "uniform", location: min, scale: max - min, shape: 0 } : "min must be less than max.",
    },
    exponential: {
      labels: ["rate"],
      build: (rate) =>
        rate > 0 ? { family: "gamma", location: 0, scale: 1 / rate, shape: 1 } : "rate must be positive.",
    },
    t: {
      labels: ["df"],
      build: (df) => (df >= 1 ? { family: "student", location: 0, scale: 1, shape: df } : "df must be at least 1."),
    },
    laplace: {
      labels: ["location", "scale"],
      build: (location, scale) =>
        scale > 0 ? { family: "laplace", location, scale, shape: 0 } : "scale must be positive.",
    },
    weibull: {
      labels: ["shape", "scale"],
      build: (shape, scale) =>
        shape >= 0.1 && scale > 0
          ? { family: "weibull", location: 0, scale, shape }
          : "shape must be at least 0.1, and scale positive.",
    },
    beta: {
      labels: ["shape1", "shape2"],
      build: (shape, second) =>
        Math.min(shape, second) >= 0.1
          ? { family: "beta", location: 0, scale: 1, shape, second }
          : "Both shapes must be at least 0.1.",
    },
  } satisfies Record<string, Notation>),
);

/** Reads `gamma(shape = 3, scale = 0.08)`, or a weighted sum of such laws. */
export function parseLaw(source: string, path: SettingPath): Law {
  const formula = parseFormula(source, path);
  const components = componentsOf(formula, 1);
  const start = { path, offset: 0 };
  const total = components.reduce((sum, { weight }) => sum + weight, 0);
  if (Math.abs(total - 1) > 1e-6)
    fail(start, `The weights of a mixture must add up to 1, not ${+total.toPrecision(7)}.`);
  if (components.length > MOST_COMPONENTS) fail(start, `A mixture may have ${MOST_COMPONENTS} components.`);
  return new Law(
    components.filter(({ weight }) => weight > 0).map((each) => ({ ...each, weight: each.weight / total })),
  );
}

function componentsOf(formula: Formula, weight: number): Component[] {
  if (!(weight >= 0 && weight < Infinity)) fail(formula.at, "A weight must be finite and not negative.");
  if (formula.kind !== "call") return fail(formula.at, "Expected a law, such as normal(mean = 0, sd = 1).");
  const [left, right] = formula.args.map(({ value }) => value);
  if (formula.name === "+") return [...componentsOf(left, weight), ...componentsOf(right, weight)];
  if (formula.name === "/") return componentsOf(left, weight / requireConstant(right));
  if (formula.name === "*") {
    const [factor, law] = constantValue(left) === undefined ? [right, left] : [left, right];
    return componentsOf(law, weight * requireConstant(factor));
  }
  if (formula.name === "bernoulli") {
    const [p] = argumentsOf(formula, ["prob"]);
    if (p < 0 || p > 1) fail(formula.at, "prob must be between 0 and 1.");
    return [1 - p, p].map((share, location) => ({
      weight: weight * share,
      family: "normal",
      location,
      scale: 0,
      shape: 0,
    }));
  }
  const notation = NOTATIONS.get(formula.name);
  if (!notation)
    return fail(
      formula.at,
      `Unknown law "${formula.name}".${suggestion(formula.name, [...NOTATIONS.keys(), "bernoulli"])}`,
    );
  const [a, b] = formula.name === "gamma" ? gammaArguments(formula) : argumentsOf(formula, notation.labels);
  const component = notation.build(a, b);
  return typeof component === "string" ? fail(formula.at, component) : [{ ...component, weight }];
}

type Call = Extract<Formula, { kind: "call" }>;

/** R takes a gamma law's second argument as the rate and most others as the scale, so it must be named. */
function gammaArguments(call: Call): number[] {
  if (call.args.length === 2 && call.args.every(({ label }) => label === undefined || label === "shape")) {
    fail(call.args[1].value.at, "Name this argument, as scale = … or rate = ….");
  }
  if (!call.args.some(({ label }) => label === "rate")) return argumentsOf(call, ["shape", "scale"]);
  const [shape, rate] = argumentsOf(call, ["shape", "rate"]);
  return [shape, 1 / rate];
}

function argumentsOf({ name, args, at }: Call, labels: string[]): number[] {
  for (const { label, value } of args) {
    if (label && !labels.includes(label))
      fail(value.at, `${name} has no argument "${label}".${suggestion(label, labels)}`);
  }
  const unnamed = args.filter(({ label }) => !label);
  const ordered = labels.map((label) => args.find((arg) => arg.label === label) ?? unnamed.shift());
  return ordered.map((arg) =>
    arg && args.length === labels.length
      ? requireConstant(arg.value)
      : fail(at, `Write ${name}(${labels.map((label) => `${label} = …`).join(", ")}).`),
  );
}

/** A law that an estimate of a density can be measured against. */
export function densityLaw(text: string, path: SettingPath): Law {
  const law = parseLaw(text, path);
  for (const { family, shape, scale } of law.components) {
    if (scale === 0) throw new SettingError(path, "This needs a law with a density.");
    if (!(family in KNOWN_FAMILIES))
      throw new SettingError(
        path,
        "A density must be a mixture of normal, gamma, exponential, lognormal or uniform laws.",
      );
    if (family === "gamma" && shape <= 0.5) {
      throw new SettingError(
        path,
        "A gamma density with a shape of 0.5 or less is not square-integrable, so every ISE is infinite.",
      );
    }
  }
  return law;
}
