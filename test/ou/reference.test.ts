import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { onEachEngine } from "../support/engines.ts";
import { largest, largestGap } from "../support/statistics.ts";
import { column, hasShared, reference, run, sharedData, where } from "../support/studies.ts";
import { surfaceByGpuJs } from "./direct.ts";

function studyFor(name, keep = {}) {
  const { settings, x } = reference(name);
  return {
    model: { type: "ou", sigma: settings.sigma, alpha: settings.alpha },
    data: { file: sharedData(`${name}.csv.gz`), ...(name === "neuronal" && { start: 0 }) },
    methods: { adaptive: { type: "deconvolution" } },
    grid: { from: x[0], to: x.at(-1), points: x.length },
    keep,
  };
}

function pathsOf(name) {
  const lines = gunzipSync(readFileSync(sharedData(`${name}.csv.gz`)))
    .toString()
    .trim()
    .split("\n");
  return lines.slice(1).map((line) => [...(name === "neuronal" ? [0] : []), ...line.split(",").slice(1).map(Number)]);
}

describe.skipIf(!hasShared)("on the shared data", () => {
  onEachEngine(
    (on) => {
      test.each(["neuronal", "ou-synthetic"])(
        "%s: the selection, criterion and density are those of the reference",
        async (name) => {
          const { collection, selected, density } = reference(name);
          const { replicates, criterion, curves } = await run(on.engine, studyFor(name));
          expect(replicates).toMatchObject([
            { status: "ok", m: expect.closeTo(selected.m, 9), s: expect.closeTo(selected.s, 9) },
          ]);
          expect(criterion.map(({ k, l }) => [k, l])).toEqual(collection.map(({ k, l }) => [k, l]));
          for (const [ours, theirs] of Object.entries({
            criterion: "criterion",
            Gamma: "Gamma",
            penalty: "pen",
            squared_norm: "norm2",
          })) {
            const expected = column(collection, theirs);
            expect(largestGap(column(criterion, ours), expected), ours).toBeLessThan(1e-5 * largest(expected));
          }
          expect(largestGap(column(curves, "density"), density)).toBeLessThan(1e-5 * largest(density));
        },
      );
    },
    [4, 32, 64],
  );

  onEachEngine((on) => {
    test.each(["neuronal", "ou-synthetic"])(
      "%s: the surface is that of a direct evaluation by gpu.js",
      async (name) => {
        const { collection, settings, x } = reference(name);
        const expected = surfaceByGpuJs(pathsOf(name), settings, collection, x);
        const { surface } = await run(on.engine, studyFor(name, { surface: 1 }));
        expect(surface).toHaveLength(collection.length * x.length);
        for (const [pair, { k, l }] of collection.entries()) {
          expect(largestGap(column(where(surface, { k, l }), "density"), expected[pair])).toBeLessThan(
            1e-4 * largest(expected[pair]),
          );
        }
      },
    );
  });
});
