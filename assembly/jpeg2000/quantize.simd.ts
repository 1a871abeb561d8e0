// The contracts of quantize.reference.ts, four samples a turn.
import * as plain from "./quantize.reference";
import { hoisted, hoistedFloat } from "./vectors";

/** Below this a whole float plus 2^23 has its value in the low bits, which is cheaper than a saturating conversion. */
const EXACT_FLOATS: f32 = 8388608;

/** `scale` 0 means integers. Magnitudes from 2^23 up are rare, so a block that has one is done again by the reference. */
export function quantizeRows(
  target: usize,
  targetStride: usize,
  source: usize,
  sourceStride: usize,
  width: i32,
  height: i32,
  scale: f32,
  shift: i32,
): u32 {
  const whole = width & ~3;
  let all: u32 =
    whole == 0
      ? 0
      : scale == 0
        ? foldIntegers(target, targetStride, source, sourceStride, whole, height, shift)
        : foldFloats(target, targetStride, source, sourceStride, whole, height, scale);
  const done = scale != 0 && all >= <u32>EXACT_FLOATS ? 0 : whole;
  if (done == 0) all = 0;
  for (let y = 0; y < height && done < width; y++, target += targetStride, source += sourceStride)
    all |= plain.quantizeRow(target + <usize>(done << 2), source + <usize>(done << 2), width - done, scale, shift);
  return all;
}

/** @inline */
function orLanes(lanes: v128): u32 {
  const halves = v128.or(lanes, v128.shuffle<i32>(lanes, lanes, 2, 3, 0, 1));
  return i32x4.extract_lane(halves, 0) | i32x4.extract_lane(halves, 1);
}

function foldIntegers(
  target: usize,
  targetStride: usize,
  source: usize,
  sourceStride: usize,
  width: i32,
  height: i32,
  shift: i32,
): u32 {
  let all = i32x4.splat(0);
  for (let y = 0; y < height; y++, target += targetStride, source += sourceStride) {
    let at: usize = 0;
    do {
      const value = v128.load(source + at);
      const doubled = i32x4.shl(i32x4.abs(value), shift + 1);
      v128.store(target + at, v128.or(doubled, i32x4.shr_u(value, 31)));
      all = v128.or(all, doubled);
      at += 16;
    } while (at < <usize>(width << 2));
  }
  return orLanes(all) >> 1;
}

function foldFloats(
  target: usize,
  targetStride: usize,
  source: usize,
  sourceStride: usize,
  width: i32,
  height: i32,
  scale: f32,
): u32 {
  const scales = hoistedFloat(scale);
  const exact = hoistedFloat(EXACT_FLOATS);
  const unsigned = hoisted(0x7fffffff);
  let all = i32x4.splat(0);
  for (let y = 0; y < height; y++, target += targetStride, source += sourceStride) {
    let at: usize = 0;
    do {
      const value = v128.load(source + at);
      const magnitude = i32x4.sub(f32x4.add(f32x4.trunc(f32x4.mul(v128.and(value, unsigned), scales)), exact), exact);
      v128.store(target + at, v128.or(i32x4.add(magnitude, magnitude), i32x4.shr_u(value, 31)));
      all = v128.or(all, magnitude);
      at += 16;
    } while (at < <usize>(width << 2));
  }
  return orLanes(all);
}

function unfoldIntegers(
  target: usize,
  targetStride: usize,
  source: usize,
  sourceStride: usize,
  width: i32,
  height: i32,
): void {
  for (let y = 0; y < height; y++, target += targetStride, source += sourceStride) {
    let at: usize = 0;
    do {
      const sample = v128.load(source + at);
      const negative = i32x4.shr_s(sample, 31);
      v128.store(target + at, i32x4.sub(v128.xor(i32x4.shr_u(i32x4.add(sample, sample), 2), negative), negative));
      at += 16;
    } while (at < <usize>(width << 2));
  }
}

function unfoldFloats(
  target: usize,
  targetStride: usize,
  source: usize,
  sourceStride: usize,
  width: i32,
  height: i32,
  step: f32,
): void {
  const halfSteps = hoistedFloat(step * 0.5);
  const unsigned = hoisted(0x7fffffff);
  for (let y = 0; y < height; y++, target += targetStride, source += sourceStride) {
    let at: usize = 0;
    do {
      const sample = v128.load(source + at);
      const doubled = v128.and(sample, unsigned);
      v128.store(target + at, v128.or(f32x4.mul(f32x4.convert_i32x4_s(doubled), halfSteps), v128.xor(sample, doubled)));
      at += 16;
    } while (at < <usize>(width << 2));
  }
}

export function dequantizeRows(
  target: usize,
  targetStride: usize,
  source: usize,
  sourceStride: usize,
  width: i32,
  height: i32,
  step: f32,
): void {
  const whole = width & ~3;
  if (whole > 0 && step == 0) unfoldIntegers(target, targetStride, source, sourceStride, whole, height);
  else if (whole > 0) unfoldFloats(target, targetStride, source, sourceStride, whole, height, step);
  for (let y = 0; y < height && whole < width; y++, target += targetStride, source += sourceStride)
    plain.dequantizeRow(target + <usize>(whole << 2), source + <usize>(whole << 2), width - whole, step);
}

/** It stops at the first row that has a magnitude. */
export function isEmpty(source: usize, stride: usize, width: i32, height: i32, scale: f32): bool {
  if (width & 15 || scale == 0) return false;
  const unsigned = hoisted(0x7fffffff);
  const scales = hoistedFloat(scale);
  const one = hoistedFloat(1);
  for (let y = 0; y < height; y++, source += stride) {
    let largest = i32x4.splat(0);
    let at = source;
    do {
      const left = i32x4.max_s(v128.and(v128.load(at), unsigned), v128.and(v128.load(at, 16), unsigned));
      const right = i32x4.max_s(v128.and(v128.load(at, 32), unsigned), v128.and(v128.load(at, 48), unsigned));
      largest = i32x4.max_s(largest, i32x4.max_s(left, right));
      at += 64;
    } while (at < source + <usize>(width << 2));
    if (v128.any_true(f32x4.ge(f32x4.mul(largest, scales), one))) return false;
  }
  return true;
}
