/** All that is needed to turn a folder's chunks into tables, with no study file, data or engine. */

import { existsSync, lstatSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { remembered } from "../../collections.ts";
import { digest } from "../../digest.ts";
import { codeVersion, methodVersion } from "../../engine/code-version.ts";
import type { EngineName } from "../../engine/engine.ts";
import { InputError } from "../../errors.ts";
import { checkDirectory, removeAbandoned, writeAtomically } from "../../files.ts";
import type { Reported } from "../../study/plan.ts";
import type { Test, Until } from "../../study/schema.ts";
import type { Study } from "../../study/study.ts";
import type { Axis } from "../../study/sweep.ts";
import { fromFormat1 } from "./migrations.ts";

export const FORMAT_VERSION = 2;

export interface StoredMethod extends Reported {
  /** Of its pieces in the store. */
  key: string;
}

export interface StoredScenario {
  number: number;
  levels: number[];
  replicates: number;
  methods: StoredMethod[];
}

export interface Manifest {
  format: number;
  /** Equal for two manifests whose complete tables have the same rows. */
  id: string;
  name: string;
  engine: EngineName;
  kernels: string;
  study: Record<string, unknown>;
  notes: string[];
  axes: Axis[];
  until?: Until;
  tests: Record<string, Test>;
  scenarios: StoredScenario[];
}

/** On disk, the scenarios share one list of the distinct descriptions of methods. */
type Packed = Omit<Manifest, "scenarios"> & {
  methods: Omit<Reported, "work">[];
  scenarios: (Omit<StoredScenario, "methods"> & { methods: [method: number, key: string, work: number][] })[];
};

/** What its `id`, which is a digest of the rest, does not vouch for. */
const heading = z.looseObject({
  name: z.string(),
  engine: z.enum(["cpu", "gpu"]),
  kernels: z.string(),
  study: z.looseObject({}),
  notes: z.array(z.string()),
});

export class DamagedManifest extends InputError {}

const MOST_NOTES = 100;

const fileOf = (folder: string): string => join(folder, "store", "manifest.json");

export const keysOf = ({ scenarios }: Pick<Manifest, "scenarios">): Set<string> =>
  new Set(scenarios.flatMap(({ methods }) => methods.map(({ key }) => key)));

export function manifestOf(study: Study, engine: EngineName): Manifest {
  const { name, settings, axes, until, tests } = study;
  const [kernels, kind] = [codeVersion(), (settings.model as { type: string }).type];
  const scenarios = study.scenarios.map(({ number, levels, replicates, plan, identities }) => {
    const methods = plan.methods.map(({ name, type, terms, kept, work, isOpen }, i) => ({
      ...{ name, terms, kept, work, isOpen },
      key: digest(`${methodVersion(type, kind, engine)} ${identities[i]}`),
    }));
    return { number, levels, replicates, methods };
  });
  const notes = [...new Set(study.scenarios.flatMap(({ plan }) => plan.notes))].slice(0, MOST_NOTES);
  const id = idOf({ axes, until, tests, ...packed(scenarios) });
  return { format: FORMAT_VERSION, id, name, engine, kernels, study: settings, notes, axes, until, tests, scenarios };
}

const idOf = ({ axes, until, tests, scenarios, methods }: Partial<Packed>): string =>
  digest(JSON.stringify([axes, until, tests, { scenarios, methods }]));

function packed(scenarios: StoredScenario[]): Pick<Packed, "methods" | "scenarios"> {
  const places = new Map<string, number>();
  const pack = ({ key, work, ...method }: StoredMethod): [number, string, number] => {
    return [remembered(places, JSON.stringify(method), () => places.size), key, Math.ceil(work)];
  };
  return {
    scenarios: scenarios.map((scenario) => ({ ...scenario, methods: scenario.methods.map(pack) })),
    methods: [...places.keys()].map((text) => JSON.parse(text)),
  };
}

/** Makes the folder, and makes this its current study. */
export function writeManifest(folder: string, manifest: Manifest): void {
  const text = JSON.stringify({ ...manifest, ...packed(manifest.scenarios) } satisfies Packed);
  const store = join(folder, "store");
  try {
    mkdirSync(join(store, "chunks"), { recursive: true });
    for (const directory of [folder, store, join(store, "chunks")]) removeAbandoned(directory);
    if (!existsSync(fileOf(folder)) || readFileSync(fileOf(folder), "utf8") !== text)
      writeAtomically(store, "manifest.json", text);
  } catch (error) {
    throw new InputError(`Cannot write results to ${folder}: ${(error as Error).message}`);
  }
}

/** Undefined where the folder has none. A damaged one cannot be told from a file of the user's, so it is never replaced. */
export function readManifest(folder: string): Manifest | undefined {
  checkDirectory(join(folder, "store"));
  if (!lstatSync(fileOf(folder), { throwIfNoEntry: false })) return undefined;
  let stored: Packed | undefined;
  try {
    stored = JSON.parse(readFileSync(fileOf(folder), "utf8"));
  } catch (error) {
    if (!(error instanceof SyntaxError || /EISDIR|ENOENT/.test(`${error}`))) throw error;
  }
  checkFormat(Number(stored?.format), folder);
  if (!stored || !heading.safeParse(stored).success || stored.id !== idOf(stored))
    throw new DamagedManifest(
      `${fileOf(folder)} is damaged, or is not ranef's. Move it away and run the study again: all stored work is kept.`,
    );
  const { methods, ...manifest } = stored;
  if (stored.format === 1) for (const method of methods) method.terms = method.terms.map(fromFormat1);
  const scenarios = stored.scenarios.map((scenario) => ({
    ...scenario,
    methods: scenario.methods.map(([method, key, work]) => ({ ...methods[method], key, work })),
  }));
  return { ...manifest, scenarios };
}

export function checkFormat(format: number, folder: string): void {
  if (format > FORMAT_VERSION)
    throw new InputError(`${folder} has result format ${format}, which is newer than this ranef. Upgrade ranef.`);
}
