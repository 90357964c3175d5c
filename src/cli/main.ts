#!/usr/bin/env node
import yargs, { type Argv } from "yargs";
import { hideBin } from "yargs/helpers";
import { DeviceLost } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import { VERSION } from "../version.ts";
import { printNote } from "./note.ts";
import { FIGURE_FLAGS, REPORT_FLAGS, reportOptionsOf } from "./report-flags.ts";
import { listOf, secondsOf, shardOf, wholeNumber } from "./values.ts";

const value = (describe: string) => ({ type: "string", requiresArg: true, describe }) as const;
const count = (flag: string, most: number, describe: string) => ({
  ...value(describe),
  coerce: wholeNumber(flag, most),
});
const list = (describe: string) => ({ ...value(`${describe}, separated by commas`), coerce: listOf });

const OUT = { ...value("The result folder"), defaultDescription: "results/NAME" };
const ENGINE = { choices: ["auto", "gpu", "cpu"] as const, default: "auto" as const, describe: "Where to compute" };
const CARD = value("GPUs to use: all, or numbers or names from ranef devices, separated by commas");
const THREADS = count("threads", 1024, "Threads of the cpu engine");
const REPLICATES = count("replicates", 1e7, "Replicates of each scenario");

const ofStudy = (command: Argv) =>
  command
    .positional("study", { type: "string", demandOption: true, describe: "The study file, in YAML" })
    .option("data", value("A data file, in place of the study's file or design"))
    .option("base", { ...value("The folder that the study's paths are relative to"), hidden: true });

const ofFolder = (command: Argv) =>
  command.positional("folder", { type: "string", demandOption: true, describe: "A result folder" });

// Each command loads its code when it runs, so that --help answers at once.
const parser = yargs(hideBin(process.argv))
  .scriptName("ranef")
  .locale("en")
  .usage("Simulation studies of mixed-effects models, on the GPU or the CPU.\n\nUsage: $0 <command>")
  .command(
    "init [example] [file]",
    "Copy an example study, with a schema for your editor",
    (command) =>
      command
        .positional("example", { type: "string", default: "ou-mise", describe: "Which one" })
        .positional("file", { type: "string", describe: "Where to put it", defaultDescription: "EXAMPLE.yaml" })
        .option("list", { type: "boolean", describe: "List the examples" })
        .example("$0 init --list", "See the examples")
        .example("$0 init theophylline pk.yaml", "Start from a pharmacokinetic model"),
    async (options) => (await import("./init.ts")).init(options),
  )
  .command(
    "check <study>",
    "Validate a study, and predict its time and disk use",
    (command) =>
      ofStudy(command)
        .options({ replicates: REPLICATES, threads: THREADS })
        .example("$0 check sweep.yaml --threads 64", "How long on a large node?"),
    async (options) => (await import("./check.ts")).check(options),
  )
  .command(
    "run <study>",
    "Run or resume a study, write its Arrow tables and print the summary",
    (command) =>
      ofStudy(command)
        .options({ out: OUT, replicates: REPLICATES, engine: ENGINE, threads: THREADS, card: CARD })
        .option("max-time", { ...value("Stop cleanly after this long, as in 90s or 7h30m"), coerce: secondsOf })
        .option("shard", { ...value("Compute only share I of N, and write no tables"), coerce: shardOf })
        .example("$0 run ou-mise.yaml", "The MISE table of Dion (2014)")
        .example("$0 run wheat.yaml --data yield.csv", "Fit real data with a study's model")
        .example("$0 run sweep.yaml --max-time 8h", "Stop by the morning; the same command goes on"),
    async (options) => (await import("./run.ts")).run({ ...options, onNote: printNote }),
  )
  .command(
    "status <folder>",
    "Show progress and failures, during a run too",
    (command) => ofFolder(command).example("$0 status results/sweep", ""),
    async (options) => (await import("./status.ts")).status(options),
  )
  .command(
    "summary <folder>",
    "Print tables of scenarios against methods",
    (command) =>
      ofFolder(command)
        .option("format", {
          choices: ["text", "markdown", "latex", "csv", "json"] as const,
          default: "text" as const,
          describe: "How to print",
        })
        .options({ terms: list("Terms"), measures: list("Measures"), methods: list("Methods") })
        .option("against", value("The method to take paired differences from"))
        .example("$0 summary results/ou-mise --format latex", "The MISE table, for booktabs")
        .example("$0 summary results/wheat --measures bias,rmse --terms Xmax", "Two tables about one term"),
    async (options) => (await import("./results.ts")).summary(options),
  )
  .command(
    "report <folder>",
    "Write report.html, and each of its figures with its data",
    (command) =>
      ofFolder(command)
        .options(REPORT_FLAGS)
        .group(Object.keys(FIGURE_FLAGS), "With --draw:")
        .options(FIGURE_FLAGS)
        .example("$0 report results/ou-curves --figures svg,pdf,png --width 85", "For one column of a journal")
        .example("$0 report results/sweep --draw heat-map --measure bias --terms CL", "One more figure"),
    async (options) => (await import("./results.ts")).report(options.folder, reportOptionsOf(options)),
  )
  .command(
    "export <folder>",
    "Write the tables as Parquet or CSV",
    (command) =>
      ofFolder(command)
        .option("format", {
          choices: ["parquet", "csv"] as const,
          default: "parquet" as const,
          describe: "What to write",
        })
        .options({
          tables: list("Tables"),
          out: { ...value("Where to write"), defaultDescription: "the result folder" },
        })
        .example("$0 export results/ou-mise --format csv --tables summary", ""),
    async (options) => (await import("./results.ts")).exportTables(options),
  )
  .command(
    "simulate <study>",
    "Write the data of one replicate, or of a whole study",
    (command) =>
      ofStudy(command)
        .options({
          scenario: count("scenario", 1e5, "Which scenario, from 1"),
          replicate: count("replicate", 1e7, "Which replicate, from 1"),
          replicates: count("replicates", 1e7, "Write this many replicates of every scenario"),
          truth: { type: "boolean", describe: "Add the true parameters and predictions" },
        })
        .options({
          engine: ENGINE,
          out: { ...value("A new .csv, .csv.gz, .arrow or .parquet file"), defaultDescription: "standard output" },
        })
        .example("$0 simulate wheat.yaml --replicate 7 > seven.csv", "The data that replicate 7 was fitted to"),
    async (options) => (await import("./simulate.ts")).simulate(options),
  )
  .command(
    "submit <study>",
    "Run what a study lacks as a Slurm job array",
    (command) =>
      ofStudy(command)
        .options({
          out: OUT,
          replicates: REPLICATES,
          engine: ENGINE,
          shards: count("shards", 1e4, "Array tasks to split it into"),
        })
        .options({
          partition: value("For sbatch"),
          account: value("For sbatch"),
          time: value("For sbatch: each task's limit"),
          mem: value("For sbatch"),
          clusters: value("For sbatch"),
        })
        .options({
          gpus: value("For sbatch: each task's GPUs"),
          cpus: { ...count("cpus", 1024, "Each task's CPUs"), alias: "cpus-per-task" },
        })
        .option("dry-run", { type: "boolean", describe: "Print the jobs, and submit nothing" })
        .example("$0 submit sweep.yaml --shards 50 --cpus 8 --time 2:00:00", "")
        .example("$0 submit sweep.yaml --gpus 1 -- --qos=long", "What follows -- goes to sbatch"),
    async (options) =>
      (await import("./submit.ts")).submit({ ...options, sbatch: options["--"] as string[] | undefined }),
  )
  .command(
    "assemble <folder>",
    "Write the tables of the work stored so far, computing nothing",
    (command) => ofFolder(command).example("$0 assemble results/sweep", ""),
    async (options) => (await import("./run.ts")).assemble(options),
  )
  .command(
    "devices",
    "Test each engine, and say why a GPU is not used",
    { card: CARD, measure: { type: "boolean", describe: "Compare the GPU's answers and speed with the CPU's" } },
    async (options) => (await import("./devices.ts")).devices(options),
  )
  .command("card-shard", false, {}, async () => (await import("../library/card-shard.ts")).serveCard())
  .example("$0 init && $0 run ou-mise.yaml", "A first study")
  .example("$0 report results/ou-mise", "Its figures")
  .example("$0 run --help", "A command's options")
  .parserConfiguration({
    ...{ "duplicate-arguments-array": false, "dot-notation": false, "boolean-negation": false },
    ...{ "populate--": true, "parse-positional-numbers": false },
  })
  .demandCommand(1, "Name a command. See ranef --help.")
  .recommendCommands()
  .strict()
  .version(VERSION)
  .alias("h", "help")
  .wrap(Math.min(110, process.stdout.columns ?? 110))
  .fail((message, error) => {
    throw message ? new InputError(message) : error;
  });

// A reader that has seen enough, such as head, is no fault, and work goes on without one.
process.stderr.on("error", () => {});
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  console.error(`Cannot write to standard output: ${error.message}`);
  process.exitCode = 1;
});

try {
  await parser.parseAsync();
} catch (error) {
  if ((error as NodeJS.ErrnoException).code === "EPIPE") process.exit(0);
  const isExpected =
    error instanceof InputError || error instanceof DeviceLost || (error instanceof Error && "syscall" in error);
  console.error(isExpected ? error.message : error);
  process.exit(error instanceof InputError ? 2 : 1);
}
