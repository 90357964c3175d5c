/** Control flow for lanes that run in step. A mask holds those that are running, and a region that none is in is skipped. */

import type { Block, Branch, Instruction, Operand } from "./ir.ts";
import { flatten } from "./ir.ts";

/** The label where idle lanes next come back: the place to jump when none is running. Unset if none is idle. */
export type Rejoin = string | undefined;

export type Simple = Extract<Instruction, { kind: "compute" | "load" | "declare" | "assign" | "store" }>;

/** How a back end spells control flow. The first of each pair comes before a body, and the others after one. */
export interface Syntax {
  mask: string;
  noLanes: string;
  combine(operation: "and" | "andnot" | "or", a: string, b: string): string;
  read(name: string): string;
  write(name: string, mask: string): string;
  jump(label: string): string;
  jumpIfIdle(label: string): string;
  block(label: string): [string, string];
  loop(label: string): [string, string];
  branch(condition: string): [string, string, string];
}

/** An arm of at most this many pure instructions is cheaper to run than to jump over. */
const LONGEST_UNGUARDED_ARM = 24;

export abstract class Flow {
  readonly lines: string[] = [];
  /** The regions that the instruction under way is in. */
  protected readonly regions: Instruction[] = [];
  private readonly labels = new Map<Block, string>();
  private names = 0;

  constructor(
    private readonly syntax: Syntax,
    private readonly divergent: Set<Instruction>,
  ) {}

  protected abstract simple(instruction: Simple, rejoin: Rejoin): void;
  protected abstract scalar(operand: Operand): string;
  protected abstract vector(operand: Operand): string;
  /** Evaluates a vector now, and returns the name of the variable that holds it. */
  protected abstract local(vector: string): string;

  sequence(body: Instruction[], rejoin: Rejoin): void {
    for (const instruction of body) this.instruction(instruction, rejoin);
  }

  protected instruction(instruction: Instruction, rejoin: Rejoin): void {
    this.regions.push(instruction);
    if (instruction.kind === "block") this.block(instruction, rejoin);
    else if (instruction.kind === "exit") this.exit(instruction.block, rejoin);
    else if (instruction.kind === "repeat") this.enclose(this.syntax.loop(this.name()), [instruction.body], rejoin);
    else if (instruction.kind !== "if") this.simple(instruction, rejoin);
    else if (this.divergent.has(instruction)) this.divergentBranch(instruction, rejoin);
    else this.enclose(this.syntax.branch(this.scalar(instruction.condition)), instruction.arms, rejoin);
    this.regions.pop();
  }

  protected hold(vector: string): string {
    return this.syntax.read(this.local(vector));
  }

  protected name(): string {
    return `$t${this.names++}`;
  }

  private get mask(): string {
    return this.syntax.read(this.syntax.mask);
  }

  private setMask(mask: string): void {
    this.lines.push(this.syntax.write(this.syntax.mask, mask));
  }

  private enclose([opening, ...closings]: string[], bodies: Instruction[][], rejoin: Rejoin): void {
    this.lines.push(opening);
    for (const [i, body] of bodies.entries()) {
      this.sequence(body, rejoin);
      this.lines.push(closings[i]);
    }
  }

  private divergentBranch(branch: Branch, rejoin: Rejoin): void {
    const { syntax } = this;
    const before = this.hold(this.mask);
    const [first, second] = branch.arms.map((arm, i) => {
      const mask = this.hold(syntax.combine(i === 0 ? "and" : "andnot", before, this.vector(branch.condition)));
      if (arm.length === 0) return mask;
      const label = this.name();
      const [opening, closing] = syntax.block(label);
      const isPure = arm.every(({ kind }) => kind === "compute" || kind === "declare" || kind === "assign");
      const guard = !isPure || arm.length > LONGEST_UNGUARDED_ARM ? syntax.jumpIfIdle(label) : "";
      this.setMask(mask);
      this.enclose([`${opening} ${guard}`, closing], [arm], label);
      return this.hold(this.mask);
    });
    this.resume(branch, escapes(branch) ? syntax.combine("or", first, second) : before, rejoin);
  }

  private block(block: Block, rejoin: Rejoin): void {
    const { syntax } = this;
    const diverges = this.divergent.has(block);
    const before = diverges && !escapes(block) && this.hold(this.mask);
    // Where some lanes go on to an outer block, this one's label also names the variable that gathers those that stay.
    const label = diverges && !before ? this.local(syntax.noLanes) : this.name();
    this.labels.set(block, before ? "" : label);
    this.enclose(syntax.block(label), [block.body], diverges ? label : rejoin);
    if (diverges) this.resume(block, before || syntax.combine("or", this.mask, syntax.read(label)), rejoin);
  }

  private exit(block: Block, rejoin: Rejoin): void {
    const { syntax, lines } = this;
    const label = this.labels.get(block) as string;
    const diverges = this.divergent.has(block);
    if (diverges && label) lines.push(syntax.write(label, syntax.combine("or", syntax.read(label), this.mask)));
    if (diverges) this.setMask(syntax.noLanes);
    lines.push(syntax.jump(diverges ? (rejoin as string) : label));
  }

  private resume(region: Block | Branch, mask: string, rejoin: Rejoin): void {
    this.setMask(mask);
    if (rejoin && escapes(region)) this.lines.push(this.syntax.jumpIfIdle(rejoin));
  }
}

/** Whether lanes can leave this region for a block outside it. */
function escapes(region: Block | Branch): boolean {
  const inside = new Set(flatten([region]));
  return [...inside].some((instruction) => instruction.kind === "exit" && !inside.has(instruction.block));
}
