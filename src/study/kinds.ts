/** Each kind of model, with its sources and the methods that fit it. */

import * as z from "zod";
import type { Method } from "../methods/method.ts";
import * as METHODS from "../methods/registry.ts";
import * as SOURCES from "../sources/registry.ts";
import type { SourceKind } from "../sources/source.ts";

const MOST_METHODS = 100;

type AnyMethod = (typeof METHODS)[keyof typeof METHODS];
type OptionsFor<Kind> = Extract<AnyMethod, { model: Kind | "any" }>["options"];

function methodsFor<Kind extends keyof typeof SOURCES>(kind: Kind) {
  const options = Object.values(METHODS).flatMap((method) =>
    [kind, "any"].includes(method.model) ? method.options : [],
  );
  return z
    .record(z.string().min(1), z.discriminatedUnion("type", options as [OptionsFor<Kind>]))
    .refine(
      (methods) => Object.keys(methods).length >= 1 && Object.keys(methods).length <= MOST_METHODS,
      `Name between 1 and ${MOST_METHODS} methods.`,
    );
}

const KEYS = {
  ou: { ...SOURCES.ou.keys, methods: methodsFor("ou").prefault({ auto: { type: "auto" } }) },
  nlme: { ...SOURCES.nlme.keys, methods: methodsFor("nlme") },
};

export type KindKeys = (typeof KEYS)[keyof typeof KEYS];

/** By the `type` of a study's model. */
export const MODEL_KINDS = new Map<string, SourceKind>([
  ["ou", { ...SOURCES.ou, keys: KEYS.ou }],
  ["nlme", { ...SOURCES.nlme, keys: KEYS.nlme }],
]);

const BY_TYPE = new Map(Object.entries(METHODS));

export const methodOfType = (type: string): Method => BY_TYPE.get(type) as Method;
