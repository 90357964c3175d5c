/** Paths stepped in float64, and the files that hold them. */

import { generator, sequence } from "../support/statistics.ts";
import { writeFile } from "../support/studies.ts";

/** Exact transitions. `timesOf` gives a subject's times from 0. */
export function simulateAt(timesOf, { subjects, sigma, alpha, effect, start = () => 0 }) {
  const random = generator(3);
  return sequence(subjects, (j) => {
    const phi = effect(random, j);
    const [times, values] = [timesOf(random), [start(random, phi)]];
    for (let i = 1; i < times.length; i++) {
      const a = Math.exp(-(times[i] - times[i - 1]) / alpha);
      values.push(
        a * values[i - 1] + phi * alpha * (1 - a) + sigma * Math.sqrt((alpha * (1 - a * a)) / 2) * random.normal(),
      );
    }
    return { times, values };
  });
}

export const simulatePaths = (settings) =>
  simulateAt(() => sequence(settings.steps + 1, (i) => i * settings.dt), settings).map(({ values }) => values);

export const wideFile = (paths, dt) =>
  writeFile(
    "paths.csv",
    [["id", ...paths[0].map((_, i) => i * dt)], ...paths.map((path, j) => [j + 1, ...path])].join("\n"),
  );

export function longData(paths) {
  const rows = paths.flatMap(({ times, values }, j) => times.map((time, i) => [j, time, values[i]]));
  return { file: writeFile("long.csv", ["id,t,x", ...rows].join("\n")), subject: "id", time: "t", response: "x" };
}
