import { expect, test } from "vitest";
import { onEachEngine } from "../support/engines.ts";
import { run, where } from "../support/studies.ts";

const study = (k, additive) => ({
  replicates: 3,
  model: {
    type: "nlme",
    predict: "A * exp(-k * t)",
    parameters: { A: { value: 10, sd: 2 }, k: { value: k, sd: 0.3, distribution: "lognormal" } },
    error: { additive },
  },
  design: { subjects: 12, columns: { t: [0.5, 2, 4, 8] } },
  methods: { saem: { type: "saem" }, laplace: { type: "laplace" }, alone: { type: "two_stage" } },
});

onEachEngine((on) => {
  test("scenarios that share a batch get the bits that each gets alone", async () => {
    const sweep = { "model.parameters.k.value": [0.1, 0.4], "model.error.additive": [0.2, 1] };
    const { replicates } = await run(on.engine, { ...study(0.1, 0.2), sweep });
    for (const [k, additive] of [
      [0.1, 1],
      [0.4, 0.2],
    ]) {
      const alone = (await run(on.engine, study(k, additive))).replicates.map(({ scenario: _, ...fit }) => fit);
      expect(alone).toHaveLength(9);
      expect(where(replicates, { "model.parameters.k.value": k, "model.error.additive": additive })).toMatchObject(
        alone,
      );
    }
  });
});
