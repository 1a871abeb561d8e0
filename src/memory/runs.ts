// Some of a file's bytes, by their offsets.

interface Run {
  start: number;
  bytes: Uint8Array;
}

const NO_BYTES = new Uint8Array(0);
const endOf = ({ start, bytes }: Run): number => start + bytes.length;

export class Runs {
  /** The JavaScript memory of a run, beside its bytes. */
  static readonly RUN_BYTES = 250;
  /** In order. They may overlap, but none lies within another. */
  private readonly runs: Run[] = [];

  /** Returns false if it had these bytes already. */
  add(start: number, bytes: Uint8Array): boolean {
    if (this.from(start).length >= bytes.length) return false;
    const first = this.countUpTo(start - 1);
    let last = first;
    while (last < this.runs.length && endOf(this.runs[last]) <= start + bytes.length) last++;
    this.runs.splice(first, last - first, { start, bytes });
    return true;
  }

  /** As many bytes as one run has from `offset` on. */
  from(offset: number): Uint8Array {
    const run = this.runs[this.countUpTo(offset) - 1];
    return run && endOf(run) > offset ? run.bytes.subarray(offset - run.start) : NO_BYTES;
  }

  /** Where the first run after `offset` starts. */
  nextStart(offset: number): number {
    return this.runs[this.countUpTo(offset)]?.start ?? Number.POSITIVE_INFINITY;
  }

  /** The runs that start at `offset` or before. */
  private countUpTo(offset: number): number {
    let [low, high] = [0, this.runs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.runs[middle].start <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
