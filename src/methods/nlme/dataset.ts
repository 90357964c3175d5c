import type { Engine } from "../../engine/engine.ts";
import type { Fields } from "../../engine/records.ts";
import { Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import type { Law } from "../laws/law.ts";
import { columnsAt, type Frame, rowsOf, subjectsOf } from "./frame.ts";
import { constants, modelCode } from "./generate.ts";
import type { Model } from "./model.ts";
import { Scales } from "./scales.ts";

/** Where a scenario's data come from. */
export interface Origin {
  frame: Frame;
  /** The study's own model, which simulates. */
  model: Model;
  resample: "none" | "bootstrap" | "simulate";
  key: Uint32Array;
}

/** Drives shaders/nlme/simulate.wgsl. Its workspace lends each batch's data to the methods. */
export class Dataset {
  readonly workspace: Workspace;
  readonly subjects: number;
  /** The words that one replicate takes in each binding. */
  readonly words: Record<string, number>;
  private readonly subjectWords: number;
  private batch = 0;

  constructor(
    engine: Engine,
    readonly origin: Origin,
  ) {
    const { frame, model, resample, key } = origin;
    const laws = [
      ...new Set(
        columnsAt(frame, "subject").flatMap(({ values }) => values.filter((value) => typeof value !== "number")),
      ),
    ];
    const workspace = new Workspace(
      engine,
      Shader.of(["nlme/simulate.wgsl"], modelCode(model, frame) + constants({ DRAWS_COVARIATES: laws.length > 0 })),
    );
    this.workspace = workspace;
    this.subjects = subjectsOf(frame);
    const simulated_rows = resample === "simulate" ? rowsOf(frame) : 0;
    this.subjectWords = 1 + Math.max(1, columnsAt(frame, "subject").length);
    this.words = { subjects: this.subjects * this.subjectWords, responses: simulated_rows };
    workspace.set("key", key);
    workspace.set("given", new Scales(model).given());
    workspace.set("sizes", { subjects: this.subjects, bootstrap: Number(resample === "bootstrap"), simulated_rows });
    workspace.set(
      "components",
      laws.flatMap((law) => law.records()),
    );
    this.upload(laws);
  }

  prepare(): Promise<void> {
    return this.workspace.prepare(this.entries);
  }

  async draw(replicates: Uint32Array): Promise<void> {
    const { workspace } = this;
    this.batch = replicates.length;
    workspace.set("replicates", replicates);
    for (const [binding, words] of Object.entries(this.words)) workspace.reserve(binding, this.batch * words);
    for (const entry of this.entries)
      await workspace.dispatch(entry, Math.ceil(this.subjects / workspace.engine.lanes), this.batch);
  }

  /** Which of the frame's subjects each subject of a replicate is, by the replicate's place in the batch. */
  async sources(): Promise<(replicate: number, subject: number) => number> {
    if (this.origin.resample !== "bootstrap") return (_, subject) => subject;
    const words = new Uint32Array(await this.workspace.read("subjects", this.batch * this.words.subjects));
    return (replicate, subject) => words[(replicate * this.subjects + subject) * this.subjectWords];
  }

  private get entries(): string[] {
    return this.origin.resample === "simulate" ? ["draw_subjects", "draw_responses"] : ["draw_subjects"];
  }

  private upload(laws: Law[]): void {
    const { frame } = this.origin;
    const [subjectColumns, rowColumns] = [columnsAt(frame, "subject"), columnsAt(frame, "row")];
    const firstComponent = (law: Law): number =>
      laws.slice(0, laws.indexOf(law)).reduce((sum, { components }) => sum + components.length, 0);
    const sources: Fields[] = [];
    const covariates: Fields[] = [];
    const cells = new Float32Array(rowsOf(frame) * (rowColumns.length + 1));
    let [row, groupRow] = [0, 0];
    for (const [group, { subjects, rows }] of frame.groups.entries()) {
      const own = subjectColumns.map(({ values: { [group]: value } }) =>
        typeof value === "number" ? { value, law: -1 } : { value: 0, law: firstComponent(value) },
      );
      const block = Array.from({ length: rows }, (_, j) => [
        ...rowColumns.map(({ rowValues }) => rowValues[groupRow + j]),
        frame.responses[groupRow + j] ?? 0,
      ]).flat();
      for (let i = 0; i < subjects; i++, row += rows) {
        sources.push({ first_row: row, rows });
        covariates.push(...own);
        cells.set(block, row * (rowColumns.length + 1));
      }
      groupRow += rows;
    }
    this.workspace.set("sources", sources);
    this.workspace.set("covariates", covariates);
    this.workspace.set("source_rows", cells);
  }
}
