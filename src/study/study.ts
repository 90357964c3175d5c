import { statSync } from "node:fs";
import { dirname, isAbsolute, join, parse } from "node:path";
import * as z from "zod";
import { remembered } from "../collections.ts";
import { readTable } from "../data/read.ts";
import type { DataTable } from "../data/table.ts";
import { readText, unfenced } from "../data/text-file.ts";
import { InputError, SettingError, type SettingPath } from "../errors.ts";
import type { NamedFile } from "../methods/method.ts";
import type { SourceKind } from "../sources/source.ts";
import { StudyDocument } from "./document.ts";
import { fileDigest, identitiesOf } from "./identity.ts";
import { MODEL_KINDS } from "./kinds.ts";
import type { Scenario, Settings } from "./plan.ts";
import { planOf } from "./plan.ts";
import { COMMON, type Test, type Until } from "./schema.ts";
import { SizeLimit } from "./size.ts";
import { type Axis, Sweep } from "./sweep.ts";
import { checkTests, checkUntil } from "./targets.ts";
import { unknownValue, validate } from "./validate.ts";

const LARGEST_STUDY_MIB = 1;
/** Replicates where the study does not say: of random data, and as the cap of `until`. */
const [USUAL_REPLICATES, USUAL_CAP] = [100, 10_000];

/** A study whose every scenario has been checked. */
export interface Study {
  name: string;
  /** As written, with the overrides applied. */
  settings: Record<string, unknown>;
  axes: Axis[];
  scenarios: Scenario[];
  until?: Until;
  tests: Record<string, Test>;
  /** The files that its scenarios read. */
  inputs: string[];
}

/** A study whose scenarios are checked and planned only when they are asked for. */
export interface Outline extends Omit<Study, "scenarios" | "inputs"> {
  /** Counts from 0. */
  scenarioAt(index: number): Scenario;
  eachScenario(): Generator<Scenario>;
  /** What its scenarios have read so far. */
  tables(): DataTable[];
  inputs(): string[];
}

export interface Overrides {
  /** Replicates of each scenario, in place of the study's number. */
  replicates?: number;
  /** A data file, which takes the place of the study's own file or design. */
  data?: string;
  /** The folder that the study's paths are relative to. By default, that of its file. */
  base?: string;
}

export const readStudyText = (file: string): string => readText(file, LARGEST_STUDY_MIB);

/** `file` names the text in messages, and is what its paths are relative to. */
export const parseStudy = (source: string, file: string, overrides: Overrides = {}): Study =>
  completed(outlineStudy(source, file, overrides));

export function completed(outline: Outline, scenarios = [...outline.eachScenario()]): Study {
  const { name, settings, axes, until, tests } = outline;
  return { name, settings, axes, until, tests, scenarios, inputs: outline.inputs() };
}

export function outlineStudy(source: string, file: string, overrides: Overrides): Outline {
  // Text copied from a web page has no-break spaces, which look like the spaces that YAML needs.
  const document = new StudyDocument(file, unfenced(source.replace(/\r\n?/g, "\n")).replaceAll("\u00a0", " "));
  return document.explaining(() => outlineOf(document, overrides));
}

function outlineOf(document: StudyDocument, overrides: Overrides): Outline {
  const { settings: written, file } = document;
  const kind = kindOf(written);
  const schema = z.strictObject({ ...COMMON, ...kind.keys });
  const whole = z.object(COMMON).pick({ name: true, sweep: true, until: true, tests: true, report: true });
  const { name = parse(file).name, sweep: lists = {}, until: target, tests = {} } = validate(whole, written);
  // A precision that was set for simulations says nothing about the one data set that replaces them.
  const until = overrides.data !== undefined && written.design ? undefined : target;
  const { sweep: order = {}, until: _until, tests: _tests, report: _report, ...base } = written;
  const sweep = new Sweep(base, lists, Object.keys(order as object));
  if (overrides.data !== undefined) sweep.drop("design");
  for (const [key, flag] of Object.entries({ replicates: "replicates", "data.file": "data" } as const)) {
    const swept = sweep.axes.find((axis) => axis.key === key);
    if (swept && overrides[flag] !== undefined)
      throw new SettingError(swept.place, `${key} is swept, so --${flag} cannot set it.`, "key");
  }
  const tables = new Map<string, DataTable>();
  const digests = new Map<string, string>();

  const locate = (named: string): string => (isAbsolute(named) ? named : join(overrides.base ?? dirname(file), named));
  const tableOf = (data: string, sheet?: string | number): DataTable =>
    remembered(tables, JSON.stringify([data, sheet]), () => readData(data, sheet, overrides.data === undefined));
  const findFile = (named: string, path: SettingPath): NamedFile => {
    const found = locate(named);
    if (!digests.has(found) && !statSync(found, { throwIfNoEntry: false })?.isFile())
      throw new SettingError(path, `There is no file ${found}.`);
    const digest = remembered(digests, found, () => fileDigest(found));
    return { file: found, digest, hasChanged: () => fileDigest(found) !== digest };
  };
  const planAt = (index: number): Scenario => {
    const settings = validate(schema, sweep.settings(index)) as Partial<Settings> & {
      design?: object;
      data?: { file?: string; sheet?: string | number; resample?: string };
    };
    const own = settings.data?.file;
    if (own !== undefined && settings.design) {
      throw new SettingError(["data", "file"], "A study has either a design to simulate or a data file, not both.");
    }
    const data = overrides.data ?? (own && locate(own));
    const table = data === undefined ? undefined : tableOf(data, settings.data?.sheet);
    const isRandom = data === undefined || (settings.data?.resample ?? "none") !== "none";
    const replicates =
      overrides.replicates ?? settings.replicates ?? (until ? USUAL_CAP : isRandom ? USUAL_REPLICATES : 1);
    const others = new Set<string>();
    const complete = { ...(settings as Settings), replicates };
    const source = kind.plan(complete, table, (named) => {
      others.add(locate(named));
      return locate(named);
    });
    const plan = planOf(source, complete, findFile);
    if (until) checkUntil(until, plan.methods, tests);
    checkTests(tests, plan.methods);
    const identities = identitiesOf(
      settings,
      table?.digest,
      [...others].map((other) => remembered(digests, other, () => fileDigest(other))),
      plan.methods.map(({ files }) => files.map((each) => each.digest)),
    );
    return { number: index + 1, levels: sweep.scenarios[index], replicates, plan, identities };
  };
  const scenarioAt = (index: number): Scenario =>
    document.explaining(() => {
      try {
        return planAt(index);
      } catch (error) {
        throw error instanceof SettingError ? sweep.blame(error, index) : error;
      }
    });
  const { replicates = written.replicates, data } = overrides;
  const settings = { ...written, replicates, ...(data && { data: { ...(written.data as object), file: data } }) };
  return {
    name,
    settings,
    axes: sweep.axes.map(({ key, values }) => ({ key, values })),
    until: until && { ...until, test: tests[until.term] },
    tests,
    scenarioAt,
    *eachScenario() {
      const limit = new SizeLimit(sweep);
      for (const index of sweep.scenarios.keys()) {
        const scenario = scenarioAt(index);
        document.explaining(() => limit.add(scenario));
        yield scenario;
      }
    },
    tables: () => [...tables.values()],
    inputs: () => [...[...tables.values()].map((table) => table.file), ...digests.keys()],
  };
}

function kindOf(written: Record<string, unknown>): SourceKind {
  const type = (written.model as { type?: unknown } | undefined)?.type;
  const kind = MODEL_KINDS.get(type as string);
  if (kind) return kind;
  // Without a kind there is no schema, yet a misspelt `model` or `type` still deserves its suggestion.
  const shapes = [...MODEL_KINDS.values()].map(({ keys }) => keys);
  const anyKeyOf = (shapes: z.ZodRawShape[]) =>
    Object.fromEntries(shapes.flatMap(Object.keys).map((key) => [key, z.unknown().optional()]));
  const model = z.strictObject(anyKeyOf(shapes.map((shape) => (shape.model as z.ZodObject).shape)));
  validate(z.strictObject({ ...anyKeyOf([COMMON, ...shapes]), model }), written);
  throw new SettingError(["model", "type"], `model.type: ${unknownValue(type, [...MODEL_KINDS.keys()])}`);
}

function readData(file: string, sheet: string | number | undefined, isNamedInStudy: boolean): DataTable {
  try {
    return readTable(file, sheet);
  } catch (error) {
    throw error instanceof InputError && isNamedInStudy ? new SettingError(["data", "file"], error.message) : error;
  }
}
