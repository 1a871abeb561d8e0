// The state and buffers of one wavelet level, for `analyze` and `synthesize` of assembly/jpeg2000/wavelet/level.ts.
import { LevelState } from "#kernels/jpeg2000";

import { footprint } from "../../backends/wasm/heap.ts";
import { roundUp } from "../../core/bytes.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Box, ORIENTATIONS, widthOf } from "./box.ts";
import { SAMPLE_BYTES } from "./work.ts";

/** The spare samples between rows, which the row kernels read and write. */
const ROW_PADDING = 32;
const RING_ROWS = 7;
const STATE_BYTES = roundUp(LevelState.bytes, 64);

const strideFor = (width: number): number => (roundUp(width, 4) + ROW_PADDING) * SAMPLE_BYTES;

function blockBytes(width: number, bandWidth: number, bandRows: number): number {
  const bands = ORIENTATIONS.length * bandRows * strideFor(bandWidth);
  return STATE_BYTES + ROW_PADDING * SAMPLE_BYTES + RING_ROWS * strideFor(width) + bands;
}

/** What a `Level` allocates. */
export function levelBytes(width: number, bandWidth: number, bandRows: number): number {
  return footprint(blockBytes(width, bandWidth, bandRows));
}

export class Level {
  readonly state: number;
  /** Of the subband buffers. */
  readonly stride: number;
  /** The first sample of each orientation's buffer. */
  readonly bands: number[];
  /** The kernels count pairs from here. */
  private readonly firstPair: number;

  constructor(box: Box, reversible: boolean, bandWidth: number, bandRows: number, scope: Scope) {
    const width = widthOf(box);
    this.state = scope.alloc(blockBytes(width, bandWidth, bandRows));
    this.stride = strideFor(bandWidth);
    this.firstPair = Math.floor(box.y0 / 2);
    const ring = this.state + STATE_BYTES + ROW_PADDING * SAMPLE_BYTES;
    this.bands = ORIENTATIONS.map((index) => ring + RING_ROWS * strideFor(width) + index * bandRows * this.stride);
    const [x0, y0] = [box.x0 % 2, box.y0 % 2];
    const y1 = box.y1 - 2 * this.firstPair;
    const rows = { ring, ringStride: strideFor(width), row: y0, bandStride: this.stride };
    LevelState.write(this.state, { x0, y0, x1: x0 + width, y1, reversible, ...rows });
  }

  /** The next row of the subbands that the kernel will touch. */
  get pair(): number {
    return LevelState.read(this.state).pair + this.firstPair;
  }

  /**
   * The buffers now stand for subband rows `top` to `end`. Each has `skipped[orientation]` columns before the box's.
   * Synthesis takes those of the `empty` detail orientations for zeros, whatever they hold.
   */
  place(top: number, end: number, skipped: number[] = [0, 0, 0, 0], empty: number[] = []): void {
    const [ll, hl, lh, hh] = this.bands.map(
      (band, index) => band + skipped[index] * SAMPLE_BYTES - (top - this.firstPair) * this.stride,
    );
    const emptyBits = empty.reduce((bits, orientation) => bits | (1 << orientation), 0);
    LevelState.update(this.state, { pairEnd: end - this.firstPair, empty: emptyBits, ll, hl, lh, hh });
  }
}
