/** One scenario's source and methods. This is where each term meets its truth. */

import { digest } from "../digest.ts";
import { SettingError } from "../errors.ts";
import type { Kept, KeptTable } from "../kept.ts";
import { checkKeptRows } from "../kept.ts";
import type { MethodPlan, NamedFile, Setting } from "../methods/method.ts";
import { checkDerived, type Derived, derivedTerm, parseDerived } from "../models/derived.ts";
import { RESERVED } from "../models/nlme/model.ts";
import type { Term } from "../models/term.ts";
import { ISE } from "../models/term.ts";
import type { Common, Source } from "../sources/source.ts";
import { methodOfType } from "./kinds.ts";

/** What the results say of a method. */
export interface Reported extends Pick<MethodPlan, "terms" | "work" | "treatment" | "approximation" | "isOpen"> {
  name: string;
  kept: Partial<Record<KeptTable, Kept>>;
}

export interface Plan {
  source: Source;
  methods: (Reported & { type: string; plan: MethodPlan; files: NamedFile[] })[];
  derived: Derived[];
  /** Its size in a few words. */
  description: string;
  /** Things that the user should know in reading the results. */
  notes: string[];
}

export type Settings = Common & {
  methods: Record<string, { type: string }>;
  derived?: Parameters<typeof parseDerived>[0];
};

export function planOf(source: Source, settings: Settings, find: Setting<never>["read"]): Plan {
  const { design, truth } = source;
  const { keep, replicates } = settings;
  const derived = parseDerived(settings.derived);
  const joint = [...new Set(derived.flatMap(({ inputs }) => [...inputs.keys()]))];
  const methods = Object.entries(settings.methods).map(([name, options], place, { length }) => {
    const method = methodOfType(options.type);
    const files: NamedFile[] = [];
    const read: typeof find = (...named) => files[files.push(find(...named)) - 1];
    const setting = {
      name,
      path: ["methods", name],
      design,
      keep,
      read,
      joint,
      truth: method.needsTruth ? truth : undefined,
    };
    const plan = method.plan(options, setting as Setting<never>);
    const { shown } = source;
    // All methods see the same data, so only the first keeps them.
    const tables = Object.entries<Kept>({ ...plan.kept, ...(place === 0 && shown && { [shown.table]: shown.kept }) });
    const kept = tables.filter(([, each]) => each.replicates * each.rows > 0);
    for (const [table, each] of kept)
      checkKeptRows(
        table as KeptTable,
        Math.min(each.replicates, replicates) * each.rows * (table === shown?.table ? 1 : length),
      );
    const terms = [...(truth.density ? [ISE] : []), ...plan.terms].map((term): Term => {
      const { name, kind, parameters, scale, fixed } = term;
      return { name, kind, parameters, scale, fixed, truth: truth.of(term, plan.model) };
    });
    return {
      name,
      terms,
      kept: Object.fromEntries(kept),
      work: plan.work,
      treatment: plan.treatment,
      approximation: plan.approximation,
      isOpen: plan.isOpen,
      type: options.type,
      files,
      plan,
    };
  });
  for (const [table, lack] of Object.entries(methods[0].plan.lacks ?? {}) as [KeptTable, string][])
    if (keep[table] && methods.every(({ kept }) => !kept[table]))
      throw new SettingError(["keep", table], `The table ${table} needs a method with ${lack}.`);

  const known = methods.map(({ terms }) => terms);
  for (const each of derived) checkDerived(each, known, (name) => RESERVED.test(name) || name in Object.prototype);
  for (const { terms } of methods) terms.push(...derived.flatMap((each) => derivedTerm(each, terms) ?? []));

  const { description, notes } = source.describe();
  return {
    source,
    methods,
    derived,
    description: [description, ...new Set(methods.flatMap(({ plan }) => plan.description ?? []))].join(", "),
    notes: [...notes, ...methods.flatMap(({ plan }) => plan.notes ?? [])],
  };
}

/** Equal for scenarios whose slots can stand in one batch of some methods. Undefined where they must stand alone. */
export function shapeOf({ source, methods, derived }: Plan, places: number[]): string | undefined {
  const parts = [source, ...places.map((place) => methods[place].plan)];
  if (!parts.every(({ shape }) => shape)) return undefined;
  return digest(
    JSON.stringify([
      places.map((place) => [place, methods[place].type, methods[place].kept]),
      parts.map((part) => part.shape?.()),
      derived.map(({ formula }) => formula),
    ]),
  );
}

export interface Scenario {
  /** Counts from 1. */
  number: number;
  /** Which value of each axis it takes. */
  levels: number[];
  /** With `until`, the most that it may have. */
  replicates: number;
  plan: Plan;
  /** For each method, a digest of every setting and file that its results depend on. */
  identities: string[];
}
