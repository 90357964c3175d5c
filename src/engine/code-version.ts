/** Digests of the code that results depend on. The build lists the code of each part: a method, a source or an engine. */

import { createRequire } from "node:module";
import { remembered } from "../collections.ts";
import { digest } from "../digest.ts";
import type { EngineName } from "./engine.ts";
import { withFiles } from "./shader.ts";

interface Part {
  /** A digest of its host code, without comments. */
  host: string;
  shaders: string[];
}

/** Without its comments and layout, which change no result. */
export const bareCode = (wgsl: string): string => wgsl.replace(/(\/\/.*|\/\*[\s\S]*?\*\/|\s)+/g, " ").trim();

const listed = (): Record<string, Part> => createRequire(import.meta.url)("#code");
const versions = new Map<string, string>();

/** Of some parts together. */
export const versionOf = (parts: string[]): string =>
  remembered(versions, `${parts}`, () => {
    const own = parts.map((part) => listed()[part]);
    const files = withFiles(
      [],
      own.flatMap(({ shaders }) => shaders),
    );
    return digest(
      JSON.stringify([own.map(({ host }) => host), files.map(({ text, overrides }) => [bareCode(text), overrides])]),
    );
  });

/** Of all that one method runs, so that mending another leaves its stored results in use. */
export const methodVersion = (type: string, model: string, engine: EngineName): string =>
  versionOf([`methods/${type}`, `sources/${model}`, `engine/${engine}`, "job"]);

export const codeVersion = (): string => versionOf(Object.keys(listed())).slice(0, 16);
