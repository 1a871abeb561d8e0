// The memory of an Emscripten library just after start-up, which can be restored between calls.

/** An upper bound on a snapshot of libheif or libavif. */
export const SNAPSHOT_BYTES = 512 * 1024;
const WORD_BYTES = 4;
/** dlmalloc writes a footer within this many bytes below the program break, and nothing above the break. */
const FOOTER_BYTES = 64;

/** The index just past the last nonzero word. */
function findEndIndex(words: Uint32Array): number {
  let endIndex = words.length;
  while (endIndex > 0 && words[endIndex - 1] === 0) endIndex--;
  return endIndex;
}

export class HeapSnapshot {
  private readonly initialWords: Uint32Array;
  private isUsed = false;
  private breakIndexes: number[] | undefined;

  constructor(private readonly memory: WebAssembly.Memory) {
    const words = new Uint32Array(memory.buffer);
    this.initialWords = words.slice(0, findEndIndex(words));
  }

  /** Call before each use of the library. It clears only up to the program break, or everything if that is unknown. */
  restore(): void {
    if (this.isUsed) {
      const words = new Uint32Array(this.memory.buffer);
      this.breakIndexes ??= this.findBreakIndexes(words);
      const breakAddress = Math.max(0, ...this.breakIndexes.map((index) => words[index])) || words.byteLength;
      words.fill(0, this.initialWords.length, Math.ceil(breakAddress / WORD_BYTES)).set(this.initialWords);
    }
    this.isUsed = true;
  }

  /** The static words that have come to point at the end of the used memory. One is `sbrk`'s break, which only rises. */
  private findBreakIndexes(words: Uint32Array): number[] {
    const endAddress = findEndIndex(words) * WORD_BYTES;
    const indexes: number[] = [];
    for (let index = 0; index < this.initialWords.length; index++) {
      const distance = words[index] - endAddress;
      if (words[index] !== this.initialWords[index] && distance >= 0 && distance <= FOOTER_BYTES) indexes.push(index);
    }
    return indexes;
  }
}
