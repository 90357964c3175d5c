import type { Module, Name } from "./wgsl/syntax.ts";

/** One WGSL struct of scalars, by field name. */
export type Fields = Record<string, number>;

const VIEWS = { f32: Float32Array, u32: Uint32Array, i32: Int32Array };

/** The layout of a binding whose elements are scalars or structs of scalars, read from the shader itself. */
export class RecordLayout {
  private readonly fields: { name: string; type: string }[];

  constructor(module: Module, binding: string) {
    const variable = module.get(binding);
    if (variable?.kind !== "var" || !variable.type) throw new Error(`the shader has no binding ${binding}`);
    const element = (variable.type.name === "array" ? variable.type.template[0] : variable.type) as Name;
    const struct = module.get(element.name);
    const fields = struct?.kind === "struct" ? struct.fields : [{ name: binding, type: element }];
    this.fields = fields.map(({ name, type }) => ({ name, type: type.name }));
    const odd = this.fields.find(({ type }) => !(type in VIEWS));
    if (odd) throw new Error(`${binding} has the field ${odd.name}, which is not a scalar`);
  }

  get words(): number {
    return this.fields.length;
  }

  pack(records: Fields[]): Uint32Array {
    const words = new Uint32Array(records.length * this.words);
    for (const [field, { name, type }] of this.fields.entries()) {
      const view = new VIEWS[type as "f32"](words.buffer);
      for (const [i, record] of records.entries()) {
        if (record[name] === undefined) throw new Error(`a record lacks the field ${name}`);
        view[i * this.words + field] = record[name];
      }
    }
    return words;
  }

  /** One column for each field. */
  unpack(bytes: ArrayBuffer): Record<string, Float64Array> {
    const { words } = this;
    const columns = this.fields.map(({ name, type }, field) => {
      const view = new VIEWS[type as "f32"](bytes);
      const column = new Float64Array(view.length / words);
      for (let i = 0; i < column.length; i++) column[i] = view[i * words + field];
      return [name, column];
    });
    return Object.fromEntries(columns);
  }
}
