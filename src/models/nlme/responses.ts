/** A model's responses: the one that `predict` and `error` describe, or several under `responses`. */

import { SettingError, type SettingPath } from "../../errors.ts";
import type { ModelSettings, ResponseSettings } from "./schema.ts";

const MOST_RESPONSES = 6;

/** Where each key of a model was written, since a method may replace some. */
export type PathOf = (key: keyof ModelSettings) => SettingPath;

export interface Response extends ResponseSettings {
  /** Empty for a model's only response. */
  name: string;
  pathOf(key: keyof ResponseSettings): SettingPath;
}

export function responsesOf(settings: ModelSettings, pathOf: PathOf): Response[] {
  const { predict, error, lloq, uloq, responses } = settings;
  const listed: Response[] = Object.entries(responses ?? {}).map(([name, response]) => ({
    ...response,
    name,
    pathOf: (key) => [...pathOf("responses"), name, key],
  }));
  if (responses) {
    const stray = (["predict", "error", "lloq", "uloq"] as const).find((key) => settings[key] !== undefined);
    if (stray) throw new SettingError(pathOf(stray), `With responses, each has its own ${stray}.`, "key");
    if (listed.length < 1 || listed.length > MOST_RESPONSES)
      throw new SettingError(pathOf("responses"), `Name between 1 and ${MOST_RESPONSES} responses.`, "key");
  } else if (predict === undefined || !error) {
    const path = pathOf(error ? "predict" : "error");
    throw new SettingError(path, `${path.join(".")}: This is required.`);
  } else listed.push({ name: "", predict, error, lloq, uloq, pathOf: pathOf as Response["pathOf"] });

  for (const { lloq = -Infinity, uloq = Infinity, error, pathOf } of listed) {
    if (lloq >= uloq) throw new SettingError(pathOf("uloq"), "uloq must be above lloq.");
    const parts = Object.values(error).filter((value) => value !== undefined).length;
    if (parts === 0 || (error.exponential && parts > 1))
      throw new SettingError(pathOf("error"), "The error is additive, proportional, both of those, or exponential.");
  }
  return listed;
}

export const hasLimits = (responses: Response[]): boolean =>
  responses.some(({ lloq, uloq }) => lloq !== undefined || uloq !== undefined);

/** Which response a DVID names, from 1, or 0 for none. A response goes by its name, and by its `dvid` or its place. */
export const kindOf = (code: string | number, responses: Response[]): number =>
  1 + responses.findIndex(({ name, dvid }, i) => name === code || `${dvid ?? i + 1}` === `${Number(code) || code}`);

/** Only an additive error is the same about any origin. */
export const isShiftable = ({ error }: Response): boolean => !error.proportional && !error.exponential;
