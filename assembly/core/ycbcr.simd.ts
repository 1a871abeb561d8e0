// The same samples as ycbcr.reference.ts. The way there takes four pixels a vector, and reads 4 bytes past a row of RGB.
// The way back takes 16 pixels a turn, and rounds `width` up to a multiple of 16.
import {
  CB_TO_BLUE,
  CB_TO_GREEN,
  ChromaLayout,
  CR_TO_GREEN,
  CR_TO_RED,
  chromaFrom,
  lumaRow as lumaRowAny,
} from "./ycbcr.reference";

/** A swizzle's index that gives 0. */
const ZERO: u8 = 255;
/** Swizzles to the i16 pairs (red, green) and (blue, green) of four pixels: of 3 bytes, and then of 4. */
// biome-ignore format: a swizzle a line.
const PAIRS = memory.data<u8>([
  0, ZERO, 1, ZERO, 3, ZERO, 4, ZERO, 6, ZERO, 7, ZERO, 9, ZERO, 10, ZERO,
  2, ZERO, 1, ZERO, 5, ZERO, 4, ZERO, 8, ZERO, 7, ZERO, 11, ZERO, 10, ZERO,
  0, ZERO, 1, ZERO, 4, ZERO, 5, ZERO, 8, ZERO, 9, ZERO, 12, ZERO, 13, ZERO,
  2, ZERO, 1, ZERO, 6, ZERO, 5, ZERO, 10, ZERO, 9, ZERO, 14, ZERO, 13, ZERO,
]);
/** The weights of those two pairs in luma, in minus Cb and in minus Cr. So signed, they all fit an i16. */
const WEIGHTS = memory.data<i16>([19595, 19235, 7471, 19235, 11058, 21710, -32768, 0, -32768, 27439, 5329, 0]);

/** @inline */
function weigh(redGreen: v128, blueGreen: v128, weights: usize): v128 {
  return i32x4.add(
    i32x4.dot_i16x8_s(redGreen, v128.load32_splat(weights)),
    i32x4.dot_i16x8_s(blueGreen, v128.load32_splat(weights, 4)),
  );
}

/** @inline */
function storeFour(target: usize, samples: v128): void {
  const halves = i16x8.narrow_i32x4_s(samples, samples);
  v128.store32_lane(target, i8x16.narrow_i16x8_u(halves, halves), 0);
}

export function lumaRow(luma: usize, pixels: usize, width: i32, channels: i32): void {
  const toRedGreen = v128.load(PAIRS + 32 * (channels - 3));
  const toBlueGreen = v128.load(PAIRS + 32 * (channels - 3), 16);
  const half = i32x4.splat(1 << 15);
  const whole = width & ~3;
  for (let x = 0; x < whole; x += 4, pixels += 4 * channels) {
    const four = v128.load(pixels);
    const sums = weigh(i8x16.swizzle(four, toRedGreen), i8x16.swizzle(four, toBlueGreen), WEIGHTS);
    storeFour(luma + x, i32x4.shr_s(i32x4.add(sums, half), 16));
  }
  lumaRowAny(luma + whole, pixels, width - whole, channels);
}

/** Four pixels of two rows, swizzled and added. @inline */
function pairsOf(upper: usize, lower: usize, swizzle: v128): v128 {
  return i16x8.add(i8x16.swizzle(v128.load(upper), swizzle), i8x16.swizzle(v128.load(lower), swizzle));
}

/** The sums of neighbouring pairs, of eight. @inline */
function halved(left: v128, right: v128): v128 {
  return i16x8.add(v128.shuffle<u32>(left, right, 0, 2, 4, 6), v128.shuffle<u32>(left, right, 1, 3, 5, 7));
}

export function chromaRow(cb: usize, cr: usize, upper: usize, lower: usize, layout: ChromaLayout): void {
  const shift = layout.chromaShift;
  const step = <usize>(4 * layout.channels);
  const toRedGreen = v128.load(PAIRS + 32 * (layout.channels - 3));
  const toBlueGreen = v128.load(PAIRS + 32 * (layout.channels - 3), 16);
  const centre = i32x4.splat((128 << 18) + (1 << 17));
  const whole = (layout.width >> shift) & ~3;
  let at: usize = 0;
  for (let x = 0; x < whole; x += 4, at += step << shift) {
    let redGreen = pairsOf(upper + at, lower + at, toRedGreen);
    let blueGreen = pairsOf(upper + at, lower + at, toBlueGreen);
    if (shift) {
      redGreen = halved(redGreen, pairsOf(upper + at + step, lower + at + step, toRedGreen));
      blueGreen = halved(blueGreen, pairsOf(upper + at + step, lower + at + step, toBlueGreen));
    } else {
      redGreen = i16x8.shl(redGreen, 1);
      blueGreen = i16x8.shl(blueGreen, 1);
    }
    storeFour(cb + x, i32x4.shr_s(i32x4.sub(centre, weigh(redGreen, blueGreen, WEIGHTS + 8)), 18));
    storeFour(cr + x, i32x4.shr_s(i32x4.sub(centre, weigh(redGreen, blueGreen, WEIGHTS + 16)), 18));
  }
  chromaFrom(whole, cb, cr, upper, lower, layout);
}

/** 3 * a + b. @inline */
function weighted(a: v128, b: v128): v128 {
  return i16x8.add(i16x8.add(a, b), i16x8.add(a, a));
}

/** Eight columns, interpolated between two rows. @inline */
function columns(near: usize, far: usize): v128 {
  return weighted(v128.load8x8_u(near), v128.load8x8_u(far));
}

export function spreadChroma(target: usize, near: usize, far: usize, width: i32, shift: i32): void {
  const centre = i16x8.splat(2048);
  if (shift == 0) {
    for (let x = 0; x < width; x += 8)
      v128.store(target + 2 * x, i16x8.sub(i16x8.shl(columns(near + x, far + x), 2), centre));
    return;
  }
  for (let x = 0; 2 * x < width; x += 8) {
    const own = columns(near + x, far + x);
    const shared = i16x8.sub(i16x8.add(own, i16x8.add(own, own)), centre);
    const even = i16x8.add(shared, columns(near + x - 1, far + x - 1));
    const odd = i16x8.add(shared, columns(near + x + 1, far + x + 1));
    v128.store(target + 4 * x, v128.shuffle<i16>(even, odd, 0, 8, 1, 9, 2, 10, 3, 11));
    v128.store(target + 4 * x, v128.shuffle<i16>(even, odd, 4, 12, 5, 13, 6, 14, 7, 15), 16);
  }
}

/** Sixteenths to bytes. @inline */
function toBytes(low: v128, high: v128): v128 {
  return i8x16.narrow_i16x8_u(i16x8.shr_s(low, 4), i16x8.shr_s(high, 4));
}

/** level + chroma * (1 + fraction). @inline */
function raised(level: v128, chroma: v128, fraction: v128): v128 {
  return i16x8.add(i16x8.add(level, chroma), i16x8.q15mulr_sat_s(chroma, fraction));
}

/** Green in sixteenths. @inline */
function lowered(level: v128, cb: v128, cr: v128, cbShare: v128, crShare: v128): v128 {
  return i16x8.sub(i16x8.sub(level, i16x8.q15mulr_sat_s(cb, cbShare)), i16x8.q15mulr_sat_s(cr, crShare));
}

// Vector constants are loaded once a row: V8 would build a literal anew at each use.
const FACTORS = memory.data<i16>([8, <i16>CR_TO_RED, <i16>CB_TO_GREEN, <i16>CR_TO_GREEN, <i16>CB_TO_BLUE]);
const KEEP_THREE = memory.data<u8>([0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0]);
const KEEP_FOUR = memory.data<u8>([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

/** Also scribbles on a pixel's fourth byte, and on 4 bytes after the last 16 pixels. */
export function rgbRow(pixels: usize, luma: usize, cb: usize, cr: usize, width: i32, channels: i32): void {
  const half = v128.load16_splat(FACTORS);
  const toRed = v128.load16_splat(FACTORS, 2);
  const cbShare = v128.load16_splat(FACTORS, 4);
  const crShare = v128.load16_splat(FACTORS, 6);
  const toBlue = v128.load16_splat(FACTORS, 8);
  const keep = v128.load(channels == 3 ? KEEP_THREE : KEEP_FOUR);
  const step = <usize>(4 * channels);
  for (let x = 0; x < width; x += 16, pixels += 4 * step) {
    const low = i16x8.add(i16x8.shl(v128.load8x8_u(luma + x), 4), half);
    const high = i16x8.add(i16x8.shl(v128.load8x8_u(luma + x, 8), 4), half);
    const cbLow = v128.load(cb + 2 * x);
    const cbHigh = v128.load(cb + 2 * x, 16);
    const crLow = v128.load(cr + 2 * x);
    const crHigh = v128.load(cr + 2 * x, 16);
    const red = toBytes(raised(low, crLow, toRed), raised(high, crHigh, toRed));
    const green = toBytes(
      lowered(low, cbLow, crLow, cbShare, crShare),
      lowered(high, cbHigh, crHigh, cbShare, crShare),
    );
    const blue = toBytes(raised(low, cbLow, toBlue), raised(high, cbHigh, toBlue));
    storeEight(pixels, step, keep, zipLow(red, green), zipLow(blue, blue));
    storeEight(pixels + 2 * step, step, keep, zipHigh(red, green), zipHigh(blue, blue));
  }
}

/** Interleaves the first eight bytes. @inline */
function zipLow(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

/** Interleaves the last eight bytes. @inline */
function zipHigh(a: v128, b: v128): v128 {
  return i8x16.shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

/** Eight pixels, four in each `step` bytes. @inline */
function storeEight(pixels: usize, step: usize, keep: v128, redGreen: v128, blue: v128): void {
  v128.store(pixels, i8x16.swizzle(v128.shuffle<i16>(redGreen, blue, 0, 8, 1, 9, 2, 10, 3, 11), keep));
  v128.store(pixels + step, i8x16.swizzle(v128.shuffle<i16>(redGreen, blue, 4, 12, 5, 13, 6, 14, 7, 15), keep));
}
