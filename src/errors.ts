import { distance } from "fastest-levenshtein";

/** A mistake that the user can mend. The command line prints its message alone, and exits with 2. */
export class InputError extends Error {}

export type SettingPath = (string | number)[];

/** A mistake in one setting of a study. The study reader turns its path into a line and column. */
export class SettingError extends InputError {
  constructor(
    readonly path: SettingPath,
    message: string,
    /** Where in the setting's text the mistake is, or "key" where the mistake is the key itself. */
    readonly offset?: number | "key",
  ) {
    super(message);
  }
}

/** The end of a message about an unknown name: the nearest known one, or else the first few. */
export function suggestion(unknown: string, known: Iterable<string>): string {
  const names = [...new Set(known)];
  const gap = (name: string): number => distance(name.toLowerCase(), unknown.toLowerCase());
  const [nearest] = names.toSorted((a, b) => gap(a) - gap(b));
  if (nearest === undefined) return "";
  if (gap(nearest) <= Math.min(unknown.length - 1, Math.max(2, unknown.length / 3)))
    return ` Did you mean "${nearest}"?`;
  return ` Choose from ${names.slice(0, 20).join(", ")}${names.length > 20 ? ", …" : "."}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}
