// The same contracts. Both may write up to 28 bytes past `target`, and `mixRows` reads as far past each row.

import { sumFloatLanes } from "../core/lanes";
import { RowFilter } from "./filter.reference";
import { floatAt } from "./sample";

const PASS_TAPS = 4;

/** Past the last tap it is zero. @inline */
function weightOf(weights: usize, tap: i32, taps: i32): v128 {
  return tap < taps ? v128.load32_splat(floatAt(weights, tap)) : f32x4.splat(0);
}

/** @inline */
function rowOf(rows: usize, tap: i32, taps: i32): usize {
  return load<usize>(rows + <usize>min(tap, taps - 1) * sizeof<usize>());
}

/** @inline */
function addTap(sum: v128, weight: v128, samples: v128): v128 {
  return f32x4.add(sum, f32x4.mul(weight, samples));
}

/** Each pass adds four rows to the target, eight floats a turn. A processor fetches that few streams ahead, but not dozens. */
export function mixRows(target: usize, rows: usize, weights: usize, taps: i32, count: i32): void {
  const bytes = <usize>((count + 7) & ~7) * sizeof<f32>();
  memory.fill(target, 0, bytes);
  for (let tap = 0; tap < taps; tap += PASS_TAPS) {
    const w0 = weightOf(weights, tap, taps);
    const w1 = weightOf(weights, tap + 1, taps);
    const w2 = weightOf(weights, tap + 2, taps);
    const w3 = weightOf(weights, tap + 3, taps);
    const row0 = rowOf(rows, tap, taps);
    const row1 = rowOf(rows, tap + 1, taps);
    const row2 = rowOf(rows, tap + 2, taps);
    const row3 = rowOf(rows, tap + 3, taps);
    for (let at: usize = 0; at < bytes; at += 32) {
      let low = addTap(v128.load(target + at), w0, v128.load(row0 + at));
      let high = addTap(v128.load(target + at, 16), w0, v128.load(row0 + at, 16));
      low = addTap(low, w1, v128.load(row1 + at));
      high = addTap(high, w1, v128.load(row1 + at, 16));
      low = addTap(low, w2, v128.load(row2 + at));
      high = addTap(high, w2, v128.load(row2 + at, 16));
      v128.store(target + at, addTap(low, w3, v128.load(row3 + at)));
      v128.store(target + at, addTap(high, w3, v128.load(row3 + at, 16)), 16);
    }
  }
}

/** Grey: a vector holds four taps. */
function mixGrey(target: usize, source: usize, starts: usize, weights: usize, taps: i32, width: i32): void {
  for (let x = 0; x < width; x++) {
    let pixels = floatAt(source, load<i32>(starts + <usize>x * sizeof<i32>()));
    let sum = f32x4.splat(0);
    for (const end = floatAt(weights, taps); weights < end; weights += 16, pixels += 16) {
      sum = f32x4.add(sum, f32x4.mul(v128.load(weights), v128.load(pixels)));
    }
    store<f32>(floatAt(target, x), sumFloatLanes(sum));
  }
}

/** Otherwise a vector holds a pixel. Its spare lanes land on the next pixel, which is written afterwards. */
export function mixAcross(target: usize, source: usize, filter: RowFilter): void {
  const starts = filter.starts;
  const taps = filter.taps;
  const width = filter.width;
  const channels = filter.channels;
  let weights = filter.weights;
  if (channels == 1) {
    mixGrey(target, source, starts, weights, taps, width);
    return;
  }
  const step = <usize>channels * sizeof<f32>();
  for (let x = 0; x < width; x++) {
    let pixel = source + <usize>load<i32>(starts + <usize>x * sizeof<i32>()) * step;
    let even = f32x4.splat(0);
    let odd = even;
    for (const end = floatAt(weights, taps); weights < end; weights += 8, pixel += 2 * step) {
      even = f32x4.add(even, f32x4.mul(v128.load32_splat(weights), v128.load(pixel)));
      odd = f32x4.add(odd, f32x4.mul(v128.load32_splat(weights, 4), v128.load(pixel + step)));
    }
    v128.store(target + <usize>x * step, f32x4.add(even, odd));
  }
}
