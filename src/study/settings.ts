/** The whole study file, as a type for programs and as a JSON Schema for editors. */

import * as z from "zod";
import type { Estimator } from "../methods/script/javascript.ts";
import { type KindKeys, MODEL_KINDS } from "./kinds.ts";
import { COMMON } from "./schema.ts";

type Written<Shape> = Shape extends z.ZodRawShape ? z.input<z.ZodObject<typeof COMMON & Shape>> : never;

/** A program may give a script's function itself. */
type WithFunction<Method> = Method extends { type: "script" }
  ? Omit<Method, "function"> & { function?: string | Estimator }
  : Method;
type Methods<Settings> = Settings extends { methods?: Record<string, infer Method> }
  ? Record<string, WithFunction<Method>>
  : never;
type WithFunctions<Settings> = { [Key in keyof Settings]: Key extends "methods" ? Methods<Settings> : Settings[Key] };

export type StudySettings = WithFunctions<Written<KindKeys>>;

/** Each kind's keys apply where `model.type` names it, so that editors offer those alone. */
export function jsonSchema(): object {
  const kinds = [...MODEL_KINDS].map(([type, { keys }]) => {
    const { $schema: _, ...schema } = z.toJSONSchema(z.strictObject({ ...COMMON, ...keys }), {
      io: "input",
      target: "draft-7",
      // A sweep may give any key but a type.
      override({ jsonSchema: each }) {
        if (each.required) each.required = each.required.filter((key) => key === "type");
      },
    });
    const isChosen = {
      required: ["model"],
      properties: { model: { required: ["type"], properties: { type: { const: type } } } },
    };
    // biome-ignore lint/suspicious/noThenProperty: this is JSON Schema's keyword.
    return { if: isChosen, then: schema };
  });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A ranef study",
    type: "object",
    required: ["model"],
    properties: {
      model: { type: "object", required: ["type"], properties: { type: { enum: [...MODEL_KINDS.keys()] } } },
    },
    allOf: kinds,
  };
}
