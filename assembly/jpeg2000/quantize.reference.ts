// Between a row of a subband and a row of a code-block (T.800 annex E). Nothing past `count` is touched.
import { SIGN_BIT } from "./block";

/**
 * Writes twice the magnitude plus the sign, and returns the OR of all magnitudes. With a `scale` the source is f32 and the
 * magnitude is the floor of their product; with 0 it is i32, shifted left by `shift`. Magnitudes stay below 2^30.
 */
export function quantizeRow(target: usize, source: usize, count: i32, scale: f32, shift: i32): u32 {
  let all: u32 = 0;
  for (let at: usize = 0; at < <usize>(count << 2); at += 4) {
    const magnitude = scale == 0 ? abs(load<i32>(source + at)) << shift : <i32>(abs(load<f32>(source + at)) * scale);
    store<u32>(target + at, (magnitude << 1) | (load<u32>(source + at) >> 31));
    all |= magnitude;
  }
  return all;
}

/** Turns a decoder's samples into f32 multiples of `step`, or into i32 if that is 0. */
export function dequantizeRow(target: usize, source: usize, count: i32, step: f32): void {
  for (let at: usize = 0; at < <usize>(count << 2); at += 4) {
    const sample = load<u32>(source + at);
    const doubled = <i32>(sample & ~SIGN_BIT);
    if (step == 0) store<i32>(target + at, sample & SIGN_BIT ? -(doubled >> 1) : doubled >> 1);
    else store<u32>(target + at, reinterpret<u32>(<f32>doubled * (step * 0.5)) | (sample & SIGN_BIT));
  }
}

/** `quantizeRow` for a whole block. */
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
  let all: u32 = 0;
  for (let y = 0; y < height; y++, target += targetStride, source += sourceStride)
    all |= quantizeRow(target, source, width, scale, shift);
  return all;
}

/** `dequantizeRow` for a whole block. */
export function dequantizeRows(
  target: usize,
  targetStride: usize,
  source: usize,
  sourceStride: usize,
  width: i32,
  height: i32,
  step: f32,
): void {
  for (let y = 0; y < height; y++, target += targetStride, source += sourceStride)
    dequantizeRow(target, source, width, step);
}

/** A quick way to know that a block of f32, a multiple of 16 wide, has no magnitude of 1 or more once scaled. False for others. */
export function isEmpty(source: usize, stride: usize, width: i32, height: i32, scale: f32): bool {
  if (width & 15 || scale == 0) return false;
  for (let y = 0; y < height; y++, source += stride) {
    for (let x = 0; x < width; x++) if (abs(load<f32>(source + <usize>(x << 2))) * scale >= 1) return false;
  }
  return true;
}
