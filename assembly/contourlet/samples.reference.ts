// Between a plane's bytes and the codec's samples, which are centred on zero and have SAMPLE_BITS fraction bits.
import { toByte } from "../core/numbers";
import { WORD } from "./program";

export const SAMPLE_BITS = 6;
export const MIDDLE = 128;

/** Makes floats of `width` bytes. */
export function loadRow(target: usize, bytes: usize, width: i32): void {
  for (let x = 0; x < width; x++)
    store<f32>(target + x * WORD, <f32>((<i32>load<u8>(bytes + x) - MIDDLE) << SAMPLE_BITS));
}

/**
 * Fills the `count` lines after `line`, which are `lineStep` bytes apart and have `length` floats `sampleStep` apart.
 * Each is the one before, blurred along itself, so detail dies away and the padding costs few bits.
 */
export function fade(line: usize, lineStep: i32, count: i32, sampleStep: i32, length: i32): void {
  for (let index = 0; index < count; index++, line += lineStep) {
    for (let x = 0; x < length; x++) {
      const sides =
        load<f32>(line + max(x - 1, 0) * sampleStep) + load<f32>(line + min(x + 1, length - 1) * sampleStep);
      store<f32>(line + lineStep + x * sampleStep, 0.25 * sides + 0.5 * load<f32>(line + x * sampleStep));
    }
  }
}

/** @inline */
function byteOf(sample: i32): i32 {
  return toByte((((sample >> (SAMPLE_BITS - 1)) + 1) >> 1) + MIDDLE);
}

/** Rounds `width` fixed-point samples to bytes. */
export function storeRow(bytes: usize, source: usize, width: i32): void {
  for (let x = 0; x < width; x++) store<u8>(bytes + x, byteOf(load<i32>(source + x * WORD)));
}

/** The squared error of `width` fixed-point samples, up to 2^15, against the bytes that they stand for. */
export function rowError(bytes: usize, source: usize, width: i32): i32 {
  let sum = 0;
  for (let x = 0; x < width; x++) {
    const error = byteOf(load<i32>(source + x * WORD)) - <i32>load<u8>(bytes + x);
    sum += error * error;
  }
  return sum;
}
