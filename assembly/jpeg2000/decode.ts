// Decodes a row of code-blocks into a subband buffer.
import { clearSamples, HIGH_THROUGHPUT, SAMPLES, SIGN_BIT, strideOf } from "./block";
import { decodePasses } from "./ebcot/decode";
import { decodeCleanup } from "./ht/decode";
import { decodeRefinement } from "./ht/refine";
import { dequantizeRows } from "./quantize";

/**
 * Two words follow for each segment, its passes and its length, and then the bytes of them all: at most 40 KiB, padded to a
 * whole word. @record
 */
@unmanaged
class CodedBlock {
  /** The bytes from here to the next block. */
  size: usize;
  width: i32;
  style: i32;
  /** The bit-plane of the first pass, from 0 to 29. The passes do not go below plane 0. */
  plane: i32;
  segments: i32;
}

/** Returns false if the block is damaged. */
function decodeBlock(block: CodedBlock, height: i32, orientation: i32, scratch: usize): bool {
  const table = changetype<usize>(block) + offsetof<CodedBlock>();
  const data = table + <usize>(block.segments << 3);
  const width = block.width;
  clearSamples(scratch, width, height);
  if (!(block.style & HIGH_THROUGHPUT))
    return decodePasses(data, table, block.segments, width, height, block.plane, orientation, block.style, scratch);
  const cleanupBytes = load<i32>(table, 4);
  if (!decodeCleanup(data, cleanupBytes, width, height, block.plane, scratch)) return false;
  if (block.segments > 1) {
    const passes = load<i32>(table, 8);
    decodeRefinement(
      data + cleanupBytes,
      load<i32>(table, 12),
      passes,
      width,
      height,
      block.plane - 1,
      block.style,
      scratch,
    );
  }
  return true;
}

/** Samples of the region of interest were shifted above all others (T.800 annex H). */
function undoRegionShift(samples: usize, bytes: usize, shift: i32): void {
  for (let at = samples; at < samples + bytes; at += 4) {
    const sample = load<u32>(at);
    const doubled = sample & ~SIGN_BIT;
    if (doubled >> shift >= 2) store<u32>(at, (doubled >> shift) | (sample & SIGN_BIT));
  }
}

function clearRows(target: usize, stride: usize, bytes: usize, height: i32): void {
  for (let y = 0; y < height && bytes > 0; y++, target += stride) memory.fill(target, 0, bytes);
}

/** `count` code-blocks side by side, whose target rows lie `stride` bytes apart. @record */
@unmanaged
export class CodedRow {
  count: i32;
  stride: usize;
  height: i32;
  orientation: i32;
  regionShift: i32;
  /** 0 is reversible. */
  step: f32;
}

/** Damaged blocks become zeros, and their number is returned. */
export function decodeBlocks(blocks: usize, target: usize, row: CodedRow, scratch: usize): i32 {
  const count = row.count;
  const stride = row.stride;
  const height = row.height;
  const orientation = row.orientation;
  const regionShift = row.regionShift;
  const step = row.step;
  const samples = scratch + SAMPLES;
  let damaged = 0;
  // The columns of empty blocks, which are cleared together.
  let emptyBytes: usize = 0;
  for (let index = 0; index < count; index++) {
    const block = changetype<CodedBlock>(blocks);
    const width = block.width;
    if (block.segments > 0 && decodeBlock(block, height, orientation, scratch)) {
      clearRows(target - emptyBytes, stride, emptyBytes, height);
      emptyBytes = 0;
      if (regionShift > 0) undoRegionShift(samples, strideOf(width) * <usize>height, regionShift);
      dequantizeRows(target, stride, samples, strideOf(width), width, height, step);
    } else {
      damaged += <i32>(block.segments > 0);
      emptyBytes += <usize>(width << 2);
    }
    target += <usize>(width << 2);
    blocks += block.size;
  }
  clearRows(target - emptyBytes, stride, emptyBytes, height);
  return damaged;
}
