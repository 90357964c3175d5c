import type { Supplied } from "../../engine/shader.ts";

/** What a sampler of shaders/methods/samplers/ is told of the method's choice. */
export const samplerCode = (sampler: "laplace" | "mala" | "rwm" | "tuned"): Supplied => ({
  SAMPLER_IS_WALK: sampler === "rwm" || sampler === "tuned",
  SAMPLER_IS_LAPLACE: sampler === "laplace",
  TUNED: sampler === "tuned" || sampler === "mala",
});
