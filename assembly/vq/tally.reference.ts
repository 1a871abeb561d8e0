// Adds one block to its cell's sums, and measures it against its word. Both are `size` bytes, a multiple of 4.

/** Returns the sum of squared differences in the low half, and the sum of differences in the high half. @inline */
export function addBlock(sums: usize, block: usize, word: usize, size: i32): i64 {
  let squares = 0;
  let drift = 0;
  for (let at = 0; at < size; at++) {
    const sample = <i32>load<u8>(block + at);
    const difference = sample - <i32>load<u8>(word + at);
    store<i32>(sums + 4 * at, load<i32>(sums + 4 * at) + sample);
    squares += difference * difference;
    drift += difference;
  }
  return ((<i64>drift) << 32) | <i64>squares;
}
