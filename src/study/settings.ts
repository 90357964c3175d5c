/** The whole study file, as a type for programs and as a JSON Schema for editors. */

import * as z from "zod";
import { MODEL_FAMILIES, type ModelShape } from "../methods/registry.ts";
import { COMMON } from "./schema.ts";

type Written<Shape> = Shape extends z.ZodRawShape ? z.input<z.ZodObject<typeof COMMON & Shape>> : never;

export type StudySettings = Written<ModelShape>;

/** Each family's keys apply where `model.type` names it, so that editors offer those alone. */
export function jsonSchema(): object {
  const families = [...MODEL_FAMILIES].map(([type, { shape }]) => {
    const { $schema: _, ...schema } = z.toJSONSchema(z.strictObject({ ...COMMON, ...shape }), {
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
      model: { type: "object", required: ["type"], properties: { type: { enum: [...MODEL_FAMILIES.keys()] } } },
    },
    allOf: families,
  };
}
