// What all .bwv methods share: the ends of a range-coded stream, the colour transform and alpha.
// A method's own module codes through the same RangeEncoder and RangeDecoder, since all modules share one memory.
import { RangeDecoder, RangeEncoder } from "../core/range-coder";

export { CODER_BYTES } from "../core/range-coder";
export { MODEL_BYTES, resetModels } from "../core/symbol-model";
export { chromaRow, lumaRow, rgbRow, spreadChroma } from "../core/ycbcr";
export { ALPHA_MODELS, readAlphaRow, writeAlphaRow } from "./alpha";
export { repeatRow, shrinkRow } from "./resize";

export function beginEncoder(coder: usize, start: usize, capacity: i32): void {
  changetype<RangeEncoder>(coder).begin(start, capacity);
}

/** Returns the stream's length. If that is more than the capacity, the stream must be written again. */
export function finishEncoder(coder: usize): i32 {
  return changetype<RangeEncoder>(coder).finish();
}

export function beginDecoder(coder: usize, start: usize, length: i32): void {
  changetype<RangeDecoder>(coder).begin(start, length);
}

export function unreadBytes(coder: usize): i32 {
  return changetype<RangeDecoder>(coder).unread;
}

/** Copies `count` bytes, `sourcePitch` apart, to places `targetPitch` apart. */
export function copyChannel(target: usize, targetPitch: i32, source: usize, sourcePitch: i32, count: i32): void {
  for (let x = 0; x < count; x++) store<u8>(target + x * targetPitch, load<u8>(source + x * sourcePitch));
}

/** Replaces each of `count` bytes with its entry in `table`. */
export function mapBytes(bytes: usize, count: i32, table: usize): void {
  for (let x = 0; x < count; x++) store<u8>(bytes + x, load<u8>(table + <usize>load<u8>(bytes + x)));
}
