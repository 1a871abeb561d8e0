// The same bytes. Each pass splits the matrix into its even and odd halves, and `dot_i16x8_s` takes two terms at once.
import { BASIS_BITS, C1, C2, C3, C4, C5, C6, C7 } from "../basis";
import { BLOCK_BYTES } from "../block";
import { transpose, weights, zipHigh, zipLow } from "../vectors";
import { GAIN_BITS, Inversion, inverseBlocks as inverseDeep, PASS_BITS } from "./idct.reference";

const FIRST_SHIFT = BASIS_BITS - PASS_BITS;
const SECOND_SHIFT = BASIS_BITS + PASS_BITS + GAIN_BITS;
const FIRST_BIAS = 1 << (FIRST_SHIFT - 1);
/** Rounding and the level shift. */
const SECOND_BIAS = (1 << (SECOND_SHIFT - 1)) + (128 << SECOND_SHIFT);
const MEAN_BIAS = (1 << (GAIN_BITS - 1)) + (128 << GAIN_BITS);
const HALFWAY = memory.data(128, 16);

/** @inline */
function narrowed(low: v128, high: v128, shift: i32): v128 {
  return i16x8.narrow_i32x4_s(i32x4.shr_s(low, shift), i32x4.shr_s(high, shift));
}

/** Outputs n and 7 - n are the even part plus and minus the odd part. The last pass stores bytes. @inline */
function storeMirrored(
  near: usize,
  far: usize,
  evenLow: v128,
  evenHigh: v128,
  oddLow: v128,
  oddHigh: v128,
  isLast: bool,
): void {
  const shift = isLast ? SECOND_SHIFT : FIRST_SHIFT;
  const sum = narrowed(i32x4.add(evenLow, oddLow), i32x4.add(evenHigh, oddHigh), shift);
  const difference = narrowed(i32x4.sub(evenLow, oddLow), i32x4.sub(evenHigh, oddHigh), shift);
  if (isLast) {
    const bytes = i8x16.narrow_i16x8_u(sum, difference);
    v128.store64_lane(near, bytes, 0);
    v128.store64_lane(far, bytes, 1);
  } else {
    v128.store(near, sum);
    v128.store(far, difference);
  }
}

/** @inline */
function oddPart(f13: v128, f57: v128, w1: i32, w3: i32, w5: i32, w7: i32): v128 {
  return i32x4.add(i32x4.dot_i16x8_s(f13, weights(w1, w3)), i32x4.dot_i16x8_s(f57, weights(w5, w7)));
}

/** Frequency n of a pass: dequantised in the first, as it is in the last. @inline */
function term(source: usize, quantTable: usize, n: usize, isLast: bool): v128 {
  return isLast ? v128.load(source + n * 16) : i16x8.mul(v128.load(source + n * 16), v128.load(quantTable + n * 16));
}

/** Eight 8-point transforms, one a lane. @inline */
function pass(target: usize, stride: usize, source: usize, quantTable: usize, isLast: bool): void {
  const bias = i32x4.splat(isLast ? SECOND_BIAS : FIRST_BIAS);
  const f0 = term(source, quantTable, 0, isLast);
  const f4 = term(source, quantTable, 4, isLast);
  const f2 = term(source, quantTable, 2, isLast);
  const f6 = term(source, quantTable, 6, isLast);
  const f1 = term(source, quantTable, 1, isLast);
  const f3 = term(source, quantTable, 3, isLast);
  const f5 = term(source, quantTable, 5, isLast);
  const f7 = term(source, quantTable, 7, isLast);
  const low04 = zipLow(f0, f4);
  const high04 = zipHigh(f0, f4);
  const low26 = zipLow(f2, f6);
  const high26 = zipHigh(f2, f6);
  const low13 = zipLow(f1, f3);
  const high13 = zipHigh(f1, f3);
  const low57 = zipLow(f5, f7);
  const high57 = zipHigh(f5, f7);

  // Outputs 0, 3, 4 and 7 share their even terms, and so do 1, 2, 5 and 6.
  let flatLow = i32x4.add(i32x4.dot_i16x8_s(low04, weights(C4, C4)), bias);
  let flatHigh = i32x4.add(i32x4.dot_i16x8_s(high04, weights(C4, C4)), bias);
  let waveLow = i32x4.dot_i16x8_s(low26, weights(C2, C6));
  let waveHigh = i32x4.dot_i16x8_s(high26, weights(C2, C6));
  let oddLow = oddPart(low13, low57, C1, C3, C5, C7);
  let oddHigh = oddPart(high13, high57, C1, C3, C5, C7);
  storeMirrored(
    target,
    target + 7 * stride,
    i32x4.add(flatLow, waveLow),
    i32x4.add(flatHigh, waveHigh),
    oddLow,
    oddHigh,
    isLast,
  );
  oddLow = oddPart(low13, low57, C7, -C5, C3, -C1);
  oddHigh = oddPart(high13, high57, C7, -C5, C3, -C1);
  storeMirrored(
    target + 3 * stride,
    target + 4 * stride,
    i32x4.sub(flatLow, waveLow),
    i32x4.sub(flatHigh, waveHigh),
    oddLow,
    oddHigh,
    isLast,
  );

  flatLow = i32x4.add(i32x4.dot_i16x8_s(low04, weights(C4, -C4)), bias);
  flatHigh = i32x4.add(i32x4.dot_i16x8_s(high04, weights(C4, -C4)), bias);
  waveLow = i32x4.dot_i16x8_s(low26, weights(C6, -C2));
  waveHigh = i32x4.dot_i16x8_s(high26, weights(C6, -C2));
  oddLow = oddPart(low13, low57, C3, -C7, -C1, -C5);
  oddHigh = oddPart(high13, high57, C3, -C7, -C1, -C5);
  storeMirrored(
    target + stride,
    target + 6 * stride,
    i32x4.add(flatLow, waveLow),
    i32x4.add(flatHigh, waveHigh),
    oddLow,
    oddHigh,
    isLast,
  );
  oddLow = oddPart(low13, low57, C5, -C1, C7, C3);
  oddHigh = oddPart(high13, high57, C5, -C1, C7, C3);
  storeMirrored(
    target + 2 * stride,
    target + 5 * stride,
    i32x4.sub(flatLow, waveLow),
    i32x4.sub(flatHigh, waveHigh),
    oddLow,
    oddHigh,
    isLast,
  );
}

function inverse8(target: usize, stride: usize, blocks: usize, quantTable: usize, count: i32): void {
  const end = target + <usize>count * 8;
  do {
    pass(HALFWAY, 16, blocks, quantTable, false);
    transpose(HALFWAY);
    pass(target, stride, HALFWAY, 0, true);
    target += 8;
    blocks += BLOCK_BYTES;
  } while (target < end); // Tested at the bottom, so that V8 hoists the weights.
}

/** Four 4-point transforms. Two of the four outputs, from the interleaved frequencies 0, 2 and 1, 3. @inline */
function outputs4(f02: v128, f13: v128, second: bool, bias: i32, shift: i32): v128 {
  const outer = i32x4.add(i32x4.dot_i16x8_s(f02, weights(C4, C4)), i32x4.splat(bias));
  const inner = i32x4.add(i32x4.dot_i16x8_s(f02, weights(C4, -C4)), i32x4.splat(bias));
  const outerOdd = i32x4.dot_i16x8_s(f13, weights(C2, C6));
  const innerOdd = i32x4.dot_i16x8_s(f13, weights(C6, -C2));
  return second
    ? narrowed(i32x4.sub(inner, innerOdd), i32x4.sub(outer, outerOdd), shift)
    : narrowed(i32x4.add(outer, outerOdd), i32x4.add(inner, innerOdd), shift);
}

function inverse4(target: usize, stride: usize, blocks: usize, quantTable: usize, count: i32): void {
  for (const end = target + <usize>count * 4; target < end; target += 4, blocks += 32) {
    const u01 = term(blocks, quantTable, 0, false);
    const u23 = term(blocks, quantTable, 1, false);
    const x01 = outputs4(zipLow(u01, u23), zipHigh(u01, u23), false, FIRST_BIAS, FIRST_SHIFT);
    const x23 = outputs4(zipLow(u01, u23), zipHigh(u01, u23), true, FIRST_BIAS, FIRST_SHIFT);
    const v01 = zipLow(zipLow(x01, x23), zipHigh(x01, x23));
    const v23 = zipHigh(zipLow(x01, x23), zipHigh(x01, x23));
    const y01 = outputs4(zipLow(v01, v23), zipHigh(v01, v23), false, SECOND_BIAS, SECOND_SHIFT);
    const y23 = outputs4(zipLow(v01, v23), zipHigh(v01, v23), true, SECOND_BIAS, SECOND_SHIFT);
    const bytes = i8x16.narrow_i16x8_u(y01, y23);
    v128.store32_lane(target, bytes, 0);
    v128.store32_lane(target + stride, bytes, 1);
    v128.store32_lane(target + 2 * stride, bytes, 2);
    v128.store32_lane(target + 3 * stride, bytes, 3);
  }
}

/** At sizes 1 and 2 every weight is ±1, so a sample is a sum of coefficients over 8. @inline */
function toBytes(sums: v128): v128 {
  const samples = i16x8.shr_s(i16x8.add_sat_s(sums, i16x8.splat(<i16>MEAN_BIAS)), GAIN_BITS);
  return i8x16.narrow_i16x8_u(samples, samples);
}

/** Two blocks a turn; it may read and write one block past `count`. */
function inverse2(target: usize, stride: usize, blocks: usize, quantTable: usize, count: i32): void {
  const bothTables = v128.load64_splat(quantTable);
  for (const end = target + <usize>count * 2; target < end; target += 4, blocks += 16) {
    const terms = i16x8.mul(v128.load(blocks), bothTables);
    const v0 = v128.shuffle<u16>(terms, terms, 0, 0, 2, 2, 4, 4, 6, 6);
    const v1 = v128.shuffle<u16>(terms, terms, 1, 1, 3, 3, 5, 5, 7, 7);
    const down = i16x8.add(v0, i16x8.mul(v1, weights(1, -1)));
    const u0 = v128.shuffle<u16>(down, down, 0, 0, 4, 4, 1, 1, 5, 5);
    const u1 = v128.shuffle<u16>(down, down, 2, 2, 6, 6, 3, 3, 7, 7);
    const bytes = toBytes(i16x8.add(u0, i16x8.mul(u1, weights(1, -1))));
    v128.store32_lane(target, bytes, 0);
    v128.store32_lane(target + stride, bytes, 1);
  }
}

/** Eight blocks a turn; it may read and write seven blocks past `count`. */
function inverse1(target: usize, blocks: usize, quantTable: usize, count: i32): void {
  const step = v128.load16_splat(quantTable);
  for (const end = target + <usize>count; target < end; target += 8, blocks += 16) {
    v128.store64_lane(target, toBytes(i16x8.mul(v128.load(blocks), step)), 0);
  }
}

export function inverseBlocks(target: usize, stride: usize, blocks: usize, count: i32, inversion: Inversion): void {
  const quantTable = inversion.quantTable;
  const size = inversion.size;
  const depth = inversion.depth;
  if (depth > 8) inverseDeep(target, stride, blocks, count, inversion);
  else if (size == 8) inverse8(target, stride, blocks, quantTable, count);
  else if (size == 4) inverse4(target, stride, blocks, quantTable, count);
  else if (size == 2) inverse2(target, stride, blocks, quantTable, count);
  else inverse1(target, blocks, quantTable, count);
}
