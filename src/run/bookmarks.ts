/** The state of long fits under way, as docs/format.md specifies it. */

import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { digest } from "../digest.ts";
import type { Workspace } from "../engine/workspace.ts";
import { writeAtomically } from "../files.ts";
import type { Bookmark } from "../methods/method.ts";
import type { Checkpoints } from "../results/store/checkpoints.ts";
import type { StoredMethod } from "../results/store/manifest.ts";
import type { Span } from "../results/store/spans.ts";

const NAME = /^([\da-f]{32})-(\d+)-(\d+)-[\da-f]{32}\.state$/;
/** Saving takes at most this share of a fit's time. */
const SAVING_SHARE = 0.02;
/** A GPU only queues a dispatch. The host waits for it about this often, and first after so many dispatches. */
const [QUEUE_MS, FIRST_QUEUE] = [250, 8];

type Saved = Record<string, { position: unknown; contents: Record<string, Uint8Array> }>;

/** Saves the methods that take longer than a checkpoint's interval over one batch, and lets a later run go on with them. */
export class Bookmarks {
  /** The files by their method's key. */
  private readonly files = new Map<string, Map<string, Span>>();

  constructor(
    private readonly directory: string,
    private readonly checkpoints: Checkpoints,
    private readonly signal?: AbortSignal,
  ) {
    for (const name of readdirSync(directory)) this.list(name);
  }

  /** How much of a span a batch should take: what was saved if that is at most `most`, or else no saved replicate. */
  sizeOfBatch(methods: StoredMethod[], [first, end]: Span, wanted: number, most: number): number {
    const saved = methods.flatMap((method) =>
      [...(this.files.get(method.key) ?? [])].flatMap(([name, span]) =>
        name === this.nameOf(method, span) ? [span] : [],
      ),
    );
    const same = saved.find(([from, to]) => from === first && to <= end && to - from < most);
    const ends = same
      ? [same[1] + 1]
      : [end + 1, first + wanted, ...saved.map(([from]) => from).filter((from) => from > first)];
    return Math.min(...ends) - first;
  }

  /** `begun` is when the batch began. */
  open(method: StoredMethod, span: Span, begun: number): Bookmark & { isResumed: boolean } {
    const { interval } = this.checkpoints;
    const name = this.files.has(method.key) ? this.nameOf(method, span) : undefined;
    const saved = name ? this.read(name) : undefined;
    const stages: { stage: string; workspace: Workspace; bindings: string[]; position: unknown }[] = [];
    let due = begun + interval;
    let [queued, longestQueue, waited] = [0, FIRST_QUEUE, performance.now()];
    return {
      isResumed: Boolean(saved),
      resume: <T>(stage: string, workspace: Workspace, bindings: string[], start: T): T => {
        const { position = start, contents = {} } = saved?.[stage] ?? {};
        for (const [binding, bytes] of Object.entries(contents)) workspace.set(binding, bytes);
        stages.push({ stage, workspace, bindings, position });
        return position as T;
      },
      mark: async (): Promise<void> => {
        if (++queued >= longestQueue) {
          const { workspace, bindings } = stages[stages.length - 1];
          await workspace.read(bindings[0], 1);
          longestQueue = queued * Math.min(QUEUE_MS / (performance.now() - waited), FIRST_QUEUE);
          [queued, waited] = [0, performance.now()];
        }
        const now = performance.now();
        const isLong = saved || now > begun + interval;
        if (now < due && !(isLong && this.signal?.aborted)) return;
        const state: Saved = {};
        for (const { stage, workspace, bindings, position } of stages)
          state[stage] = { position, contents: await workspace.contents(bindings) };
        const read = performance.now();
        this.write(this.nameOf(method, span), state);
        due = performance.now() + Math.max(interval, (performance.now() - read) / SAVING_SHARE);
      },
    };
  }

  /** Removes the states that a method's fits have overtaken, once that is on disk. */
  close({ key }: StoredMethod, [first, last]: Span): void {
    for (const [name, [from, to]] of this.files.get(key) ?? []) {
      if (to < first || from > last) continue;
      this.checkpoints.write();
      rmSync(join(this.directory, name), { force: true });
      this.files.get(key)?.delete(name);
    }
  }

  /** A search is replayed, which needs the host's arithmetic to be the same too. */
  private nameOf({ key, kept }: StoredMethod, [first, last]: Span): string {
    return `${key}-${first}-${last}-${digest(JSON.stringify([kept, this.checkpoints.device, process.versions.v8]))}.state`;
  }

  private list(name: string): void {
    const [, key, first, last] = NAME.exec(name) ?? [];
    if (key) this.files.set(key, (this.files.get(key) ?? new Map()).set(name, [Number(first), Number(last)]));
  }

  private write(name: string, state: Saved): void {
    // The methods before this one go to disk first, or they would be computed again.
    this.checkpoints.write();
    const bytes = serialize(state);
    writeAtomically(
      this.directory,
      name,
      Buffer.concat([Buffer.from(Uint32Array.of(crc32(bytes)).buffer), bytes]),
      false,
    );
    this.list(name);
  }

  /** Undefined where it is missing or damaged. */
  private read(name: string): Saved | undefined {
    try {
      const bytes = readFileSync(join(this.directory, name));
      return bytes.readUInt32LE() === crc32(bytes.subarray(4)) ? deserialize(bytes.subarray(4)) : undefined;
    } catch {
      return undefined;
    }
  }
}
