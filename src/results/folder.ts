import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError, suggestion } from "../errors.ts";
import { Assembly, TABLES, type TableName } from "./assemble.ts";
import { checkFormat, keysOf, readManifest } from "./manifest.ts";
import { Store } from "./store.ts";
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

/** What tells one set of tables from any other. */
const stampOf = (note: (key: string) => string | undefined): string => `${["manifest", "contents", "study"].map(note)}`;

/**
 * The tables of a result folder at one moment. Where its files are not those, because the store is ahead of them or a
 * later run has replaced them, they are built aside from the store.
 */
export class ResultFolder {
  private readonly built = new Map<string, string>();

  private constructor(
    readonly path: string,
    readonly tables: TableName[],
    private readonly stamp: string,
    private readonly assembly?: Assembly,
    /** Whether the folder's own files had every row that its store had. */
    readonly isAssembled = true,
    /** When a chunk was last written, as a time stamp. */
    readonly lastWritten = 0,
  ) {}

  /** For what a run has just published, if anything. */
  static published(path: string, assembly?: Assembly): ResultFolder {
    return new ResultFolder(
      path,
      assembly?.tables ?? [],
      stampOf((key) => assembly?.metadata.get(`ranef.${key}`)),
      assembly,
    );
  }

  static async open(path: string): Promise<ResultFolder> {
    const present = TABLES.filter((table) => existsSync(join(path, `${table}.arrow`)));
    const fromFiles = async (): Promise<ResultFolder> => {
      const summary = await TableReader.open(join(path, "summary.arrow"));
      return new ResultFolder(
        path,
        present,
        stampOf((key) => summary.note(key)),
      );
    };
    const manifest = readManifest(path);
    if (!manifest) {
      if (present.includes("summary")) return fromFiles();
      throw new InputError(`${path} ${existsSync(path) ? "holds no results of ranef" : "does not exist"}.`);
    }
    const store = new Store(path, keysOf(manifest));
    const assembly = new Assembly(manifest, store);
    const readers = await Promise.all(
      assembly.tables.map((table) => TableReader.open(join(path, `${table}.arrow`)).catch(() => undefined)),
    );
    const areOurs = readers.every((reader) => reader?.note("manifest") === manifest.id);
    // Tables outlive the chunks that they were made from.
    if (areOurs && readers.every((reader) => Number(reader?.note("rows")) > assembly.rows)) return fromFiles();
    const areCurrent = areOurs && readers.every((reader) => reader?.note("contents") === assembly.contents);
    const stamp = stampOf((key) => (areCurrent ? readers[0]?.note(key) : assembly.metadata.get(`ranef.${key}`)));
    return new ResultFolder(path, assembly.tables, stamp, assembly, areCurrent, store.lastWritten);
  }

  async reader(table: string): Promise<TableReader> {
    const { path, assembly, built } = this;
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
      if (reader && stampOf((key) => reader.note(key)) === this.stamp) return reader;
      if (!assembly) throw new InputError(`The tables in ${path} have changed since they were opened.`);
      const directory = temporaryDirectory();
      assembly.write(directory, [table as TableName]);
      built.set(table, directory);
    }
    return TableReader.open(join(built.get(table) as string, `${table}.arrow`));
  }
}
