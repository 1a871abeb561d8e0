// The same bytes, with vector paths for the common changes. They may read and write 15 bytes past a row.

import { convertRow as convertAny } from "./convert.reference";
import { PixelFormat } from "./sample";

/** round(x / 255) of u16 lanes up to 255 * 255. @inline */
function over255(x: v128): v128 {
  const biased = i16x8.add(x, i16x8.splat(128));
  return i16x8.shr_u(i16x8.add(biased, i16x8.shr_u(biased, 8)), 8);
}

function flattenRgba(target: usize, source: usize, pixels: i32, background: u32): void {
  const under = i32x4.splat(background);
  for (let x: usize = 0; x < <usize>pixels; x += 4) {
    const rgba = v128.load(source + x * 4);
    const alpha = i8x16.shuffle(rgba, rgba, 3, 3, 3, 3, 7, 7, 7, 7, 11, 11, 11, 11, 15, 15, 15, 15);
    const clear = v128.not(alpha);
    const low = i16x8.add(i16x8.extmul_low_i8x16_u(rgba, alpha), i16x8.extmul_low_i8x16_u(under, clear));
    const high = i16x8.add(i16x8.extmul_high_i8x16_u(rgba, alpha), i16x8.extmul_high_i8x16_u(under, clear));
    const flat = i8x16.narrow_i16x8_u(over255(low), over255(high));
    v128.store(target + x * 3, i8x16.shuffle(flat, flat, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
  }
}

function addAlphaToRgb(target: usize, source: usize, pixels: i32): void {
  const opaque = i32x4.splat(0xff000000);
  for (let x: usize = 0; x < <usize>pixels; x += 4) {
    const rgb = v128.load(source + x * 3);
    v128.store(
      target + x * 4,
      v128.or(i8x16.shuffle(rgb, rgb, 0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0), opaque),
    );
  }
}

/** round(x / 257) is (t - (t >> 8)) >> 8 with t = x + 128; where t saturates, the answer is 255 anyway. */
function narrowSamples(target: usize, source: usize, count: i32): void {
  for (let index: usize = 0; index < <usize>count; index += 8) {
    const biased = i16x8.add_sat_u(v128.load(source + index * 2), i16x8.splat(128));
    const bytes = i16x8.shr_u(i16x8.sub(biased, i16x8.shr_u(biased, 8)), 8);
    v128.store64_lane(target + index, i8x16.narrow_i16x8_u(bytes, bytes), 0);
  }
}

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
  const bytesToBytes = depth == 8 && toDepth == 8;
  if (bytesToBytes && channels == 4 && toChannels == 3) flattenRgba(target, source, pixels, background);
  else if (bytesToBytes && channels == 3 && toChannels == 4) addAlphaToRgb(target, source, pixels);
  else if (depth == 16 && toDepth == 8 && channels == toChannels) narrowSamples(target, source, pixels * channels);
  else convertAny(target, source, pixels, toFormat, format, background);
}
