#!/usr/bin/env node
import yargs, { type Argv } from "yargs";
import { hideBin } from "yargs/helpers";
import { InputError } from "../errors.ts";
import { VERSION } from "../version.ts";

const wholeNumber = (flag: string, most: number) => (text: string) => {
  const value = Number(text);
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw new InputError(`--${flag} takes a whole number from 1 to ${most}, not "${text}".`);
};

const VALUE = { type: "string", requiresArg: true } as const;

const studyOptions = (command: Argv) =>
  command
    .positional("study", { type: "string", demandOption: true, describe: "The study file, in YAML" })
    .option("replicates", { ...VALUE, coerce: wholeNumber("replicates", 1e7), describe: "Replicates of each scenario" })
    .option("data", { ...VALUE, describe: "A data file, in place of the study's file or design" });

// Each command loads its code when it runs, so that --help answers at once.
const parser = yargs(hideBin(process.argv))
  .scriptName("ranef")
  .locale("en")
  .usage("Simulation studies of mixed-effects models, on the GPU or the CPU.\n\nUsage: $0 <command>")
  .command(
    "run <study>",
    "Run a study, write its Arrow tables and print the summary",
    (command) =>
      studyOptions(command)
        .option("out", { ...VALUE, describe: "The result folder", defaultDescription: "results/NAME" })
        .option("engine", {
          choices: ["auto", "gpu", "cpu"] as const,
          default: "auto" as const,
          describe: "Where to compute",
        })
        .option("threads", { ...VALUE, coerce: wholeNumber("threads", 1024), describe: "Threads of the cpu engine" })
        .example("$0 run studies/ou-mise.yaml", "The MISE table of Dion (2014)")
        .example("$0 run studies/wheat.yaml --data yield.csv", "Fit real data with a study's model"),
    async (options) => (await import("./run.ts")).run(options),
  )
  .command("check <study>", "Validate a study, and show its scenarios and cost", studyOptions, async (options) =>
    (await import("./check.ts")).check(options),
  )
  .command("devices", "List the engines, and test each one", {}, async () => (await import("./devices.ts")).devices())
  .parserConfiguration({ "duplicate-arguments-array": false, "dot-notation": false, "boolean-negation": false })
  .demandCommand(1, "Name a command. See ranef --help.")
  .recommendCommands()
  .strict()
  .version(VERSION)
  .alias("h", "help")
  .wrap(Math.min(110, process.stdout.columns ?? 110))
  .fail((message, error) => {
    throw message ? new InputError(message) : error;
  });

// Leaving through process.exit lets a run remove its unfinished tables.
process.once("SIGINT", () => process.exit(130));
process.once("SIGTERM", () => process.exit(143));

try {
  await parser.parseAsync();
} catch (error) {
  const isSystemFault = error instanceof Error && "syscall" in error;
  console.error(error instanceof InputError || isSystemFault ? error.message : error);
  process.exit(error instanceof InputError ? 2 : 1);
}
