// The same samples, a vector at a time. The reference does the last few.
import { WORD } from "./program";
import { loadRow as loadTail, MIDDLE, SAMPLE_BITS, storeRow as storeTail } from "./samples.reference";

export function loadRow(target: usize, bytes: usize, width: i32): void {
  let x = 0;
  for (; x + 4 <= width; x += 4) {
    const words = i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(bytes + x)));
    v128.store(target + x * WORD, f32x4.convert_i32x4_s(i32x4.shl(i32x4.sub(words, i32x4.splat(MIDDLE)), SAMPLE_BITS)));
  }
  loadTail(target + x * WORD, bytes + x, width - x);
}

/** @inline */
function levelsOf(samples: v128): v128 {
  return i32x4.shr_s(i32x4.add(i32x4.shr_s(samples, SAMPLE_BITS - 1), i32x4.splat(1 + 2 * MIDDLE)), 1);
}

export function storeRow(bytes: usize, source: usize, width: i32): void {
  let x = 0;
  for (; x + 8 <= width; x += 8) {
    const at = source + x * WORD;
    const levels = i16x8.narrow_i32x4_s(levelsOf(v128.load(at)), levelsOf(v128.load(at, 16)));
    v128.store64_lane(bytes + x, i8x16.narrow_i16x8_u(levels, levels), 0);
  }
  storeTail(bytes + x, source + x * WORD, width - x);
}
