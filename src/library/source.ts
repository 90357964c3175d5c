/** A study as the library takes one: the path of a file, or the settings themselves. */

import { join } from "node:path";
import { stringify } from "yaml";
import type { StudySettings } from "../study/settings.ts";
import { type Overrides, parseStudy, readStudyText, type Study } from "../study/study.ts";
import { checkOptions } from "./options.ts";

export type StudySource = string | StudySettings;

export interface Loaded {
  study: Study;
  text: string;
  file: string;
}

/** Settings become YAML, so that one reader checks both kinds and shows a mistake in its place. */
export function load(source: StudySource, overrides: Overrides): Loaded {
  checkOptions(overrides);
  const [file, text] = typeof source === "string" ? [source, readStudyText(source)] : ["study", stringify(source)];
  return { study: parseStudy(text, file, overrides), text, file };
}

export const defaultFolder = ({ name }: Study): string => join("results", name);
