import type { Supplied } from "../../engine/shader.ts";
import { Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import { rowLength, rowsOf } from "../../models/nlme/frame.ts";
import type { Model } from "../../models/nlme/model.ts";
import { courseFiles } from "../../models/nlme/odes/course-code.ts";
import type { NlmeData } from "../../sources/nlme/data-sets.ts";
import type { Slot } from "../../sources/source.ts";
import type { Fits } from "../fits.ts";
import { fail } from "../fits.ts";
import type { MethodPlan } from "../method.ts";
import { FAULTS, type Fault } from "./faults.ts";
import type { Fitted } from "./fitted-model.ts";
import { fittedCode } from "./fitted-model.ts";

/** The units that one workgroup takes where a slot is split. */
const SEGMENT_UNITS = 128;
/** It takes fewer where it could not make this many steps of each in one dispatch. */
const SEGMENT_STEPS = 16;
/** How long one workgroup may run in a dispatch. */
export const WORKGROUP_SECONDS = 0.1;

/** The kernels that work on some units. */
export interface Kernels {
  chains: number;
  files: string[];
  /** Beyond what the fitted model supplies. */
  supplied?: Supplied;
  /** Operations for one step of an average unit. */
  stepWork: number;
}

/** The chains of one method, laid out as in shaders/methods/conditional/units.wgsl. */
export class Units {
  readonly workspace: Workspace;
  readonly model: Model;
  /** Each slot's own, in the batch that was last taken in. */
  models: Model[] = [];
  readonly chains: number;
  readonly tiles: number;
  readonly segments: number;
  readonly segmentTiles: number;
  readonly words: Record<string, number>;
  /** The rows of the longest subject over those of an average one. */
  private readonly heaviest: number;

  constructor(
    readonly data: NlmeData,
    fitted: Fitted,
    { chains, files, supplied, stepWork }: Kernels,
  ) {
    const { frame, subjects } = data.design;
    const { engine } = data.workspace;
    const shader = Shader.of([...files, ...courseFiles(fitted.model)], {
      ...fittedCode(fitted, data.design),
      ...supplied,
    });
    this.workspace = new Workspace(engine, shader, data.workspace);
    this.model = fitted.model;
    this.chains = chains;
    const { starts, longest } = this.tilesOf(engine.lanes);
    this.tiles = starts.length - 1;
    const tile_rows = starts[this.tiles];
    this.heaviest = (longest * subjects) / rowsOf(frame);
    const segment_tiles = Math.min(Math.ceil(SEGMENT_UNITS / engine.lanes), this.affordable(SEGMENT_STEPS * stepWork));
    this.segmentTiles = segment_tiles;
    this.segments = Math.ceil(this.tiles / segment_tiles);
    this.words = {
      cells: tile_rows * rowLength(frame) * engine.lanes,
      records: this.tiles * shader.constants.RECORD_WORDS * engine.lanes,
    };
    this.workspace.set("tiles", starts);
    this.workspace.set("shape", {
      subjects,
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

  /** Takes in the data sets that were last drawn. */
  async arrange(slots: Slot<MethodPlan>[]): Promise<void> {
    this.models = slots.map(({ scenario }) => scenario.model as Model);
    this.data.setSlots(this.workspace, this.models);
    this.workspace.reserveFor(slots.length, this.words);
    await this.workspace.dispatch("arrange", this.segments, slots.length);
  }

  /** Takes them in and starts each unit. Returns the first fault of each slot that has one, by its place. */
  async start(slots: Slot<MethodPlan>[]): Promise<Map<number, Fault>> {
    const { workspace, segments, data } = this;
    await this.arrange(slots);
    workspace.reserveFor(slots.length, workspace.wordsOf({ faults: segments }));
    await workspace.dispatch("start_units", segments, slots.length);
    const { kind, subject, row } = await workspace.readRecords("faults", slots.length * segments);
    const { constants } = workspace.shader;
    const kinds = new Map(Object.entries(FAULTS).map(([name, fault]) => [constants[name], fault]));
    const faults = new Map<number, Fault>();
    if (!kind.some((code) => kinds.has(code))) return faults;
    const originalOf = await data.originals();
    for (const [i, code] of kind.entries()) {
      const [place, fault] = [Math.floor(i / segments), kinds.get(code)];
      if (!fault || faults.has(place)) continue;
      const where = data.design.frame.place(originalOf(place, subject[i]), row[i]);
      faults.set(place, { ...fault, problem: `${where}: ${fault.problem}` });
    }
    return faults;
  }

  fail(fits: Fits, place: number, { status = "likelihood undefined at the start", problem }: Fault): void {
    // Real data would fail alike in every replicate.
    if (this.data.design.resample !== "simulate") fits.mistake ||= `${problem}.`;
    fail(fits, place, status, problem);
  }

  /** `starts` has where each tile's rows start, and then where the last one's end. */
  private tilesOf(lanes: number): { starts: Uint32Array; longest: number } {
    const { frame, resample } = this.data.design;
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
