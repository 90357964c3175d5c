import { Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import { type Bookmark, type Outcome, statusCode } from "../family.ts";
import { courseFiles } from "./course-code.ts";
import type { Dataset } from "./dataset.ts";
import { FAULTS, type Fault } from "./faults.ts";
import { rowLength, rowsOf } from "./frame.ts";
import { modelCode, recordLayout } from "./generate.ts";
import type { Model } from "./model.ts";
import { Scales } from "./scales.ts";

/** The units that one workgroup takes where a replicate is split. */
const SEGMENT_UNITS = 128;
/** It takes fewer where it could not make this many steps of each in one dispatch. */
const SEGMENT_STEPS = 16;
/** How long one workgroup may run in a dispatch. */
export const WORKGROUP_SECONDS = 0.1;

/** One method's running state, for the driver of a batch. */
export interface Runner {
  /** The words that one replicate takes in each binding, at most. */
  words: Record<string, number>;
  dispatches: number;
  prepare(): Promise<void>;
  run(replicates: Uint32Array, onProgress: (fraction: number) => void, bookmark?: Bookmark): Promise<Outcome>;
  release(): void;
}

/** The kernels that work on some units. */
export interface Kernels {
  chains: number;
  files: string[];
  code: string;
  /** The words of each field that they keep in a unit's record. */
  state: Record<string, number>;
  /** Operations for one step of an average unit. */
  stepWork: number;
}

/** The chains of one method, laid out as in shaders/nlme/units.wgsl. */
export class Units {
  readonly workspace: Workspace;
  readonly scales: Scales;
  readonly chains: number;
  readonly tiles: number;
  readonly segments: number;
  readonly segmentTiles: number;
  readonly words: Record<string, number>;
  /** The rows of the longest subject over those of an average one. */
  private readonly heaviest: number;

  constructor(
    readonly dataset: Dataset,
    readonly model: Model,
    { chains, files, code, state, stepWork }: Kernels,
  ) {
    this.chains = chains;
    const { frame, responseCentres } = dataset.origin;
    const { engine } = dataset.workspace;
    const record = recordLayout(model, frame, state);
    this.workspace = new Workspace(
      engine,
      Shader.of([...files, ...courseFiles(model)], modelCode(model, frame) + record + code),
      dataset.workspace,
    );
    this.scales = new Scales(model);
    const { starts, longest } = this.tilesOf(engine.lanes);
    this.tiles = starts.length - 1;
    const tile_rows = starts[this.tiles];
    this.heaviest = (longest * dataset.subjects) / rowsOf(frame);
    const segment_tiles = Math.min(Math.ceil(SEGMENT_UNITS / engine.lanes), this.affordable(SEGMENT_STEPS * stepWork));
    this.segmentTiles = segment_tiles;
    this.segments = Math.ceil(this.tiles / segment_tiles);
    this.words = {
      cells: tile_rows * rowLength(frame) * engine.lanes,
      records: this.tiles * record.words * engine.lanes,
      faults: 3 * this.segments,
    };
    this.workspace.set("given", this.scales.given(responseCentres));
    this.workspace.set("tiles", starts);
    this.workspace.set("shape", {
      subjects: dataset.subjects,
      chains,
      tiles: this.tiles,
      segment_tiles,
      segments: this.segments,
      tile_rows,
    });
  }

  /** How many times the longest subject can do, in one dispatch, what takes an average one so many operations. */
  affordable(work: number): number {
    return Math.max(1, Math.floor((WORKGROUP_SECONDS * this.workspace.engine.laneSpeed) / (work * this.heaviest)));
  }

  /** Takes in the dataset's batch. */
  async arrange(batch: number): Promise<void> {
    for (const [binding, words] of Object.entries(this.words)) this.workspace.reserve(binding, batch * words);
    await this.workspace.dispatch("arrange", this.segments, batch);
  }

  /** Starts the chains on the dataset's batch. Returns the first fault of each replicate that has one, by its place. */
  async start(batch: number): Promise<Map<number, Fault>> {
    const { workspace, segments, dataset } = this;
    await this.arrange(batch);
    await workspace.dispatch("start_chains", segments, batch);
    const { kind, subject, row } = await workspace.readRecords("faults", batch * segments);
    const faults = new Map<number, Fault>();
    if (!kind.some(Boolean)) return faults;
    const sourceOf = await dataset.sources();
    for (let i = 0; i < kind.length; i++) {
      const replicate = Math.floor(i / segments);
      if (kind[i] === 0 || faults.has(replicate)) continue;
      const fault = FAULTS[kind[i] - 1];
      const place = dataset.origin.frame.place(sourceOf(replicate, subject[i]), row[i]);
      faults.set(replicate, { ...fault, problem: `${place}: ${fault.problem}` });
    }
    return faults;
  }

  /** An outcome in which no replicate has failed yet. */
  outcomeFor(batch: number): Required<Outcome> {
    return { status: new Uint8Array(batch), terms: {}, kept: [], notes: new Map(), mistake: "" };
  }

  fail(outcome: Required<Outcome>, place: number, { status, problem }: Fault): void {
    // Real data would fail alike in every replicate.
    if (this.dataset.origin.resample !== "simulate") outcome.mistake ||= `${problem}.`;
    outcome.status[place] = statusCode(status);
    outcome.notes.set(place, problem);
  }

  /** The user's name for each subject of each replicate, by the replicate's place in the batch. */
  async subjectNames(): Promise<(replicate: number) => string[]> {
    const { subjects, origin } = this.dataset;
    const sourceOf = await this.dataset.sources();
    return (replicate) =>
      Array.from({ length: subjects }, (_, subject) => origin.frame.subjectName(sourceOf(replicate, subject)));
  }

  /** `starts` has where each tile's rows start, and then where the last one's end. */
  private tilesOf(lanes: number): { starts: Uint32Array; longest: number } {
    const { frame, resample } = this.dataset.origin;
    const rowsBySubject = frame.groups.flatMap(({ subjects, rows }) => Array<number>(subjects).fill(rows));
    const last = rowsBySubject.length - 1;
    const starts = new Uint32Array(Math.ceil((rowsBySubject.length * this.chains) / lanes) + 1);
    for (let tile = 1; tile < starts.length; tile++) {
      // A bootstrap may put the longest subject anywhere.
      const longest = resample === "bootstrap" ? last : Math.min(Math.floor((tile * lanes - 1) / this.chains), last);
      starts[tile] = starts[tile - 1] + rowsBySubject[longest];
    }
    return { starts, longest: rowsBySubject[last] };
  }
}
