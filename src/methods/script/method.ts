import { extname, resolve } from "node:path";
import * as z from "zod";
import { readText } from "../../data/text-file.ts";
import type { Engine } from "../../engine/engine.ts";
import { allottedThreads } from "../../engine/threads.ts";
import { InputError, SettingError } from "../../errors.ts";
import { ownModelSchema } from "../../models/nlme/schema.ts";
import type { NlmeDesign } from "../../sources/nlme/data-sets.ts";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Method, MethodPlan, Setting } from "../method.ts";
import { functionNamed } from "./functions.ts";
import { pathsInput, rowsInput } from "./inputs.ts";
import { Pool, Turns } from "./pool.ts";
import { type Caller, runScript } from "./runner.ts";
import { LANGUAGES } from "./worker.ts";

const LARGEST_SCRIPT_MIB = 10;
/** Nothing is known of a script's cost. This is seconds, so that a first batch is small and a stop loses little. */
const GUESSED_WORK = 1e10;

const options = z.strictObject({
  type: z.literal("script"),
  file: z.string().min(1).optional().describe("A script in R (.R), Python (.py) or JavaScript (.mjs)"),
  function: z.string().min(1).default("fit").describe("The function to call, as fit(data, options)"),
  options: z.record(z.string(), z.unknown()).default({}).describe("The function's second argument"),
  uses: z.array(z.string().min(1)).default([]).describe("Other files whose change should compute this method again"),
  version: z.union([z.string(), z.number()]).optional().describe("Change it to compute this method again"),
  timeout: z.number().positive().max(1e6).default(3600).describe("Seconds that one call may take"),
  input: z.enum(["paths", "z"]).optional().describe("For type: ou, what the function gets"),
  model: ownModelSchema.optional(),
});

type Options = z.infer<typeof options>;
type Design = NlmeDesign | SdeDesign;

/** The user's own estimator. */
export const script = { model: "any", options, plan } satisfies Method<typeof options, Design>;

/** A program's own functions are called one at a time, on its own thread. */
const ownTurns = new Turns(1);

function plan(method: Options, setting: Setting<Design>): MethodPlan {
  const input =
    "frame" in setting.design
      ? rowsInput(method, setting as Setting<NlmeDesign>)
      : pathsInput(method, setting as Setting<SdeDesign>);
  const { file, callerOn } =
    method.file === undefined ? ownFunction(method, setting) : scriptFile(method, method.file, setting);
  const { terms, kept, model } = input;
  return {
    ...{ terms, kept, model },
    isOpen: true,
    runs: file,
    work: GUESSED_WORK,
    start(data) {
      const feed = input.feed(data);
      return {
        words: feed.words,
        dispatches: 10,
        async prepare() {},
        run: (batch) => runScript(input, feed, callerOn(data.engine), batch),
        release() {},
      };
    },
  };
}

interface Code {
  file: string;
  callerOn(engine: Engine): Caller;
}

function ownFunction(method: Options, { path, name }: Setting<Design>): Code {
  const fit = functionNamed(method.function);
  if (!fit)
    throw new SettingError(
      path,
      "A script needs a file. A program's own function runs only in that program's process.",
    );
  const ask: Caller["ask"] = (request, signal) =>
    ownTurns.take(async () => {
      signal.throwIfAborted();
      return (await import("./javascript.ts")).callEstimator(fit, { ...request, options: method.options });
    });
  return { file: `the function of method ${name}`, callerOn: () => ({ width: 1, ask }) };
}

function scriptFile(method: Options, written: string, { path, read }: Setting<Design>): Code {
  const language = LANGUAGES[extname(written).toLowerCase() as keyof typeof LANGUAGES];
  if (!language) throw new SettingError([...path, "file"], "A script's name must end in .R, .py or .mjs.");
  const own = read(written, [...path, "file"]);
  const files = [own, ...method.uses.map((each, i) => read(each, [...path, "uses", i]))];
  const identity = JSON.stringify([method.function, method.version, files.map(({ file, digest }) => [file, digest])]);
  function loaded() {
    const text = readText(own.file, LARGEST_SCRIPT_MIB).replace(/\r\n?/g, "\n");
    const edited = files.find(({ hasChanged }) => hasChanged());
    if (edited) throw new InputError(`${edited.file} has changed since this run began. Run the study again.`);
    return { file: resolve(own.file), name: method.function, language, text };
  }
  return {
    file: own.file,
    callerOn(engine) {
      const width = engine.threads ?? allottedThreads();
      const pool = Pool.of(engine, identity, loaded, width);
      return {
        width,
        ask: (request, signal) => pool.ask({ ...request, options: method.options }, method.timeout, signal),
      };
    },
  };
}
