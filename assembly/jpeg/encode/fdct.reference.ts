// The forward DCT (T.81 A.3.3) as two matrix products in fixed point, and quantisation.
// Samples are within ±512 with two fraction bits. Coefficients come out with four fraction bits, within ±16384.
import { BASIS_BITS, basis, descale, mulQ15 } from "../basis";
import { BLOCK_BYTES } from "../block";

export const FIRST_SHIFT = BASIS_BITS;
/** The passes have a gain of 8, and the samples two fraction bits: one bit more than is wanted. */
export const SECOND_SHIFT = BASIS_BITS + 1;

const MATRIX = memory.data(64 * sizeof<i32>());
const HALFWAY = memory.data(64 * sizeof<i32>());

/** Transforms `count` blocks, `sourceStep` bytes apart in rows of `stride` bytes, to blocks `targetStep` bytes apart. */
export function forwardBlocks(
  target: usize,
  targetStep: usize,
  source: usize,
  sourceStep: usize,
  stride: usize,
  count: i32,
): void {
  for (let index = 0; index < 64; index++) store<i32>(MATRIX + index * 4, basis(index & 7, index >> 3, 8));
  for (let block = 0; block < count; block++, target += targetStep, source += sourceStep) {
    for (let v = 0; v < 8; v++) {
      for (let x = 0; x < 8; x++) {
        let sum = 0;
        for (let y = 0; y < 8; y++)
          sum += <i32>load<i16>(source + <usize>y * stride + <usize>x * 2) * load<i32>(MATRIX + (v * 8 + y) * 4);
        store<i32>(HALFWAY + (v * 8 + x) * 4, descale(sum, FIRST_SHIFT));
      }
    }
    for (let u = 0; u < 8; u++) {
      for (let v = 0; v < 8; v++) {
        let sum = 0;
        for (let x = 0; x < 8; x++) sum += load<i32>(HALFWAY + (v * 8 + x) * 4) * load<i32>(MATRIX + (u * 8 + x) * 4);
        store<i16>(target + <usize>(u * 8 + v) * 2, descale(sum, SECOND_SHIFT));
      }
    }
  }
}

/**
 * Divides `count` blocks, `step` bytes apart, by their steps, rounding to nearest. `target` may be `source`.
 * `divisors` is two blocks of Q15 factors whose product is 1 / (16 * step): a mantissa, then a power of two.
 */
export function quantizeBlocks(target: usize, source: usize, step: usize, count: i32, divisors: usize): void {
  for (let block = 0; block < count; block++, target += step, source += step) {
    for (let at: usize = 0; at < BLOCK_BYTES; at += 2) {
      store<i16>(
        target + at,
        mulQ15(mulQ15(load<i16>(source + at), load<i16>(divisors + at)), load<i16>(divisors + at, BLOCK_BYTES)),
      );
    }
  }
}
