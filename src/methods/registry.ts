/** Every method, under its `type`. The build reads these lines too, to learn which code each one runs. */

export { comte, deconvolution } from "./deconvolution/method.ts";
export { gaussian } from "./gaussian/method.ts";
export { kernel } from "./kernel/method.ts";
export { focei, laplace } from "./laplace/method.ts";
export { law } from "./law/method.ts";
export { mcmc } from "./mcmc/method.ts";
export { auto } from "./mixture/method.ts";
export { saem } from "./saem/method.ts";
export { script } from "./script/method.ts";
export { two_stage } from "./two-stage/method.ts";
