// Small SIMD idioms.

/** 1.5 * 2^23. Adding it leaves a float's nearest integer, ties to even, in the low bits of the sum. */
const ROUNDING_BIAS: f32 = 12582912;

/** Rounds f32 lanes within ±2^22 to i32. Far cheaper than `nearest` and `trunc_sat`. @inline */
export function roundLanes(values: v128): v128 {
  const bias = f32x4.splat(ROUNDING_BIAS);
  return i32x4.sub(f32x4.add(values, bias), bias);
}

/** Clamps f32 lanes to [0, high]. @inline */
export function clampLanes(values: v128, high: v128): v128 {
  return f32x4.pmin(f32x4.pmax(values, f32x4.splat(0)), high);
}

/** @inline */
export function sumFloatLanes(values: v128): f32 {
  const pairs = f32x4.add(values, v128.shuffle<u32>(values, values, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}
