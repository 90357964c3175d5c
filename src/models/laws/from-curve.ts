import { readFileSync } from "node:fs";
import { type Table, tableFromIPC } from "apache-arrow";
import { SettingError, type SettingPath, suggestion } from "../../errors.ts";
import { Law } from "./law.ts";

const MOST_POINTS = 2000;
/** How much of a density's mass may lie off its grid. */
const LOST_MASS = 0.05;

interface CurveChoice {
  method?: string;
  scenario: number;
  replicate: number;
}

/** A density of an earlier run's curves.arrow, as a law that is uniform in the cell of each grid point. */
export function lawFromCurve(file: string, { method, scenario, replicate }: CurveChoice, path: SettingPath): Law {
  const refuse = (message: string): never => {
    throw new SettingError(path, message);
  };
  let table: Table;
  try {
    table = tableFromIPC(readFileSync(file));
  } catch (error) {
    return refuse(`Cannot read ${file} as an Arrow file: ${(error as Error).message}`);
  }
  const column = <T>(name: string): T[] => [
    ...(table.getChild(name) ?? refuse(`${file} is not a curves.arrow: it has no column ${name}.`)),
  ];
  const [methods, scenarios, replicates] = [
    column<string>("method"),
    column<number>("scenario"),
    column<number>("replicate"),
  ];
  const known = [...new Set(methods)];
  const chosen =
    method ?? (known.length === 1 ? known[0] : refuse(`${file} has several methods. Name one of ${known.join(", ")}.`));
  if (!known.includes(chosen)) refuse(`${file} has no method "${chosen}".${suggestion(chosen, known)}`);
  const isChosen = (_: number, row: number): boolean =>
    methods[row] === chosen && scenarios[row] === scenario && replicates[row] === replicate;
  const [x, density] = [column<number>("x").filter(isChosen), column<number>("density").filter(isChosen)];

  if (x.length < 2) refuse(`${file} has no curve for scenario ${scenario}, replicate ${replicate}.`);
  if (x.length > MOST_POINTS) refuse(`A curve may have ${MOST_POINTS} points to be used as a law, not ${x.length}.`);
  if (density.some((value) => !(value >= 0)))
    refuse(`The curve of ${chosen} is negative in places. Estimate it with nonnegative: true, or with type: auto.`);
  const step = (x[x.length - 1] - x[0]) / (x.length - 1);
  const mass = step * density.reduce((sum, value) => sum + value);
  if (Math.abs(mass - 1) > LOST_MASS)
    refuse(
      `The curve of ${chosen} integrates to ${mass.toPrecision(4)} on its grid, which is over 5% from 1. Estimate it on a wider or finer grid.`,
    );
  const cells = density.map((value, i) => ({
    weight: (value * step) / mass,
    family: "uniform" as const,
    location: x[0] + (i - 0.5) * step,
    scale: step,
    shape: 0,
  }));
  return new Law(cells.filter(({ weight }) => weight > 1e-9));
}
