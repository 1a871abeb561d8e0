// The colour transform of .bwv (docs/bwv.md): full-range BT.601 YCbCr in integers.
// Going back, chroma is carried in sixteenths of a level, centred on 0, so it lies within ±2048.
import { toByte } from "./numbers";

/** The fractional parts of 1.402, 0.344, 0.714 and 1.772, times 2^15. */
export const CR_TO_RED = 13173;
export const CB_TO_GREEN = 11277;
export const CR_TO_GREEN = 23401;
export const CB_TO_BLUE = 25297;

/** `value` times a 15-bit fraction, rounded. @inline */
function scaled(value: i32, fraction: i32): i32 {
  return (value * fraction + 16384) >> 15;
}

/** One row of luma from pixels of 3 or 4 bytes. */
export function lumaRow(luma: usize, pixels: usize, width: i32, channels: i32): void {
  for (let x = 0; x < width; x++, pixels += channels) {
    const sum = 19595 * <i32>load<u8>(pixels) + 38470 * <i32>load<u8>(pixels, 1) + 7471 * <i32>load<u8>(pixels, 2);
    store<u8>(luma + x, (sum + 32768) >> 16);
  }
}

/** With `chromaShift` 1 a chroma sample is the mean of 2x2 pixels. @record */
@unmanaged
export class ChromaLayout {
  width: i32;
  channels: i32;
  chromaShift: i32;
}

/** One row of each chroma plane. With a `chromaShift` of 0, pass one row twice. */
export function chromaRow(cb: usize, cr: usize, upper: usize, lower: usize, layout: ChromaLayout): void {
  chromaFrom(0, cb, cr, upper, lower, layout);
}

/** The samples of `chromaRow` from `first` on. */
export function chromaFrom(first: i32, cb: usize, cr: usize, upper: usize, lower: usize, layout: ChromaLayout): void {
  const width = layout.width;
  const channels = layout.channels;
  const shift = layout.chromaShift;
  for (let x = first; x << shift < width; x++) {
    const left = (x << shift) * channels;
    const right = min((x << shift) + shift, width - 1) * channels;
    const red = sumOfFour(upper, lower, left, right);
    const green = sumOfFour(upper + 1, lower + 1, left, right);
    const blue = sumOfFour(upper + 2, lower + 2, left, right);
    store<u8>(cb + x, toByte(128 + ((32768 * blue - 11058 * red - 21710 * green + (1 << 17)) >> 18)));
    store<u8>(cr + x, toByte(128 + ((32768 * red - 27439 * green - 5329 * blue + (1 << 17)) >> 18)));
  }
}

/** Two samples of each of two rows. @inline */
function sumOfFour(upper: usize, lower: usize, left: i32, right: i32): i32 {
  return <i32>load<u8>(upper + left) + load<u8>(upper + right) + load<u8>(lower + left) + load<u8>(lower + right);
}

/**
 * Chroma for `width` pixels, as i16. With `shift` 1 it is interpolated 3:1 between the `near` and the `far` row, and
 * likewise across. The rows must repeat their first and last sample once to each side.
 */
export function spreadChroma(target: usize, near: usize, far: usize, width: i32, shift: i32): void {
  for (let x = 0; x < width; x++) {
    const own = x >> shift;
    const other = x & 1 ? own + shift : own - shift;
    const nearSum = 3 * <i32>load<u8>(near + own) + <i32>load<u8>(near + other);
    const farSum = 3 * <i32>load<u8>(far + own) + <i32>load<u8>(far + other);
    store<i16>(target + 2 * x, 3 * nearSum + farSum - 2048);
  }
}

/** Writes the first three bytes of `width` pixels of `channels` bytes. The twin spoils a fourth. */
export function rgbRow(pixels: usize, luma: usize, cb: usize, cr: usize, width: i32, channels: i32): void {
  for (let x = 0; x < width; x++, pixels += channels) {
    const level = 16 * <i32>load<u8>(luma + x) + 8;
    const blue = <i32>load<i16>(cb + 2 * x);
    const red = <i32>load<i16>(cr + 2 * x);
    store<u8>(pixels, toByte((level + red + scaled(red, CR_TO_RED)) >> 4));
    store<u8>(pixels, toByte((level - scaled(blue, CB_TO_GREEN) - scaled(red, CR_TO_GREEN)) >> 4), 1);
    store<u8>(pixels, toByte((level + blue + scaled(blue, CB_TO_BLUE)) >> 4), 2);
  }
}
