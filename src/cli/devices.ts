import type { Engine, EngineName } from "../engine/engine.ts";
import { Toolchain } from "../engine/native/toolchain.ts";
import { automaticCard, findCards, GpuUnusable, openEngine } from "../engine/open.ts";
import { findFault } from "../engine/self-test.ts";
import { type Card, cardsNamed, labelOf } from "../engine/webgpu/cards.ts";
import { type Survey, surveyAdapters } from "../engine/webgpu/survey.ts";
import { InputError } from "../errors.ts";
import { formatTable, grouped } from "../report/text.ts";

const PASSED = "passed";
/** The rest of the minute is for starting and ending. */
const MEASURING_SECONDS = 50;

/** The device, and how its self-test went. */
async function tested(name: EngineName, card?: Card): Promise<[device: string, outcome: string]> {
  const label = card && labelOf(card);
  if (label && card.barred) return [label, `not run: ${card.barred}`];
  try {
    const engine = await openEngine(name, { card });
    const fault = await findFault(engine).finally(() => engine.close());
    return [label ?? engine.device, fault ? `failed: ${fault}` : PASSED];
  } catch (error) {
    return [label ?? "", `failed: ${error instanceof GpuUnusable ? error.reason : (error as Error).message}`];
  }
}

function verdict(survey: Survey, failed: Card[]): string {
  try {
    const card = automaticCard(survey);
    if (failed.includes(card)) return "cpu.\nA GPU that fails its self-test would give wrong results.";
    return `gpu, on card ${survey.cards.indexOf(card)}, for any study that is long enough to gain by it.`;
  } catch (error) {
    if (!(error instanceof GpuUnusable)) throw error;
    return `cpu${survey.kind === "software" ? ", because there is only a software adapter" : ""}.\n${error.reason}`;
  }
}

async function nativeCode(): Promise<string> {
  const toolchain = await Toolchain.find();
  toolchain?.close();
  return toolchain
    ? `The cpu engine speeds up long runs with native ${toolchain.set.name} code.`
    : "The cpu engine runs no native code here, for which it needs AVX2 and a C compiler named cc.";
}

export async function devices({ card: wanted, measure }: { card?: string; measure?: boolean }): Promise<void> {
  if (measure) return measureCard(wanted);
  const [survey, cpu] = await Promise.all([surveyAdapters(), tested("cpu")]);
  const { cards, messages } = survey;
  const rows = cards.length > 0 ? [] : [["gpu", "", "no WebGPU adapter", "not run"]];
  const failed: Card[] = [];
  for (const card of wanted === undefined || cards.length === 0 ? cards : cardsNamed(wanted, cards)) {
    const [device, outcome] = await tested("gpu", card);
    rows.push(["gpu", `${cards.indexOf(card)}`, device, outcome]);
    if (outcome !== PASSED) failed.push(card);
  }
  console.log(formatTable(["engine", "card", "device", "self-test"], [...rows, ["cpu", "", ...cpu]]));
  console.log(`\n${await nativeCode()}`);
  if (wanted === undefined || cards.length === 0) console.log(`--engine auto takes ${verdict(survey, failed)}`);
  if (survey.kind === "none" && messages) console.error(`\nThe search for an adapter reported:\n${messages.trimEnd()}`);
}

async function measureCard(wanted?: string): Promise<void> {
  const [card, other] = wanted === undefined ? [] : await findCards(wanted);
  if (other) throw new InputError("--measure takes one card at a time.");
  const gpu = await openEngine("gpu", { card });
  const cpu = await openEngine("cpu");
  await printMeasurements(gpu, cpu).finally(() => Promise.all([gpu.close(), cpu.close()]));
}

async function printMeasurements(gpu: Engine, cpu: Engine): Promise<void> {
  const { COMPARED, measure } = await import("../library/measure.ts");
  console.log(`gpu: ${gpu.device}\ncpu: ${cpu.device}\n`);
  console.error("Measuring, for up to a minute.");
  const measurements = await measure(gpu, cpu, MEASURING_SECONDS - performance.now() / 1000);
  const spell = (value?: number): string => (value ? grouped(Number(value.toPrecision(2))) : "");
  const rows = measurements.map(({ kind, agreeing, error, isFaulty, rates: [onGpu, onCpu] }) => {
    const count =
      agreeing === undefined ? "out of time" : `${isFaulty ? "DIFFER" : "agree"}: ${agreeing} of ${COMPARED} alike`;
    return [kind, error ? "FAILED" : count, spell(onGpu), spell(onCpu), spell(onGpu && onCpu && onGpu / onCpu)];
  });
  console.log(formatTable(["kernel", "answers", "gpu, fits a second", "cpu, fits a second", "ratio"], rows, 2));
  for (const { kind, error } of measurements) if (error) console.error(`${kind}: ${error}`);
  if (!measurements.some(({ isFaulty }) => isFaulty)) return;
  console.error("Do not trust this GPU with those kernels. Update its driver, or use --engine cpu.");
  process.exitCode = 1;
}
