// The contracts of color.reference.ts, four samples a turn. The reference does the last few, and 16-bit pixels.
import * as plain from "./color.reference";
import {
  BLUE_SHARE,
  CB_TO_BLUE,
  CB_TO_GREEN,
  ChannelRows,
  CR_TO_GREEN,
  CR_TO_RED,
  GREEN_SHARE,
  RED_SHARE,
} from "./color.reference";
import { hoisted, hoistedFloat } from "./vectors";

/** Adding this to a float within ±2^22 leaves the nearest integer in its low bits. */
const ROUNDER: f32 = 12582912;

/** The bytes of the whole vectors in `count` samples. @inline */
function wholeBytes(count: i32): usize {
  return (<usize>(count & ~3)) << 2;
}

export function deinterleave(pixels: usize, rows: usize, rowGap: usize, count: i32, channels: i32, wide: bool): void {
  // A load takes 16 bytes, so it stops that far from the end.
  const whole = wide ? 0 : max(count - 16, 0) & ~3;
  for (let channel = 0; channel < channels && whole > 0; channel++) {
    const picks = i32x4.add(i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(channels)), i32x4.splat(0x80808000 | channel));
    let at = rows + <usize>channel * rowGap;
    let from = pixels;
    const end = at + wholeBytes(whole);
    do {
      v128.store(at, i8x16.swizzle(v128.load(from), picks));
      from += <usize>(channels << 2);
      at += 16;
    } while (at < end);
  }
  plain.deinterleave(
    pixels + <usize>(whole * channels),
    rows + wholeBytes(whole),
    rowGap,
    count - whole,
    channels,
    wide,
  );
}

/** For one to four channels, where each byte of four pixels lies among the samples of four rows. */
// biome-ignore format: a row of the table to a line
const PIXEL_ORDER = memory.data<u8>([
  0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
  0, 4, 1, 5, 2, 6, 3, 7, 0, 0, 0, 0, 0, 0, 0, 0,
  0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0,
  0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15,
], 16);

export function interleave(pixels: usize, rows: ChannelRows, from: i32, to: i32, channels: i32, wide: bool): void {
  const a = rows.a;
  const b = rows.b;
  const c = rows.c;
  const d = rows.d;
  if (wide && channels == 1) {
    for (; from + 8 <= to; from += 8) {
      const at = a + <usize>(from << 2);
      v128.store(pixels + <usize>(from << 1), i16x8.narrow_i32x4_u(v128.load(at), v128.load(at, 16)));
    }
  }
  const whole = from + (wide ? 0 : max(to - from - 16, 0) & ~3);
  const order = v128.load(PIXEL_ORDER + <usize>((channels - 1) << 4));
  let target = pixels + <usize>(from * channels);
  for (let at = <usize>(from << 2); at < <usize>(whole << 2); at += 16, target += <usize>(channels << 2)) {
    const first = i16x8.narrow_i32x4_s(v128.load(a + at), v128.load(b + at));
    const second = i16x8.narrow_i32x4_s(v128.load(c + at), v128.load(d + at));
    v128.store(target, i8x16.swizzle(i8x16.narrow_i16x8_u(first, second), order));
  }
  plain.interleave(pixels, rows, whole, to, channels, wide);
}

export function center(row: usize, count: i32, offset: i32, reversible: bool): void {
  const end = row + wholeBytes(count);
  const offsets = hoisted(offset);
  if (reversible) for (let at = row; at < end; at += 16) v128.store(at, i32x4.sub(v128.load(at), offsets));
  else for (let at = row; at < end; at += 16) v128.store(at, f32x4.convert_i32x4_s(i32x4.sub(v128.load(at), offsets)));
  plain.center(end, count & 3, offset, reversible);
}

export function restore(row: usize, count: i32, half: i32, offset: i32, reversible: bool): void {
  const end = row + wholeBytes(count);
  // Positive floats order as their bits do, so the rounded value is clamped while it still carries ROUNDER.
  const bias = reversible ? 0 : reinterpret<i32>(ROUNDER);
  const rounder = hoistedFloat(ROUNDER);
  const lowest = hoisted(bias - half);
  const highest = hoisted(bias + half - 1);
  const offsets = hoisted(offset - bias);
  for (let at = row; at < end; at += 16) {
    const value = reversible ? v128.load(at) : f32x4.add(v128.load(at), rounder);
    v128.store(at, i32x4.add(i32x4.min_s(i32x4.max_s(value, lowest), highest), offsets));
  }
  plain.restore(end, count & 3, half, offset, reversible);
}

export function decorrelate(a: usize, b: usize, c: usize, count: i32, reversible: bool): void {
  const end = wholeBytes(count);
  const redShare = hoistedFloat(RED_SHARE);
  const greenShare = hoistedFloat(GREEN_SHARE);
  const blueShare = hoistedFloat(BLUE_SHARE);
  const toCb = hoistedFloat(1 / CB_TO_BLUE);
  const toCr = hoistedFloat(1 / CR_TO_RED);
  for (let at: usize = 0; at < end; at += 16) {
    const red = v128.load(a + at);
    const green = v128.load(b + at);
    const blue = v128.load(c + at);
    if (reversible) {
      v128.store(a + at, i32x4.shr_s(i32x4.add(i32x4.add(red, blue), i32x4.add(green, green)), 2));
      v128.store(b + at, i32x4.sub(blue, green));
      v128.store(c + at, i32x4.sub(red, green));
    } else {
      const luma = f32x4.add(
        f32x4.add(f32x4.mul(red, redShare), f32x4.mul(green, greenShare)),
        f32x4.mul(blue, blueShare),
      );
      v128.store(a + at, luma);
      v128.store(b + at, f32x4.mul(f32x4.sub(blue, luma), toCb));
      v128.store(c + at, f32x4.mul(f32x4.sub(red, luma), toCr));
    }
  }
  plain.decorrelate(a + end, b + end, c + end, count & 3, reversible);
}

export function correlate(a: usize, b: usize, c: usize, count: i32, reversible: bool): void {
  const end = wholeBytes(count);
  const crToRed = hoistedFloat(CR_TO_RED);
  const cbToGreen = hoistedFloat(CB_TO_GREEN);
  const crToGreen = hoistedFloat(CR_TO_GREEN);
  const cbToBlue = hoistedFloat(CB_TO_BLUE);
  for (let at: usize = 0; at < end; at += 16) {
    const luma = v128.load(a + at);
    const cb = v128.load(b + at);
    const cr = v128.load(c + at);
    if (reversible) {
      const green = i32x4.sub(luma, i32x4.shr_s(i32x4.add(cb, cr), 2));
      v128.store(a + at, i32x4.add(cr, green));
      v128.store(b + at, green);
      v128.store(c + at, i32x4.add(cb, green));
    } else {
      v128.store(a + at, f32x4.add(luma, f32x4.mul(cr, crToRed)));
      v128.store(b + at, f32x4.sub(f32x4.sub(luma, f32x4.mul(cb, cbToGreen)), f32x4.mul(cr, crToGreen)));
      v128.store(c + at, f32x4.add(luma, f32x4.mul(cb, cbToBlue)));
    }
  }
  plain.correlate(a + end, b + end, c + end, count & 3, reversible);
}

/** `deinterleave`, `center` and `decorrelate` in one. */
export function splitRgb(pixels: usize, rows: usize, rowGap: usize, count: i32, half: i32, reversible: bool): void {
  const whole = max(count - 2, 0) & ~3;
  const end = rows + wholeBytes(whole);
  const halves = hoisted(half);
  const redShare = hoistedFloat(RED_SHARE);
  const greenShare = hoistedFloat(GREEN_SHARE);
  const blueShare = hoistedFloat(BLUE_SHARE);
  const toCb = hoistedFloat(1 / CB_TO_BLUE);
  const toCr = hoistedFloat(1 / CR_TO_RED);
  for (; rows < end; rows += 16, pixels += 12) {
    const bytes = v128.load(pixels);
    const planar = v128.shuffle<u8>(bytes, bytes, 0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11, 0, 0, 0, 0);
    const redGreen = i16x8.extend_low_i8x16_u(planar);
    const red = i32x4.sub(i32x4.extend_low_i16x8_u(redGreen), halves);
    const green = i32x4.sub(i32x4.extend_high_i16x8_u(redGreen), halves);
    const blue = i32x4.sub(i32x4.extend_low_i16x8_u(i16x8.extend_high_i8x16_u(planar)), halves);
    if (reversible) {
      v128.store(rows, i32x4.shr_s(i32x4.add(i32x4.add(red, blue), i32x4.add(green, green)), 2));
      v128.store(rows + rowGap, i32x4.sub(blue, green));
      v128.store(rows + 2 * rowGap, i32x4.sub(red, green));
    } else {
      const r = f32x4.convert_i32x4_s(red);
      const b = f32x4.convert_i32x4_s(blue);
      const luma = f32x4.add(
        f32x4.add(f32x4.mul(r, redShare), f32x4.mul(f32x4.convert_i32x4_s(green), greenShare)),
        f32x4.mul(b, blueShare),
      );
      v128.store(rows, luma);
      v128.store(rows + rowGap, f32x4.mul(f32x4.sub(b, luma), toCb));
      v128.store(rows + 2 * rowGap, f32x4.mul(f32x4.sub(r, luma), toCr));
    }
  }
  plain.splitRgb(pixels, rows, rowGap, count - whole, half, reversible);
}

/** `correlate`, `restore` and `interleave` in one. */
export function joinRgb(pixels: usize, a: usize, b: usize, c: usize, count: i32, reversible: bool): void {
  const whole = max(count - 2, 0) & ~3;
  const rounder = hoistedFloat(ROUNDER);
  const flip = hoisted(0x80808080);
  const order = v128.load(PIXEL_ORDER, 32);
  const crToRed = hoistedFloat(CR_TO_RED);
  const cbToGreen = hoistedFloat(CB_TO_GREEN);
  const crToGreen = hoistedFloat(CR_TO_GREEN);
  const cbToBlue = hoistedFloat(CB_TO_BLUE);
  for (const end = a + wholeBytes(whole); a < end; a += 16, b += 16, c += 16, pixels += 12) {
    const luma = v128.load(a);
    const cb = v128.load(b);
    const cr = v128.load(c);
    let red: v128;
    let green: v128;
    let blue: v128;
    if (reversible) {
      green = i32x4.sub(luma, i32x4.shr_s(i32x4.add(cb, cr), 2));
      red = i32x4.add(cr, green);
      blue = i32x4.add(cb, green);
    } else {
      red = rounded(f32x4.add(luma, f32x4.mul(cr, crToRed)), rounder);
      green = rounded(f32x4.sub(f32x4.sub(luma, f32x4.mul(cb, cbToGreen)), f32x4.mul(cr, crToGreen)), rounder);
      blue = rounded(f32x4.add(luma, f32x4.mul(cb, cbToBlue)), rounder);
    }
    // Narrowing clamps to [-128, 127], and flipping the top bit adds 128.
    const planar = i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(red, green), i16x8.narrow_i32x4_s(blue, blue));
    v128.store(pixels, v128.xor(i8x16.swizzle(planar, order), flip));
  }
  plain.joinRgb(pixels, a, b, c, count - whole, reversible);
}

/** @inline */
function rounded(value: v128, rounder: v128): v128 {
  return i32x4.sub(f32x4.add(value, rounder), rounder);
}
