// Changes a row's channels and depth. Products of two 16-bit samples fit in u32.
import { loadSample, PixelFormat, peakOf, storeSample } from "./sample";

/** Rec. 601 luma weights, in 1/65536. */
export const LUMA_RED: u32 = 19595;
export const LUMA_GREEN: u32 = 38470;
export const LUMA_BLUE: u32 = 7471;

/** @inline */
function rescale(value: u32, from: u32, to: u32): u32 {
  return from == to ? value : (value * to + from / 2) / from;
}

/** `under` is 8 bits. @inline */
function flatten(color: u32, alpha: u32, under: u32, peak: u32): u32 {
  return (color * alpha + rescale(under & 255, 255, peak) * (peak - alpha) + peak / 2) / peak;
}

/** Alpha that the target lacks is flattened on `background`, which is 0xBBGGRR. Alpha that the source lacks is opaque. */
export function convertRow(
  target: usize,
  source: usize,
  pixels: i32,
  toFormat: PixelFormat,
  format: PixelFormat,
  background: u32,
): void {
  const channels = format.channels;
  const depth = format.depth;
  const toChannels = toFormat.channels;
  const toDepth = toFormat.depth;
  const peak = <u32>peakOf(depth);
  const toPeak = <u32>peakOf(toDepth);
  const hasAlpha = channels % 2 == 0;
  const keepsAlpha = toChannels % 2 == 0;
  for (let x = 0; x < pixels; x++) {
    const from = x * channels;
    let red = <u32>loadSample(source, from, depth);
    let green = channels > 2 ? <u32>loadSample(source, from + 1, depth) : red;
    let blue = channels > 2 ? <u32>loadSample(source, from + 2, depth) : red;
    const alpha = hasAlpha ? <u32>loadSample(source, from + channels - 1, depth) : peak;
    if (!keepsAlpha && alpha < peak) {
      red = flatten(red, alpha, background, peak);
      green = flatten(green, alpha, background >> 8, peak);
      blue = flatten(blue, alpha, background >> 16, peak);
    }
    const to = x * toChannels;
    if (toChannels > 2) {
      storeSample(target, to, toDepth, rescale(red, peak, toPeak));
      storeSample(target, to + 1, toDepth, rescale(green, peak, toPeak));
      storeSample(target, to + 2, toDepth, rescale(blue, peak, toPeak));
    } else {
      const grey = (red * LUMA_RED + green * LUMA_GREEN + blue * LUMA_BLUE + 32768) >> 16;
      storeSample(target, to, toDepth, rescale(grey, peak, toPeak));
    }
    if (keepsAlpha) storeSample(target, to + toChannels - 1, toDepth, rescale(alpha, peak, toPeak));
  }
}
