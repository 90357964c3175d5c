import { Builder } from "./builder.ts";
import { integerOf, typeOf } from "./expressions.ts";
import { u32 } from "./fold.ts";
import { type Instruction, LANE, LANES, PARAMETERS } from "./ir.ts";
import { hoist, prune } from "./optimise.ts";
import type { InMemory } from "./places.ts";
import { type Globals, Scope } from "./statements.ts";
import { type Declaration, type Field, located, type Module, type Variable, WgslError } from "./syntax.ts";
import { packed, scalarValue, sizeOf, type Type, type Value } from "./types.ts";

export interface Lowered {
  body: Instruction[];
  /** Names of the bindings, in the order of the address table. */
  bindings: string[];
  scratchBytes: number;
}

/** Lowers one entry point of a module to the middle form. */
export function lower(module: Module, entry: string): Lowered {
  const indexedAtRunTime = new Set<Variable>();
  for (;;) {
    const known = indexedAtRunTime.size;
    const lowered = new EntryPoint(module, indexedAtRunTime).lower(entry);
    if (indexedAtRunTime.size > known) continue;
    prune(lowered.body);
    hoist(lowered.body);
    return lowered;
  }
}

/** Evaluates a module's constants and types. */
export const globalsOf = (module: Module): Globals => new EntryPoint(module, new Set());

type Found = ReturnType<Globals["lookUp"]>;

class EntryPoint implements Globals {
  readonly builder = new Builder();
  private readonly scope = new Scope(this);
  private readonly resolved = new Map<string, Found>();
  private readonly bindings: string[] = [];
  private scratchBytes = 0;

  constructor(
    private readonly module: Module,
    readonly indexedAtRunTime: Set<Variable>,
  ) {}

  lower(name: string): Lowered {
    const entry = this.module.get(name);
    if (entry?.kind !== "fn") throw new WgslError(`there is no entry point ${name}`);
    located(entry.at, () => {
      const size = entry.attributes.get("workgroup_size")?.map((each) => integerOf(this.scope, each));
      if (size?.join() !== `${LANES}`) throw new WgslError("an entry point needs @workgroup_size(W)");
      this.scope.inline(entry, entry.parameters.map(builtinValue));
    });
    return { body: this.builder.finish(), bindings: this.bindings, scratchBytes: this.scratchBytes };
  }

  lookUp(name: string): Found {
    const declaration = this.module.get(name);
    if (declaration && !this.resolved.has(name)) {
      const found = located(declaration.at, () => this.resolve(declaration));
      this.resolved.set(name, found);
    }
    return this.resolved.get(name);
  }

  allocate(type: Type): InMemory {
    const lane = this.builder.compute("mul", [LANE, u32(4)]);
    const base = this.builder.compute("add", [PARAMETERS.scratch, lane]);
    return { type, address: { base, offset: this.reserve(sizeOf(type) * LANES) }, interleave: LANES };
  }

  private reserve(bytes: number): number {
    const offset = this.scratchBytes;
    this.scratchBytes += Math.ceil(bytes / 16) * 16;
    return offset;
  }

  private resolve(declaration: Declaration): Found {
    switch (declaration.kind) {
      case "fn":
        return declaration;
      case "alias":
        return typeOf(this.scope, declaration.type);
      case "struct": {
        const fields = declaration.fields.map(({ name, type }) => ({ name, type: typeOf(this.scope, type) }));
        return { kind: "struct", name: declaration.name, fields };
      }
      case "var":
        return this.variable(declaration);
      default:
        return this.scope.initialValue(declaration);
    }
  }

  private variable({ name, type: written, space: [space, access] }: Variable): InMemory {
    if (!written || !["workgroup", "storage", "uniform"].includes(space)) {
      throw new WgslError("a module's variables must be typed, and workgroup, storage or uniform");
    }
    const type = typeOf(this.scope, written);
    if (space === "workgroup") {
      return { type, address: { base: PARAMETERS.scratch, offset: this.reserve(sizeOf(type)) }, interleave: 1 };
    }
    const origin = this.builder.loadInvariant("u32", PARAMETERS.bindings, 4 * (this.bindings.push(name) - 1));
    return { type, address: { base: origin, offset: 0 }, interleave: 1, readOnly: access !== "read_write", origin };
  }
}

function builtinValue({ attributes, name }: Field): Value {
  const [builtin] = attributes.get("builtin") ?? [];
  const which = builtin?.kind === "name" && builtin.name;
  if (which === "local_invocation_index") return scalarValue(LANE);
  if (which === "workgroup_id") return packed([PARAMETERS.groupX, PARAMETERS.groupY, u32(0)]);
  throw new WgslError(`${name} must be the workgroup_id or the local_invocation_index`);
}
