// A tag tree (T.800 B.10.2) codes a grid of small numbers. Each node is the least of the four below it, and is sent in
// unary from its parent's value, only as far as a threshold asks.

const NEVER = 0x7fff;
const LEAST_TYPED = 256;

type Numbers = number[] | Int16Array;

/** A typed array takes a quarter of the memory, but longer to make. */
export const numbersOf = (count: number, value: number): Numbers =>
  (count < LEAST_TYPED ? new Array<number>(count) : new Int16Array(count)).fill(value);

function levelsOf(width: number, height: number): { starts: number[]; widths: number[]; count: number } {
  const levels = { starts: [] as number[], widths: [] as number[], count: 0 };
  for (let across = width, down = height; ; across = (across + 1) >> 1, down = (down + 1) >> 1) {
    levels.starts.push(levels.count);
    levels.widths.push(across);
    levels.count += across * down;
    if (across * down === 1) return levels;
  }
}

/** The usual tree of a tile's coarse resolutions. */
const ONE_LEAF = levelsOf(1, 1);

export class TagTree {
  /** For each level from the leaves up, its first node and its width. */
  private readonly starts: number[];
  private readonly widths: number[];
  /** For each node, twice what it is known to be at least, plus 1 if it is known to be just that. */
  private readonly states: Numbers;
  private values: Numbers | undefined;

  constructor(width: number, height: number) {
    const { starts, widths, count } = width * height === 1 ? ONE_LEAF : levelsOf(width, height);
    this.starts = starts;
    this.widths = widths;
    this.states = count === 1 ? [0] : numbersOf(count, 0);
  }

  /** The value at (x, y), or at least `threshold` if it is not below that. */
  read(x: number, y: number, threshold: number, bits: { bit(): number }): number {
    let least = 0;
    for (let level = this.firstOpenLevel(x, y); level >= 0 && least < threshold; level--) {
      const node = this.nodeAt(x, y, level);
      let known = this.states[node] & 1;
      least = Math.max(least, this.states[node] >> 1);
      while (!known && least < threshold) {
        known = bits.bit();
        least += 1 - known;
      }
      this.states[node] = 2 * least + known;
    }
    return least;
  }

  /** For writing. Leaves that are not set are above every threshold. */
  set(x: number, y: number, value: number): void {
    this.values ??= numbersOf(this.states.length, NEVER);
    for (let level = 0; level < this.starts.length; level++) {
      const node = this.nodeAt(x, y, level);
      if (this.values[node] <= value) return;
      this.values[node] = value;
    }
  }

  /** Writes what `read` will take. */
  write(x: number, y: number, threshold: number, bits: { put(value: number, count: number): void }): void {
    const { states, values } = this;
    let least = 0;
    for (let level = this.firstOpenLevel(x, y); level >= 0 && least < threshold; level--) {
      const node = this.nodeAt(x, y, level);
      least = Math.max(least, states[node] >> 1);
      if (states[node] & 1) continue;
      const value = values ? values[node] : NEVER;
      for (; least < value && least < threshold; least++) bits.put(0, 1);
      const known = value < threshold ? 1 : 0;
      bits.put(known, known);
      states[node] = 2 * least + known;
    }
  }

  /** All above a node whose value is known are known too, so a walk down can start at the lowest such. */
  private firstOpenLevel(x: number, y: number): number {
    let level = 0;
    while (level < this.starts.length - 1 && !(this.states[this.nodeAt(x, y, level)] & 1)) level++;
    return level;
  }

  private nodeAt(x: number, y: number, level: number): number {
    return this.starts[level] + (y >> level) * this.widths[level] + (x >> level);
  }
}
