// Quantises and codes a row of code-blocks from a subband buffer.
import { clearSamples, SAMPLES, strideOf } from "./block";
import { encodePasses, FRACTION_BITS } from "./ebcot/encode";
import { encodeCleanup } from "./ht/encode";
import { isEmpty, quantizeRows } from "./quantize";

/** No HT block, and no single pass of the other coder, is longer. */
const LONGEST_STEP: usize = 24 * 1024;
const HEADER_BYTES: usize = 8;

function quantize(source: usize, stride: usize, width: i32, height: i32, scale: f32, shift: i32, scratch: usize): u32 {
  const samples = scratch + SAMPLES;
  if (width & 7 || height & 3) clearSamples(scratch, width, height);
  return quantizeRows(samples, strideOf(width), source, stride, width, height, scale, shift);
}

/** `width` columns to code as blocks of `blockWidth`, the first of which has only `firstWidth`. @record */
@unmanaged
export class RowToCode {
  stride: usize;
  width: i32;
  height: i32;
  firstWidth: i32;
  blockWidth: i32;
  orientation: i32;
  highThroughput: bool;
  /** Those of `quantizeRow`. Without `highThroughput` they must leave FRACTION_BITS below bit-plane 0. */
  scale: f32;
  shift: i32;
  leastGain: f32;
}

/**
 * Each block's record is its length in bytes, its number of bit-planes, what `encodePasses` says of each pass (not for HT)
 * and the bytes, padded to a whole word. Returns the size of all records, or -1 if `capacity` is too small.
 */
export function encodeBlocks(source: usize, target: usize, capacity: usize, row: RowToCode, scratch: usize): i32 {
  const stride = row.stride;
  const width = row.width;
  const height = row.height;
  const firstWidth = row.firstWidth;
  const blockWidth = row.blockWidth;
  const orientation = row.orientation;
  const highThroughput = row.highThroughput;
  const scale = row.scale;
  const shift = row.shift;
  const leastGain = row.leastGain;
  const limit = target + capacity - LONGEST_STEP;
  let record = target;
  for (let x = 0, next = firstWidth; x < width; x = next, next += blockWidth) {
    if (record > limit) return -1;
    const columns = min(next, width) - x;
    const first = source + <usize>(x << 2);
    const unit = highThroughput ? scale : scale / <f32>(1 << FRACTION_BITS);
    const skips = isEmpty(first, stride, columns, height, unit);
    const all = skips ? 0 : quantize(first, stride, columns, height, scale, shift, scratch);
    const planes = 32 - <i32>clz(highThroughput ? all : all >> FRACTION_BITS);
    let data = record + HEADER_BYTES;
    let length = 0;
    if (planes > 0 && highThroughput) length = encodeCleanup(data, columns, height, scratch);
    else if (planes > 0) {
      const passes = data;
      data += <usize>((3 * planes - 2) << 3);
      length = encodePasses(passes, data, limit, columns, height, planes, orientation, leastGain, scratch);
      if (length < 0) return -1;
    }
    store<i32>(record, length);
    store<i32>(record, planes, 4);
    record = data + <usize>((length + 3) & ~3);
  }
  return <i32>(record - target);
}
