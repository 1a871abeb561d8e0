// Brings components to full size and to RGB (T.871), a row at a time.
import { loadSample, PixelFormat, storeSample } from "../../pixels/sample";
import { descale, mulQ15 } from "../basis";

/** The parts of 1.402 and 1.772 above 1, in 1/32768. */
export const RED_FROM_CR = 13173;
export const BLUE_FROM_CB = 25297;
/** -0.344136, and 1 - 0.714136, in 1/256. */
export const GREEN_FROM_CB = -88;
export const GREEN_FROM_CR = 73;

/**
 * Doubles a row's width with the triangle filter: 3/4 of the nearer sample and 1/4 of the further, each way.
 * Pass one row as both `near` and `far` to leave the height alone. The rounding alternates, so that it has no bias.
 */
export function doubleRow(target: usize, near: usize, far: usize, count: i32, depth: i32): void {
  for (let x = 0; x < 2 * count; x++) {
    const own = x >> 1;
    const side = min(max(x & 1 ? own + 1 : own - 1, 0), count - 1);
    const ownMix = 3 * loadSample(near, own, depth) + loadSample(far, own, depth);
    const sideMix = 3 * loadSample(near, side, depth) + loadSample(far, side, depth);
    storeSample(target, x, depth, (3 * ownMix + sideMix + 8 - (x & 1)) >> 4);
  }
}

/** `have` samples span `want` pixels of the `width` in a row. @record */
@unmanaged
export class Stretch {
  width: i32;
  have: i32;
  want: i32;
  depth: i32;
}

/** For every other sampling: mixes the two rows as above, and repeats samples across. */
export function stretchRow(target: usize, near: usize, far: usize, stretch: Stretch): void {
  const width = stretch.width;
  const have = stretch.have;
  const want = stretch.want;
  const depth = stretch.depth;
  for (let x = 0; x < width; x++) {
    const own = (x * have) / want;
    storeSample(target, x, depth, (3 * loadSample(near, own, depth) + loadSample(far, own, depth) + 2 - (x & 1)) >> 2);
  }
}

/** Writes the first three of each pixel's `channels`. */
export function yccToRgb(target: usize, luma: usize, blues: usize, reds: usize, width: i32, format: PixelFormat): void {
  const channels = format.channels;
  const depth = format.depth;
  const peak = (1 << depth) - 1;
  for (let x = 0; x < width; x++) {
    const y = loadSample(luma, x, depth);
    const cb = loadSample(blues, x, depth) - (1 << (depth - 1));
    const cr = loadSample(reds, x, depth) - (1 << (depth - 1));
    const green = y - cr + descale(cb * GREEN_FROM_CB + cr * GREEN_FROM_CR, 8);
    storeSample(target, x * channels, depth, min(max(y + cr + mulQ15(cr, RED_FROM_CR), 0), peak));
    storeSample(target, x * channels + 1, depth, min(max(green, 0), peak));
    storeSample(target, x * channels + 2, depth, min(max(y + cb + mulQ15(cb, BLUE_FROM_CB), 0), peak));
  }
}

/** Copies a component to one channel of interleaved pixels. `target` is that channel of the first pixel. */
export function placeChannel(target: usize, source: usize, width: i32, channels: i32, depth: i32): void {
  if (channels == 1) memory.copy(target, source, depth > 8 ? 2 * width : width);
  else for (let x = 0; x < width; x++) storeSample(target, x * channels, depth, loadSample(source, x, depth));
}
