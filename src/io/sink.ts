// Where a writer puts a file that it makes in pieces.
import { concat } from "../core/bytes.ts";
import type { Job } from "../core/job.ts";

export interface Sink {
  /** The sink keeps `piece`, so it must not be a view of the heap. */
  write(piece: Uint8Array): Promise<void>;
  /** For a file whose start depends on its end. Call it first: what follows is held back until the result is given the start. */
  postponeStart(): (start: Uint8Array) => Promise<void>;
}

/** Takes the pieces of a file in order. The writer waits for what it returns. */
export type TakePiece = (piece: Uint8Array) => unknown;

/** Hands each piece to the caller, or else keeps them all and joins them. */
export class FileSink implements Sink {
  /** The bytes written so far. */
  size = 0;
  private readonly pieces: Uint8Array[] = [];
  private isHeldBack = false;

  /** `statedBytes` is the size of file that the plan has room for. A larger one claims the rest as it grows. */
  constructor(
    private readonly job: Job,
    private statedBytes: number,
    private readonly take?: TakePiece,
  ) {}

  /** What it holds for a file of `fileBytes`: the pieces and their join. */
  static heldFor(fileBytes: number, take?: TakePiece): number {
    return take ? 0 : 2 * fileBytes;
  }

  async write(piece: Uint8Array): Promise<void> {
    this.size += piece.length;
    if (this.take && !this.isHeldBack) return void (await this.job.callOut(() => this.take?.(piece)));
    const covered = this.take ? 0 : Math.min(piece.length, this.statedBytes);
    this.statedBytes -= covered;
    this.job.arena.hold(FileSink.heldFor(covered));
    if (covered < piece.length) await this.job.account.claim(FileSink.heldFor(piece.length - covered));
    this.pieces.push(piece);
  }

  postponeStart(): (start: Uint8Array) => Promise<void> {
    this.isHeldBack = true;
    return async (start) => {
      await this.write(start);
      this.pieces.unshift(this.pieces.pop() as Uint8Array);
      this.isHeldBack = false;
      if (this.take) for (const piece of this.pieces.splice(0)) await this.job.callOut(() => this.take?.(piece));
    };
  }

  /** The file, which is empty if the caller took its pieces. `last` is counted by its writer. */
  async finish(last: Uint8Array): Promise<Uint8Array<ArrayBuffer>> {
    if (this.take || this.size > 0) {
      await this.write(last);
      return concat(this.pieces);
    }
    this.size = last.length;
    return last as Uint8Array<ArrayBuffer>;
  }
}
