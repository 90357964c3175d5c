import { remembered } from "../../collections.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Fields } from "../../engine/records.ts";
import { Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import { shortest } from "../../maths/shortest.ts";
import type { Law } from "../../models/laws/law.ts";
import { locate } from "../../models/nlme/centres.ts";
import { modelCode } from "../../models/nlme/code.ts";
import type { Frame } from "../../models/nlme/frame.ts";
import { type Column, columnsAt, rowLength, rowsOf } from "../../models/nlme/frame.ts";
import type { Model } from "../../models/nlme/model.ts";
import { courseFiles } from "../../models/nlme/odes/course-code.ts";
import type { Field } from "../../models/nlme/row.ts";
import { placeOf } from "../../models/nlme/row.ts";
import { scalesOf } from "../../models/nlme/scales.ts";
import type { ModelSettings } from "../../models/nlme/schema.ts";
import type { DataSets, Slot, Source } from "../source.ts";
import type { DataSettings } from "./schema.ts";

export interface NlmeDesign {
  frame: Frame;
  subjects: number;
  resample: "none" | "bootstrap" | "simulate";
  /** What is subtracted from each response as the kernels store it. */
  responseCentres: number[];
  /** The study's model as written, which methods start from, and the names of its random effects. */
  model: ModelSettings;
  effects: string[];
  /** What the study calls the columns of its data. */
  names: DataSettings;
}

export interface NlmeSource extends Source<NlmeDesign> {
  /** The model that simulates. */
  model: Model;
  /** For each random effect, its standardised law where that is not normal. */
  shapes: (Law | undefined)[];
  key: Uint32Array;
}

/** The status of a replicate that has no data. */
export const UNSIMULATED = "prediction undefined in simulation";

const NO_LIMIT = 1e38;

const uncentred = (value: number, centre: number): number => (centre === 0 ? value : shortest(value) + centre);

const firstComponent = (laws: Law[], law: Law): number =>
  laws.slice(0, laws.indexOf(law)).reduce((sum, { components }) => sum + components.length, 0);

/** One replicate's subjects and rows. */
export interface Observed {
  /** For each subject: which of the frame's it is, and where its rows start. */
  originals: Uint32Array;
  firstRows: Uint32Array;
  /** For each row: its index in the frame's fields, its response or NaN, and its censoring. */
  frameRows: Uint32Array;
  y: Float64Array;
  censoring: Int32Array;
  valueAt(column: Column, subject: number, row: number): number;
}

/** Drives shaders/sources/nlme/simulate.wgsl. Its workspace lends each batch's data to the methods. */
export class NlmeData implements DataSets {
  readonly workspace: Workspace;
  readonly design: NlmeDesign;
  readonly words: Record<string, number>;
  private readonly entries: string[];
  private readonly given = new WeakMap<Model, Fields>();
  slots: Slot<NlmeSource>[] = [];
  private subjectWords?: ArrayBuffer;

  constructor(
    readonly engine: Engine,
    { design, model, shapes }: NlmeSource,
  ) {
    const { frame, subjects, resample, responseCentres } = design;
    const drawn = columnsAt(frame, "subject").flatMap(({ values }) =>
      values.filter((value) => typeof value !== "number"),
    );
    const laws = [...new Set([...drawn, ...shapes.flatMap((shape) => shape ?? [])])];
    const supplied = {
      ...modelCode(model, frame),
      DRAWS_COVARIATES: drawn.length > 0,
      SHAPE_OF: shapes.map((shape) => (shape ? firstComponent(laws, shape) + 1 : 0)),
      HAS_RARE_FAMILIES: laws.some((law) => law.hasRareFamily),
    };
    const workspace = new Workspace(engine, Shader.of(["sources/nlme/simulate.wgsl", ...courseFiles(model)], supplied));
    this.workspace = workspace;
    this.design = design;
    this.entries = resample === "simulate" ? ["draw_subjects", "draw_responses"] : ["draw_subjects"];
    const simulated_rows = resample === "simulate" ? rowsOf(frame) : 0;
    this.words = workspace.wordsOf({ subjects, responses: simulated_rows });
    workspace.set("sizes", { subjects, bootstrap: Number(resample === "bootstrap"), simulated_rows });
    workspace.set(
      "components",
      laws.flatMap((law) => law.records()),
    );
    const limits = model.responses.map(({ lloq = -NO_LIMIT, uloq = NO_LIMIT }, r) =>
      [lloq, uloq].map((limit) => limit - responseCentres[r]),
    );
    workspace.set(
      "limits",
      limits.map((pair) => ({ limits: pair })),
    );
    this.upload(laws);
  }

  prepare(): Promise<void> {
    return this.workspace.prepare(this.entries);
  }

  async draw(slots: Slot<Source>[]): Promise<void> {
    const { workspace } = this;
    this.slots = slots as Slot<NlmeSource>[];
    this.subjectWords = undefined;
    this.setSlots(
      workspace,
      this.slots.map(({ scenario }) => scenario.model),
    );
    workspace.reserveFor(slots.length, this.words);
    for (const entry of this.entries) await workspace.dispatchOver(entry, this.design.subjects, slots.length);
  }

  release(): void {
    this.workspace.release();
  }

  /** Gives a workspace the batch's `slots`, with the numbers of each one's own model. */
  setSlots(workspace: Workspace, models: Model[]): void {
    const givenOf = (model: Model): Fields =>
      remembered(this.given, model, () => scalesOf(model).given(this.design.responseCentres));
    workspace.set(
      "slots",
      this.slots.map(({ scenario: { key }, replicate }, place) => ({ key, replicate, ...givenOf(models[place]) })),
    );
  }

  /** Which of the frame's subjects each subject of a slot is. */
  async originals(): Promise<(place: number, subject: number) => number> {
    const { resample, subjects } = this.design;
    if (resample !== "bootstrap") return (_, subject) => subject;
    const { original } = await this.workspace.readRecords("subjects", this.slots.length * subjects);
    return (place, subject) => original[place * subjects + subject];
  }

  /** The user's name for each subject of a slot. */
  async subjectNames(): Promise<(place: number) => string[]> {
    const { frame, subjects } = this.design;
    const originalOf = await this.originals();
    return (place) => Array.from({ length: subjects }, (_, subject) => frame.subjectName(originalOf(place, subject)));
  }

  /** One slot's data. */
  async observed(place: number): Promise<Observed> {
    const { workspace, design } = this;
    const { subjects, frame } = design;
    const { words: subjectWords, at } = workspace.layout("subjects");
    this.subjectWords ??= await workspace.read("subjects", this.slots.length * this.words.subjects);
    const words = this.subjectWords;
    const [codes, values] = [Uint32Array, Float32Array].map((View) => new View(words, 4 * place * this.words.subjects));
    const originals = new Uint32Array(subjects).map((_, i) => codes[i * subjectWords + at.original]);
    let start = 0;
    const groupRows = frame.groups.flatMap(({ subjects, rows }) => {
      start += rows;
      return Array<[number, number]>(subjects).fill([start - rows, rows]);
    });
    const firstRows = new Uint32Array(subjects + 1);
    for (const [i, original] of originals.entries()) firstRows[i + 1] = firstRows[i] + groupRows[original][1];
    const rows = firstRows[subjects];
    const frameRows = new Uint32Array(rows);
    for (const [i, original] of originals.entries())
      for (let j = 0; j < groupRows[original][1]; j++) frameRows[firstRows[i] + j] = groupRows[original][0] + j;

    workspace.set("first_rows", firstRows);
    workspace.set("listed", Uint32Array.of(place));
    workspace.reserve("observations", 2 * rows);
    await workspace.dispatchOver("list_observations", subjects);
    const pairs = await workspace.readFloats("observations", 2 * rows);
    return {
      ...{ originals, firstRows, frameRows },
      y: new Float64Array(rows).map((_, row) =>
        pairs[2 * row] < -NO_LIMIT ? Number.NaN : uncentred(pairs[2 * row], this.responseCentreAt(frameRows[row])),
      ),
      censoring: new Int32Array(rows).map((_, row) => pairs[2 * row + 1]),
      valueAt: (column, subject, row) =>
        column.level === "row"
          ? column.rowValues[frameRows[row]]
          : shortest(values[subject * subjectWords + at.columns + column.index]) + locate(column).stored,
    };
  }

  /** The random parameters and the predictions that gave the responses which `observed` has just listed. */
  async truths(
    place: number,
    { frameRows }: Observed,
  ): Promise<{ parameters: Map<string, Float64Array>; predictions: Float64Array }> {
    const { workspace, design } = this;
    const { effects, parameters, recentring } = this.slots[place].scenario.model;
    const rows = frameRows.length;
    workspace.reserve("truths", rows + effects * design.subjects);
    await workspace.dispatchOver("list_truths", design.subjects);
    const values = await workspace.readFloats("truths", rows + effects * design.subjects);
    const at = (index: number, centre: number): number =>
      values[index] < -NO_LIMIT ? Number.NaN : shortest(values[index]) + centre;
    const columns = parameters.slice(0, effects).map(({ name, distribution }, p) => {
      const origin = distribution === "normal" ? (recentring.outward?.[p].at(-1) ?? 0) : 0;
      return [name, new Float64Array(design.subjects).map((_, i) => at(rows + i * effects + p, origin))] as const;
    });
    return {
      parameters: new Map(columns),
      predictions: Float64Array.from(frameRows, (frameRow, row) => at(row, this.responseCentreAt(frameRow))),
    };
  }

  private responseCentreAt(frameRow: number): number {
    const { frame, responseCentres } = this.design;
    return responseCentres[(frame.fields.kind?.[frameRow] ?? 1) - 1] ?? 0;
  }

  private upload(laws: Law[]): void {
    const { frame } = this.design;
    const [subjectColumns, rowColumns] = [columnsAt(frame, "subject"), columnsAt(frame, "row")];
    const length = rowLength(frame);
    const stored = rowColumns.map(({ rowValues }) => rowValues);
    const columnOf = (field: Field): number => rowColumns.length + placeOf(field);
    for (const [field, values] of Object.entries(frame.fields)) stored[columnOf(field as Field)] = values;
    const [response, kind] = [columnOf("y"), columnOf("kind")];
    const [rowCentres, subjectCentres] = [rowColumns, subjectColumns].map((list) =>
      list.map((each) => locate(each).stored),
    );
    const originals = new Uint32Array(2 * this.design.subjects);
    // Each `Covariate` is a float and an integer.
    const values = new Float32Array(2 * this.design.subjects * subjectColumns.length);
    const lawCodes = new Int32Array(values.buffer);
    const cells = new Float32Array(rowsOf(frame) * length);
    let [subject, row, groupRow] = [0, 0, 0];
    for (const [group, { subjects, rows }] of frame.groups.entries()) {
      const first = row;
      for (let c = 0; c < length; c++) {
        for (let j = 0; j < rows; j++) {
          const centre = c === response ? this.responseCentreAt(groupRow + j) : (rowCentres[c] ?? 0);
          cells[(first + j) * length + c] = (stored[c]?.[groupRow + j] ?? Number(c === kind)) - centre;
        }
      }
      for (let i = 0; i < subjects; i++, subject++, row += rows) {
        [originals[2 * subject], originals[2 * subject + 1]] = [row, rows];
        if (i > 0) cells.copyWithin(row * length, first * length, (first + rows) * length);
        for (const [c, column] of subjectColumns.entries()) {
          const value = column.values[group];
          const at = 2 * (subject * subjectColumns.length + c);
          [values[at], lawCodes[at + 1]] =
            typeof value === "number" ? [value - subjectCentres[c], -1] : [0, firstComponent(laws, value)];
        }
      }
      groupRow += rows;
    }
    this.workspace.set("originals", originals);
    this.workspace.set("covariates", values);
    this.workspace.set("original_rows", cells);
  }
}
