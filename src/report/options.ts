/** What the user asks of a report, in its options and in the study. */

import * as z from "zod";
import { InputError, SettingError, type SettingPath } from "../errors.ts";
import { StudyDocument } from "../study/document.ts";
import { figureSchema, reportSchema } from "../study/schema.ts";
import { sweepSchema } from "../study/sweep.ts";
import { validate } from "../study/validate.ts";
import type { StudyRecord } from "./labels.ts";

const schema = z
  .strictObject({
    /** Where to write. By default, the result folder. */
    out: z.string(),
    /** The formats of the figures' files. By default, SVG. */
    figures: z.array(z.enum(["svg", "pdf", "png"])).min(1),
    /** A TrueType or OpenType file, for the text of PDF and PNG. */
    font: z.string(),
    /** A study file whose `report` and names of levels take the place of those stored with the results. */
    study: z.string(),
    /** One more figure. */
    draw: figureSchema,
    /** Is told of each figure of the study that these results cannot give. */
    onNote: z.custom<(note: string) => void>((value) => typeof value === "function"),
    // These narrow and size the usual figures.
    ...figureSchema.pick({ terms: true, methods: true, where: true, width: true }).shape,
  })
  .partial();

export type ReportOptions = z.input<typeof schema>;
export type CheckedOptions = z.output<typeof schema>;

export const checkedOptions = (options: ReportOptions): CheckedOptions => validate(schema, options);

/** The study as a report reads it, and a way to throw a mistake with its place in that. */
export interface Instructions {
  study: StudyRecord;
  refuse(error: SettingError, within: SettingPath): never;
}

const placed = ({ path, message }: SettingError, within: SettingPath): string =>
  `${[...within, ...path].join(".")}: ${message}`;

/** Does something with the options under a path, and names the one that is at fault. */
export async function naming<T>(within: SettingPath, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw error instanceof SettingError ? new InputError(placed(error, within)) : error;
  }
}

export async function instructionsOf(stored: StudyRecord, file?: string): Promise<Instructions> {
  if (file === undefined) {
    const { report } = validate(z.object({ report: reportSchema.optional() }), stored);
    const advice = "Mend the study's file, and name it with --study.";
    return {
      study: { ...stored, report },
      refuse(error, within) {
        throw new InputError(`${placed(error, within)}\n${advice}`);
      },
    };
  }
  // This loads every model family, which a report otherwise does without.
  const { readStudyText } = await import("../study/study.ts");
  const document = new StudyDocument(file, readStudyText(file));
  const read = z.object({ report: reportSchema.optional(), sweep: sweepSchema.optional() });
  const { report, sweep } = document.explaining(() => validate(read, document.settings));
  return {
    study: { ...stored, report, sweep },
    refuse: ({ path, message, offset }, within) =>
      document.explaining(() => {
        throw new SettingError([...within, ...path], message, offset);
      }),
  };
}
