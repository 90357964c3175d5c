import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";

export interface Survey {
  kind: "hardware" | "software" | "none";
  /** What Dawn and the drivers printed, where there is no adapter. */
  messages?: string;
}

const PATIENCE_MS = 30_000;

/** Linux reaches a GPU through one of these: Mesa's drivers, NVIDIA's, Windows' under WSL, Arm's and Qualcomm's. */
const DEVICE_FILES = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"];

export const mayHaveGpu = (): boolean => process.platform !== "linux" || DEVICE_FILES.some(existsSync);

/** Looks for an adapter in a child process, where a broken driver can print, hang or crash without harm. */
export function surveyAdapters(): Promise<Survey> {
  const probe = createRequire(import.meta.url).resolve("#probe");
  return new Promise((resolve) => {
    execFile(process.execPath, [probe], { timeout: PATIENCE_MS }, (error, output, messages) => {
      const survey: Survey = error ? { kind: "none" } : JSON.parse(output.slice(output.lastIndexOf("{")));
      resolve(survey.kind === "none" ? { ...survey, messages } : survey);
    });
  });
}
