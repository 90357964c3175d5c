import { WgslError } from "../wgsl/syntax.ts";
import { fold } from "./fold.ts";
import type { Address, Block, Constant, Instruction, Operand, Operation, Register, ScalarType } from "./ir.ts";
import { isConstant, LANE } from "./ir.ts";

const LARGEST_ADDEND = 256;

/** Appends instructions, folding constants and forwarding assigned values as it goes. */
export class Builder {
  /** Runs before the body, for values that never change. */
  private readonly prologue: Instruction[] = [];
  private readonly invariants = new Map<string, Register>();
  private readonly sums = new Map<Operand, [Operand, number]>();
  private readonly exits = new WeakMap<Block, number>();
  private body: Instruction[] = [];
  private registers = LANE.id + 1;
  /** What each variable holds, until control flow next merges. */
  private known = new Map<Register, Operand>();

  finish(): Instruction[] {
    return [...this.prologue, ...this.body];
  }

  /** True after an exit, when nothing appended would run. */
  get unreachable(): boolean {
    return this.body.at(-1)?.kind === "exit";
  }

  compute(operation: Operation, args: Operand[], type: Constant["type"] = args[0].type): Operand {
    const folded = fold(operation, args, type);
    if (folded) return folded;
    const target = this.register(type);
    this.body.push({ kind: "compute", target, operation, args });
    if (operation === "add" && isConstant(args[1]) && args[1].value > 0 && args[1].value <= LARGEST_ADDEND) {
      const [variable, addend] = this.splitSum(args[0]);
      this.sums.set(target, [variable, addend + args[1].value]);
    }
    return target;
  }

  /** An index as something plus a small constant, so that neighbouring elements share their address arithmetic. */
  splitSum(operand: Operand): [variable: Operand, addend: number] {
    return this.sums.get(operand) ?? [operand, 0];
  }

  load(type: ScalarType, address: Address): Register {
    const target = this.register(type);
    this.body.push({ kind: "load", target, address });
    return target;
  }

  /** Loads once, on entry. The base must be a parameter or another invariant. */
  loadInvariant(type: ScalarType, base: Register, offset: number): Register {
    const key = `${base.id}+${offset}`;
    let target = this.invariants.get(key);
    if (!target) {
      target = this.register(type);
      this.prologue.push({ kind: "load", target, address: { base, offset } });
      this.invariants.set(key, target);
    }
    return target;
  }

  store(address: Address, value: Operand, isSpill = false): void {
    this.body.push({ kind: "store", address, value, isSpill });
  }

  declare(value: Operand): Register {
    const target = this.register(value.type);
    this.body.push({ kind: "declare", target, value });
    this.known.set(target, value);
    return target;
  }

  assign(target: Register, value: Operand): void {
    this.body.push({ kind: "assign", target, value });
    this.known.set(target, value);
  }

  read(variable: Register): Operand {
    const value = this.known.get(variable) ?? this.compute("copy", [variable]);
    this.known.set(variable, value);
    return value;
  }

  branch(condition: Operand, consequent: () => void, alternative: () => void = () => {}): void {
    if (isConstant(condition)) {
      (condition.value ? consequent : alternative)();
      return;
    }
    const arm = (build: () => void): Instruction[] => {
      const body = this.collect(build);
      this.known.clear();
      return body;
    };
    const arms: [Instruction[], Instruction[]] = [arm(consequent), arm(alternative)];
    this.body.push({ kind: "if", condition, arms });
  }

  repeat(build: () => void): void {
    this.known.clear();
    const body = this.collect(build);
    this.body.push({ kind: "repeat", body });
    this.known.clear();
  }

  /** A region that `exit` leaves. One that is only left at its end dissolves, so values flow out of it. */
  block(build: (block: Block) => void): void {
    const block: Block = { kind: "block", body: [] };
    block.body = this.collect(() => build(block));
    const last = block.body.at(-1);
    if (last?.kind === "exit" && last.block === block) {
      block.body.pop();
      this.countExit(block, -1);
    }
    if (this.exits.get(block)) {
      this.body.push(block);
      this.known.clear();
    } else for (const instruction of block.body) this.body.push(instruction);
  }

  exit(block: Block): void {
    this.body.push({ kind: "exit", block });
    this.countExit(block, 1);
  }

  private countExit(block: Block, change: number): void {
    this.exits.set(block, (this.exits.get(block) ?? 0) + change);
  }

  /** Builds knowing no variable's value, and throws the instructions away. */
  rehearse(build: () => void): void {
    const known = this.known;
    this.known = new Map();
    this.collect(build);
    this.known = known;
  }

  private collect(build: () => void): Instruction[] {
    const [outer, inner]: Instruction[][] = [this.body, []];
    this.body = inner;
    build();
    this.body = outer;
    return inner;
  }

  private register(type: Constant["type"]): Register {
    if (type === "int" || type === "float") throw new WgslError("this literal needs a type suffix");
    return { type, id: this.registers++ };
  }
}
