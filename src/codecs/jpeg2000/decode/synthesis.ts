// Turns one tile-component's code-blocks into rows, holding only one row of blocks of each subband.

import { footprint, move } from "../../../backends/wasm/heap.ts";
import type { Scope } from "../../../memory/arena.ts";
import { areaOf, type Box, ORIENTATIONS, rowsOf, subband, widthOf } from "../box.ts";
import { Level, levelBytes } from "../level.ts";
import { type Band, mostCells, partitionOf, type Resolution } from "../stream/layout.ts";
import type { Coding } from "../stream/parameters.ts";
import { type Pipeline, SAMPLE_BYTES } from "../work.ts";
import {
  type BlockRow,
  type Decoding,
  decodeBlockRows,
  hasCodedBlocks,
  packedRowBytes,
  wholeBlocks,
} from "./band-decoder.ts";
import type { CodedBlock } from "./packets.ts";

/** The 32-bit samples of `box`, from top to bottom. */
export interface RowSource {
  readonly box: Box;
  /** Writes the next `count` rows. A `stride` of 0 leaves only the last. */
  read(target: number, stride: number, count: number): Pipeline;
}

/** The lowest resolution, which is a subband itself. */
class LowpassSource implements RowSource {
  private readonly blocks: BlockRow;
  private y: number;

  constructor(
    band: Band<CodedBlock>,
    readonly box: Box,
    private readonly decoding: Decoding,
    scope: Scope,
  ) {
    const covered = wholeBlocks(band, box);
    const stride = widthOf(covered) * SAMPLE_BYTES;
    const address = scope.alloc(stride * Math.min(band.blockHeight, covered.y1 - covered.y0));
    this.blocks = { band, box: { ...covered, y1: covered.y0 }, address, stride };
    this.y = box.y0;
  }

  *read(target: number, stride: number, count: number): Pipeline {
    const { blocks, box } = this;
    for (let row = 0; row < count; row++, this.y++) {
      if (this.y >= blocks.box.y1) {
        blocks.box = wholeBlocks(blocks.band, rowsOf(box, this.y, this.y + 1));
        yield* decodeBlockRows([blocks], this.decoding);
      }
      const source =
        blocks.address + (this.y - blocks.box.y0) * blocks.stride + (box.x0 - blocks.box.x0) * SAMPLE_BYTES;
      move(target + row * stride, source, widthOf(box) * SAMPLE_BYTES);
    }
  }
}

class LevelSource implements RowSource {
  private readonly level: Level;
  /** By orientation: what the level reads, and what is decoded or synthesised to give it that. */
  private readonly needed: Box[];
  private readonly covered: Box[];
  private lowpassRow: number;

  constructor(
    private readonly resolution: Resolution<CodedBlock>,
    readonly box: Box,
    private readonly lowpass: RowSource | undefined,
    private readonly decoding: Decoding,
    scope: Scope,
  ) {
    const { bands } = resolution;
    this.needed = ORIENTATIONS.map((orientation) => subband(box, orientation));
    this.covered = [
      lowpass?.box ?? this.needed[0],
      ...bands.map((band) => wholeBlocks(band, this.needed[band.orientation])),
    ];
    this.lowpassRow = this.covered[0].y0;
    const pairs = Math.ceil(resolution.box.y1 / 2) - Math.floor(resolution.box.y0 / 2);
    const width = Math.max(...this.covered.map(widthOf));
    this.level = new Level(box, bands[0].step === 0, width, Math.min(bands[0].blockHeight, pairs), scope);
  }

  *read(target: number, stride: number, count: number): Pipeline {
    for (let done = 0; ; yield* this.refill()) {
      done += this.decoding.kernels.synthesize(this.level.state, target + done * stride, stride, count - done);
      if (done === count) return;
    }
  }

  /** Fills the four subband buffers with the row of code-blocks that the level has reached. */
  private *refill(): Pipeline {
    const { level, needed, covered, lowpass } = this;
    const { bands, box } = this.resolution;
    const { blockHeight } = bands[0];
    const start = Math.floor(level.pair / blockHeight) * blockHeight;
    const [top, end] = [Math.max(start, Math.floor(box.y0 / 2)), start + blockHeight];
    const rowAt = (orientation: number, y: number): number => level.bands[orientation] + (y - top) * level.stride;

    const low = rowsOf(needed[0], top, end);
    if (lowpass && areaOf(low) > 0) {
      yield* lowpass.read(level.bands[0], 0, low.y0 - this.lowpassRow);
      yield* lowpass.read(rowAt(0, low.y0), level.stride, low.y1 - low.y0);
      this.lowpassRow = low.y1;
    }
    const coded: BlockRow[] = [];
    const empty: number[] = [];
    for (const band of bands) {
      const part = rowsOf(covered[band.orientation], top, end);
      const row = { band, box: part, address: rowAt(band.orientation, part.y0), stride: level.stride };
      if (hasCodedBlocks(row)) coded.push(row);
      else empty.push(band.orientation);
    }
    yield* decodeBlockRows(coded, this.decoding);
    const skipped = needed.map((part, orientation) => (areaOf(part) > 0 ? part.x0 - covered[orientation].x0 : 0));
    level.place(top, Math.min(end, Math.ceil(this.box.y1 / 2)), skipped, empty);
  }
}

/** The rows of the last of `windows`, which come from `windowsFor`. */
export function synthesisOf(
  resolutions: Resolution<CodedBlock>[],
  windows: Box[],
  decoding: Decoding,
  scope: Scope,
): RowSource | undefined {
  return windows.reduce<RowSource | undefined>((lowpass, window, index) => {
    if (areaOf(window) === 0) return undefined;
    if (index === 0) return new LowpassSource(resolutions[0].bands[0], window, decoding, scope);
    return new LevelSource(resolutions[index], window, lowpass, decoding, scope);
  }, undefined);
}

/**
 * Upper bounds on what `synthesisOf` allocates, and on what it packs for one step. `size` is that of resolution `top`,
 * of which `wantedWidth` columns are read.
 */
export function synthesisBytes(
  coding: Coding,
  top: number,
  size: { width: number; height: number },
  wantedWidth: number,
  fileBytes: number,
): { buffers: number; packing: number } {
  let { width, height } = size;
  let [buffers, packing, wanted] = [0, 0, wantedWidth];
  for (let index = top; index >= 0; index--) {
    const { blockWidth, blockHeight } = partitionOf(coding, index);
    const window = Math.min(width, wanted + 8);
    if (index > 0) [width, height, wanted] = [Math.ceil(width / 2), Math.ceil(height / 2), Math.ceil(window / 2)];
    const columns = Math.min(width, wanted + 2 * blockWidth + 8);
    const rows = Math.min(blockHeight, height + 1);
    const blocks = mostCells(columns, blockWidth);
    buffers += index > 0 ? levelBytes(window, columns, rows) : footprint(columns * rows * SAMPLE_BYTES);
    packing = Math.max(packing, (index > 0 ? 3 : 1) * packedRowBytes(blocks, blocks * blockWidth * rows, fileBytes));
  }
  return { buffers, packing };
}
