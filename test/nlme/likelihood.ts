/** Exact likelihoods in float64, and the check of a fit against one. */

import { expect } from "vitest";
import { dot, invert, normalDensity, sequence, simpson, sum } from "../support/statistics.ts";

const bySubject = (rows) => [...new Set(rows.map(({ id }) => id))].map((id) => rows.filter((row) => row.id === id));

/** One random effect, integrated on a grid. `density` is that of a row given the terms and the standardised effect. */
export function byQuadrature(rows, density, steps = 700) {
  const subjects = bySubject(rows);
  const joint = (subject, terms) => (u) =>
    subject.reduce((product, row) => product * density(row, terms, u), normalDensity(u));
  return (terms) => sum(subjects.map((subject) => Math.log(simpson(joint(subject, terms), -7, 7, steps))));
}

/** A linear model, in which each subject's responses are jointly normal. */
export function byNormalLaw(rows, meanOf, covarianceOf) {
  const subjects = bySubject(rows);
  const ofSubject = (subject, terms) => {
    const residuals = subject.map((row) => row.y - meanOf(row, terms));
    const { inverse, logDeterminant } = invert(
      subject.map((a) => subject.map((b) => covarianceOf(a, b, terms) + (a === b ? terms.sigma_additive ** 2 : 0))),
    );
    return (
      -0.5 *
      (subject.length * Math.log(2 * Math.PI) +
        logDeterminant +
        dot(
          residuals,
          inverse.map((line) => dot(line, residuals)),
        ))
    );
  };
  return (terms) => sum(subjects.map((subject) => ofSubject(subject, terms)));
}

/** Holds a row of replicates.arrow to the tolerances of the reference cases, by differencing the exact likelihood. */
export function expectExactFit(fit, names, loglik) {
  expect(fit).toMatchObject({ status: "ok", note: null });
  const errors = names.map((name) => fit[`se_${name}`]);
  const STEP = 0.02;
  const at = (...moves) => {
    const terms = { ...fit };
    for (const [i, sign] of moves) terms[names[i]] += sign * STEP * errors[i];
    return loglik(terms);
  };
  const gradient = sequence(names.length, (i) => (at([i, 1]) - at([i, -1])) / (2 * STEP));
  const curvature = (i, j) =>
    (at([i, 1], [j, -1]) + at([i, -1], [j, 1]) - at([i, 1], [j, 1]) - at([i, -1], [j, -1])) / (4 * STEP ** 2);
  const lower = sequence(names.length, (i) => sequence(i + 1, (j) => curvature(i, j)));
  const { inverse } = invert(lower.map((_, i) => lower.map((_, j) => lower[Math.max(i, j)][Math.min(i, j)])));
  // Both are in units of the fit's own standard errors.
  for (const [i, name] of names.entries()) {
    expect(Math.abs(dot(inverse[i], gradient)), `distance of ${name} from the maximum`).toBeLessThan(
      name.startsWith("sd_") ? 0.5 : 0.3,
    );
    expect(Math.abs(1 / Math.sqrt(inverse[i][i]) - 1), `se_${name}`).toBeLessThan(name.startsWith("sd_") ? 0.3 : 0.15);
  }
  expect(Math.abs(fit.loglik - loglik(fit))).toBeLessThan(0.5);
  expect(fit.aic).toBeCloseTo(2 * names.length - 2 * fit.loglik, 9);
}
