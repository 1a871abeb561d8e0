// The same coefficients. Butterflies split each pass into its even and odd halves, which stay within i16.
import { C1, C2, C3, C4, C5, C6, C7 } from "../basis";
import { BLOCK_BYTES } from "../block";
import { transpose, weights, zipHigh, zipLow } from "../vectors";
import { FIRST_SHIFT, SECOND_SHIFT } from "./fdct.reference";

/** @inline */
function narrowed(low: v128, high: v128, shift: i32): v128 {
  const bias = i32x4.splat(1 << (shift - 1));
  return i16x8.narrow_i32x4_s(i32x4.shr_s(i32x4.add(low, bias), shift), i32x4.shr_s(i32x4.add(high, bias), shift));
}

/** @inline */
function twoTerms(low: v128, high: v128, first: i32, second: i32, shift: i32): v128 {
  return narrowed(
    i32x4.dot_i16x8_s(low, weights(first, second)),
    i32x4.dot_i16x8_s(high, weights(first, second)),
    shift,
  );
}

/** @inline */
function fourTerms(
  outerLow: v128,
  outerHigh: v128,
  innerLow: v128,
  innerHigh: v128,
  outer: v128,
  inner: v128,
  shift: i32,
): v128 {
  const low = i32x4.add(i32x4.dot_i16x8_s(outerLow, outer), i32x4.dot_i16x8_s(innerLow, inner));
  return narrowed(low, i32x4.add(i32x4.dot_i16x8_s(outerHigh, outer), i32x4.dot_i16x8_s(innerHigh, inner)), shift);
}

/** Eight 8-point transforms, one a lane. `target` may be `source`. @inline */
function pass(target: usize, source: usize, stride: usize, shift: i32): void {
  const s0 = v128.load(source);
  const s7 = v128.load(source + 7 * stride);
  const s1 = v128.load(source + stride);
  const s6 = v128.load(source + 6 * stride);
  const sum07 = i16x8.add(s0, s7);
  const sum16 = i16x8.add(s1, s6);
  const outerLow = zipLow(i16x8.sub(s0, s7), i16x8.sub(s1, s6));
  const outerHigh = zipHigh(i16x8.sub(s0, s7), i16x8.sub(s1, s6));
  const s2 = v128.load(source + 2 * stride);
  const s5 = v128.load(source + 5 * stride);
  const s3 = v128.load(source + 3 * stride);
  const s4 = v128.load(source + 4 * stride);
  const sum25 = i16x8.add(s2, s5);
  const sum34 = i16x8.add(s3, s4);
  const innerLow = zipLow(i16x8.sub(s2, s5), i16x8.sub(s3, s4));
  const innerHigh = zipHigh(i16x8.sub(s2, s5), i16x8.sub(s3, s4));

  const ends = i16x8.add(sum07, sum34);
  const middles = i16x8.add(sum16, sum25);
  if (shift == FIRST_SHIFT) {
    // C4 is exactly 2^FIRST_SHIFT.
    v128.store(target, i16x8.add(ends, middles));
    v128.store(target, i16x8.sub(ends, middles), 64);
  } else {
    v128.store(target, twoTerms(zipLow(ends, middles), zipHigh(ends, middles), C4, C4, shift));
    v128.store(target, twoTerms(zipLow(ends, middles), zipHigh(ends, middles), C4, -C4, shift), 64);
  }
  const waveLow = zipLow(i16x8.sub(sum07, sum34), i16x8.sub(sum16, sum25));
  const waveHigh = zipHigh(i16x8.sub(sum07, sum34), i16x8.sub(sum16, sum25));
  v128.store(target, twoTerms(waveLow, waveHigh, C2, C6, shift), 32);
  v128.store(target, twoTerms(waveLow, waveHigh, C6, -C2, shift), 96);
  v128.store(target, fourTerms(outerLow, outerHigh, innerLow, innerHigh, weights(C1, C3), weights(C5, C7), shift), 16);
  v128.store(
    target,
    fourTerms(outerLow, outerHigh, innerLow, innerHigh, weights(C3, -C7), weights(-C1, -C5), shift),
    48,
  );
  v128.store(target, fourTerms(outerLow, outerHigh, innerLow, innerHigh, weights(C5, -C1), weights(C7, C3), shift), 80);
  v128.store(
    target,
    fourTerms(outerLow, outerHigh, innerLow, innerHigh, weights(C7, -C5), weights(C3, -C1), shift),
    112,
  );
}

export function forwardBlocks(
  target: usize,
  targetStep: usize,
  source: usize,
  sourceStep: usize,
  stride: usize,
  count: i32,
): void {
  do {
    pass(target, source, stride, FIRST_SHIFT);
    transpose(target);
    pass(target, target, 16, SECOND_SHIFT);
    target += targetStep;
    source += sourceStep;
  } while (--count > 0); // Tested at the bottom, so that V8 hoists the weights.
}

/** @inline */
function quantizeColumn(target: usize, source: usize, divisors: usize, at: usize): void {
  const scaled = i16x8.q15mulr_sat_s(v128.load(source + at), v128.load(divisors + at));
  v128.store(target + at, i16x8.q15mulr_sat_s(scaled, v128.load(divisors + at, BLOCK_BYTES)));
}

export function quantizeBlocks(target: usize, source: usize, step: usize, count: i32, divisors: usize): void {
  for (let block = 0; block < count; block++, target += step, source += step) {
    for (let at: usize = 0; at < BLOCK_BYTES; at += 64) {
      quantizeColumn(target, source, divisors, at);
      quantizeColumn(target, source, divisors, at + 16);
      quantizeColumn(target, source, divisors, at + 32);
      quantizeColumn(target, source, divisors, at + 48);
    }
  }
}
