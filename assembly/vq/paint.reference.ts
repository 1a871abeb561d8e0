// Draws a row of blocks. A block is its base plus its words, held to 0..255. `sums` has side * side i16 for each block.
// Bases are within ±2^14 and the words of a block add up to less than 2^12, so nothing overflows.
import { toByte } from "../core/numbers";

/** Starts a block as `base` plus `word`. @inline */
export function startBlock(sums: usize, word: usize, size: i32, base: i32): void {
  for (let at = 0; at < size; at++) store<i16>(sums + 2 * at, base + load<i16>(word + 2 * at));
}

/** Adds a later stage's word. @inline */
export function addWord(sums: usize, word: usize, size: i32): void {
  for (let at = 0; at < size; at++) store<i16>(sums + 2 * at, load<i16>(sums + 2 * at) + load<i16>(word + 2 * at));
}

export function paintRow(target: usize, stride: i32, sums: usize, columns: i32, side: i32): void {
  for (let column = 0; column < columns; column++) {
    for (let y = 0; y < side; y++) {
      for (let x = 0; x < side; x++, sums += 2)
        store<u8>(target + y * stride + column * side + x, toByte(load<i16>(sums)));
    }
  }
}
