/** The process in which a script in JavaScript runs. */

import { pathToFileURL } from "node:url";
import { callEstimator, type Estimator, failure } from "./javascript.ts";
import type { Reply, Request, Task } from "./protocol.ts";

let fit: Estimator | undefined;

async function load({ file, name }: Task): Promise<Reply> {
  fit = (await import(pathToFileURL(file).href))[name];
  if (typeof fit !== "function") throw new Error(`It exports no function named ${name}.`);
  return { values: [], warnings: [] };
}

process.on("message", async (message: Task & Request) => {
  process.send?.(await (fit ? callEstimator(fit, message) : load(message).catch(failure)));
});
process.on("disconnect", () => process.exit());
