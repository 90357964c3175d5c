import * as z from "zod";
import { keepSchema } from "../../kept.ts";
import { byLabel, MOST_ROWS_PER_SUBJECT, modelSchema } from "../../models/nlme/schema.ts";
import { MOST_SUBJECTS, number, positive, text } from "../../schema.ts";
import type { Common } from "../source.ts";

const subjects = z.int().min(1).max(MOST_SUBJECTS);
const columns = byLabel(
  z.union([z.array(number).min(1).max(MOST_ROWS_PER_SUBJECT), number, z.string().min(1)]),
).default({});

const dose = z.strictObject({
  time: number.default(0),
  amt: number.min(0),
  cmt: z.union([z.int(), z.string()]).optional().describe("A state's name or place. By default, the first"),
  rate: number.min(-2).optional(),
  dur: positive.optional(),
  addl: z.int().min(0).optional().describe("Further doses"),
  ii: number.min(0).default(0).describe("The time between doses"),
  ss: z
    .union([z.boolean(), z.int()])
    .optional()
    .describe("Whether it is given at steady state. With 2, that adds to the doses before"),
});
const doses = z.union([dose, z.array(dose).max(1000)]).optional();

/** The keys of `data` that name a column of NONMEM's convention. By default each is its own name. */
export const RECORD_KEYS = [
  "time",
  "amt",
  "evid",
  "mdv",
  "cmt",
  "rate",
  "dur",
  "addl",
  "ii",
  "ss",
  "cens",
  "dvid",
  "date",
  "adm",
  "limit",
  "lloq",
  "uloq",
] as const;
const recordKeys = Object.fromEntries(RECORD_KEYS.map((key) => [key, text.optional()]));

export const nlmeKeys = {
  model: modelSchema,
  design: z
    .strictObject({
      subjects: subjects.optional(),
      columns,
      doses,
      groups: z.record(z.string(), z.strictObject({ subjects: subjects.optional(), columns, doses })).optional(),
    })
    .optional(),
  data: z
    .strictObject({
      file: z.string().optional(),
      sheet: text.optional().describe("A workbook's sheet, by its name or its place from 1"),
      subject: text.optional().describe("By default, ID"),
      response: text.optional().describe("By default, DV or y"),
      ...(recordKeys as Record<(typeof RECORD_KEYS)[number], z.ZodOptional<typeof text>>),
      filter: z.string().min(1).optional().describe("A formula of the columns that a row must meet to be read"),
      comments: z
        .union([z.string().length(1), z.literal(false)])
        .optional()
        .describe("The character that starts a row to leave out. @ stands for any letter"),
      split_ids: z.boolean().optional().describe("Whether an identifier that comes back after others is a new subject"),
      date_order: z.enum(["mdy", "dmy", "ymd", "ydm"]).optional().describe("The order of a date's month, day and year"),
      routes: z.record(z.string(), z.string()).optional().describe("The state that doses enter, by their ADM"),
      categorical: z.array(text).optional().describe("Columns whose numbers are the levels of a factor"),
      ignore: z.array(text).optional().describe("Columns that have a name of NONMEM's but not its meaning"),
      resample: z.enum(["none", "bootstrap", "simulate"]).default("none"),
    })
    .optional(),
  keep: keepSchema(["traces", "subjects", "chains", "autocorrelations", "fits", "predictive"]),
};

export type NlmeSettings = z.infer<z.ZodObject<typeof nlmeKeys>> & Common;
export type DataSettings = Partial<NonNullable<NlmeSettings["data"]>>;
export type DoseSettings = z.infer<typeof dose>;
