import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { markForeign } from "./allocation.ts";
import { type Card, markHidden, markNamesakes } from "./cards.ts";
import { explaining, LISTING, obeys, withAddresses } from "./device-select.ts";

export interface Findings {
  /** The best comes first. */
  cards: Card[];
  /** Why Dawn itself did not load. */
  loadError?: string;
  /** How the search ended, if it ended early. */
  crash?: string;
}

export interface Survey extends Findings {
  /** Of the best adapter, whether or not this process may use it. */
  kind: "hardware" | "software" | "none";
  /** What Dawn and the drivers printed, where there is no hardware adapter. */
  messages?: string;
}

const PATIENCE_MS = 30_000;

/** Linux reaches a GPU through one of these: Mesa's drivers, NVIDIA's, Windows' under WSL, Arm's and Qualcomm's. */
const DEVICE_FILES = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"];

export const mayHaveGpu = (): boolean => process.platform !== "linux" || DEVICE_FILES.some(existsSync);

function probe(settings: NodeJS.ProcessEnv = {}): Promise<{ crash?: string; output: string; messages: string }> {
  const file = createRequire(import.meta.url).resolve("#probe");
  const env = { ...process.env, ...settings };
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      [file],
      { env, timeout: PATIENCE_MS, killSignal: "SIGKILL" },
      (error, output, messages) => {
        const end = error?.killed
          ? `did not end in ${PATIENCE_MS / 1000} s`
          : `crashed (${error?.signal ?? `status ${error?.code}`})`;
        resolve({ crash: error ? end : undefined, output, messages });
      },
    );
  });
}

/** Adds the cards' addresses, where there is a way to use them. */
async function located(cards: Card[]): Promise<Card[]> {
  if (process.platform !== "linux" || cards.filter(({ isSoftware }) => !isSoftware).length < 2) return cards;
  const addressed = withAddresses(cards, (await probe(LISTING)).messages);
  const address = addressed.findLast(({ hasNamesake, address }) => hasNamesake && address)?.address;
  return !address || obeys((await probe(explaining(address))).messages, address) ? addressed : cards;
}

/** Looks for adapters in a child process, where a broken driver can print, hang or crash without harm. */
export async function surveyAdapters(): Promise<Survey> {
  const { crash, output, messages } = await probe();
  const report = /^\{"cards".*\}/m.exec(output);
  const findings: Findings = report && !crash ? JSON.parse(report[0]) : { cards: [], crash };
  const cards = markHidden(markForeign(await located(markNamesakes(findings.cards)), process.env));
  if (cards.some(({ isSoftware }) => !isSoftware)) return { kind: "hardware", cards };
  return { ...findings, cards, messages, kind: cards.length > 0 ? "software" : "none" };
}
