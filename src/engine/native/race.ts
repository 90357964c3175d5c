export interface Effort {
  seconds: number;
  vectors: number;
}

/** Each side runs at least so long, and so many vectors, unless those take longer than the last. */
const [SHORTEST_SECONDS, FEWEST_VECTORS, LONGEST_SECONDS] = [0.01, 16, 0.1];

/** Wide vectors slow a kernel that does little but load. Both forms give the same bits, so the clock can choose. */
export class Race {
  turn = 0;
  private readonly sides: Effort[] = [
    { seconds: 0, vectors: 0 },
    { seconds: 0, vectors: 0 },
  ];

  add(efforts: Effort[]): void {
    for (const [i, side] of this.sides.entries()) {
      side.seconds += efforts[i].seconds;
      side.vectors += efforts[i].vectors;
    }
  }

  /** Undefined until that is known. Shares differ in their work, so native code has the benefit of a doubt. */
  get isNativeFaster(): boolean | undefined {
    const [plain, native] = this.sides;
    const isTimed = ({ seconds, vectors }: Effort): boolean =>
      seconds > (vectors < FEWEST_VECTORS ? LONGEST_SECONDS : SHORTEST_SECONDS);
    if (!isTimed(plain) || native.vectors === 0) return undefined;
    const ratio = native.seconds / native.vectors / (plain.seconds / plain.vectors);
    return ratio < 1.1 ? true : native.vectors >= 4 * FEWEST_VECTORS ? false : undefined;
  }
}
