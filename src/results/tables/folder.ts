import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError, suggestion } from "../../errors.ts";
import { checkFormat, DamagedManifest, keysOf, type Manifest, readManifest } from "../store/manifest.ts";
import { Store } from "../store/store.ts";
import { Assembly, stampOf, TABLES, type TableName } from "./assemble.ts";
import { type Delivery, deliver } from "./own-files.ts";
import { TableReader } from "./table-reader.ts";

let scratch: string | undefined;

/** A directory that goes when the process ends. */
function temporaryDirectory(): string {
  if (!scratch) {
    const root = mkdtempSync(join(tmpdir(), "ranef-"));
    process.once("exit", () => rmSync(root, { recursive: true, force: true }));
    scratch = root;
  }
  return mkdtempSync(join(scratch, "tables-"));
}

/** The stamp of one of a directory's tables. Undefined where that is absent, damaged or not ranef's. */
export async function stampIn(directory: string, table: TableName = "summary"): Promise<string | undefined> {
  const reader = await TableReader.open(join(directory, `${table}.arrow`)).catch(() => undefined);
  return reader?.note("format") ? stampOf(reader.schema.metadata) : undefined;
}

interface Moment {
  tables: TableName[];
  stamp: string;
  /** That of the folder's own files, where they were others. */
  olderStamp?: string;
  assembly?: Assembly;
  /** Whether the folder's own files had every row that its store had. */
  isAssembled?: boolean;
  /** When a chunk was last written, as a time stamp. */
  lastWritten?: number;
  /** What is wrong with the folder, though its tables can be read. */
  fault?: string;
}

/**
 * The tables of a result folder at one moment. Where its files are not those, because the store is ahead of them or a
 * later run has replaced them, they are built aside from the store.
 */
export class ResultFolder {
  private readonly built = new Map<string, string>();

  private constructor(
    readonly path: string,
    readonly moment: Moment,
  ) {}

  get tables(): TableName[] {
    return this.moment.tables;
  }

  /** For what a run has just published, if anything. */
  static published(path: string, assembly?: Assembly): ResultFolder {
    return new ResultFolder(path, { tables: assembly?.tables ?? [], stamp: stampOf(assembly?.metadata), assembly });
  }

  static async open(path: string): Promise<ResultFolder> {
    let manifest: Manifest | undefined;
    try {
      manifest = readManifest(path);
    } catch (error) {
      if (error instanceof DamagedManifest && (await stampIn(path))) return ResultFolder.fromFiles(path, error.message);
      throw error;
    }
    if (!manifest) return ResultFolder.fromFiles(path);
    const store = new Store(path, keysOf(manifest));
    const assembly = new Assembly(manifest, store);
    const { tables } = assembly;
    const readers = await Promise.all(
      tables.map((table) => TableReader.open(join(path, `${table}.arrow`)).catch(() => undefined)),
    );
    const areOurs = readers.every((reader) => reader?.note("manifest") === manifest.id);
    // Tables outlive the chunks that they were made from.
    if (areOurs && readers.every((reader) => Number(reader?.note("rows")) > assembly.rows))
      return ResultFolder.fromFiles(path);
    const isAssembled = areOurs && readers.every((reader) => reader?.note("contents") === assembly.contents);
    const olderStamp = stampOf(readers[tables.indexOf("summary")]?.schema.metadata);
    const stamp = isAssembled ? olderStamp : assembly.stamp;
    return new ResultFolder(path, { tables, stamp, olderStamp, assembly, isAssembled, lastWritten: store.lastWritten });
  }

  private static async fromFiles(path: string, fault?: string): Promise<ResultFolder> {
    const file = join(path, "summary.arrow");
    const summary = existsSync(file) ? await TableReader.open(file) : undefined;
    if (!summary?.note("format"))
      throw new InputError(`${path} ${existsSync(path) ? "holds no results of ranef" : "does not exist"}.`);
    const stamp = stampOf(summary.schema.metadata);
    const stamps = await Promise.all(TABLES.map((table) => stampIn(path, table)));
    return new ResultFolder(path, { tables: TABLES.filter((_, i) => stamps[i] === stamp), stamp, fault });
  }

  /** Writes files that are made from these tables, but never beside other tables that they would pass for. */
  async derive(directory: string, { names, write, prepare }: Omit<Delivery, "of">): Promise<void> {
    const { stamp, olderStamp } = this.moment;
    await deliver(directory, {
      ...{ names, write, of: stamp },
      async prepare(own) {
        if (![undefined, stamp, olderStamp].includes(await stampIn(directory)))
          throw new InputError(
            `${directory} holds newer or other tables than these. Write to another folder, or start again from those.`,
          );
        own.checkFree(names);
        await prepare?.(own);
      },
    });
  }

  async reader(table: string): Promise<TableReader> {
    const { path, built } = this;
    const { assembly, stamp } = this.moment;
    if (!this.tables.includes(table as TableName))
      throw new InputError(`${path} has no table "${table}".${suggestion(table, this.tables)}`);
    if (assembly?.rows === 0 && table !== "outcomes") {
      const others = existsSync(join(path, "summary.arrow")) ? " Its .arrow files are those of an earlier study." : "";
      throw new InputError(`The study that last started in ${path} has no finished replicate yet.${others}`);
    }
    if (!built.has(table)) {
      const opening = TableReader.open(join(path, `${table}.arrow`));
      const reader = await (assembly ? opening.catch(() => undefined) : opening);
      checkFormat(Number(reader?.note("format")), path);
      if (reader && stampOf(reader.schema.metadata) === stamp) return reader;
      if (!assembly) throw new InputError(`The tables in ${path} have changed since they were opened.`);
      const directory = temporaryDirectory();
      assembly.write(directory, [table as TableName]);
      built.set(table, directory);
    }
    return TableReader.open(join(built.get(table) as string, `${table}.arrow`));
  }
}
