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

/** The newest tables of a result folder. Where its store is ahead of its files, as during a run, they are built aside. */
export class ResultFolder {
  private readonly built = new Map<string, string>();

  private constructor(
    readonly path: string,
    readonly tables: TableName[],
    private readonly ahead?: Assembly,
    /** When a chunk was last written, as a time stamp. */
    readonly lastWritten = 0,
  ) {}

  /** For tables that have just been published. */
  static published(path: string, tables: TableName[]): ResultFolder {
    return new ResultFolder(path, tables);
  }

  static async open(path: string): Promise<ResultFolder> {
    const present = TABLES.filter((table) => existsSync(join(path, `${table}.arrow`)));
    const manifest = readManifest(path);
    if (!manifest) {
      if (present.includes("summary")) return new ResultFolder(path, present);
      throw new InputError(`${path} ${existsSync(path) ? "holds no results of ranef" : "does not exist"}.`);
    }
    const store = new Store(path, keysOf(manifest));
    const assembly = new Assembly(manifest, store);
    const isCurrent = async (table: TableName): Promise<boolean> => {
      const reader = await TableReader.open(join(path, `${table}.arrow`)).catch(() => undefined);
      if (reader?.note("manifest") !== manifest.id) return false;
      // Tables outlive the chunks that they were made from.
      return reader.note("contents") === assembly.contents || Number(reader.note("rows")) > assembly.rows;
    };
    const areCurrent = (await Promise.all(assembly.tables.map(isCurrent))).every(Boolean);
    return new ResultFolder(path, assembly.tables, areCurrent ? undefined : assembly, store.lastWritten);
  }

  /** Whether the folder's own files have every row that its store has. */
  get isAssembled(): boolean {
    return !this.ahead;
  }

  async reader(table: string): Promise<TableReader> {
    if (!this.tables.includes(table as TableName))
      throw new InputError(`${this.path} has no table "${table}".${suggestion(table, this.tables)}`);
    if (this.ahead && !this.built.has(table)) {
      const directory = temporaryDirectory();
      this.ahead.write(directory, [table as TableName]);
      this.built.set(table, directory);
    }
    const reader = await TableReader.open(join(this.built.get(table) ?? this.path, `${table}.arrow`));
    checkFormat(Number(reader.note("format")), this.path);
    return reader;
  }
}
