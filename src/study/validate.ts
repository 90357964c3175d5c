import type * as z from "zod";
import { SettingError, type SettingPath, suggestion } from "../errors.ts";

const KINDS: Record<string, string> = {
  number: "a number",
  int: "a whole number",
  string: "text",
  boolean: "true or false",
  object: "a set of keys",
  record: "a set of keys",
  array: "a list",
  tuple: "a list",
};

/** Parses settings, or throws the one mistake that most likely causes the rest. */
export function validate<T>(schema: z.ZodType<T>, settings: unknown): T {
  const result = schema.safeParse(settings, { error: describe });
  if (result.success) return result.data;
  const issues = result.error.issues.flatMap(nearestAlternative);
  // A misspelt key also leaves the right one missing.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const path = issue.path as SettingPath;
  const keyPath = issue.code === "unrecognized_keys" ? [...path, issue.keys[0]] : path;
  if (/^[^(]*\)/.test(`${keyPath.at(-1)}`)) {
    throw new SettingError(
      keyPath,
      "Inside { } a comma ends a value. Put quotes around the whole law or formula.",
      "key",
    );
  }
  if (issue.code === "unrecognized_keys" && path[0] === "sweep" && !issue.message.includes("?"))
    throw new SettingError(
      keyPath,
      `Name a swept key by its whole path, as in ${keyPath.slice(-2).join(".")}, and give it a list or a range.`,
      "key",
    );
  if (issue.code === "unrecognized_keys") throw new SettingError(keyPath, issue.message, "key");
  throw new SettingError(path, `${path.join(".")}: ${issue.message}`);
}

/** Of a setting's several forms, the one that the user had in mind is one whose type fits. */
function nearestAlternative(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union" || issue.errors.length === 0) return [issue];
  const fitting =
    issue.errors.find(([{ code, path }]) => code !== "invalid_type" || path.length > 0) ?? issue.errors[0];
  return fitting.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })).flatMap(nearestAlternative);
}

const shown = (value: unknown): string => (value === null ? "nothing" : JSON.stringify(value).slice(0, 60));

export function unknownValue(value: unknown, known: unknown[]): string {
  if (value === undefined) return `This is required. Choose from ${known.join(", ")}.`;
  return `Unknown value ${shown(value)}.${suggestion(String(value), known.map(String))}`;
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  const { input } = issue;
  switch (issue.code) {
    case "unrecognized_keys": {
      const [key] = issue.keys;
      const hint = /:./.test(key)
        ? " Put a space after the colon."
        : /^\d/.test(key)
          ? " Write decimals with a point."
          : undefined;
      return `Unknown key "${key}".${hint ?? suggestion(key, Object.keys((issue.inst as z.ZodObject).shape))}`;
    }
    case "invalid_type":
      if (issue.expected === "number" && typeof input === "string" && Number.isFinite(Number(input.trim() || "x"))) {
        return `Expected a number, but found the text ${shown(input)}. Remove its quotes.`;
      }
      return input === undefined
        ? "This is required."
        : `Expected ${KINDS[issue.expected] ?? issue.expected}, but found ${shown(input)}.`;
    case "invalid_value":
      return unknownValue(input, issue.values);
    case "invalid_union": {
      const { discriminator, options } = issue as { discriminator?: string; options?: unknown[] };
      return discriminator && options && unknownValue((input as Record<string, unknown>)[discriminator], options);
    }
    case "too_small":
      if (issue.origin === "array") return `This list needs ${issue.minimum} or more items.`;
      if (issue.origin === "string") return "This must not be empty.";
      return `This must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}, not ${input}.`;
    case "too_big":
      if (issue.origin === "array") return `This list may have ${issue.maximum} items.`;
      return `This must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}, not ${input}.`;
    default:
      return undefined;
  }
}
