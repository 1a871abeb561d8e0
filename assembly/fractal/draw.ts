// Draws a tile by applying its maps again and again, in place (docs/bwv.md).
// The canvas holds u16 samples in sixteenths of a level, 0 to 4080, `width` to a row. It is 2^zoom times the tile's size,
// for a zoom from -2 to 2 at which all ranges and domains start on whole samples.
import { within } from "../core/numbers";
import { isometryStart, isometryStep, SCALE_BITS } from "./blocks";
import { RANGE_BYTES, Range } from "./read";

const FRACTION_BITS = 4;
const WHITE = 255 << FRACTION_BITS;
const MAX_SIDE = 64;
/** The domain at hand, as sums of 2x2 samples. */
const DOMAIN = memory.data(2 * MAX_SIDE * MAX_SIDE, 16);

/** The sample at a place of the tile. @inline */
function sampleAt(canvas: usize, width: i32, zoom: i32, x: i32, y: i32): usize {
  return canvas + 2 * (((y << (zoom + 2)) >> 2) * width + ((x << (zoom + 2)) >> 2));
}

/** Fills each range with its mean. */
export function drawMeans(canvas: usize, width: i32, zoom: i32, list: usize, count: i32): void {
  for (let index = 0; index < count; index++) {
    const range = changetype<Range>(list + index * RANGE_BYTES);
    const side = 1 << (<i32>range.level + zoom);
    const mean = (<i32>range.mean) << FRACTION_BITS;
    let row = sampleAt(canvas, width, zoom, range.x, range.y);
    for (let y = 0; y < side; y++, row += 2 * width) for (let x = 0; x < side; x++) store<u16>(row + 2 * x, mean);
  }
}

/** Fills DOMAIN, and returns its sum. @inline */
function shrinkDomain(row: usize, width: i32, side: i32): i32 {
  let total = 0;
  let target = DOMAIN;
  for (let y = 0; y < side; y++, row += 4 * width) {
    for (let at = row; at < row + 4 * side; at += 4, target += 2) {
      const columns = load<u32>(at) + load<u32>(at + 2 * width);
      const sum = (columns & 0xffff) + (columns >> 16);
      store<u16>(target, sum);
      total += sum;
    }
  }
  return total;
}

/** Redraws each mapped range from its domain. */
export function applyMaps(canvas: usize, width: i32, zoom: i32, list: usize, count: i32): void {
  const shift = SCALE_BITS + 2;
  for (let index = 0; index < count; index++) {
    const range = changetype<Range>(list + index * RANGE_BYTES);
    const scale = <i32>range.scale;
    if (scale == 0) continue;
    const sideBits = <i32>range.level + zoom;
    const side = 1 << sideBits;
    const total = shrinkDomain(sampleAt(canvas, width, zoom, range.domainX, range.domainY), width, side);
    const domainMean = (total + ((side * side) >> 1)) >> (2 * sideBits);
    const offset = ((<i32>range.mean) << (FRACTION_BITS + shift)) - scale * domainMean + (1 << (shift - 1));
    const stepX = isometryStep(range.isometry, 2, 2 * side);
    const stepY = isometryStep(range.isometry ^ 4, 2, 2 * side);
    let source = DOMAIN + isometryStart(range.isometry, side, 2, 2 * side);
    let row = sampleAt(canvas, width, zoom, range.x, range.y);
    for (let y = 0; y < side; y++, row += 2 * width, source += stepY) {
      for (let x = 0, at = source; x < side; x++, at += stepX)
        store<u16>(row + 2 * x, within((scale * <i32>load<u16>(at) + offset) >> shift, 0, WHITE));
    }
  }
}

/** Narrows the step before each of `count` samples `along` apart, by at most `limit` from each side. @inline */
function softenEdge(at: usize, across: i32, along: i32, count: i32, limit: i32): void {
  for (let index = 0; index < count; index++, at += along) {
    const before = <i32>load<u16>(at - across);
    const after = <i32>load<u16>(at);
    const slope = <i32>load<u16>(at + across) - <i32>load<u16>(at - 2 * across);
    const change = within((6 * (after - before) - 2 * slope + 8) >> 4, -limit, limit);
    store<u16>(at - across, within(before + change, 0, WHITE));
    store<u16>(at, within(after - change, 0, WHITE));
  }
}

/** Softens the left and the top edge of each range of 4 or more samples a side, by at most `levels`. */
export function softenEdges(canvas: usize, width: i32, zoom: i32, list: usize, count: i32, levels: i32): void {
  for (let index = 0; index < count; index++) {
    const range = changetype<Range>(list + index * RANGE_BYTES);
    const side = 1 << (<i32>range.level + zoom);
    if (side < 4 || range.level < 2) continue;
    const corner = sampleAt(canvas, width, zoom, range.x, range.y);
    if (range.x > 0) softenEdge(corner, 2, 2 * width, side, levels << FRACTION_BITS);
    if (range.y > 0) softenEdge(corner, 2 * width, 2, side, levels << FRACTION_BITS);
  }
}

/** One row of `count` bytes, each the rounded mean of a square of the canvas with a side of 2^shrink. */
export function finishRow(target: usize, count: i32, row: usize, width: i32, shrink: i32): void {
  const side = 1 << shrink;
  const shift = FRACTION_BITS + 2 * shrink;
  for (let x = 0; x < count; x++, row += 2 * side) {
    let sum = 1 << (shift - 1);
    for (let down = 0; down < side; down++) {
      for (let across = 0; across < side; across++) sum += load<u16>(row + 2 * (down * width + across));
    }
    store<u8>(target + x, sum >> shift);
  }
}
