// The same bytes, 16 pixels a turn, for 8-bit RGB. Rows are read and written up to 16 pixels past their end.
// Loops test at the bottom, because only from those does V8 hoist constants.
import { PixelFormat } from "../../pixels/sample";
import {
  BLUE_FROM_CB,
  doubleRow as doubleAny,
  GREEN_FROM_CB,
  GREEN_FROM_CR,
  RED_FROM_CR,
  yccToRgb as yccToAny,
} from "./color.reference";

/** @inline */
function timesThree(lanes: v128): v128 {
  return i16x8.add(i16x8.add(lanes, lanes), lanes);
}

/** @inline */
function mixDown(near: usize, far: usize): v128 {
  return i16x8.add(timesThree(v128.load8x8_u(near)), v128.load8x8_u(far));
}

/** The edge rule is met by repeating each row's last sample into its padding. */
export function doubleRow(target: usize, near: usize, far: usize, count: i32, depth: i32): void {
  if (depth > 8) {
    doubleAny(target, near, far, count, depth);
    return;
  }
  const end = <usize>count;
  store<u8>(near + end, load<u8>(near + end - 1));
  store<u8>(far + end, load<u8>(far + end - 1));
  let own = mixDown(near, far);
  let before = i16x8.splat(i16x8.extract_lane_s(own, 0));
  let x: usize = 0;
  do {
    const after = mixDown(near + x + 8, far + x + 8);
    const center = i16x8.add(timesThree(own), i16x8.splat(7));
    const left = v128.shuffle<u16>(before, own, 7, 8, 9, 10, 11, 12, 13, 14);
    const right = v128.shuffle<u16>(own, after, 1, 2, 3, 4, 5, 6, 7, 8);
    const even = i16x8.shr_u(i16x8.add(i16x8.add(center, left), i16x8.splat(1)), 4);
    const odd = i16x8.shr_u(i16x8.add(center, right), 4);
    v128.store(target + 2 * x, v128.or(even, i16x8.shl(odd, 8)));
    before = own;
    own = after;
    x += 8;
  } while (x < end);
}

/** @inline */
function plusScaled(luma: v128, chroma: v128, fraction: i32): v128 {
  return i16x8.add(i16x8.add(luma, chroma), i16x8.q15mulr_sat_s(chroma, i16x8.splat(<i16>fraction)));
}

/** @inline */
function greenOf(luma: v128, cb: v128, cr: v128): v128 {
  const sum = i16x8.add(i16x8.mul(cb, i16x8.splat(<i16>GREEN_FROM_CB)), i16x8.mul(cr, i16x8.splat(<i16>GREEN_FROM_CR)));
  return i16x8.add(i16x8.sub(luma, cr), i16x8.shr_s(i16x8.add(sum, i16x8.splat(128)), 8));
}

/** Interleaves 16 pixels. A swizzle index of -1 gives zero. @inline */
function storeRgb(target: usize, red: v128, green: v128, blue: v128): void {
  const first = i8x16.shuffle(red, green, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const last = i8x16.shuffle(red, green, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  const middle = v128.shuffle<u16>(first, last, 5, 6, 7, 8, 9, 10, 11, 12);
  const a = i8x16.swizzle(first, i8x16(0, 1, -1, 2, 3, -1, 4, 5, -1, 6, 7, -1, 8, 9, -1, 10));
  const b = i8x16.swizzle(middle, i8x16(1, -1, 2, 3, -1, 4, 5, -1, 6, 7, -1, 8, 9, -1, 10, 11));
  const c = i8x16.swizzle(last, i8x16(-1, 6, 7, -1, 8, 9, -1, 10, 11, -1, 12, 13, -1, 14, 15, -1));
  const blueA = i8x16.swizzle(blue, i8x16(-1, -1, 0, -1, -1, 1, -1, -1, 2, -1, -1, 3, -1, -1, 4, -1));
  const blueB = i8x16.swizzle(blue, i8x16(-1, 5, -1, -1, 6, -1, -1, 7, -1, -1, 8, -1, -1, 9, -1, -1));
  const blueC = i8x16.swizzle(blue, i8x16(10, -1, -1, 11, -1, -1, 12, -1, -1, 13, -1, -1, 14, -1, -1, 15));
  v128.store(target, v128.or(a, blueA));
  v128.store(target, v128.or(b, blueB), 16);
  v128.store(target, v128.or(c, blueC), 32);
}

export function yccToRgb(target: usize, luma: usize, blues: usize, reds: usize, width: i32, format: PixelFormat): void {
  const channels = format.channels;
  const depth = format.depth;
  if (depth > 8 || channels != 3) {
    yccToAny(target, luma, blues, reds, width, format);
    return;
  }
  const center = i16x8.splat(128);
  let x: usize = 0;
  do {
    const yLow = v128.load8x8_u(luma + x);
    const yHigh = v128.load8x8_u(luma + x, 8);
    const cbLow = i16x8.sub(v128.load8x8_u(blues + x), center);
    const cbHigh = i16x8.sub(v128.load8x8_u(blues + x, 8), center);
    const crLow = i16x8.sub(v128.load8x8_u(reds + x), center);
    const crHigh = i16x8.sub(v128.load8x8_u(reds + x, 8), center);
    const red = i8x16.narrow_i16x8_u(plusScaled(yLow, crLow, RED_FROM_CR), plusScaled(yHigh, crHigh, RED_FROM_CR));
    const green = i8x16.narrow_i16x8_u(greenOf(yLow, cbLow, crLow), greenOf(yHigh, cbHigh, crHigh));
    const blue = i8x16.narrow_i16x8_u(plusScaled(yLow, cbLow, BLUE_FROM_CB), plusScaled(yHigh, cbHigh, BLUE_FROM_CB));
    storeRgb(target, red, green, blue);
    x += 16;
    target += 48;
  } while (x < <usize>width);
}
