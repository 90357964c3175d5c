import { bitsOf } from "../compiler/fold.ts";
import type { Address, Block, Branch, Instruction, Operand, Operation, Register } from "../compiler/ir.ts";
import { flatten, isConstant, LANE, LANES, PARAMETERS, SPARE_BYTES } from "../compiler/ir.ts";
import type { Lowered } from "../compiler/lower.ts";
import { readByLoops } from "../compiler/optimise.ts";
import { Shapes } from "../compiler/shapes.ts";
import { laneOf, scalarInstruction, shiftInstruction, swapLanes, vectorInstruction } from "./instructions.ts";
import { deathsIn, Locals } from "./locals.ts";

const EACH_LANE = Array.from({ length: LANES }, (_, lane) => lane);
const MASK = "(local.get $mask)";
const NO_LANES = "(v128.const i64x2 0 0)";
const SPARE = `(i32.sub (local.get $r${PARAMETERS.scratch.id}) (i32.const ${SPARE_BYTES}))`;
/** An arm of at most this many pure instructions is cheaper to run than to jump over. */
const LONGEST_UNGUARDED_ARM = 24;

/**
 * Writes one workgroup as one WebAssembly function, with its lanes in a SIMD vector. Integers and booleans of a
 * known stride are held as lane 0's scalar, and all else as vectors. `$mask` holds the lanes that are running.
 */
export function emit({ body, scratchBytes }: Lowered): string {
  const emitter = new Emitter(new Shapes(body), readByLoops(body));
  emitter.sequence(body, undefined);
  const constants = [...emitter.constants];
  const parameters = Object.values(PARAMETERS).map(({ id }) => `(param $r${id} i32)`);
  return `(module (import "ranef" "memory" (memory 1 65536 shared))
(func (export "workgroup") ${parameters.join(" ")} (local $r${LANE.id} i32) (local $mask v128)
${emitter.locals.declarations.join(" ")} ${constants.map(([, name]) => `(local ${name} v128)`).join(" ")}
${constants.map(([text, name]) => `(v128.store ${SPARE} ${text}) (local.set ${name} (v128.load ${SPARE}))`).join("\n")}
${scratchBytes ? `(memory.fill (local.get $r${PARAMETERS.scratch.id}) (i32.const 0) (i32.const ${scratchBytes}))` : ""}
(local.set $mask (v128.const i64x2 -1 -1))
${emitter.lines.join("\n")}))`;
}

/** The label where idle lanes next come back: the place to jump when none is running. Unset if none is idle. */
type Rejoin = string | undefined;

class Emitter {
  readonly lines: string[] = [];
  readonly locals = new Locals();
  /** The local of each register that is alive, and those that the instructions under way have borrowed. */
  private readonly homes = new Map<Register, string>();
  private readonly borrowed: string[] = [];
  private readonly labels = new Map<Block, string>();
  /** The local that holds each vector constant that a loop uses. */
  readonly constants = new Map<string, string>();
  private names = 0;
  private loops = 0;

  constructor(
    private readonly shapes: Shapes,
    private readonly pinned: Set<Operand>,
  ) {}

  sequence(body: Instruction[], rejoin: Rejoin): void {
    const deaths = deathsIn(body);
    for (const [index, instruction] of body.entries()) {
      const earlier = this.borrowed.length;
      this.instruction(instruction, rejoin);
      for (const name of this.borrowed.splice(earlier)) this.locals.release(name);
      for (const register of deaths[index]) this.locals.release(this.homes.get(register) as string);
    }
  }

  private instruction(instruction: Instruction, rejoin: Rejoin): void {
    const { lines, shapes } = this;
    switch (instruction.kind) {
      case "compute":
        this.set(instruction.target, this.compute(instruction.operation, instruction.args, instruction.target));
        break;
      case "load":
        this.set(instruction.target, this.load(instruction.address, instruction.target, rejoin));
        break;
      case "declare":
      case "assign": {
        const { target, value } = instruction;
        const text = this.isScalar(target) ? this.scalar(value) : this.vector(value);
        this.set(
          target,
          shapes.blended.has(instruction) ? `(v128.bitselect ${text} ${this.vector(target)} ${MASK})` : text,
        );
        break;
      }
      case "store":
        this.store(instruction.address, instruction.value, rejoin);
        break;
      case "if":
        if (shapes.divergent.has(instruction)) this.divergentBranch(instruction, rejoin);
        else this.uniformBranch(instruction, rejoin);
        break;
      case "block":
        this.block(instruction, rejoin);
        break;
      case "repeat":
        lines.push("(loop");
        this.loops++;
        this.sequence(instruction.body, rejoin);
        this.loops--;
        lines.push("(br 0))");
        break;
      case "exit": {
        const label = this.labels.get(instruction.block);
        if (!shapes.divergent.has(instruction.block)) lines.push(`(br ${label})`);
        else {
          lines.push(`(local.set ${label} (v128.or (local.get ${label}) ${MASK}))`);
          lines.push(`(local.set $mask ${NO_LANES}) (br ${rejoin})`);
        }
      }
    }
  }

  private uniformBranch({ condition, arms }: Branch, rejoin: Rejoin): void {
    this.lines.push(`(if ${this.scalar(condition)} (then`);
    this.sequence(arms[0], rejoin);
    this.lines.push(") (else");
    this.sequence(arms[1], rejoin);
    this.lines.push("))");
  }

  private divergentBranch(branch: Branch, rejoin: Rejoin): void {
    const before = this.hold(MASK);
    const survivors = branch.arms.map((arm, i) => {
      const mask = this.hold(`(v128.${i === 0 ? "and" : "andnot"} ${before} ${this.vector(branch.condition)})`);
      if (arm.length === 0) return mask;
      const label = this.name();
      this.lines.push(`(local.set $mask ${mask}) (block ${label}`);
      const isPure = arm.every(({ kind }) => kind === "compute" || kind === "declare" || kind === "assign");
      if (!isPure || arm.length > LONGEST_UNGUARDED_ARM) this.skipIfIdle(label);
      this.sequence(arm, label);
      this.lines.push(")");
      return this.hold(MASK);
    });
    this.resume(branch, escapes(branch) ? `(v128.or ${survivors.join(" ")})` : before, rejoin);
  }

  private block(block: Block, rejoin: Rejoin): void {
    const diverges = this.shapes.divergent.has(block);
    // A divergent block's label also names the local that gathers the lanes that have left it.
    const label = diverges ? this.local(NO_LANES) : this.name();
    this.labels.set(block, label);
    this.lines.push(`(block ${label}`);
    this.sequence(block.body, diverges ? label : rejoin);
    this.lines.push(")");
    if (diverges) this.resume(block, `(v128.or ${MASK} (local.get ${label}))`, rejoin);
  }

  private resume(region: Block | Branch, mask: string, rejoin: Rejoin): void {
    this.lines.push(`(local.set $mask ${mask})`);
    if (rejoin && escapes(region)) this.skipIfIdle(rejoin);
  }

  private skipIfIdle(label: string): void {
    this.lines.push(`(br_if ${label} (i32.eqz (v128.any_true ${MASK})))`);
  }

  private compute(operation: Operation, args: Operand[], target: Register): string {
    const from = (args[0] as Register).type;
    if (!this.isScalar(target)) return this.computeVector(operation, args, target);
    const scalars = args.every((arg) => this.isScalar(arg)) && args.map((arg) => this.scalar(arg));
    const direct = scalars && scalarInstruction(operation, from, scalars);
    if (direct) return direct;
    const first = laneOf(this.computeVector(operation, args, target), 0);
    return target.type === "bool" ? `(i32.and ${first} (i32.const 1))` : first;
  }

  private computeVector(operation: Operation, args: Operand[], { type }: Register): string {
    const vectors = args.map((arg) => this.vector(arg));
    if (operation.endsWith("Lanes")) {
      const combine = operation.slice(0, 3) as Operation;
      const fold = (vector: string, distance: number) =>
        vectorInstruction(combine, type, type, [vector, swapLanes(vector, distance)]);
      return fold(this.hold(fold(vectors[0], 2)), 1);
    }
    // Vector multiplication and division of integers are slow, and indices mostly need them for powers of two.
    const power = type === "u32" && args[1] && isConstant(args[1]) ? Math.log2(args[1].value) : Number.NaN;
    if (Number.isInteger(power)) {
      if (operation === "mul") return shiftInstruction("shl", type, vectors[0], `(i32.const ${power})`);
      if (operation === "div") return shiftInstruction("shr", type, vectors[0], `(i32.const ${power})`);
      if (operation === "rem") return `(v128.and ${vectors[0]} ${this.vector({ type, value: 2 ** power - 1 })})`;
    }
    if ((operation === "shl" || operation === "shr") && this.shapes.of(args[1]) === 0) {
      return shiftInstruction(operation, type, vectors[0], this.scalar(args[1]));
    }
    return vectorInstruction(operation, (args[0] as Register).type, type, vectors);
  }

  private load({ base, offset }: Address, target: Register, rejoin: Rejoin): string {
    const stride = this.shapes.of(base);
    if (stride === 4) return `(v128.load offset=${offset} ${this.scalar(base)})`;
    if (stride === 0)
      return `(${this.isScalar(target) ? "i32.load" : "v128.load32_splat"} offset=${offset} ${this.scalar(base)})`;
    // Idle lanes may read from a known stride, which stays within the heap's margin. Others read near address 0.
    const safe = stride === "varying" && rejoin ? this.hold(`(v128.and ${this.vector(base)} ${MASK})`) : undefined;
    const [first, ...others] = safe
      ? EACH_LANE.map((lane) => [offset, laneOf(safe, lane)])
      : this.laneAddresses({ base, offset }, undefined);
    return others.reduce(
      (vector, [offset, address], i) => `(v128.load32_lane offset=${offset} ${i + 1} ${address} ${vector})`,
      `(v128.load32_zero offset=${first[0]} ${first[1]})`,
    );
  }

  private store(address: Address, value: Operand, rejoin: Rejoin): void {
    const stride = this.shapes.of(address.base);
    const vector = this.vector(value);
    const scatter = (idle: Rejoin, lanes = LANES): string =>
      this.laneAddresses(address, idle)
        .slice(0, lanes)
        .map(([offset, base], lane) => `(v128.store32_lane offset=${offset} ${lane} ${base} ${vector})`)
        .join(" ");
    if (stride === 0 && this.shapes.of(value) === 0) {
      this.lines.push(scatter(undefined, 1));
      return;
    }
    const together =
      stride === 4
        ? `(v128.store offset=${address.offset} ${this.scalar(address.base)} ${vector})`
        : scatter(undefined);
    if (!rejoin) this.lines.push(together);
    else {
      this.lines.push(`(if (i32x4.all_true ${MASK}) (then ${together}) (else`);
      this.lines.push(`${scatter(rejoin)}))`);
    }
  }

  /**
   * Each lane's offset and address. Where some may be idle, those point at the thread's spare word: their own
   * addresses may be wild, or belong to another thread.
   */
  private laneAddresses({ base, offset }: Address, idle: Rejoin): [offset: number, base: string][] {
    const stride = this.shapes.of(base);
    if (!idle && stride !== "varying" && stride >= 0)
      return EACH_LANE.map((lane) => [offset + lane * stride, this.scalar(base)]);
    if (!idle) return EACH_LANE.map((lane) => [offset, laneOf(this.vector(base), lane)]);
    const own = `(i32x4.add ${this.vector(base)} ${this.vector({ type: "u32", value: offset })})`;
    const addresses = this.hold(`(v128.bitselect ${own} (i32x4.splat ${SPARE}) ${MASK})`);
    return EACH_LANE.map((lane) => [0, laneOf(addresses, lane)]);
  }

  private isScalar(operand: Operand): boolean {
    return operand.type !== "f32" && this.shapes.of(operand) !== "varying";
  }

  private scalar(operand: Operand): string {
    return isConstant(operand) ? `(i32.const ${operand.value})` : this.read(operand);
  }

  private vector(operand: Operand): string {
    if (isConstant(operand)) {
      const bits = operand.type === "bool" ? 0 - operand.value : bitsOf(operand);
      return this.constant(EACH_LANE.map(() => bits));
    }
    const local = this.read(operand);
    const stride = this.shapes.of(operand);
    if (stride === "varying" || operand.type === "f32") return local;
    if (operand.type === "bool") return `(i32x4.splat (i32.sub (i32.const 0) ${local}))`;
    if (stride === 0) return `(i32x4.splat ${local})`;
    return `(i32x4.add (i32x4.splat ${local}) ${this.constant(EACH_LANE.map((lane) => lane * stride))})`;
  }

  /** Passes through memory on entry, or V8 would rebuild it with three instructions at each use inside a loop. */
  private constant(words: number[]): string {
    const text = `(v128.const i32x4 ${words.join(" ")})`;
    if (this.loops === 0 || !words.some(Boolean)) return text;
    const name = this.constants.get(text) ?? `$c${this.constants.size}`;
    this.constants.set(text, name);
    return `(local.get ${name})`;
  }

  /** The parameters and the lane keep their own names. */
  private read(register: Register): string {
    return `(local.get ${this.homes.get(register) ?? `$r${register.id}`})`;
  }

  private set(target: Register, text: string): void {
    if (!this.homes.has(target)) this.homes.set(target, this.locals.take(this.isScalar(target) ? "i32" : "v128"));
    this.lines.push(`(local.set ${this.homes.get(target)} ${text})`);
    // V8 computes a value as late as it can, even inside a loop that reads it. A store holds it here.
    if (this.pinned.has(target) && !this.isScalar(target))
      this.lines.push(`(v128.store ${SPARE} ${this.vector(target)})`);
  }

  private name(): string {
    return `$t${this.names++}`;
  }

  private local(vector: string): string {
    const name = this.locals.take("v128");
    this.borrowed.push(name);
    this.lines.push(`(local.set ${name} ${vector})`);
    return name;
  }

  /** Evaluates a vector now, and returns the text that reads it. */
  private hold(vector: string): string {
    return `(local.get ${this.local(vector)})`;
  }
}

/** Whether lanes can leave this region for a block outside it. */
function escapes(region: Block | Branch): boolean {
  const inside = new Set(flatten([region]));
  return [...inside].some((instruction) => instruction.kind === "exit" && !inside.has(instruction.block));
}
