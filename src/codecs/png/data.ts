// The inflated bytes of one picture's run of IDAT or fdAT chunks.
import { footprint, move, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import { dataView } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import type { Input } from "../../io/input.ts";
import { Inflater, type Span } from "../../io/zlib.ts";
import type { Need } from "../../memory/need.ts";
import { type ChunkHead, readChunkHead } from "./chunks.ts";
import { SEQUENCE_BYTES } from "./format.ts";

const PIECE_BYTES = 32 * 1024;

export class PixelData {
  static readonly NEED: Need = { heap: footprint(PIECE_BYTES) + Inflater.BYTES };
  /** Why there is no more, once that is so. */
  failure: string | undefined;
  /** It counts down as the chunk is read. */
  private chunk: ChunkHead = { type: "", length: 0, crc: 0 };
  /** Bytes at the start of the chunk that are not yet passed and are no pixel data. */
  private prefixBytes = 0;
  private ready: Span | undefined;

  private constructor(
    private readonly input: Input,
    private readonly inflater: Inflater,
    private readonly kernels: Kernels<"raster">,
    private readonly scratch: number,
  ) {}

  static async open(input: Input, job: Job): Promise<PixelData> {
    return new PixelData(input, await Inflater.open(job), await job.kernels("raster"), job.arena.alloc(PIECE_BYTES));
  }

  /** Starts a picture whose first chunk has this head, which has been read. */
  start(chunk: ChunkHead): void {
    this.inflater.restart();
    [this.failure, this.ready] = [undefined, undefined];
    this.enter(chunk);
  }

  /** Returns false if the data fails first. */
  async copyTo(address: number, bytes: number): Promise<boolean> {
    for (let done = 0; done < bytes;) {
      if (this.failure) return false;
      if (!this.ready?.length) this.ready = this.inflater.pull();
      const { ready } = this;
      if (!ready) {
        await this.feed();
        continue;
      }
      const count = Math.min(ready.length, bytes - done);
      move(address + done, ready.address, count);
      this.ready = { address: ready.address + count, length: ready.length - count };
      done += count;
    }
    return true;
  }

  /** After the last row: checks the rest of its chunk. A file that stops there has all its pixels. */
  async isIntact(): Promise<boolean> {
    while (this.chunk.length > 0) if ((await this.takePiece()).length === 0) return true;
    return this.matchesChecksum();
  }

  private enter(chunk: ChunkHead): void {
    this.chunk = { ...chunk };
    this.prefixBytes = chunk.type === "fdAT" ? SEQUENCE_BYTES : 0;
  }

  private async takePiece(): Promise<Uint8Array> {
    const piece = await this.input.chunk(Math.min(this.prefixBytes || PIECE_BYTES, this.chunk.length));
    view.u8(this.scratch, piece.length).set(piece);
    this.chunk.length -= piece.length;
    this.chunk.crc = this.kernels.crc32(this.chunk.crc, this.scratch, piece.length) >>> 0;
    return piece;
  }

  private async matchesChecksum(): Promise<boolean> {
    const stored = await this.input.read(4);
    return stored.length < 4 || dataView(stored).getUint32(0) === this.chunk.crc;
  }

  private async feed(): Promise<void> {
    const { state } = this.inflater;
    if (state !== "open") this.failure = `its pixel data ${state === "ended" ? "ends early" : "cannot be inflated"}`;
    else if (this.chunk.length === 0) {
      const isIntact = await this.matchesChecksum();
      const next = await readChunkHead(this.input);
      if (!isIntact) this.failure = "its pixel data fails its checksum";
      else if (next?.type === this.chunk.type) this.enter(next);
      else this.failure = next ? "its pixel data ends early" : "the file ends early";
    } else {
      const piece = await this.takePiece();
      if (piece.length === 0) this.failure = "the file ends early";
      else if (this.prefixBytes > 0) this.prefixBytes -= piece.length;
      else this.inflater.push(piece);
    }
  }
}
