/** Puts a study's tables into its folder, and what they displace into previous/. */

import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../errors.ts";
import { checkDirectory, inTurn } from "../../files.ts";
import { writeManifest } from "../store/manifest.ts";
import { type Assembly, TABLES, type TableName } from "./assemble.ts";
import { stampIn } from "./folder.ts";
import { deliver, fingerprintOf, OwnFiles, type Written } from "./own-files.ts";
import { TableReader } from "./table-reader.ts";

const fileOf = (table: string): string => `${table}.arrow`;
const isTable = ({ name }: Written): boolean => name.endsWith(".arrow");

/** Stops a run before it computes what it could not publish. `inputs` are the files that its study reads. */
export async function checkRoom(folder: string, tables: TableName[], inputs: string[]): Promise<void> {
  checkDirectory(join(folder, "previous"));
  if (!existsSync(folder)) return;
  new OwnFiles(folder);
  await inTurn(folder, async () => {
    const own = new OwnFiles(folder);
    const read = inputs.map((file) => realpathSync(file));
    const isInput = (name: string): boolean => read.includes(join(realpathSync(folder), name));
    const unrecorded = await unrecordedTables(own);
    const input = [...tables.map(fileOf), ...own.files.keys(), ...unrecorded.map(({ name }) => name)].find(isInput);
    if (input)
      throw new InputError(
        `The study reads ${join(folder, input)}, which its results would displace. Write to another folder, with --out.`,
      );
    if (unrecorded.length > 0) checkNoExports(own, unrecorded, isInput);
    own.checkFree(tables.map(fileOf).filter((name) => !unrecorded.some((table) => table.name === name)));
  });
}

/**
 * Tables already there are replaced only by ones that hold all their rows. Any others move to previous/, as do all
 * exports and reports that were not made from the new tables. Returns the folder that they went to, or the first.
 */
export async function publish(assembly: Assembly, folder: string): Promise<string | undefined> {
  const [names, archives]: string[][] = [assembly.tables.map(fileOf), []];
  await deliver(folder, {
    names,
    of: assembly.stamp,
    write: (staging) => assembly.write(staging),
    async prepare(own) {
      const unrecorded = await unrecordedTables(own);
      for (const table of unrecorded) own.files.set(table.name, table);
      own.checkFree(names);
      const files = [...own.files.values()]
        .filter(({ of }) => of)
        .sort((a, b) => Number(isTable(b)) - Number(isTable(a)));
      const needsKeeping = async (file: Written): Promise<boolean> =>
        unrecorded.includes(file) ||
        (file.of !== assembly.stamp && !(isTable(file) && (await isSuperseded(join(folder, file.name), assembly))));
      const kept = await Promise.all(files.map(needsKeeping));
      for (const stamp of new Set(files.filter((_, i) => kept[i]).map(({ of }) => of))) {
        archives.push(newArchive(folder));
        own.moveTo(
          archives[archives.length - 1],
          files.filter(({ of }) => of === stamp),
        );
      }
      writeManifest(folder, assembly.manifest);
    },
  });
  return archives[0];
}

/** Where a folder has no record of its tables, their own metadata say which are one set of ranef's. */
async function unrecordedTables(own: OwnFiles): Promise<Written[]> {
  const of = own.hasRecordOf(fileOf("summary")) ? undefined : await stampIn(own.directory);
  if (!of) return [];
  const stamps = await Promise.all(TABLES.map((table) => stampIn(own.directory, table)));
  return TABLES.filter((_, i) => stamps[i] === of)
    .map(fileOf)
    .map((name) => ({ name, of, fingerprint: fingerprintOf(join(own.directory, name)) as string }));
}

/** Without a record, an export of those tables cannot be told from a file of the user's. */
function checkNoExports(own: OwnFiles, tables: Written[], isInput: (name: string) => boolean): void {
  const exports = tables.flatMap(({ name }) => ["csv", "parquet"].map((ending) => name.replace(/arrow$/, ending)));
  const doubtful = ["report.html", ...exports]
    .filter((name) => !own.files.has(name) && !isInput(name))
    .map((name) => join(own.directory, name))
    .filter(existsSync);
  if (doubtful.length > 0)
    throw new InputError(
      `${doubtful.join(", ")} would pass for the new results, and ranef moves only files that it has a record of writing. Move them away, or write to another folder.`,
    );
}

async function isSuperseded(file: string, { manifest, rows }: Assembly): Promise<boolean> {
  const table = await TableReader.open(file);
  return table.note("manifest") === manifest.id && Number(table.note("rows")) <= rows;
}

function newArchive(folder: string): string {
  for (let number = 1; ; number++) {
    const archive = join(folder, "previous", `${number}`);
    if (!fingerprintOf(archive) && mkdirSync(archive, { recursive: true })) return archive;
  }
}
