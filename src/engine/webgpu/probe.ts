/** Run as a process of its own by survey.ts. Prints what adapter there is, as JSON. */

import { findAdapter } from "./adapter.ts";
import type { Survey } from "./survey.ts";

const adapter = await findAdapter();
const survey: Survey = adapter ? { kind: adapter.info.isFallbackAdapter ? "software" : "hardware" } : { kind: "none" };
process.stdout.write(JSON.stringify(survey));
