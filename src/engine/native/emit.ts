/**
 * Writes a kernel as one C function that runs several workgroups side by side, each in four lanes of a vector. Each gets
 * the very bits that WebAssembly would give it. A value that all workgroups agree on is a scalar, where WebAssembly's is.
 */

import type { Rejoin, Simple, Syntax } from "../compiler/flow.ts";
import { Flow } from "../compiler/flow.ts";
import { bitsOf } from "../compiler/fold.ts";
import type {
  Address,
  Block,
  Constant,
  Instruction,
  Operand,
  Operation,
  Register,
  ScalarType,
} from "../compiler/ir.ts";
import { isConstant, LANE, LANES, PARAMETERS, SHARED } from "../compiler/ir.ts";
import type { Lowered } from "../compiler/lower.ts";
import type { Shape } from "../compiler/shapes.ts";
import { Shapes } from "../compiler/shapes.ts";
import type { Load } from "./accesses.ts";
import { addressesIn, neighbouringLoads } from "./accesses.ts";
import { scalarOperation, select, swapLanes, VECTOR_TYPES, vectorOperation } from "./operations.ts";
import type { Target } from "./prelude.ts";
import { preludeFor } from "./prelude.ts";

const SYNTAX: Syntax = {
  mask: "mask",
  noLanes: "(I){0}",
  combine: (operation, a, b) => `(${a} ${{ and: "& ", andnot: "& ~", or: "| " }[operation]}${b})`,
  read: (name) => name,
  write: (name, mask) => `${name} = ${mask};`,
  jump: (label) => `goto ${label};`,
  jumpIfIdle: (label) => `if (!BITS(mask)) goto ${label};`,
  block: (label) => ["", `${label}:;`],
  loop: (label) => [`${label}:;`, `goto ${label};`],
  branch: (condition) => [`if (${condition}) {`, "} else {", "}"],
};

/** An offset and the widest stride together stay within the REACH of loader.c. */
const NEAR_BYTES = 16_384;

const nameOf = ({ id }: Register): string => `r${id}`;

export function emitC({ body, scratchBytes, sharedBytes }: Lowered, { set, axis }: Target): string {
  const { bindings, scratch, groupX, groupY } = PARAMETERS;
  const [along, other] = axis === "x" ? [groupX, groupY] : [groupY, groupX];
  const within = new Shapes(body);
  const seeds: [Register, Shape][] = [
    [scratch, 4 * LANES],
    [SHARED, sharedBytes],
    [along, "varying"],
  ];
  const emitter = new Emitter(within, new Shapes(body, new Map(seeds), within), set.groups, addressesIn(body));
  emitter.place(along, "places");
  emitter.sequence(body, undefined);
  return `${preludeFor(set)}
static void run(char *memory, u32 limit, u32 ${nameOf(bindings)}, u32 ${nameOf(scratch)}, const u32 *places, u32 ${nameOf(other)}) {
const u32 ${nameOf(SHARED)} = ${nameOf(scratch)} + ${scratchBytes}, ${nameOf(LANE)} = 0;
__builtin_memset(memory + ${nameOf(scratch)}, 0, ${scratchBytes + set.groups * sharedBytes});
I mask = (I){0} - 1;
${emitter.lines.join("\n")}
}
`;
}

class Emitter extends Flow {
  private readonly groups: number[];
  /** Loads that are made together, by the first of them, and the registers that those have set already. */
  private readonly runs = new Map<Instruction, Load[]>();
  private readonly loaded = new Set<Register>();
  /** The registers that have a scalar for each workgroup besides their vector. */
  private readonly split = new Set<Operand>();

  constructor(
    private readonly within: Shapes,
    private readonly across: Shapes,
    groups: number,
    private readonly addresses: Set<Operand>,
  ) {
    super(SYNTAX, across.divergent);
    this.groups = Array.from({ length: groups }, (_, group) => group);
  }

  /** Takes a register from a list with a value for each workgroup. */
  place(register: Register, list: string): void {
    this.define(register, `(U){${this.eachLane((group) => `${list}[${group}]`)}}`, (group) => `${list}[${group}]`);
  }

  override sequence(body: Instruction[], rejoin: Rejoin): void {
    for (const run of neighbouringLoads(body, (base) => this.within.of(base) === "varying")) this.runs.set(run[0], run);
    super.sequence(body, rejoin);
  }

  protected simple(instruction: Simple, rejoin: Rejoin): void {
    if (instruction.kind === "store") this.store(instruction.address, instruction.value, rejoin);
    else if (instruction.kind === "compute") this.compute(instruction.operation, instruction.args, instruction.target);
    else if (instruction.kind === "load") this.load(instruction, rejoin);
    else this.assign(instruction);
  }

  private assign(instruction: Extract<Simple, { kind: "declare" | "assign" }>): void {
    const { target } = instruction;
    let value = this.isScalar(target) ? this.scalar(instruction.value) : this.vector(instruction.value);
    if (this.across.blended.has(instruction)) value = select(target.type, nameOf(target), value, this.maskFor(target));
    this.lines.push(`${instruction.kind === "declare" ? this.typeOf(target) : ""} ${nameOf(target)} = ${value};`);
  }

  /** A value with a stride must stay right in all lanes of a workgroup that has any running. */
  private maskFor(register: Operand): string {
    if (
      this.within.of(register) === "varying" ||
      !this.regions.some((region) => this.within.divergent.has(region as Block))
    )
      return "mask";
    const half = this.hold(`mask | ${swapLanes("bool", "mask", 2)}`);
    return `(${half} | ${swapLanes("bool", half, 1)})`;
  }

  private compute(operation: Operation, args: Operand[], target: Register): void {
    const from = (args[0] as Register).type;
    const haveScalars = args.every((arg) => arg.type !== "f32" && this.within.of(arg) !== "varying");
    const inGroup = (group: number): string | undefined =>
      haveScalars
        ? scalarOperation(
            operation,
            from,
            args.map((arg) => this.scalar(arg, group)),
          )
        : undefined;
    const vectors = args.map((arg) => this.vector(arg));
    const fold = (vector: string, distance: 1 | 2): string =>
      vectorOperation(operation.slice(0, 3) as Operation, from, from, [vector, swapLanes(from, vector, distance)]);
    const isDivision = haveScalars && this.within.of(target) === 0 && (operation === "div" || operation === "rem");
    if (operation.endsWith("Lanes"))
      this.define(target, fold(`(${VECTOR_TYPES[from]})${this.hold(fold(vectors[0], 2))}`, 1));
    else if (isDivision)
      this.define(target, `(${VECTOR_TYPES[from]}){${this.eachLane((group) => inGroup(group) as string)}}`, inGroup);
    else this.define(target, vectorOperation(operation, from, target.type, vectors), inGroup);
  }

  /**
   * Sets a register from its vector. One that an address comes from gets each workgroup's scalar too, from `inGroup` where
   * that can give it, since taking lanes out of a vector is slow.
   */
  private define(
    target: Register,
    vector: string,
    inGroup: (group: number) => string | undefined = () => undefined,
  ): void {
    const name = nameOf(target);
    const laneOf = (from: string, group: number): string =>
      inGroup(group) ?? `(${from})[${LANES * group}]${target.type === "bool" ? " & 1" : ""}`;
    this.lines.push(`${this.typeOf(target)} ${name} = ${this.isScalar(target) ? laneOf(vector, 0) : vector};`);
    if (
      this.isScalar(target) ||
      target.type === "f32" ||
      this.within.of(target) === "varying" ||
      !this.addresses.has(target)
    )
      return;
    this.lines.push(`u32 ${this.groups.map((group) => `${name}_${group} = ${laneOf(name, group)}`).join(", ")};`);
    this.split.add(target);
  }

  /** Four words of each lane's own, by plain loads and a transposition, which is many times as fast as four gathers. */
  private loadRun(run: Load[], rejoin: Rejoin): void {
    const addresses = this.hold(`${this.addressVector(run[0].address)} & ${rejoin ? "(U)mask" : "~0u"}`);
    const [a, b, c, d] = [0, 1, 2, 3].map((lane) => {
      const quarters = this.groups.map(
        (group) => `_mm_loadu_ps((f32 *)(memory + (u32)${addresses}[${LANES * group + lane}]))`,
      );
      return `(F)${this.hold(`JOIN(${quarters})`)}`;
    });
    for (const { target, address } of run) {
      const word = (address.offset - run[0].address.offset) / 4;
      const [first, second] = [
        [a, b],
        [c, d],
      ].map((pair) => `WIDE(unpack${word < 2 ? "lo" : "hi"}_ps)(${pair})`);
      this.define(
        target,
        `(${VECTOR_TYPES[target.type]})WIDE(shuffle_ps)(${first}, ${second}, ${word % 2 === 0 ? "0x44" : "0xee"})`,
      );
      this.loaded.add(target);
    }
  }

  private load(instruction: Load, rejoin: Rejoin): void {
    const { address, target } = instruction;
    const run = this.runs.get(instruction);
    if (run) this.loadRun(run, rejoin);
    if (this.loaded.has(target)) return;
    const [stride, step] = [this.within.of(address.base), this.across.of(address.base)];
    const type = VECTOR_TYPES[target.type];
    if (stride === "varying") {
      this.define(target, `(${type})GATHER(${this.addressVector(address)}, ${rejoin ? "mask" : "(I){0} - 1"})`);
      return;
    }
    // An idle workgroup's address may be wild, and is held within the heap.
    const pointers = this.groups.map((group) =>
      this.pointer(address, group, step === "varying" && rejoin !== undefined),
    );
    const word = (group: number): string => `*(u32 *)${pointers[group]}`;
    const quarter = (at: string): string => {
      if (stride === 0) return `_mm_set1_ps(*${at})`;
      if (stride === 4) return `_mm_loadu_ps(${at})`;
      if (stride === 8) return `_mm_shuffle_ps(_mm_loadu_ps(${at}), _mm_loadu_ps(${at} + 3), 0xd8)`;
      return `_mm_setr_ps(${[0, 1, 2, 3].map((lane) => `${at}[${(lane * stride) / 4}]`)})`;
    };
    let vector = `JOIN(${pointers.map(quarter)})`;
    if (stride === 0 && step === 0) vector = `WIDE(set1_ps)(*${pointers[0]})`;
    if (stride === 4 && step === 4 * LANES) vector = `WIDE(loadu_ps)(${pointers[0]})`;
    this.define(target, `(${type})${vector}`, word);
  }

  private store(address: Address, value: Operand, rejoin: Rejoin): void {
    const [stride, step] = [this.within.of(address.base), this.across.of(address.base)];
    const [vector, mask] = [`(F)${this.hold(this.vector(value))}`, rejoin ? "mask" : "((I){0} - 1)"];
    const eachGroup = (own: string): number =>
      this.lines.push(
        ...this.groups.map((group) => `STORE_Q(${this.pointer(address, group)}, ${vector}, ${own}, ${group});`),
      );
    if (stride === 0 && this.within.of(value) === 0)
      eachGroup(
        this.hold(
          `${rejoin ? this.maskFor(value) : mask} & (I){${this.eachLane((_, lane) => (lane === 0 ? "-1" : "0"))}}`,
        ),
      );
    else if (stride !== 4) this.lines.push(`SCATTER(${this.addressVector(address)}, ${vector}, ${mask});`);
    else if (step === 4 * LANES) this.lines.push(`STORE(${this.pointer(address, 0)}, ${vector}, ${mask});`);
    else eachGroup(mask);
  }

  private pointer({ base, offset }: Address, group: number, isHeld = false): string {
    const [far, near] = [offset - (offset % NEAR_BYTES), offset % NEAR_BYTES];
    const own = far > 0 ? `(${this.scalar(base, group)} + ${far}u)` : this.scalar(base, group);
    return `((f32 *)(memory + ${isHeld ? `(${own} < limit ? ${own} : limit)` : own} + ${near}))`;
  }

  private addressVector({ base, offset }: Address): string {
    return `((U)${this.vector(base)} + ${offset})`;
  }

  private isScalar(operand: Operand): boolean {
    return operand.type !== "f32" && this.across.of(operand) !== "varying";
  }

  private typeOf(register: Register): string {
    return this.isScalar(register) ? "u32" : VECTOR_TYPES[register.type];
  }

  /** Its value in the first lane of a workgroup. */
  protected scalar(operand: Operand, group = 0): string {
    if (isConstant(operand)) return `${operand.value >>> 0}u`;
    const [name, step] = [nameOf(operand), this.across.of(operand)];
    if (step !== "varying") return step * group === 0 ? name : `(${name} + ${(step * group) >>> 0}u)`;
    return this.split.has(operand)
      ? `${name}_${group}`
      : `((u32)${name}[${LANES * group}]${operand.type === "bool" ? " & 1" : ""})`;
  }

  protected vector(operand: Operand): string {
    const type = VECTOR_TYPES[operand.type as ScalarType];
    if (!isConstant(operand) && !this.isScalar(operand)) return nameOf(operand);
    const word = operand.type === "f32" ? `${bitsOf(operand as Constant) >>> 0}u` : this.scalar(operand);
    const [stride, step] = [this.within.of(operand), this.across.of(operand)] as number[];
    const rises = stride || step ? this.eachLane((group, lane) => `${(group * step + lane * stride) >>> 0}u`) : "0";
    return `((${type})((U){${rises}} ${operand.type === "bool" ? "-" : "+"} ${word}))`;
  }

  protected local(vector: string): string {
    const name = this.name();
    this.lines.push(`I ${name} = (I)(${vector});`);
    return name;
  }

  private eachLane(value: (group: number, lane: number) => string): string {
    return `${this.groups.flatMap((group) => Array.from({ length: LANES }, (_, lane) => value(group, lane)))}`;
  }
}
