import type { EngineName } from "../engine/engine.ts";
import { openEngine } from "../engine/open.ts";
import { findFault } from "../engine/self-test.ts";
import { diagnose, thisMachine } from "../engine/webgpu/diagnosis.ts";
import { surveyAdapters } from "../engine/webgpu/survey.ts";
import { formatTable } from "../report/text.ts";

const PASSED = "passed";

async function testedRow(name: EngineName): Promise<string[]> {
  try {
    const engine = await openEngine(name);
    const fault = await findFault(engine).finally(() => engine.close());
    return [name, engine.device, fault ? `failed: ${fault}` : PASSED];
  } catch (error) {
    return [name, "", (error as Error).message];
  }
}

export async function devices(): Promise<void> {
  const [survey, cpu] = await Promise.all([surveyAdapters(), testedRow("cpu")]);
  const gpu = survey.kind === "none" ? ["gpu", "no WebGPU adapter", "not run"] : await testedRow("gpu");
  console.log(formatTable(["engine", "device", "self-test"], [gpu, cpu]));
  const reason = survey.kind === "software" ? ", because this adapter is a software one" : "";
  console.log(`\n--engine auto takes ${survey.kind === "hardware" && gpu[2] === PASSED ? "gpu" : "cpu"}${reason}.`);
  if (survey.kind !== "hardware") console.log(diagnose(survey, thisMachine()));
  else if (gpu[2] !== PASSED)
    console.log("A GPU that fails its self-test would give wrong results. Update its driver.");
  if (survey.messages) console.error(`\nThe search for an adapter reported:\n${survey.messages.trimEnd()}`);
}
