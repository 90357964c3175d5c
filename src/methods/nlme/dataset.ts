import type { Engine } from "../../engine/engine.ts";
import { constants, Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import { shortest } from "../family.ts";
import type { Law } from "../laws/law.ts";
import { locate } from "./centres.ts";
import { courseFiles } from "./course-code.ts";
import { type Column, columnsAt, FIELDS, rowLength, rowsOf, subjectsOf } from "./frame.ts";
import { modelCode } from "./generate.ts";
import type { Origin } from "./origin.ts";
import { Scales } from "./scales.ts";

const NO_LIMIT = 1e38;

const uncentred = (value: number, centre: number): number => (centre === 0 ? value : shortest(value) + centre);

/** One replicate's subjects and rows. */
export interface Observed {
  /** For each subject: which of the frame's it is, and where its rows start. */
  sources: Uint32Array;
  firstRows: Uint32Array;
  /** For each row: its index in the frame's fields, its response or NaN, and its censoring. */
  frameRows: Uint32Array;
  y: Float64Array;
  censoring: Int32Array;
  valueAt(column: Column, subject: number, row: number): number;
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
    const { frame, model, resample, key, responseCentres } = origin;
    const laws = [
      ...new Set(
        columnsAt(frame, "subject").flatMap(({ values }) => values.filter((value) => typeof value !== "number")),
      ),
    ];
    const workspace = new Workspace(
      engine,
      Shader.of(
        ["nlme/simulate.wgsl", ...courseFiles(model)],
        modelCode(model, frame) + constants({ DRAWS_COVARIATES: laws.length > 0 }),
      ),
    );
    this.workspace = workspace;
    this.subjects = subjectsOf(frame);
    const simulated_rows = resample === "simulate" ? rowsOf(frame) : 0;
    this.subjectWords = 1 + Math.max(1, columnsAt(frame, "subject").length);
    this.words = { subjects: this.subjects * this.subjectWords, responses: simulated_rows };
    workspace.set("key", key);
    workspace.set("given", new Scales(model).given(responseCentres));
    workspace.set("sizes", { subjects: this.subjects, bootstrap: Number(resample === "bootstrap"), simulated_rows });
    workspace.set(
      "components",
      laws.flatMap((law) => law.records()),
    );
    workspace.set(
      "limits",
      Float32Array.from(
        model.responses.flatMap(({ lloq = -NO_LIMIT, uloq = NO_LIMIT }, r) => [
          lloq - responseCentres[r],
          uloq - responseCentres[r],
          0,
          0,
        ]),
      ),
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

  /** One replicate's data, by its place in the batch. */
  async observed(place: number): Promise<Observed> {
    const { workspace, subjects, subjectWords, origin } = this;
    const words = await workspace.read("subjects", (place + 1) * this.words.subjects);
    const [codes, values] = [Uint32Array, Float32Array].map((View) => new View(words, 4 * place * this.words.subjects));
    const sources = new Uint32Array(subjects).map((_, i) => codes[i * subjectWords]);
    let start = 0;
    const groupRows = origin.frame.groups.flatMap(({ subjects, rows }) => {
      start += rows;
      return Array<[number, number]>(subjects).fill([start - rows, rows]);
    });
    const firstRows = new Uint32Array(subjects + 1);
    for (const [i, source] of sources.entries()) firstRows[i + 1] = firstRows[i] + groupRows[source][1];
    const rows = firstRows[subjects];
    const frameRows = new Uint32Array(rows);
    for (const [i, source] of sources.entries())
      for (let j = 0; j < groupRows[source][1]; j++) frameRows[firstRows[i] + j] = groupRows[source][0] + j;

    workspace.set("first_rows", firstRows);
    workspace.set("listed", Uint32Array.of(place));
    workspace.reserve("observations", 2 * rows);
    await workspace.dispatch("list_observations", Math.ceil(subjects / workspace.engine.lanes));
    const pairs = new Float32Array(await workspace.read("observations", 2 * rows));
    return {
      ...{ sources, firstRows, frameRows },
      y: new Float64Array(rows).map((_, row) =>
        pairs[2 * row] < -NO_LIMIT ? Number.NaN : uncentred(pairs[2 * row], this.responseCentreAt(frameRows[row])),
      ),
      censoring: new Int32Array(rows).map((_, row) => pairs[2 * row + 1]),
      valueAt: (column, subject, row) =>
        column.level === "row"
          ? column.rowValues[frameRows[row]]
          : shortest(values[subject * subjectWords + 1 + column.index]) + locate(column).stored,
    };
  }

  private responseCentreAt(frameRow: number): number {
    const { frame, responseCentres } = this.origin;
    return responseCentres[(frame.fields.kind?.[frameRow] ?? 1) - 1] ?? 0;
  }

  private get entries(): string[] {
    return this.origin.resample === "simulate" ? ["draw_subjects", "draw_responses"] : ["draw_subjects"];
  }

  private upload(laws: Law[]): void {
    const { frame } = this.origin;
    const [subjectColumns, rowColumns] = [columnsAt(frame, "subject"), columnsAt(frame, "row")];
    const firstComponent = (law: Law): number =>
      laws.slice(0, laws.indexOf(law)).reduce((sum, { components }) => sum + components.length, 0);
    const length = rowLength(frame);
    const stored = [...rowColumns.map(({ rowValues }) => rowValues), ...FIELDS.map((field) => frame.fields[field])];
    const [rowCentres, subjectCentres] = [rowColumns, subjectColumns].map((list) =>
      list.map((each) => locate(each).stored),
    );
    const sources = new Uint32Array(2 * this.subjects);
    // Each `Covariate` is a float and an integer.
    const values = new Float32Array(2 * this.subjects * subjectColumns.length);
    const lawCodes = new Int32Array(values.buffer);
    const cells = new Float32Array(rowsOf(frame) * length);
    let [subject, row, groupRow] = [0, 0, 0];
    for (const [group, { subjects, rows }] of frame.groups.entries()) {
      const first = row;
      for (let c = 0; c < length; c++) {
        const usual = Number(FIELDS[c - rowColumns.length] === "kind");
        const isResponse = FIELDS[c - rowColumns.length] === "y";
        for (let j = 0; j < rows; j++) {
          const centre = isResponse ? this.responseCentreAt(groupRow + j) : (rowCentres[c] ?? 0);
          cells[(first + j) * length + c] = (stored[c]?.[groupRow + j] ?? usual) - centre;
        }
      }
      for (let i = 0; i < subjects; i++, subject++, row += rows) {
        [sources[2 * subject], sources[2 * subject + 1]] = [row, rows];
        if (i > 0) cells.copyWithin(row * length, first * length, (first + rows) * length);
        for (const [
          c,
          {
            values: { [group]: value },
          },
        ] of subjectColumns.entries()) {
          const at = 2 * (subject * subjectColumns.length + c);
          [values[at], lawCodes[at + 1]] =
            typeof value === "number" ? [value - subjectCentres[c], -1] : [0, firstComponent(value)];
        }
      }
      groupRow += rows;
    }
    this.workspace.set("sources", sources);
    this.workspace.set("covariates", values);
    this.workspace.set("source_rows", cells);
  }
}
