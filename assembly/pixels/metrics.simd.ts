// The same totals; SSIM's sums are added in another order. Rows are read up to 15 bytes past their end.
// A vector holds the four terms of one sample, so that every tap is an aligned load. A row's windows are finished as
// soon as its means across are, while the last eleven of those are in the cache.
import { sumFloatLanes } from "../core/lanes";
import {
  addErrors as addErrorsAny,
  addSsim as addSsimAny,
  CONTRAST_FLOOR,
  LUMINANCE_FLOOR,
  MEANS_OFFSET,
  WINDOW,
  WINDOWS_ACROSS,
  Windows,
} from "./metrics.reference";
import { peakOf } from "./sample";

const MEAN_ROW_BYTES: usize = WINDOWS_ACROSS * 16;
/** Lanes of squared 8-bit errors cannot overflow within this many samples. */
const ERROR_RUN = 1 << 16;
const LARGEST = memory.data(16, 16);

export function addErrors(totals: usize, a: usize, b: usize, count: i32, depth: i32): void {
  if (depth > 8) {
    addErrorsAny(totals, a, b, count, depth);
    return;
  }
  const whole = count & ~15;
  let largest = i8x16.splat(0);
  for (let first = 0; first < whole; first += ERROR_RUN) {
    let squares = i32x4.splat(0);
    for (let at = <usize>first, end = <usize>min(whole, first + ERROR_RUN); at < end; at += 16) {
      const errors = v128.or(
        i8x16.sub_sat_u(v128.load(a + at), v128.load(b + at)),
        i8x16.sub_sat_u(v128.load(b + at), v128.load(a + at)),
      );
      const low = i16x8.extend_low_i8x16_u(errors);
      const high = i16x8.extend_high_i8x16_u(errors);
      squares = i32x4.add(squares, i32x4.add(i32x4.dot_i16x8_s(low, low), i32x4.dot_i16x8_s(high, high)));
      largest = i8x16.max_u(largest, errors);
    }
    const halves = i64x2.add(i64x2.extend_low_i32x4_u(squares), i64x2.extend_high_i32x4_u(squares));
    store<f64>(totals, load<f64>(totals) + <f64>(i64x2.extract_lane(halves, 0) + i64x2.extract_lane(halves, 1)));
  }
  v128.store(LARGEST, largest);
  for (let lane: usize = 0; lane < 16; lane++)
    store<f64>(totals, max(load<f64>(totals, 8), <f64>load<u8>(LARGEST + lane)), 8);
  addErrorsAny(totals, a + whole, b + whole, count - whole, depth);
}

/** @inline */
function loadFour(row: usize, index: usize, isWide: bool): v128 {
  return isWide ? v128.load16x4_u(row + 2 * index) : i32x4.extend_low_i16x8_u(v128.load8x8_u(row + index));
}

/** `pairs` has the sum and the difference of two samples. @inline */
function storeTerms(terms: usize, pairs: v128): void {
  const squares = f32x4.mul(pairs, pairs);
  v128.store(terms, v128.shuffle<u64>(pairs, squares, 0, 2));
  v128.store(terms, v128.shuffle<u64>(pairs, squares, 1, 3), 16);
}

function writeTerms(terms: usize, a: usize, b: usize, count: i32, depth: i32): void {
  const peak = i32x4.splat(peakOf(depth));
  const unit = f32x4.splat(<f32>1 / <f32>peakOf(depth));
  let index: usize = 0;
  do {
    const first = loadFour(a, index, depth > 8);
    const second = loadFour(b, index, depth > 8);
    const sum = f32x4.mul(f32x4.convert_i32x4_s(i32x4.sub(i32x4.add(first, second), peak)), unit);
    const difference = f32x4.mul(f32x4.convert_i32x4_s(i32x4.sub(first, second)), unit);
    const low = v128.shuffle<f32>(sum, difference, 0, 4, 1, 5);
    const high = v128.shuffle<f32>(sum, difference, 2, 6, 3, 7);
    storeTerms(terms, low);
    storeTerms(terms + 32, high);
    terms += 64;
    index += 4;
  } while (index < <usize>count);
}

/** Two taps that share a weight. @inline */
function tapPair(near: v128, far: v128, weight: v128): v128 {
  return f32x4.mul(f32x4.add(near, far), weight);
}

// The terms of a pixel. A type is the one way to give a function a constant, and only constant offsets cost nothing.
@unmanaged
class Grey {
  level: v128;
}
@unmanaged
class GreyAlpha extends Grey {
  alpha: v128;
}
@unmanaged
class Rgb {
  red: v128;
  green: v128;
  blue: v128;
}
@unmanaged
class Rgba extends Rgb {
  alpha: v128;
}

/** The mean of eleven vectors that lie a `Pixel` apart, or for `void` a row of means. Weights go from the outside in. @inline */
function meanOf<Pixel>(at: usize, w0: v128, w1: v128, w2: v128, w3: v128, w4: v128, w5: v128): v128 {
  const STEP = isVoid<Pixel>() ? MEAN_ROW_BYTES : offsetof<Pixel>();
  const outer = f32x4.add(
    tapPair(v128.load(at), v128.load(at, 10 * STEP), w0),
    tapPair(v128.load(at, STEP), v128.load(at, 9 * STEP), w1),
  );
  const middle = f32x4.add(
    tapPair(v128.load(at, 2 * STEP), v128.load(at, 8 * STEP), w2),
    tapPair(v128.load(at, 3 * STEP), v128.load(at, 7 * STEP), w3),
  );
  const inner = f32x4.add(
    tapPair(v128.load(at, 4 * STEP), v128.load(at, 6 * STEP), w4),
    f32x4.mul(v128.load(at, 5 * STEP), w5),
  );
  return f32x4.add(f32x4.add(outer, middle), inner);
}

/** `count` means: across from a row of terms to a row of means, or for `void` down and back. */
function takeMeans<Pixel>(means: usize, terms: usize, count: i32, weights: usize): void {
  const w0 = v128.load32_splat(weights);
  const w1 = v128.load32_splat(weights, 4);
  const w2 = v128.load32_splat(weights, 8);
  const w3 = v128.load32_splat(weights, 12);
  const w4 = v128.load32_splat(weights, 16);
  const w5 = v128.load32_splat(weights, 20);
  const end = means + <usize>count * 16;
  do {
    v128.store(means, meanOf<Pixel>(terms, w0, w1, w2, w3, w4, w5));
    terms += 16;
    means += 16;
  } while (means < end);
}

function meansAcross(means: usize, terms: usize, count: i32, channels: i32, weights: usize): void {
  if (channels == 1) takeMeans<Grey>(means, terms, count, weights);
  else if (channels == 2) takeMeans<GreyAlpha>(means, terms, count, weights);
  else if (channels == 3) takeMeans<Rgb>(means, terms, count, weights);
  else takeMeans<Rgba>(means, terms, count, weights);
}

function sumSsim(windows: usize, count: i32): f32 {
  const one = f32x4.splat(1);
  const luminanceFloor = f32x4.splat(2 * LUMINANCE_FLOOR);
  const contrastFloor = f32x4.splat(2 * CONTRAST_FLOOR);
  let total = f32x4.splat(0);
  let ssim = total;
  const end = windows + <usize>count * 16;
  do {
    total = f32x4.add(total, ssim);
    // Four windows are turned, so that a vector has one term of them all.
    const firstMeans = v128.shuffle<f32>(v128.load(windows), v128.load(windows, 16), 0, 4, 1, 5);
    const firstSquares = v128.shuffle<f32>(v128.load(windows), v128.load(windows, 16), 2, 6, 3, 7);
    const lastMeans = v128.shuffle<f32>(v128.load(windows, 32), v128.load(windows, 48), 0, 4, 1, 5);
    const lastSquares = v128.shuffle<f32>(v128.load(windows, 32), v128.load(windows, 48), 2, 6, 3, 7);
    const sum = v128.shuffle<u64>(firstMeans, lastMeans, 0, 2);
    const difference = v128.shuffle<u64>(firstMeans, lastMeans, 1, 3);
    const shift = f32x4.mul(difference, difference);
    const level = f32x4.add(f32x4.mul(f32x4.add(sum, one), f32x4.add(sum, one)), luminanceFloor);
    const spread = f32x4.sub(v128.shuffle<u64>(firstSquares, lastSquares, 0, 2), f32x4.mul(sum, sum));
    const together = f32x4.add(spread, contrastFloor);
    const apart = f32x4.sub(v128.shuffle<u64>(firstSquares, lastSquares, 1, 3), shift);
    const above = f32x4.mul(f32x4.sub(level, shift), f32x4.sub(together, apart));
    ssim = f32x4.div(above, f32x4.mul(f32x4.add(level, shift), f32x4.add(together, apart)));
    windows += 64;
  } while (windows < end);
  const isWindow = i32x4.le_s(i32x4(0, 1, 2, 3), i32x4.splat((count - 1) & 3));
  return sumFloatLanes(f32x4.add(total, v128.and(ssim, isWindow)));
}

export function addSsim(total: usize, a: usize, b: usize, scratch: usize, windows: Windows): void {
  if (windows.across < WINDOW || windows.down < WINDOW) {
    addSsimAny(total, a, b, scratch, windows);
    return;
  }
  const count = windows.count;
  let means = scratch + MEANS_OFFSET;
  for (let y = 1 - WINDOW; y < windows.rows; y++, a += windows.stride, b += windows.stride, means += MEAN_ROW_BYTES) {
    writeTerms(scratch, a, b, count + (WINDOW - 1) * windows.channels, windows.depth);
    meansAcross(means, scratch, count, windows.channels, windows.weightsAcross);
    if (y < 0) continue;
    takeMeans<void>(scratch, means - <usize>(WINDOW - 1) * MEAN_ROW_BYTES, count, windows.weightsDown);
    store<f64>(total, load<f64>(total) + <f64>sumSsim(scratch, count));
  }
}
