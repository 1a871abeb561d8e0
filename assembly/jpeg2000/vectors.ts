// V8 builds a vector constant or a splat anew at every use, even inside a loop. A value that it has loaded from memory
// stays in a register, so loop invariants take a turn through this cell.
const CELL = memory.data(16, 16);

/** `value` in all four lanes. @inline */
export function hoisted(value: i32): v128 {
  store<i32>(CELL, value);
  return v128.load32_splat(CELL);
}

/** @inline */
export function hoistedFloat(value: f32): v128 {
  return hoisted(reinterpret<i32>(value));
}

/** Lanes 0, 2, 4 and 6 of the eight. @inline */
export function evens(left: v128, right: v128): v128 {
  return v128.shuffle<i32>(left, right, 0, 2, 4, 6);
}

/** @inline */
export function odds(left: v128, right: v128): v128 {
  return v128.shuffle<i32>(left, right, 1, 3, 5, 7);
}

/** Lanes 1 to 4 of the eight. @inline */
export function following(current: v128, next: v128): v128 {
  return v128.shuffle<i32>(current, next, 1, 2, 3, 4);
}

/** Lanes 3 to 6 of the eight. @inline */
export function preceding(previous: v128, current: v128): v128 {
  return v128.shuffle<i32>(previous, current, 3, 4, 5, 6);
}

/** The place of each lane's highest bit, plus 127, for lanes above 0. Clearing the bit below it keeps the float from rounding up. @inline */
export function floatExponents(lanes: v128): v128 {
  return i32x4.shr_s(f32x4.convert_i32x4_s(v128.andnot(lanes, i32x4.shr_u(lanes, 1))), 23);
}
