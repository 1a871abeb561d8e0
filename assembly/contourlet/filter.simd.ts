// The same contracts as filter.reference.ts. `zip` and `unzip` round `pairs` up to a multiple of 4.
import { mix as mixTail } from "./filter.reference";
import { WORD } from "./program";

/** @inline */
function addProduct<T>(sum: v128, weight: v128, samples: v128): v128 {
  return v128.add<T>(sum, v128.mul<T>(weight, samples));
}

/** @inline */
function rounded<T>(sum: v128, shift: i32): v128 {
  return isInteger<T>() ? i32x4.shr_s(i32x4.add(sum, i32x4.splat((1 << shift) >> 1)), shift) : sum;
}

/** 32 samples a turn, so that each weight and address is fetched once for eight vectors; then 4 a turn. */
export function mix<T>(target: usize, rows: usize, weights: usize, count: i32, from: i32, to: i32, shift: i32): void {
  const zero = i32x4.splat(0);
  let x = from;
  for (; x + 32 <= to; x += 32) {
    let a = zero;
    let b = zero;
    let c = zero;
    let d = zero;
    let e = zero;
    let f = zero;
    let g = zero;
    let h = zero;
    for (let k = 0; k < count * WORD; k += WORD) {
      const weight = v128.load32_splat(weights + k);
      const row = load<usize>(rows + k) + x * WORD;
      a = addProduct<T>(a, weight, v128.load(row));
      b = addProduct<T>(b, weight, v128.load(row, 16));
      c = addProduct<T>(c, weight, v128.load(row, 32));
      d = addProduct<T>(d, weight, v128.load(row, 48));
      e = addProduct<T>(e, weight, v128.load(row, 64));
      f = addProduct<T>(f, weight, v128.load(row, 80));
      g = addProduct<T>(g, weight, v128.load(row, 96));
      h = addProduct<T>(h, weight, v128.load(row, 112));
    }
    const at = target + x * WORD;
    v128.store(at, rounded<T>(a, shift));
    v128.store(at, rounded<T>(b, shift), 16);
    v128.store(at, rounded<T>(c, shift), 32);
    v128.store(at, rounded<T>(d, shift), 48);
    v128.store(at, rounded<T>(e, shift), 64);
    v128.store(at, rounded<T>(f, shift), 80);
    v128.store(at, rounded<T>(g, shift), 96);
    v128.store(at, rounded<T>(h, shift), 112);
  }
  for (; x + 4 <= to; x += 4) {
    let sum = zero;
    for (let k = 0; k < count * WORD; k += WORD)
      sum = addProduct<T>(sum, v128.load32_splat(weights + k), v128.load(load<usize>(rows + k) + x * WORD));
    v128.store(target + x * WORD, rounded<T>(sum, shift));
  }
  if (x < to) mixTail<T>(target, rows, weights, count, x, to, shift);
}

export function unzip(even: usize, odd: usize, line: usize, pairs: i32): void {
  for (let at = 0; at < pairs * WORD; at += 16) {
    const first = v128.load(line + 2 * at);
    const second = v128.load(line + 2 * at, 16);
    v128.store(even + at, v128.shuffle<u32>(first, second, 0, 2, 4, 6));
    v128.store(odd + at, v128.shuffle<u32>(first, second, 1, 3, 5, 7));
  }
}

export function zip(line: usize, even: usize, odd: usize, pairs: i32): void {
  for (let at = 0; at < pairs * WORD; at += 16) {
    const evens = v128.load(even + at);
    const odds = v128.load(odd + at);
    v128.store(line + 2 * at, v128.shuffle<u32>(evens, odds, 0, 4, 1, 5));
    v128.store(line + 2 * at, v128.shuffle<u32>(evens, odds, 2, 6, 3, 7), 16);
  }
}
