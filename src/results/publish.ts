import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Assembly, TABLES } from "./assemble.ts";
import { derivedFiles } from "./derived.ts";
import { inTurn, partialIn } from "./files.ts";
import { writeManifest } from "./manifest.ts";
import { TableReader } from "./table-reader.ts";

/**
 * Writes an assembly's tables aside, and moves them into the folder when all are whole. Tables already there are
 * replaced only by ones that hold all their rows. Returns the folder that any others were moved to,
 * with their exports and their report.
 */
export async function publish(assembly: Assembly, folder: string): Promise<string | undefined> {
  const staging = partialIn(folder);
  mkdirSync(staging);
  try {
    assembly.write(staging);
    return await inTurn(folder, async () => {
      const present = TABLES.map((table) => `${table}.arrow`).filter((name) => existsSync(join(folder, name)));
      const superseded = await Promise.all(present.map((name) => isSuperseded(join(folder, name), assembly)));
      const others = present.filter((_, i) => !superseded[i]);
      const archive = others.length > 0 ? newArchive(folder) : undefined;
      for (const name of archive ? [...others, ...derivedFiles(folder)] : []) {
        mkdirSync(dirname(join(archive as string, name)), { recursive: true });
        renameSync(join(folder, name), join(archive as string, name));
      }
      for (const table of assembly.tables) renameSync(join(staging, `${table}.arrow`), join(folder, `${table}.arrow`));
      writeManifest(folder, assembly.manifest);
      return archive;
    });
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

async function isSuperseded(file: string, { manifest, rows }: Assembly): Promise<boolean> {
  const table = await TableReader.open(file).catch(() => undefined);
  return table?.note("manifest") === manifest.id && Number(table.note("rows")) <= rows;
}

function newArchive(folder: string): string {
  for (let number = 1; ; number++) {
    const archive = join(folder, "previous", `${number}`);
    if (mkdirSync(archive, { recursive: true })) return archive;
  }
}
