// The same contracts, four samples a turn. With alpha, a vector holds one RGBA pixel or two grey ones.
import { clampLanes, roundLanes } from "../core/lanes";
import { fromFloats as fromFloatsTail, MIN_ALPHA, toFloats as toFloatsTail } from "./floats.reference";
import { floatAt, PixelFormat, peakOf, sampleAt } from "./sample";

/** Both a whole number of vectors and of pixels, whatever the channels. */
const PIXELS_PER_TURN = 4;

/** Gives each lane the alpha of its pixel. @inline */
function alphaLanes(samples: v128, channels: i32): v128 {
  return channels == 4
    ? v128.shuffle<u32>(samples, samples, 3, 3, 3, 3)
    : v128.shuffle<u32>(samples, samples, 1, 1, 3, 3);
}

/** @inline */
function alphaMask(channels: i32): v128 {
  return channels == 4 ? i32x4(0, 0, 0, -1) : i32x4(0, -1, 0, -1);
}

/** Four samples, premultiplied if `channels` has alpha, and weighted. @inline */
function putFloats(target: usize, words: v128, channels: i32, perAlpha: v128, weights: v128, add: bool): void {
  let values = f32x4.convert_i32x4_s(words);
  if ((channels & 1) == 0) {
    const premultiplied = f32x4.mul(values, f32x4.mul(alphaLanes(values, channels), perAlpha));
    values =
      channels == 4
        ? v128.shuffle<u32>(premultiplied, values, 0, 1, 2, 7)
        : v128.shuffle<u32>(premultiplied, values, 0, 5, 2, 7);
  }
  values = f32x4.mul(values, weights);
  v128.store(target, add ? f32x4.add(v128.load(target), values) : values);
}

/** Bytes go sixteen a turn. Each call has a constant for `channels`, so that the loop does not test it. @inline */
function bytesToFloats(
  target: usize,
  source: usize,
  count: i32,
  channels: i32,
  perAlpha: v128,
  weights: v128,
  add: bool,
): void {
  for (const end = source + <usize>count; source < end; source += 16, target += 64) {
    const low = v128.load8x8_u(source);
    const high = v128.load8x8_u(source, 8);
    putFloats(target, i32x4.extend_low_i16x8_u(low), channels, perAlpha, weights, add);
    putFloats(target + 16, i32x4.extend_high_i16x8_u(low), channels, perAlpha, weights, add);
    putFloats(target + 32, i32x4.extend_low_i16x8_u(high), channels, perAlpha, weights, add);
    putFloats(target + 48, i32x4.extend_high_i16x8_u(high), channels, perAlpha, weights, add);
  }
}

export function toFloats(target: usize, source: usize, pixels: i32, format: PixelFormat, weight: f32, add: bool): void {
  const channels = format.channels;
  const depth = format.depth;
  const tail = pixels % PIXELS_PER_TURN;
  const count = (pixels - tail) * channels;
  const weights = f32x4.splat(weight);
  const perAlpha = f32x4.splat(<f32>1 / <f32>peakOf(depth));
  const done = depth <= 8 && channels != 2 ? count & ~15 : 0;
  if (channels == 4) bytesToFloats(target, source, done, 4, perAlpha, weights, add);
  else bytesToFloats(target, source, done, 1, perAlpha, weights, add);
  for (let index = done; index < count; index += 4) {
    const words =
      depth > 8
        ? v128.load16x4_u(source + <usize>index * 2)
        : i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(source + <usize>index)));
    putFloats(floatAt(target, index), words, channels, perAlpha, weights, add);
  }
  toFloatsTail(floatAt(target, count), sampleAt(source, count, depth), tail, format, weight, add);
}

export function fromFloats(target: usize, source: usize, pixels: i32, format: PixelFormat): void {
  const channels = format.channels;
  const depth = format.depth;
  const tail = pixels % PIXELS_PER_TURN;
  const count = (pixels - tail) * channels;
  const peak = f32x4.splat(<f32>peakOf(depth));
  const isAlpha = alphaMask(channels);
  for (let index = 0; index < count; index += 4) {
    let values = v128.load(floatAt(source, index));
    if ((channels & 1) == 0) {
      const alpha = alphaLanes(values, channels);
      const gain = v128.and(f32x4.div(peak, alpha), f32x4.gt(f32x4.abs(alpha), f32x4.splat(MIN_ALPHA)));
      values = v128.bitselect(values, f32x4.mul(values, gain), isAlpha);
    }
    const rounded = roundLanes(clampLanes(values, peak));
    const words = i16x8.narrow_i32x4_u(rounded, rounded);
    if (depth > 8) v128.store64_lane(target + <usize>index * 2, words, 0);
    else v128.store32_lane(target + <usize>index, i8x16.narrow_i16x8_u(words, words), 0);
  }
  fromFloatsTail(sampleAt(target, count, depth), floatAt(source, count), tail, format);
}
