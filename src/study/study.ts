import { dirname, isAbsolute, join, parse } from "node:path";
import { z } from "zod";
import { readTable } from "../data/delimited.ts";
import type { DataTable } from "../data/table.ts";
import { readText } from "../data/text-file.ts";
import { InputError, SettingError } from "../errors.ts";
import type { Common, Family, Plan } from "../methods/family.ts";
import { MODEL_FAMILIES } from "../methods/registry.ts";
import { text } from "../methods/schema.ts";
import { StudyDocument } from "./document.ts";
import { type Axis, Sweep } from "./sweep.ts";
import { unknownValue, validate } from "./validate.ts";

const LARGEST_STUDY_MIB = 1;
export const MOST_REPLICATES = 10_000_000;

export interface Scenario {
  /** Counts from 1. */
  number: number;
  /** Which value of each axis it takes. */
  levels: number[];
  replicates: number;
  plan: Plan;
}

/** A study whose every scenario has been checked. */
export interface Study {
  name: string;
  family: Family;
  /** As written, with the overrides applied. */
  settings: Record<string, unknown>;
  axes: Axis[];
  scenarios: Scenario[];
}

export interface Overrides {
  replicates?: number;
  /** A data file, which takes the place of the study's own file or design. */
  data?: string;
}

const COMMON = {
  name: text
    .pipe(z.string().regex(/^(?!\.)[^\\/:*?"<>|\p{Cc}]{1,100}$/u, "This must be usable as the name of a folder."))
    .optional(),
  seed: z.int().default(1),
  replicates: z.int().min(1).max(MOST_REPLICATES).optional(),
  sweep: z.record(z.string(), z.array(z.unknown()).min(1)).default({}),
};

export const workOf = ({ scenarios }: Study): number =>
  scenarios.reduce((sum, { plan, replicates }) => sum + plan.work * replicates, 0);

export function readStudy(file: string, overrides: Overrides = {}): Study {
  return parseStudy(readText(file, LARGEST_STUDY_MIB), file, overrides);
}

/** `file` names the text in messages, and is what its paths are relative to. */
export function parseStudy(source: string, file: string, overrides: Overrides = {}): Study {
  // Text copied from a web page has no-break spaces, which look like the spaces that YAML needs.
  const document = new StudyDocument(file, source.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " "));
  try {
    return studyOf(document.settings, file, overrides);
  } catch (error) {
    throw error instanceof SettingError ? new InputError(document.explain(error)) : error;
  }
}

function studyOf(written: Record<string, unknown>, file: string, overrides: Overrides): Study {
  const family = familyOf(written);
  const schema = z.strictObject({ ...COMMON, ...family.shape });
  const { name = parse(file).name, sweep: lists } = validate(
    z.object({ name: COMMON.name, sweep: COMMON.sweep }),
    written,
  );
  for (const [key, flag] of Object.entries({ replicates: "replicates", "data.file": "data" } as const)) {
    if (key in lists && overrides[flag] !== undefined) {
      throw new SettingError(["sweep", key], `${key} is swept, so --${flag} cannot set it.`, "key");
    }
  }
  const { sweep: _, ...base } = written;
  const sweep = new Sweep(base, lists);
  const tables = new Map<string, DataTable>();

  const locate = (named: string): string => (isAbsolute(named) ? named : join(dirname(file), named));
  const scenarioAt = (index: number): Scenario => {
    const settings = validate(schema, sweep.settings(index)) as Partial<Common> & {
      design?: object;
      data?: { file?: string; resample?: string };
    };
    const own = settings.data?.file;
    if (own !== undefined && settings.design) {
      throw new SettingError(["data", "file"], "A study has either a design to simulate or a data file, not both.");
    }
    const data = overrides.data ?? (own && locate(own));
    if (data !== undefined && !tables.has(data)) tables.set(data, readData(data, overrides.data === undefined));
    const isRandom = data === undefined || (settings.data?.resample ?? "none") !== "none";
    const replicates = overrides.replicates ?? settings.replicates ?? (isRandom ? 100 : 1);
    const plan = family.plan(
      { ...(settings as Common), replicates },
      data === undefined ? undefined : tables.get(data),
      locate,
    );
    return { number: index + 1, levels: sweep.levels(index), replicates, plan };
  };
  const scenarios = Array.from({ length: sweep.size }, (_, index) => {
    try {
      return scenarioAt(index);
    } catch (error) {
      throw error instanceof SettingError ? sweep.blame(error, index) : error;
    }
  });
  const { replicates = written.replicates, data } = overrides;
  const settings = { ...written, replicates, ...(data && { data: { ...(written.data as object), file: data } }) };
  return { name, family, settings, axes: sweep.axes, scenarios };
}

function familyOf(written: Record<string, unknown>): Family {
  const type = (written.model as { type?: unknown } | undefined)?.type;
  const family = MODEL_FAMILIES.get(type as string);
  if (family) return family;
  // Without a family there is no schema, yet a misspelt `model` or `type` still deserves its suggestion.
  const shapes = [...MODEL_FAMILIES.values()].map(({ shape }) => shape);
  const anyKeyOf = (shapes: z.ZodRawShape[]) =>
    Object.fromEntries(shapes.flatMap(Object.keys).map((key) => [key, z.unknown().optional()]));
  const model = z.strictObject(anyKeyOf(shapes.map((shape) => (shape.model as z.ZodObject).shape)));
  validate(z.strictObject({ ...anyKeyOf([COMMON, ...shapes]), model }), written);
  throw new SettingError(["model", "type"], `model.type: ${unknownValue(type, [...MODEL_FAMILIES.keys()])}`);
}

function readData(file: string, isNamedInStudy: boolean): DataTable {
  try {
    return readTable(file);
  } catch (error) {
    throw error instanceof InputError && isNamedInStudy ? new SettingError(["data", "file"], error.message) : error;
  }
}
