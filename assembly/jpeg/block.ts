// The 8 x 8 block. Coefficients are i16, stored by columns: horizontal frequency u and vertical frequency v are at
// u * 8 + v. That order saves the vector transforms one transposition each way.

export const BLOCK_BYTES: usize = 128;

const ZIGZAG = memory.data<u8>([
  0, 8, 1, 2, 9, 16, 24, 17, 10, 3, 4, 11, 18, 25, 32, 40, 33, 26, 19, 12, 5, 6, 13, 20, 27, 34, 41, 48, 56, 49, 42, 35,
  28, 21, 14, 7, 15, 22, 29, 36, 43, 50, 57, 58, 51, 44, 37, 30, 23, 31, 38, 45, 52, 59, 60, 53, 46, 39, 47, 54, 61, 62,
  55, 63,
]);

/** Where the k-th coefficient of the zigzag sequence is stored. @inline */
export function slotOf(k: i32): i32 {
  return <i32>load<u8>(ZIGZAG + <usize>k);
}

/** The k-th coefficient of the zigzag sequence. @inline */
export function coefficientAt(block: usize, k: i32): i32 {
  return <i32>load<i16>(block + ((<usize>slotOf(k)) << 1));
}

/** Bits `first` to `last` of a mask over the zigzag sequence. @inline */
export function bandMask(first: i32, last: i32): u64 {
  return (u64.MAX_VALUE << (<u64>first)) & (u64.MAX_VALUE >> <u64>(63 - last));
}
