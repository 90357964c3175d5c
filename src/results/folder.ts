import { createHash } from "node:crypto";
import { createReadStream, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { InputError } from "../errors.ts";
import { KEPT_TABLES } from "../methods/family.ts";

const TABLE_FILES = ["replicates", "summary", ...KEPT_TABLES].map((table) => `${table}.arrow`);

/** Tables are written aside and moved in when all are whole. Different tables already there are never destroyed. */
export class ResultFolder {
  private readonly staging: string;

  constructor(readonly path: string) {
    try {
      mkdirSync(path, { recursive: true });
      this.staging = mkdtempSync(join(path, ".partial-"));
    } catch (error) {
      throw new InputError(`Cannot write results to ${path}: ${(error as Error).message}`);
    }
  }

  stagedFile(table: string): string {
    return join(this.staging, `${table}.arrow`);
  }

  /** Returns the folder that earlier tables were moved to, if they differ from the new ones. */
  async publish(): Promise<string | undefined> {
    const earlier = TABLE_FILES.filter((file) => existsSync(join(this.path, file)));
    const unchanged = await Promise.all(
      earlier.map((file) => sameBytes(join(this.path, file), join(this.staging, file))),
    );
    const archive = unchanged.every(Boolean) ? undefined : this.newArchive();
    if (archive) for (const file of earlier) renameSync(join(this.path, file), join(archive, file));
    for (const file of TABLE_FILES) {
      if (existsSync(join(this.staging, file))) renameSync(join(this.staging, file), join(this.path, file));
    }
    return archive;
  }

  discardStaging(): void {
    rmSync(this.staging, { recursive: true, force: true });
  }

  private newArchive(): string {
    for (let number = 1; ; number++) {
      const archive = join(this.path, "previous", `${number}`);
      if (mkdirSync(archive, { recursive: true })) return archive;
    }
  }
}

async function sameBytes(a: string, b: string): Promise<boolean> {
  if (statSync(a).size !== statSync(b, { throwIfNoEntry: false })?.size) return false;
  const digestOf = async (file: string): Promise<string> => {
    const hash = createHash("sha256").setEncoding("hex");
    await pipeline(createReadStream(file), hash);
    return hash.read();
  };
  return (await digestOf(a)) === (await digestOf(b));
}
