import { expect, test } from "vitest";
import { Pace } from "../../src/run/pace.ts";
import { sequence } from "../support/statistics.ts";

/** The last of twenty batches on a device that takes `latency` for each `width` replicates or fewer. */
function settled(device, dispatches, latency, width) {
  const job = { largestBatch: 65_535, dispatches };
  const pace = new Pace(device);
  const next = pace.follow(job, 1e10);
  const secondsFor = (size) => latency * Math.max(1, size / width);
  const size = sequence(20).reduce((size) => next(size, secondsFor(size)), pace.first(job, 1e10));
  return { size, seconds: secondsFor(size) };
}

const GPU = { name: "gpu", concurrency: 1024 };

test("batches of fits that outlast a checkpoint still fill a GPU, and grow little further", () => {
  for (const width of [40, 2000]) {
    const { size, seconds } = settled(GPU, 400, 3, width);
    expect(size).toBeGreaterThan(width / 2);
    expect(seconds).toBeLessThan(3 * 3);
  }
});

test("a dispatch stays far from a watchdog's 2 s, and a batch of short fits under 2 s", () => {
  expect(settled(GPU, 1, 0.01, 500).seconds).toBeLessThanOrEqual(0.2);
  expect(settled(GPU, 50, 0.01, 500).seconds).toBeLessThan(2);
  expect(settled({ name: "cpu", concurrency: 16 }, 50, 0.01, 16).seconds).toBeLessThan(2);
});

test("every thread has a replicate, however long one takes", () => {
  expect(settled({ name: "cpu", concurrency: 16 }, 400, 30, 16).size).toBe(16);
});
