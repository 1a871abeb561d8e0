// The row operations that every filter is made of. T is f32, or i32 whose sums wrap.
import { WORD } from "./program";

/**
 * target[x] = the sum of weights[k] * rows[k][x], for x from `from` up to `to`. `rows` holds `count` addresses, and
 * `target` may be one of them. An integer sum then loses `shift` bits, rounded.
 */
export function mix<T>(target: usize, rows: usize, weights: usize, count: i32, from: i32, to: i32, shift: i32): void {
  for (let x = from; x < to; x++) {
    let sum = <T>0;
    for (let k = 0; k < count; k++)
      sum += load<T>(weights + k * WORD) * load<T>(load<usize>(rows + k * WORD) + x * WORD);
    if (isInteger<T>()) store<i32>(target + x * WORD, (<i32>sum + ((1 << shift) >> 1)) >> shift);
    else store<T>(target + x * WORD, sum);
  }
}

/** Deals `pairs` pairs of `line` into its even and odd samples. */
export function unzip(even: usize, odd: usize, line: usize, pairs: i32): void {
  for (let x = 0; x < pairs; x++) {
    store<u32>(even + x * WORD, load<u32>(line + 2 * x * WORD));
    store<u32>(odd + x * WORD, load<u32>(line + 2 * x * WORD, WORD));
  }
}

/** The inverse of `unzip`. */
export function zip(line: usize, even: usize, odd: usize, pairs: i32): void {
  for (let x = 0; x < pairs; x++) {
    store<u32>(line + 2 * x * WORD, load<u32>(even + x * WORD));
    store<u32>(line + 2 * x * WORD, load<u32>(odd + x * WORD), WORD);
  }
}
