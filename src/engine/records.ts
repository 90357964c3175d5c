import { offsetOf, scalarsOf, strideOf, type Type } from "./compiler/types.ts";

/** One WGSL struct of scalars and of lists of them, by field name. */
export type Fields = Record<string, number | ArrayLike<number>>;

const VIEWS = { f32: Float32Array, u32: Uint32Array, i32: Int32Array };

/** The layout of a binding's records, read from the shader itself. */
export class RecordLayout {
  readonly words: number;
  /** Where each field starts. */
  readonly at: Record<string, number> = {};
  private readonly fields: { name: string; View: (typeof VIEWS)["f32"] }[];

  constructor(binding: string, record: Type) {
    this.words = strideOf(record) / 4;
    this.fields = (record.kind === "struct" ? record.fields : [{ name: binding, type: record }]).map(
      ({ name, type }, i) => {
        this.at[name] = offsetOf(record, i) / 4;
        return { name, View: VIEWS[scalarsOf(type)[0] as "f32"] };
      },
    );
  }

  pack(records: Fields[]): Uint32Array {
    const words = new Uint32Array(records.length * this.words);
    for (const { name, View } of this.fields) {
      const view = new View(words.buffer, 4 * Math.min(this.at[name], words.length));
      for (const [i, { [name]: value }] of records.entries()) {
        if (value === undefined) throw new Error(`a record lacks the field ${name}`);
        if (typeof value === "number") view[i * this.words] = value;
        else view.set(value, i * this.words);
      }
    }
    return words;
  }

  /** One column for each field, of its first scalar. */
  unpack(bytes: ArrayBuffer): Record<string, Float64Array> {
    const { words } = this;
    const columns = this.fields.map(({ name, View }) => {
      const [view, first] = [new View(bytes), this.at[name]];
      const column = new Float64Array(view.length / words);
      for (let i = 0; i < column.length; i++) column[i] = view[i * words + first];
      return [name, column];
    });
    return Object.fromEntries(columns);
  }
}
