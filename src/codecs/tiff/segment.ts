// The coded bytes of one strip or tile.
import type { Input } from "../../io/input.ts";

export const PIECE_BYTES = 64 * 1024;

const REVERSED_BITS = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number.parseInt([...byte.toString(2).padStart(8, "0")].reverse().join(""), 2),
);

export class Segment {
  constructor(
    private readonly input: Input,
    private readonly offset: number,
    readonly length: number,
    private readonly isLowestBitFirst: boolean,
    /** Whether missing pixels may be made up. */
    readonly partial: boolean,
  ) {}

  /** Each has at most `PIECE_BYTES`. The segments of several planes may be read in turn. */
  async *pieces(): AsyncGenerator<Uint8Array> {
    for (let done = 0; done < this.length;) {
      this.input.seek(this.offset + done);
      const piece = await this.input.chunk(Math.min(PIECE_BYTES, this.length - done));
      if (piece.length === 0) return;
      done += piece.length;
      yield this.inOrder(piece);
    }
  }

  async whole(): Promise<Uint8Array> {
    this.input.seek(this.offset);
    return this.inOrder(await this.input.read(this.length));
  }

  private inOrder(bytes: Uint8Array): Uint8Array {
    return this.isLowestBitFirst ? bytes.map((byte) => REVERSED_BITS[byte]) : bytes;
  }
}
