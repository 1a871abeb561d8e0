// The steps of the transform, on blocks of 8 rows of 8 i16. Values have `SAMPLE_BITS` fraction bits throughout. The
// transform is orthonormal, so a cube's coefficients stay within ±23171.
import { toByte, within } from "../core/numbers";
import { descale, mulQ15 } from "../jpeg/basis";

export const SAMPLE_BITS = 3;
export const MATRIX_BITS = 14;
export const ROW_BYTES: usize = 16;

/**
 * What a coefficient is taken to cost, error and bits together, in 256ths of a squared step. With y its magnitude in 16ths
 * of a step, that is the least of y², which drops it, and two lines that follow the logarithm of y.
 */
export const COST_KNEE = 70;
export const COST_SLOPE = 3;
export const COST_TAIL = 400;
export const MAX_COSTED = 2047;

const COLUMN = memory.data(8 * sizeof<i32>());

/** Centres `columns` by `rows` bytes on zero, and repeats the last of each to fill the block. */
export function loadBlock(block: usize, source: usize, stride: usize, columns: i32, rows: i32): void {
  for (let y = 0; y < 8; y++) {
    for (let x = 0; x < 8; x++) {
      const sample = <i32>load<u8>(source + <usize>min(y, rows - 1) * stride + <usize>min(x, columns - 1));
      store<i16>(block + <usize>(16 * y + 2 * x), (sample - 128) << SAMPLE_BITS);
    }
  }
}

/** Rounds `columns` by `rows` of a block back to bytes. */
export function storeBlock(target: usize, stride: usize, block: usize, columns: i32, rows: i32): void {
  for (let y = 0; y < rows; y++) {
    for (let x = 0; x < columns; x++) {
      const value = <i32>load<i16>(block + <usize>(16 * y + 2 * x));
      store<u8>(target + <usize>y * stride + <usize>x, toByte(128 + descale(value, SAMPLE_BITS)));
    }
  }
}

/**
 * Row n of `target` is the sum of the rows of `source`, weighted by row n of `matrix`, rounded and held to an i16.
 * The rows of both are `stride` bytes apart, and `target` may be `source`. A row of weights sums to under 2^16 in magnitude.
 */
export function multiplyRows(target: usize, source: usize, stride: usize, matrix: usize): void {
  for (let at: usize = 0; at < ROW_BYTES; at += 2) {
    for (let k: usize = 0; k < 8; k++) store<i32>(COLUMN + 4 * k, load<i16>(source + k * stride + at));
    for (let n: usize = 0; n < 8; n++) {
      let sum = 0;
      for (let k: usize = 0; k < 8; k++) sum += load<i32>(COLUMN + 4 * k) * load<i16>(matrix + n * ROW_BYTES + 2 * k);
      store<i16>(target + n * stride + at, within(descale(sum, MATRIX_BITS), i16.MIN_VALUE, i16.MAX_VALUE));
    }
  }
}

export function transposeBlock(block: usize): void {
  for (let row: usize = 1; row < 8; row++) {
    for (let column: usize = 0; column < row; column++) {
      const below = load<i16>(block + row * ROW_BYTES + 2 * column);
      store<i16>(block + row * ROW_BYTES + 2 * column, load<i16>(block + column * ROW_BYTES + 2 * row));
      store<i16>(block + column * ROW_BYTES + 2 * row, below);
    }
  }
}

/** Of a block's coefficients from number `first`, 0 or 1, on. `factor` is 2^17 over the step, which is at least 8. */
export function costOf(block: usize, factor: i32, first: i32): i32 {
  let sum = 0;
  for (let index = first; index < 64; index++) {
    const y = mulQ15(min(abs(<i32>load<i16>(block + <usize>index * 2)), MAX_COSTED * 4) * 4, factor);
    const small = min(y, 64);
    sum += min(min(small * small, COST_KNEE + COST_SLOPE * min(y, MAX_COSTED)), COST_TAIL + (min(y, MAX_COSTED) >> 1));
  }
  return sum;
}
