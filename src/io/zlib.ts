// zlib streams (RFC 1950) over the deflate kernels.
import {
  DAMAGED,
  DEFLATION_BYTES,
  Deflation,
  ENDED,
  INFLATION_BYTES,
  INPUT_BYTES,
  Inflation,
  MAX_PIECE_BYTES,
  type MatchSearch,
} from "#kernels/deflate";
import { footprint, move, view } from "../backends/wasm/heap.ts";
import type { Kernels } from "../backends/wasm/kernels.ts";
import { concat } from "../core/bytes.ts";
import type { Job } from "../core/job.ts";
import type { Scope } from "../memory/arena.ts";

/** Deflate with a window of 32 KiB. */
const HEADER = Uint8Array.of(0x78, 0x9c);
const FIRST_ADLER = 1;
/** By level, from 0. */
const SEARCHES: MatchSearch[] = [
  [1, 32, 0],
  [2, 32, 0],
  [6, 64, 0],
  [8, 32, 1],
  [16, 64, 1],
  [32, 128, 1],
  [96, 258, 1],
  [256, 258, 1],
  [768, 258, 1],
  [3072, 258, 1],
].map(([depth, niceLength, isLazy]) => ({ depth, niceLength, isLazy }));

/** Bytes on the heap. */
export interface Span {
  address: number;
  length: number;
}

type Memory = Pick<Scope, "alloc">;

/** Its checksum is not tested: PNG has one of its own, and TIFF readers stop before it. */
export class Inflater {
  static readonly BYTES = footprint(INFLATION_BYTES);
  state: "open" | "ended" | "damaged" = "open";
  private pending: Uint8Array = new Uint8Array(0);
  private header: number[] = [];

  private constructor(
    private readonly kernels: Kernels<"deflate">,
    private readonly address: number,
  ) {
    this.restart();
  }

  static async open(job: Job, memory: Memory = job.arena): Promise<Inflater> {
    return new Inflater(await job.kernels("deflate"), memory.alloc(INFLATION_BYTES));
  }

  restart(): void {
    this.kernels.startInflation(this.address);
    [this.state, this.pending, this.header] = ["open", new Uint8Array(0), []];
  }

  /** Call it once `pull` has given nothing. */
  push(bytes: Uint8Array): void {
    const start = bytes.subarray(0, HEADER.length - this.header.length);
    this.header.push(...start);
    const [method, flags] = this.header;
    if (flags !== undefined && ((method & 15) !== 8 || flags & 32 || ((method << 8) | flags) % 31 !== 0))
      this.state = "damaged";
    this.pending = bytes.subarray(start.length);
  }

  /** The next bytes, which last until the next call. Nothing if it needs more input, or is no longer open. */
  pull(): Span | undefined {
    const { kernels, address } = this;
    while (this.state === "open") {
      const length = kernels.inflate(address);
      const { phase, output } = Inflation.read(address);
      if (phase === ENDED || phase === DAMAGED) this.state = phase === ENDED ? "ended" : "damaged";
      if (length > 0) return { address: output - length, length };
      if (this.state !== "open" || this.pending.length === 0) break;
      const piece = this.pending.subarray(0, INPUT_BYTES);
      view.u8(kernels.feedInflation(address, piece.length), piece.length).set(piece);
      this.pending = this.pending.subarray(piece.length);
    }
    return undefined;
  }
}

export class Deflater {
  static readonly BYTES = footprint(DEFLATION_BYTES);
  /** Absent between streams. */
  private adler: number | undefined;

  private constructor(
    private readonly kernels: Kernels<"deflate">,
    private readonly address: number,
  ) {}

  static async open(job: Job): Promise<Deflater> {
    return new Deflater(await job.kernels("deflate"), job.arena.alloc(DEFLATION_BYTES));
  }

  /** The stream's next bytes. `level` is 0 to 9. After the last piece, a new stream starts. */
  push(bytes: Uint8Array | Span, level: number, isLast: boolean): Uint8Array {
    const { kernels, address } = this;
    const parts = this.adler === undefined ? [HEADER] : [];
    if (this.adler === undefined) kernels.startDeflation(address);
    const { piece, output } = Deflation.read(address);
    let [adler, at] = [this.adler ?? FIRST_ADLER, 0];
    do {
      const count = Math.min(MAX_PIECE_BYTES, bytes.length - at);
      if ("address" in bytes) move(piece, bytes.address + at, count);
      else view.u8(piece, count).set(bytes.subarray(at, at + count));
      at += count;
      adler = kernels.adler32(adler, piece, count);
      parts.push(
        view.u8(output, kernels.deflate(address, SEARCHES[level], count, isLast && at === bytes.length)).slice(),
      );
    } while (at < bytes.length);
    this.adler = isLast ? undefined : adler;
    return concat(isLast ? [...parts, Uint8Array.of(adler >> 24, adler >> 16, adler >> 8, adler)] : parts);
  }
}
