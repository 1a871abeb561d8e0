// The DCT's basis in fixed point. Every engine uses these integers and the same shifts, so all give the same bytes.

export const BASIS_BITS = 13;
/** Ck is sqrt(2) * cos(k * pi / 16) * 2^13. */
export const C1 = 11363;
export const C2 = 10703;
export const C3 = 9633;
export const C4 = 8192;
export const C5 = 6436;
export const C6 = 4433;
export const C7 = 2260;
const COSINES = memory.data<i32>([C4, C1, C2, C3, C4, C5, C6, C7, 0]);

/** The weight of `frequency` at `position` in a transform of `size` points: sqrt(size) * 2^13 times the orthonormal one. */
export function basis(position: i32, frequency: i32, size: i32): i32 {
  const turn = ((2 * position + 1) * frequency * (8 / size)) & 31;
  const angle = turn > 16 ? 32 - turn : turn;
  return angle > 8 ? -load<i32>(COSINES + <usize>(16 - angle) * 4) : load<i32>(COSINES + <usize>angle * 4);
}

/** Divides by 2^shift, rounding halves up. @inline */
export function descale(value: i32, shift: i32): i32 {
  return (value + (1 << (shift - 1))) >> shift;
}

/** What `q15mulr` computes in a lane. @inline */
export function mulQ15(value: i32, factor: i32): i32 {
  return descale(value * factor, 15);
}
