import { fold } from "./fold.ts";
import type { Address, Block, Constant, Instruction, Operand, Operation, Register, ScalarType } from "./ir.ts";
import { isConstant, LANE } from "./ir.ts";
import { WgslError } from "./syntax.ts";

const LARGEST_ADDEND = 256;

type Change = [variable: Register, before: Operand | undefined, isAssignment: boolean];

/** Appends instructions, folding constants and forwarding assigned values as it goes. */
export class Builder {
  /** Runs before the body, for values that never change. */
  private readonly prologue: Instruction[] = [];
  private readonly invariants = new Map<string, Register>();
  private readonly sums = new Map<Operand, [Operand, number]>();
  private readonly exits = new WeakMap<Block, number>();
  private body: Instruction[] = [];
  private registers = LANE.id + 1;
  /** What each variable holds here, where that is certain. */
  private known = new Map<Register, Operand>();
  /** Every change to `known`, with the value before it, so that a region's can be undone. */
  private changes: Change[] = [];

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
    if (this.known.get(target) === value) return;
    this.body.push({ kind: "assign", target, value });
    this.note(target, value, true);
  }

  read(variable: Register): Operand {
    return this.known.get(variable) ?? this.note(variable, this.compute("copy", [variable]), false);
  }

  branch(condition: Operand, consequent: () => void, alternative: () => void = () => {}): void {
    if (isConstant(condition)) {
      (condition.value ? consequent : alternative)();
      return;
    }
    const assigned = new Set<Register>();
    const arm = (build: () => void): Instruction[] => {
      const mark = this.changes.length;
      const body = this.collect(build);
      this.undo(mark, assigned);
      return body;
    };
    const arms: [Instruction[], Instruction[]] = [arm(consequent), arm(alternative)];
    this.body.push({ kind: "if", condition, arms });
    this.forget(assigned);
  }

  repeat(build: () => void): void {
    const { body, assigned } = this.knowingNothing(build);
    this.body.push({ kind: "repeat", body });
    this.forget(assigned);
  }

  /** A region that `exit` leaves. One that is only left at its end dissolves, so values flow out of it. */
  block(build: (block: Block) => void): void {
    const block: Block = { kind: "block", body: [] };
    const [start, mark] = [this.body.length, this.changes.length];
    build(block);
    const last = this.body.at(-1);
    if (last?.kind === "exit" && last.block === block) {
      this.body.pop();
      this.countExit(block, -1);
    }
    if (!this.exits.get(block)) return;
    block.body = this.body.splice(start);
    this.body.push(block);
    this.forget(this.undo(mark, new Set()));
  }

  exit(block: Block): void {
    this.body.push({ kind: "exit", block });
    this.countExit(block, 1);
  }

  private countExit(block: Block, change: number): void {
    this.exits.set(block, (this.exits.get(block) ?? 0) + change);
  }

  /** Builds knowing no variable's value. The instructions are returned, and not appended. */
  knowingNothing(build: () => void): { body: Instruction[]; assigned: Set<Register> } {
    const { known, changes } = this;
    [this.known, this.changes] = [new Map(), []];
    const body = this.collect(build);
    const assigned = this.undo(0, new Set());
    [this.known, this.changes] = [known, changes];
    return { body, assigned };
  }

  private note<T extends Operand | undefined>(variable: Register, value: T, isAssignment: boolean): T {
    this.changes.push([variable, this.known.get(variable), isAssignment]);
    if (value) this.known.set(variable, value);
    else this.known.delete(variable);
    return value;
  }

  /** Goes back to what was known at a mark, and adds the variables assigned since then to `assigned`. */
  private undo(mark: number, assigned: Set<Register>): Set<Register> {
    while (this.changes.length > mark) {
      const [variable, before, isAssignment] = this.changes.pop() as Change;
      if (before) this.known.set(variable, before);
      else this.known.delete(variable);
      if (isAssignment) assigned.add(variable);
    }
    return assigned;
  }

  private forget(variables: Set<Register>): void {
    for (const variable of variables) this.note(variable, undefined, true);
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
