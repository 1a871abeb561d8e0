// Packs a row of code-blocks for `decodeBlocks` (assembly/jpeg2000/decode.ts), which checks nothing that is checked here.
import { CodedBlock as BlockHeader, type CodedRow } from "#kernels/jpeg2000";

import { footprint, view } from "../../../backends/wasm/heap.ts";
import { roundUp } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import { areaOf, type Box, cellsOf, heightOf, indexIn, intersect, widthOf } from "../box.ts";
import { LABEL, MAX_BIT_PLANES } from "../limits.ts";
import type { Band } from "../stream/layout.ts";
import { BLOCK_STYLE } from "../stream/parameters.ts";
import { type Call, type Jpeg2000Kernels, type Pipeline, SAMPLE_BYTES } from "../work.ts";
import { type CodedBlock, endsSegment, PIECE_FIELDS } from "./packets.ts";

/** What every step of one decoding shares. */
export interface Decoding {
  job: Job;
  kernels: Jpeg2000Kernels;
  /** What the pieces of code-blocks point into. */
  bytes: Uint8Array;
  partial: boolean;
  /** Whether the wavelet runs there. */
  onGpu: boolean;
}

/** Whole code-blocks of one row of a subband, and where their samples go. */
export interface BlockRow {
  band: Band<CodedBlock>;
  box: Box;
  address: number;
  stride: number;
}

/** What the kernel is told about a block. */
export interface Packed {
  plane: number;
  /** Passes and length, in turn. */
  segments: number[];
  /** Offset and length, in turn. */
  ranges: number[];
  bytes: number;
}

const HEADER_WORDS = BlockHeader.bytes / 4;
const MAX_SEGMENTS = 3 * MAX_BIT_PLANES;
/** More than the coders can read: 31 bits a sample with their expansion, and a few bytes for each segment. */
const MAX_BYTES_PER_SAMPLE = 6;
const MAX_BYTES_PER_BLOCK = 512;
const MS_PER_SAMPLE = 1e-6;
const MS_PER_BYTE = { highThroughput: 8e-6, arithmetic: 80e-6 };

/** The most that packing a row of `blocks` blocks and `samples` samples allocates. */
export function packedRowBytes(blocks: number, samples: number, fileBytes: number): number {
  const data = Math.min(fileBytes, samples * MAX_BYTES_PER_SAMPLE + blocks * MAX_BYTES_PER_BLOCK);
  return footprint(blocks * 4 * (HEADER_WORDS + 2 * MAX_SEGMENTS + 1) + data);
}

/** `box`, grown to whole code-blocks. */
export function wholeBlocks(band: Band<unknown>, box: Box): Box {
  const { blockWidth, blockHeight } = band;
  const { x0, y0, x1, y1 } = cellsOf(box, blockWidth, blockHeight);
  return intersect(band.box, { x0: x0 * blockWidth, y0: y0 * blockHeight, x1: x1 * blockWidth, y1: y1 * blockHeight });
}

/** If not, all the row's samples are zeros. */
export function hasCodedBlocks({ band, box }: BlockRow): boolean {
  const grid = cellsOf(box, band.blockWidth, band.blockHeight);
  const first = indexIn(band.grid, grid.x0, grid.y0);
  for (let index = first; index < first + widthOf(grid); index++) if (band.blocks[index]) return true;
  return false;
}

/** Of an HT block only the last cleanup that has bytes counts, with its refinement. Returns its piece and its set. */
function lastCleanup({ pieces }: CodedBlock): { start: number; set: number } {
  for (let start = pieces.length - PIECE_FIELDS; start >= 0; start -= PIECE_FIELDS) {
    const lastPass = pieces[start] + pieces[start + 1] - 1;
    if (lastPass % 3 === 0 && pieces[start + 3] > 0) return { start, set: lastPass / 3 };
  }
  return { start: pieces.length, set: 0 };
}

const EMPTY: Packed = { plane: 0, segments: [], ranges: [], bytes: 0 };

function pack(block: CodedBlock): Packed {
  const packed: Packed = { plane: 0, segments: [], ranges: [], bytes: 0 };
  const { pieces, style } = block;
  const { segments } = packed;
  const isHt = (style & BLOCK_STYLE.highThroughput) !== 0;
  const { start, set } = isHt ? lastCleanup(block) : { start: 0, set: 0 };
  packed.plane = block.planes - 1 - set;
  const passEnd = isHt ? 3 * set + (packed.plane > 0 ? 3 : 1) : 3 * block.planes - 2;
  for (let at = start; at < pieces.length && pieces[at] + pieces[at + 1] <= passEnd; at += PIECE_FIELDS) {
    if (at === start || endsSegment(pieces[at] - 1, style)) segments.push(0, 0);
    segments[segments.length - 2] += pieces[at + 1];
    segments[segments.length - 1] += pieces[at + 3];
    packed.ranges.push(pieces[at + 2], pieces[at + 3]);
    packed.bytes += pieces[at + 3];
  }
  if (isHt && segments[3] === 0) segments.length = 2;
  return packed;
}

export function reportDamage({ job, partial }: Decoding): void {
  job.missingPixels(LABEL, partial, "a code-block cannot be decoded");
}

/** What is to be decoded of a block of `band` that is `height` high. One with more bytes than a coder can read is damaged. */
export function packBlock(
  block: CodedBlock | undefined,
  band: Band<unknown>,
  height: number,
  decoding: Decoding,
): Packed {
  const packed = block ? pack(block) : EMPTY;
  if (packed.bytes <= band.blockWidth * height * MAX_BYTES_PER_SAMPLE + MAX_BYTES_PER_BLOCK) return packed;
  reportDamage(decoding);
  return EMPTY;
}

/** Writes a block's bytes to `target`, from `start` on. */
export function copyBlock(target: Uint8Array, start: number, { ranges }: Packed, { bytes }: Decoding): void {
  for (let index = 0, at = start; index < ranges.length; at += ranges[index + 1], index += 2)
    target.set(bytes.subarray(ranges[index], ranges[index] + ranges[index + 1]), at);
}

/** The records of a row of blocks, before they are on the heap. */
interface PackedRow {
  row: BlockRow;
  blocks: { packed: Packed; size: number; width: number; style: number }[];
  bytes: number;
}

function packRow(row: BlockRow, decoding: Decoding): PackedRow {
  const { band, box } = row;
  const { blockWidth, blockHeight } = band;
  const grid = cellsOf(box, blockWidth, blockHeight);
  const first = indexIn(band.grid, grid.x0, grid.y0);
  const height = heightOf(box);
  const blocks: PackedRow["blocks"] = [];
  let bytes = 0;
  for (let index = 0; index < widthOf(grid); index++) {
    const left = (grid.x0 + index) * blockWidth;
    const width = Math.min(box.x1, left + blockWidth) - Math.max(box.x0, left);
    const block = band.blocks[first + index];
    const packed = packBlock(block, band, height, decoding);
    const size = 4 * (HEADER_WORDS + packed.segments.length) + roundUp(packed.bytes, 4);
    blocks.push({ packed, size, width, style: block?.style ?? 0 });
    bytes += size;
  }
  return { row, blocks, bytes };
}

/** Writes the records at `start`. `heap` and `words` view the heap from its start. */
function callFor(
  { row, blocks, bytes }: PackedRow,
  start: number,
  heap: Uint8Array,
  words: Int32Array,
  decoding: Decoding,
): Call {
  const { band, box, address, stride } = row;
  const height = heightOf(box);
  let record = start;
  for (const { packed, size, width, style } of blocks) {
    const { plane, segments } = packed;
    BlockHeader.write(record, { size, width, style, plane, segments: segments.length / 2 });
    let word = record / 4 + HEADER_WORDS;
    for (const value of segments) words[word++] = value;
    copyBlock(heap, 4 * word, packed, decoding);
    record += size;
  }

  const { regionShift, coding } = band.style;
  const target = { address, bytes: (height - 1) * stride + widthOf(box) * SAMPLE_BYTES, access: "write" } as const;
  const shift = regionShift < MAX_BIT_PLANES ? regionShift : 0; // No magnitude reaches a larger one.
  const msPerByte =
    coding.blockStyle & BLOCK_STYLE.highThroughput ? MS_PER_BYTE.highThroughput : MS_PER_BYTE.arithmetic;
  return {
    args: [
      { address: start, bytes, access: "read" },
      target,
      {
        count: blocks.length,
        stride,
        height,
        orientation: band.orientation,
        regionShift: shift,
        step: band.step,
      } satisfies CodedRow,
    ],
    simdMs: areaOf(box) * MS_PER_SAMPLE + bytes * msPerByte,
  };
}

/** Decodes and dequantises `rows`, passing over empty ones. */
export function* decodeBlockRows(rows: BlockRow[], decoding: Decoding): Pipeline {
  const { arena } = decoding.job;
  const packedRows: PackedRow[] = [];
  let bytes = 0;
  for (const row of rows) {
    if (areaOf(row.box) === 0) continue;
    packedRows.push(packRow(row, decoding));
    bytes += packedRows[packedRows.length - 1].bytes;
  }
  if (packedRows.length === 0) return;
  const address = arena.alloc(bytes);
  const [heap, words] = [view.u8(0, address + bytes), view.i32(0, (address + bytes) / 4)];
  const calls: Call[] = [];
  let start = address;
  for (const packedRow of packedRows) {
    calls.push(callFor(packedRow, start, heap, words, decoding));
    start += packedRow.bytes;
  }
  const damaged = yield calls;
  arena.free(address);
  if (damaged.some((count) => count > 0)) reportDamage(decoding);
}
