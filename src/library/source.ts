/** A study as the library takes one: the path of a file, or the settings themselves. */

import { join } from "node:path";
import { stringify } from "yaml";
import { mapValues } from "../collections.ts";
import { nameFunction } from "../methods/script/functions.ts";
import type { Estimator } from "../methods/script/javascript.ts";
import type { StudySettings } from "../study/settings.ts";
import { type Outline, type Overrides, outlineStudy, readStudyText } from "../study/study.ts";
import { checkOptions } from "./options.ts";

export type StudySource = string | StudySettings;

function withNamedFunctions(settings: StudySettings): object {
  const named = (method: { function?: unknown; version?: unknown }): object =>
    typeof method?.function === "function"
      ? { ...method, function: nameFunction(method.function as Estimator, method.version !== undefined) }
      : method;
  const methods = settings?.methods as Record<string, object> | undefined;
  return methods?.constructor === Object ? { ...settings, methods: mapValues(methods, named) } : settings;
}

/** Settings become YAML, so that one reader checks both kinds and shows a mistake in its place. */
export function outline(source: StudySource, overrides: Overrides): { study: Outline; text: string; file: string } {
  checkOptions(overrides);
  const [file, text] =
    typeof source === "string" ? [source, readStudyText(source)] : ["study", stringify(withNamedFunctions(source))];
  return { study: outlineStudy(text, file, overrides), text, file };
}

export const defaultFolder = ({ name }: { name: string }): string => join("results", name);
