// The fax codes of ITU-T T.4 and T.6. A row is a list of the places where its colour changes, starting from white.
// It is coded as run lengths, or as each change's distance from one in the row above.

/** T.4 tables 2 and 3: the codes of runs of 0 to 63, and then of 64 to 1728 in steps of 64. */
const RUN_CODES = [
  `00110101 000111 0111 1000 1011 1100 1110 1111 10011 10100 00111 01000 001000 000011 110100 110101 101010 101011
   0100111 0001100 0001000 0010111 0000011 0000100 0101000 0101011 0010011 0100100 0011000 00000010 00000011 00011010
   00011011 00010010 00010011 00010100 00010101 00010110 00010111 00101000 00101001 00101010 00101011 00101100 00101101
   00000100 00000101 00001010 00001011 01010010 01010011 01010100 01010101 00100100 00100101 01011000 01011001 01011010
   01011011 01001010 01001011 00110010 00110011 00110100
   11011 10010 010111 0110111 00110110 00110111 01100100 01100101 01101000 01100111 011001100 011001101 011010010
   011010011 011010100 011010101 011010110 011010111 011011000 011011001 011011010 011011011 010011000 010011001
   010011010 011000 010011011`,
  `0000110111 010 11 10 011 0011 0010 00011 000101 000100 0000100 0000101 0000111 00000100 00000111 000011000 0000010111
   0000011000 0000001000 00001100111 00001101000 00001101100 00000110111 00000101000 00000010111 00000011000
   000011001010 000011001011 000011001100 000011001101 000001101000 000001101001 000001101010 000001101011 000011010010
   000011010011 000011010100 000011010101 000011010110 000011010111 000001101100 000001101101 000011011010 000011011011
   000001010100 000001010101 000001010110 000001010111 000001100100 000001100101 000001010010 000001010011 000000100100
   000000110111 000000111000 000000100111 000000101000 000001011000 000001011001 000000101011 000000101100 000001011010
   000001100110 000001100111
   0000001111 000011001000 000011001001 000001011011 000000110011 000000110100 000000110101 0000001101100 0000001101101
   0000001001010 0000001001011 0000001001100 0000001001101 0000001110010 0000001110011 0000001110100 0000001110101
   0000001110110 0000001110111 0000001010010 0000001010011 0000001010100 0000001010101 0000001011010 0000001011011
   0000001100100 0000001100101`,
];
/** Both colours go on alike, from 1792 to 2560. */
const LONG_RUN_CODES = `00000001000 00000001100 00000001101 000000010010 000000010011 000000010100 000000010101
  000000010110 000000010111 000000011100 000000011101 000000011110 000000011111`;
/** T.4 table 4: the vertical modes from 3 left to 3 right, and then the other two. */
const MODE_CODES = "0000010 000010 010 1 011 000011 0000011 0001 001";
const MODE = { straightDown: 3, pass: 7, horizontal: 8 };
const LONGEST_CODE = 13;
const RUN_STEP = 64;
/** An end-of-line code is at least this many zeros and a one. */
const END_ZEROS = 11;

/** From the next bits to 16 times a code's place in the list, plus its length. 0 where they start no code. */
function tableOf(codes: string): Uint16Array {
  const table = new Uint16Array(1 << LONGEST_CODE);
  for (const [index, code] of codes.split(/\s+/).entries()) {
    const first = Number.parseInt(code.padEnd(LONGEST_CODE, "0"), 2);
    table.fill(16 * index + code.length, first, first + (1 << (LONGEST_CODE - code.length)));
  }
  return table;
}

const RUNS = RUN_CODES.map((codes) => tableOf(`${codes} ${LONG_RUN_CODES}`));
const MODES = tableOf(MODE_CODES);

/** "runs" has rows that start on whole bytes. "lines" ends each with a code, and "mixed" adds a bit that tells the next row's kind. */
export type FaxKind = "runs" | "lines" | "mixed" | "distances";

export class FaxDecoder {
  private position = 0;
  private above: number[] = [];
  /** Whether a row was damaged, and decoding went on from the next end of a line. */
  hasSkipped = false;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly width: number,
    private readonly kind: FaxKind,
  ) {}

  /** Sets the black bits of a row that is all 0. Returns false if the data has ended or is beyond repair. */
  nextRow(row: Uint8Array): boolean {
    const hasLineEnds = this.kind === "lines" || this.kind === "mixed";
    if (hasLineEnds) this.passLineEnd();
    const isRuns = this.kind === "mixed" ? this.take(1) === 1 : this.kind !== "distances";
    const changes: number[] = [];
    const isSound = isRuns ? this.readRuns(changes) : this.readDistances(changes);
    if (this.position > 8 * this.bytes.length || (!isSound && !(hasLineEnds && this.findLineEnd()))) return false;
    this.hasSkipped ||= !isSound;
    if (this.kind === "runs") this.position = 8 * Math.ceil(this.position / 8);

    for (let index = 0; index < changes.length; index += 2) {
      const end = Math.min(this.width, changes[index + 1] ?? this.width);
      for (let x = changes[index]; x < end;) {
        const count = Math.min(8 - (x & 7), end - x);
        row[x >> 3] |= ((0xff00 >> count) & 0xff) >> (x & 7);
        x += count;
      }
    }
    this.above = changes;
    return true;
  }

  /** Up to 17 bits. Zeros follow the data. */
  private peek(count: number): number {
    const { bytes, position } = this;
    const at = Math.floor(position / 8);
    return (((bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8)) << (position & 7)) >>> (32 - count);
  }

  private take(count: number): number {
    const bits = this.peek(count);
    this.position += count;
    return bits;
  }

  /** The code's place in its list, or -1. */
  private code(table: Uint16Array): number {
    const entry = table[this.peek(LONGEST_CODE)];
    this.position += entry & 15;
    return entry === 0 ? -1 : entry >> 4;
  }

  /** Negative if the bits are no run. */
  private run(color: number): number {
    for (let length = 0; length <= this.width;) {
      const index = this.code(RUNS[color]);
      if (index < RUN_STEP) return index < 0 ? -1 : length + index;
      length += (index - RUN_STEP + 1) * RUN_STEP;
    }
    return -1;
  }

  private passLineEnd(): void {
    if (this.peek(END_ZEROS) === 0) while (this.position < 8 * this.bytes.length && this.take(1) === 0);
  }

  private findLineEnd(): boolean {
    while (this.peek(END_ZEROS) !== 0) this.position++;
    return this.position + END_ZEROS < 8 * this.bytes.length;
  }

  private readRuns(changes: number[]): boolean {
    for (let x = 0; x < this.width; changes.push(x)) {
      const length = this.run(changes.length & 1);
      if (length < 0 || changes.length > this.width) return false;
      x += length;
    }
    return true;
  }

  /** In T.4's names, `x` is a0, and `first` and `second` are b1 and b2. */
  private readDistances(changes: number[]): boolean {
    const { above, width } = this;
    for (let x = -1, index = 0; x < width;) {
      const color = changes.length & 1;
      while (index > 0 && above[index - 1] > x) index--;
      while (above[index] <= x) index++;
      const nearest = index + ((index & 1) ^ color);
      const [first, second] = [above[nearest] ?? width, above[nearest + 1] ?? width];
      const mode = this.code(MODES);
      if (mode < 0 || changes.length > width + 1) return false;
      if (mode === MODE.pass) x = second;
      else if (mode === MODE.horizontal) {
        const [one, other] = [this.run(color), this.run(1 - color)];
        if (one < 0 || other < 0) return false;
        x = Math.max(0, x) + one + other;
        changes.push(x - other, x);
      } else {
        if (first + mode - MODE.straightDown < Math.max(0, x)) return false;
        x = first + mode - MODE.straightDown;
        changes.push(x);
      }
    }
    return true;
  }
}
