import { SettingError, type SettingPath, suggestion } from "../../errors.ts";
import type { Term } from "../term.ts";
import { termOf } from "../term.ts";
import { columnCode, locate } from "./centres.ts";
import { byCodePoint, type Column, type Frame, subjectsOf } from "./frame.ts";
import { levelCode } from "./structure.ts";
import type { Parameter } from "./transforms.ts";

/** One column of a subject's design matrix, for one parameter. An intercept has no `column`. */
export interface Coefficient {
  term: Term;
  owner: number;
  value: number;
  path: SettingPath;
  column?: Column;
  /** Where it is an indicator, the value of the column that it marks. */
  level?: number;
  /** Names what it multiplies, whose mean is about `mean`, and which the kernels hold less `stored`. */
  regressor: string;
  mean: number;
  stored: number;
}

export function coefficientsOf(parameters: Parameter[], frame: Frame, root: SettingPath): Coefficient[] {
  const intercepts = parameters.map(({ name, value }, owner) => ({
    term: termOf("mean", undefined, [name]),
    owner,
    value,
    path: [...root, name, "value"],
    ...{ regressor: "", mean: 0, stored: 0 },
  }));
  const slopes = parameters.flatMap(({ name: parameter, covariates }, owner) =>
    Object.keys(covariates)
      .sort(byCodePoint)
      .flatMap((name) => {
        const path = [...root, parameter, "covariates", name];
        const column = frame.column(name, "covariate");
        if (!column)
          throw new SettingError(
            path,
            `There is no column "${name}".${name.includes("(") ? " For a function of a column, put it in a formula with a parameter, as in CL * (WT / 70)^beta." : suggestion(name, frame.names)}`,
            "key",
          );
        if (column.level === "row")
          throw new SettingError(path, `A covariate has one value for each subject, but ${name} is a list.`, "key");
        return regressorsOf(column, name, covariates[name], path).map(({ labels, ...regressor }) => {
          const coefficient = {
            ...regressor,
            term: termOf("coefficient", "beta", [parameter], name, ...labels),
            owner,
            column,
          };
          const stored = regressor.level === undefined ? locate(column).stored : 0;
          return {
            ...coefficient,
            regressor: `${columnCode(column)} ${regressor.level}`,
            stored,
            mean: meanOf(column, regressor.level, frame, path),
          };
        });
      }),
  );
  return [...intercepts, ...slopes];
}

/** A number gives a slope or, for text, one indicator for each level after the first. Listed levels give their own. */
function regressorsOf(column: Column, name: string, setting: number | Record<string, number>, path: SettingPath) {
  if (typeof setting === "number" && !column.labels) return [{ labels: [], value: setting, level: undefined, path }];
  const levels = typeof setting === "number" ? (column.labels ?? []).slice(1) : Object.keys(setting).sort(byCodePoint);
  const regressors = levels.map((label) => {
    const own = typeof setting === "number" ? path : [...path, label];
    const level = levelCode(column, name, label, (message) => {
      throw new SettingError(own, message, "key");
    });
    return { labels: [label], value: typeof setting === "number" ? setting : setting[label], level, path: own };
  });
  const listed = new Set<unknown>(regressors.map(({ level }) => level));
  if (column.values.every((value) => listed.has(value)) || levels.length === 0) {
    throw new SettingError(
      path,
      `${name} needs one level with a coefficient, and one without as the reference.`,
      "key",
    );
  }
  return regressors;
}

function meanOf({ values }: Column, level: number | undefined, frame: Frame, path: SettingPath): number {
  const regressor = values.map((value) =>
    typeof value !== "number" ? value.middle : level === undefined ? value : Number(value === level),
  );
  if (values.every((value, group) => typeof value === "number" && regressor[group] === regressor[0])) {
    const problem =
      level === undefined ? "has the same value for every subject" : "has a listed level that no subject has";
    throw new SettingError(path, `${path.at(-1)} ${problem}, so its effect cannot be estimated.`, "key");
  }
  return regressor.reduce((sum, value, group) => sum + value * frame.groups[group].subjects, 0) / subjectsOf(frame);
}
