/** One process of R, Python or Node that has a script loaded. */

import { type ChildProcess, fork, type SpawnOptions, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { InputError } from "../../errors.ts";
import { decoded, encoded, type Reply, type Request, type Task } from "./protocol.ts";

export const LANGUAGES = { ".r": "R", ".py": "Python", ".mjs": "JavaScript" } as const;

export interface Script extends Omit<Task, "mark"> {
  language: (typeof LANGUAGES)[keyof typeof LANGUAGES];
}

/** A reply, or how the worker ended without one. */
export type Outcome = Reply | { status: "script crashed" | "script timed out"; note: string };

const INTERPRETERS = {
  R: { variable: "RANEF_RSCRIPT", usual: "Rscript", flags: ["--no-save"], worker: "#workers/worker.R" },
  Python: { variable: "RANEF_PYTHON", usual: "python3", flags: ["-B"], worker: "#workers/worker.py" },
};
/** There is a worker for each core already. */
const ONE_THREAD = { OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1", MKL_NUM_THREADS: "1" };
/** These stop a whole job, and say nothing of the replicate at hand. */
const INTERRUPTIONS = ["SIGINT", "SIGTERM", "SIGHUP"];
/** Long enough for the same signal to reach ranef. */
const SIGNAL_MS = 300;
const LAST_WORDS = 400;
const LOADING_SECONDS = 3600;

const { resolve } = createRequire(import.meta.url);
const alive = new Set<Worker>();

process.once("exit", () => {
  for (const worker of alive) worker.stop();
});

export class Worker {
  private readonly child: ChildProcess;
  private readonly mark = randomUUID();
  /** The question that awaits its answer. */
  private open?: { settle(outcome: Outcome): void; reject(error: Error): void };
  private lastWords = "";

  constructor(private readonly script: Script) {
    const { language, file } = script;
    // In a group of its own, so that Ctrl-C reaches only ranef, and what the script starts is stopped with it.
    const options: SpawnOptions = {
      cwd: dirname(file),
      env: { ...ONE_THREAD, ...process.env },
      detached: process.platform !== "win32",
    };
    let remedy = "";
    if (language === "JavaScript") {
      this.child = fork(resolve("#node-worker"), {
        ...options,
        execArgv: [],
        serialization: "advanced",
        stdio: ["ignore", "ignore", "pipe", "ipc"],
      });
      this.child.on("message", (reply: Reply) => this.open?.settle(reply));
    } else {
      const { variable, usual, flags, worker } = INTERPRETERS[language];
      remedy = ` Install ${language}, or set ${variable} to the path of its ${usual}.`;
      this.child = spawn(process.env[variable] ?? usual, [...flags, resolve(worker)], options);
      this.child.stdin?.on("error", () => {});
      createInterface(this.child.stdout as Readable).on("line", (line) => {
        if (line.startsWith(this.mark)) this.open?.settle(decoded(line.slice(this.mark.length)));
      });
    }
    this.child.stderr?.setEncoding("utf8").on("data", (text) => {
      this.lastWords = (this.lastWords + text).slice(-LAST_WORDS);
    });
    alive.add(this);
    this.child.on("error", ({ message }) =>
      this.open?.reject(new InputError(`${file} cannot be run: ${message}.${remedy}`)),
    );
    this.child.on("exit", async (code, signal) => {
      if (!this.isAlive) return;
      this.stop();
      await delay(SIGNAL_MS);
      if (INTERRUPTIONS.includes(`${signal}`))
        this.open?.reject(new Error(`The worker of ${file} was stopped by ${signal}`));
      this.open?.settle({
        status: "script crashed",
        note: `${language} ended with ${signal ?? `status ${code}`}. ${this.lastWords}`,
      });
    });
    // Only a question, by its timer, keeps ranef's process alive.
    for (const handle of [this.child, this.child.channel, ...this.child.stdio]) (handle as Socket | null)?.unref?.();
  }

  get isAlive(): boolean {
    return alive.has(this);
  }

  /** A script that cannot be loaded is a mistake in the study, and not the failure of a replicate. */
  async load(signal: AbortSignal): Promise<void> {
    const { file, text, name } = this.script;
    const outcome = await this.ask({ file, text, name, mark: this.mark }, LOADING_SECONDS, signal);
    const problem = "status" in outcome ? outcome.note : outcome.error;
    if (problem === undefined) return;
    this.stop();
    throw new InputError(`${file} cannot be loaded: ${problem.trim()}`);
  }

  /** An abort stops the worker. */
  ask(message: Task | Request, seconds: number, signal: AbortSignal): Promise<Outcome> {
    signal.throwIfAborted();
    this.lastWords = "";
    const timer = setTimeout(() => {
      this.stop();
      this.open?.settle({
        status: "script timed out",
        note: `It took over ${seconds} s. Raise the method's timeout to wait longer`,
      });
    }, 1000 * seconds);
    const abandon = (): void => {
      this.stop();
      this.open?.reject(signal.reason);
    };
    signal.addEventListener("abort", abandon);
    return new Promise<Outcome>((settle, reject) => {
      this.open = { settle, reject };
      if (this.child.stdin) this.child.stdin.write(encoded(message));
      else this.child.send(message, () => {});
    }).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abandon);
    });
  }

  stop(): void {
    const { pid } = this.child;
    if (!alive.delete(this) || pid === undefined) return;
    try {
      process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
    } catch {
      // It has ended by itself, and left nothing running.
    }
  }
}
