import { type Block, type Branch, type Instruction, isConstant, LANE, type Operand, type Register } from "./ir.ts";

/**
 * How a value differs between lanes: lane i holds lane 0's value plus i × stride. A stride of 0 is a uniform
 * value, and an address with a stride of 4 is one vector load.
 */
export type Shape = number | "varying";

/** Beyond this an idle lane's address could leave the heap's margin, so the access becomes a gather. */
const WIDEST_STRIDE = 4096;

type Region = Block | Branch;

/** Finds, by iterating to a fixed point, each register's shape and the regions where lanes part company. */
export class Shapes {
  /** Branches on a varying condition, and blocks that lanes leave at different times. */
  readonly divergent = new Set<Region>();
  /** Assignments that must keep the old value in idle lanes, which will run again and read it. */
  readonly blended = new Set<Instruction>();
  private readonly shapes = new Map<Register, Shape>([[LANE, 1]]);
  private readonly depths = new Map<Register, number>();
  private changed = true;

  constructor(body: Instruction[]) {
    while (this.changed) {
      this.changed = false;
      this.visit(body, []);
    }
  }

  of(operand: Operand): Shape {
    return isConstant(operand) ? 0 : (this.shapes.get(operand) ?? 0);
  }

  private visit(body: Instruction[], regions: Region[]): void {
    const divergesInside = (depth: number): boolean => regions.slice(depth).some((each) => this.divergent.has(each));
    for (const instruction of body) {
      switch (instruction.kind) {
        case "compute":
          this.widen(instruction.target, this.result(instruction));
          break;
        case "load":
          this.widen(instruction.target, this.of(instruction.address.base) === 0 ? 0 : "varying");
          break;
        case "declare":
          this.depths.set(instruction.target, regions.length);
          this.widen(instruction.target, this.of(instruction.value));
          break;
        case "assign":
          if (divergesInside(this.depths.get(instruction.target) ?? 0)) this.blended.add(instruction);
          this.widen(instruction.target, this.blended.has(instruction) ? "varying" : this.of(instruction.value));
          break;
        case "if":
          if (this.of(instruction.condition) !== 0) this.diverge(instruction);
          for (const arm of instruction.arms) this.visit(arm, [...regions, instruction]);
          break;
        case "block":
          this.visit(instruction.body, [...regions, instruction]);
          break;
        case "repeat":
          this.visit(instruction.body, regions);
          break;
        case "exit":
          if (divergesInside(regions.indexOf(instruction.block))) this.diverge(instruction.block);
      }
    }
  }

  private result({ operation, args, target }: Extract<Instruction, { kind: "compute" }>): Shape {
    const shapes = args.map((arg) => this.of(arg));
    if (operation.endsWith("Lanes") || shapes.every((shape) => shape === 0)) return 0;
    if (shapes.includes("varying") || target.type === "f32" || target.type === "bool") return "varying";
    const [a, b] = shapes as number[];
    const factor = args.find(isConstant)?.value;
    if (operation === "copy" || operation === "bitcast") return a;
    if (operation === "add") return a + b;
    if (operation === "sub") return a - b;
    if (operation === "mul" && factor !== undefined && Math.abs((a + b) * factor) <= WIDEST_STRIDE) {
      return (a + b) * factor;
    }
    return "varying";
  }

  private widen(register: Register, shape: Shape): void {
    const before = this.shapes.get(register);
    const after = before === undefined || before === shape ? shape : "varying";
    this.shapes.set(register, after);
    this.changed ||= before !== after;
  }

  private diverge(region: Region): void {
    this.changed ||= !this.divergent.has(region);
    this.divergent.add(region);
  }
}
