import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { RecordLayout } from "./records.ts";
import { parseModule } from "./wgsl/parse.ts";
import type { Module, SourceFile, Variable } from "./wgsl/syntax.ts";

const resolve = createRequire(import.meta.url).resolve;
const loaded = new Map<string, SourceFile>();
const shaders = new Map<string, Shader>();

/** Files under shaders/, the files that their `// Uses` lines name, and the code generated for one study. */
export class Shader {
  readonly files: SourceFile[];
  readonly module: Module;
  private readonly layouts = new Map<string, RecordLayout>();

  /** Equal arguments give the same object, so that engines compile it once. */
  static of(names: string[], generated = ""): Shader {
    const key = `${names}\n${generated}`;
    const shader = shaders.get(key) ?? new Shader(names, generated);
    shaders.set(key, shader);
    return shader;
  }

  private constructor(names: string[], generated: string) {
    this.files = withFiles([{ name: "generated", text: generated }], names);
    this.module = parseModule(this.files);
  }

  layoutOf(binding: string): RecordLayout {
    const layout = this.layouts.get(binding) ?? new RecordLayout(this.module, binding);
    this.layouts.set(binding, layout);
    return layout;
  }

  /** The bindings that an entry point can reach. */
  bindingsOf(entry: string): Variable[] {
    const [functions, names] = [new Set([entry]), new Set<string>()];
    for (const name of functions) {
      const declaration = this.module.get(name);
      if (declaration?.kind !== "fn") continue;
      for (const callee of declaration.mentions.calls) functions.add(callee);
      for (const used of declaration.mentions.names) names.add(used);
    }
    const used = [...names].map((name) => this.module.get(name));
    return used.filter((each): each is Variable => each?.kind === "var" && each.attributes.has("binding"));
  }
}

/** Adds the named files, and those that they use, unless they are there already. */
export function withFiles(files: SourceFile[], names: string[]): SourceFile[] {
  const all = new Map(files.map((file) => [file.name, file]));
  const wanted = new Set(names);
  for (const name of wanted) {
    const file = loaded.get(name) ?? { name, text: readFileSync(resolve(`#shaders/${name}`), "utf8") };
    loaded.set(name, file);
    all.set(name, file);
    for (const used of /^\/\/ Uses (.*)$/m.exec(file.text)?.[1].match(/[\w/-]+\.wgsl/g) ?? []) wanted.add(used);
  }
  return [...all.values()];
}

/** A number as a WGSL expression of type f32. */
export function floatLiteral(value: number): string {
  return value < 0 ? `(${value.toExponential()}f)` : `${value.toExponential()}f`;
}

/** Remembers one compiled kernel for each shader and entry point. */
export function compilingOnce<T>(compile: (shader: Shader, entry: string) => T): (shader: Shader, entry: string) => T {
  const compiled = new Map<Shader, Map<string, T>>();
  return (shader, entry) => {
    const entries = compiled.get(shader) ?? new Map<string, T>();
    const kernel = entries.get(entry) ?? compile(shader, entry);
    compiled.set(shader, entries.set(entry, kernel));
    return kernel;
  };
}

type Constant = number | boolean;

const literal = (value: Constant): string => (typeof value === "number" ? `${value}u` : `${value}`);

/** WGSL has no empty array, so an empty list gets one unused item. */
export function constants(values: Record<string, Constant | Constant[]>): string {
  const spell = (value: Constant | Constant[]): string =>
    Array.isArray(value) ? `array(${value.map(literal).join(", ") || "0u"})` : literal(value);
  return Object.entries(values)
    .map(([name, value]) => `const ${name} = ${spell(value)};\n`)
    .join("");
}

/** Where each field of a flat record starts, for the host and, as the constants FIELD_AT and NAME_WORDS, for a shader. */
export class WordLayout<Field extends string> {
  readonly at = {} as Record<Field, number>;
  readonly words: number = 0;

  constructor(
    private readonly name: string,
    sizes: Record<Field, number>,
  ) {
    for (const field of Object.keys(sizes) as Field[]) {
      this.at[field] = this.words;
      this.words += sizes[field];
    }
  }

  toString(): string {
    const starts = Object.entries<number>(this.at).map(([field, start]) => [`${field}_AT`, start]);
    return constants({ ...Object.fromEntries(starts), [`${this.name}_WORDS`]: this.words });
  }
}
