// The same contracts as paint.reference.ts. A block of 4 samples is half a vector.
import { paintRow as paintPlainRow } from "./paint.reference";

/** Sixteen sums from sixteen samples of a word. @inline */
function addSixteen(sums: usize, word: usize, low: v128, high: v128): void {
  v128.store(sums, i16x8.add(low, v128.load(word)));
  v128.store(sums, i16x8.add(high, v128.load(word, 16)), 16);
}

/** The usual size has no loop, which would make V8 spill the caller's registers. @inline */
export function startBlock(sums: usize, word: usize, size: i32, base: i32): void {
  const level = i16x8.splat(<i16>base);
  if (size == 16) addSixteen(sums, word, level, level);
  else if (size == 4) v128.store64_lane(sums, i16x8.add(level, v128.load64_zero(word)), 0);
  else for (let at = 0; at < 2 * size; at += 32) addSixteen(sums + at, word + at, level, level);
}

/** Likewise. @inline */
export function addWord(sums: usize, word: usize, size: i32): void {
  if (size == 16) addSixteen(sums, word, v128.load(sums), v128.load(sums, 16));
  else if (size == 4) v128.store64_lane(sums, i16x8.add(v128.load64_zero(sums), v128.load64_zero(word)), 0);
  else
    for (let at = 0; at < 2 * size; at += 32)
      addSixteen(sums + at, word + at, v128.load(sums + at), v128.load(sums + at, 16));
}

/** Sixteen sums as bytes. @inline */
function narrowed(sums: usize): v128 {
  return i8x16.narrow_i16x8_u(v128.load(sums), v128.load(sums, 16));
}

/** Four blocks of 4x4, transposed so that each row of samples is one store. @inline */
function paintFour(target: usize, stride: i32, sums: usize): void {
  const first = narrowed(sums);
  const second = narrowed(sums + 32);
  const third = narrowed(sums + 64);
  const fourth = narrowed(sums + 96);
  const upperLeft = i32x4.shuffle(first, second, 0, 4, 1, 5);
  const lowerLeft = i32x4.shuffle(first, second, 2, 6, 3, 7);
  const upperRight = i32x4.shuffle(third, fourth, 0, 4, 1, 5);
  const lowerRight = i32x4.shuffle(third, fourth, 2, 6, 3, 7);
  v128.store(target, i64x2.shuffle(upperLeft, upperRight, 0, 2));
  v128.store(target + stride, i64x2.shuffle(upperLeft, upperRight, 1, 3));
  v128.store(target + 2 * stride, i64x2.shuffle(lowerLeft, lowerRight, 0, 2));
  v128.store(target + 3 * stride, i64x2.shuffle(lowerLeft, lowerRight, 1, 3));
}

export function paintRow(target: usize, stride: i32, sums: usize, columns: i32, side: i32): void {
  if (side == 2) paintPlainRow(target, stride, sums, columns, side);
  else if (side == 4) {
    const whole = columns & ~3;
    for (let column = 0; column < whole; column += 4, sums += 128, target += 16) paintFour(target, stride, sums);
    paintPlainRow(target, stride, sums, columns - whole, side);
  } else {
    for (let column = 0; column < columns; column++, target += 8) {
      for (let y = 0; y < 8; y += 2, sums += 32) {
        const rows = narrowed(sums);
        v128.store64_lane(target + y * stride, rows, 0);
        v128.store64_lane(target + (y + 1) * stride, rows, 1);
      }
    }
  }
}
