// Vector idioms of the 8 x 8 transforms, on lanes of i16.

/** Weights for `dot_i16x8_s` on interleaved lanes. @inline */
export function weights(first: i32, second: i32): v128 {
  return i32x4.splat((second << 16) | (first & 0xffff));
}

/** @inline */
export function zipLow(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}

/** @inline */
export function zipHigh(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}

/** Finishes four rows of a transposition, from the zips of source rows 0-1, 2-3, 4-5 and 6-7. @inline */
function storeFourRows(target: usize, a: v128, b: v128, c: v128, d: v128): void {
  const firstTop = v128.shuffle<u32>(a, b, 0, 4, 1, 5);
  const firstBottom = v128.shuffle<u32>(c, d, 0, 4, 1, 5);
  const secondTop = v128.shuffle<u32>(a, b, 2, 6, 3, 7);
  const secondBottom = v128.shuffle<u32>(c, d, 2, 6, 3, 7);
  v128.store(target, v128.shuffle<u64>(firstTop, firstBottom, 0, 2));
  v128.store(target, v128.shuffle<u64>(firstTop, firstBottom, 1, 3), 16);
  v128.store(target, v128.shuffle<u64>(secondTop, secondBottom, 0, 2), 32);
  v128.store(target, v128.shuffle<u64>(secondTop, secondBottom, 1, 3), 48);
}

/** Transposes a block in place. @inline */
export function transpose(block: usize): void {
  const r0 = v128.load(block);
  const r1 = v128.load(block, 16);
  const r2 = v128.load(block, 32);
  const r3 = v128.load(block, 48);
  const r4 = v128.load(block, 64);
  const r5 = v128.load(block, 80);
  const r6 = v128.load(block, 96);
  const r7 = v128.load(block, 112);
  storeFourRows(block, zipLow(r0, r1), zipLow(r2, r3), zipLow(r4, r5), zipLow(r6, r7));
  storeFourRows(block + 64, zipHigh(r0, r1), zipHigh(r2, r3), zipHigh(r4, r5), zipHigh(r6, r7));
}

/** The 16 bytes in the opposite order. @inline */
export function reversed(bytes: v128): v128 {
  return i8x16.swizzle(bytes, i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
}
