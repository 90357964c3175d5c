import { SettingError, type SettingPath, suggestion } from "../errors.ts";

/** Stops at the first of some names that the results do not have. `path` is where the user wrote them. */
export function checkKnown(names: string[], known: string[], kind: string, path: SettingPath): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new SettingError(path, `These results have no ${kind} "${unknown}".${suggestion(unknown, known)}`);
}
