/** The sources of each kind of model, under its `type`. The build reads these lines too. */

export { nlme } from "./nlme/source.ts";
export { ou } from "./sde/source.ts";
