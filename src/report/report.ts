import type { ResultFolder } from "../results/folder.ts";
export async function writeReport(_f: ResultFolder, out: string): Promise<string> {
  return out;
}
