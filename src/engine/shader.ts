import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { remembered } from "../collections.ts";
import { globalsOf } from "./compiler/lower.ts";
import { parseModule } from "./compiler/parse.ts";
import type { Module, Override, SourceFile, Variable } from "./compiler/syntax.ts";
import type { Type } from "./compiler/types.ts";
import { RecordLayout } from "./records.ts";

type Constant = number | boolean | Constant[];

/** What the host gives for each `override` of a shader: a constant's value, or a function's body. */
export type Supplied = Record<string, Constant | string>;

/** As in `override P: u32;` or `override fn drift(x: f32) -> f32;`. WGSL's own overrides cannot size an array. */
const OVERRIDE = /^override (fn )?(\w+)(.*);$/gm;

const resolve = createRequire(import.meta.url).resolve;
const loaded = new Map<string, SourceFile>();
const shaders = new Map<string, Shader>();

/** Files under shaders/, the files that their `// Uses` lines name, and what the host supplies to them. */
export class Shader {
  readonly files: SourceFile[];
  readonly module: Module;
  /** The values of its scalar constants, so that the host never has to repeat one. */
  readonly constants = new Proxy<Record<string, number>>({}, { get: (_, name: string) => this.constant(name) });
  private readonly globals: ReturnType<typeof globalsOf>;
  private readonly layouts = new Map<string, RecordLayout>();

  /** Equal arguments give the same object, so that engines compile it once. */
  static of(names: string[], supplied: Supplied = {}, code = ""): Shader {
    const files = withFiles([], names);
    const text =
      files.flatMap(({ overrides = [] }) => overrides.map((each) => definitionOf(each, supplied))).join("") + code;
    return remembered(shaders, `${names}\n${text}`, () => new Shader([{ name: "supplied", text }, ...files]));
  }

  private constructor(files: SourceFile[]) {
    this.files = files;
    this.module = parseModule(files);
    this.globals = globalsOf(this.module);
  }

  /** Of a binding, or of one element where that is a list. */
  layoutOf(binding: string): RecordLayout {
    return remembered(this.layouts, binding, () => {
      const { type } = this.declared(binding) as { type: Type };
      return new RecordLayout(binding, type.kind === "array" ? type.element : type);
    });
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

  private constant(name: string): number {
    return (this.declared(name) as { parts: { value: number }[] }).parts[0].value;
  }

  private declared(name: string): unknown {
    const found = this.globals.lookUp(name);
    if (!found) throw new Error(`the shader does not declare ${name}`);
    return found;
  }
}

/** Adds the named files, and those that they use, unless they are there already. */
export function withFiles(files: SourceFile[], names: string[]): SourceFile[] {
  const all = new Map(files.map((file) => [file.name, file]));
  const wanted = new Set(names);
  for (const name of wanted) {
    const file = remembered(loaded, name, () => load(name));
    all.set(name, file);
    for (const used of file.uses ?? []) wanted.add(used);
  }
  return [...all.values()];
}

function load(name: string): SourceFile {
  const text = readFileSync(resolve(`#shaders/${name}`), "utf8");
  const uses = [...text.matchAll(/^\/\/ Uses (.*)$/gm)].flatMap(([, list]) => list.split(", "));
  const overrides = [...text.matchAll(OVERRIDE)].map(([, fn, name, type]) => ({ name, type, isFunction: Boolean(fn) }));
  return { name, text: text.replace(OVERRIDE, ""), uses, overrides };
}

function definitionOf({ name, type, isFunction }: Override, supplied: Supplied): string {
  const value = supplied[name];
  if (value === undefined) throw new Error(`the host did not supply ${name}`);
  if (isFunction) return `fn ${name}${type} {\n${value}\n}\n`;
  // WGSL has no empty array, so the type of a list has room for one item, which is then unused.
  const spell = (each: Constant | string): string => {
    if (Array.isArray(each)) return `${each.length > 0 ? "array" : type.slice(2)}(${each.map(spell).join(", ")})`;
    return typeof each !== "number" ? `${each}` : type.includes("f32") ? floatLiteral(each) : `${each}u`;
  };
  return `const ${name}${type} = ${spell(value)};\n`;
}

/** A number as a WGSL expression of type f32. */
export function floatLiteral(value: number): string {
  return value < 0 ? `(${value.toExponential()}f)` : `${value.toExponential()}f`;
}

/** Remembers one compiled kernel for each shader and entry point. */
export function compilingOnce<T>(compile: (shader: Shader, entry: string) => T): (shader: Shader, entry: string) => T {
  const compiled = new Map<Shader, Map<string, T>>();
  return (shader, entry) =>
    remembered(
      remembered(compiled, shader, () => new Map()),
      entry,
      () => compile(shader, entry),
    );
}
