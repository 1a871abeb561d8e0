// The same samples, eight pixels a turn. The reference does the right edge.
import { weights, zipHigh, zipLow } from "../vectors";
import {
  CB_FROM_RED,
  CENTER,
  CR_FROM_BLUE,
  convertRows as convertEdge,
  FRACTION_BITS,
  HALF,
  LUMA_FROM_BLUE,
  LUMA_FROM_RED,
  lumaRow as lumaEdge,
  RowPair,
} from "./color.reference";

export function lumaRow(target: usize, source: usize, channels: i32, width: i32, from: i32, to: i32): void {
  let x = from;
  for (; channels == 1 && x + 8 <= width; x += 8) {
    const grey = i16x8.shl(v128.load8x8_u(source + <usize>x), FRACTION_BITS);
    v128.store(target + <usize>x * 2, i16x8.sub(grey, i16x8.splat(<i16>CENTER)));
  }
  lumaEdge(target, source, channels, width, x, to);
}

/** Four pixels from the start of `bytes`, as their reds and greens in i16 lanes. @inline */
function redsAndGreens(bytes: v128): v128 {
  return i8x16.swizzle(bytes, i8x16(0, -1, 3, -1, 6, -1, 9, -1, 1, -1, 4, -1, 7, -1, 10, -1));
}

/** @inline */
function bluesOf(bytes: v128): v128 {
  return i8x16.swizzle(bytes, i8x16(2, -1, 5, -1, 8, -1, 11, -1, 2, -1, 5, -1, 8, -1, 11, -1));
}

/** Where `convertEight` leaves red less green and blue less green, with the fraction bits. */
const DIFFERENCES = memory.data(64, 16);

/** Reads 4 bytes past its eight pixels. @inline */
function convertEight(luma: usize, differences: usize, source: usize): void {
  const first = v128.load(source);
  const second = v128.load(source, 12);
  const head = redsAndGreens(first);
  const tail = redsAndGreens(second);
  const green = v128.shuffle<u64>(head, tail, 1, 3);
  const red = i16x8.shl(i16x8.sub(v128.shuffle<u64>(head, tail, 0, 2), green), FRACTION_BITS);
  const blue = i16x8.shl(i16x8.sub(v128.shuffle<u64>(bluesOf(first), bluesOf(second), 0, 2), green), FRACTION_BITS);
  const rise = i16x8.add(
    i16x8.q15mulr_sat_s(red, i16x8.splat(<i16>LUMA_FROM_RED)),
    i16x8.q15mulr_sat_s(blue, i16x8.splat(<i16>LUMA_FROM_BLUE)),
  );
  v128.store(luma, i16x8.add(i16x8.sub(i16x8.shl(green, FRACTION_BITS), i16x8.splat(<i16>CENTER)), rise));
  v128.store(differences, red);
  v128.store(differences, blue, 16);
}

/** @inline */
function rounded(sums: v128, shift: i32): v128 {
  return i32x4.shr_s(i32x4.add(sums, i32x4.splat(1 << (shift - 1))), shift);
}

/** Eight full-size chroma samples. @inline */
function chromaOf(own: v128, other: v128, otherWeight: i32): v128 {
  const low = rounded(i32x4.dot_i16x8_s(zipLow(own, other), weights(HALF, otherWeight)), 15);
  return i16x8.narrow_i32x4_s(low, rounded(i32x4.dot_i16x8_s(zipHigh(own, other), weights(HALF, otherWeight)), 15));
}

/** Four chroma samples, each from two neighbouring lanes. @inline */
function halvedChromaOf(own: v128, other: v128, otherWeight: i32): v128 {
  const sums = i32x4.add(
    i32x4.dot_i16x8_s(own, weights(HALF, HALF)),
    i32x4.dot_i16x8_s(other, weights(otherWeight, otherWeight)),
  );
  return rounded(sums, 15 + FRACTION_BITS);
}

export function convertRows(rows: RowPair, from: i32, to: i32): void {
  const lumaTop = rows.lumaTop;
  const lumaBottom = rows.lumaBottom;
  const blues = rows.blues;
  const reds = rows.reds;
  const top = rows.top;
  const bottom = rows.bottom;
  const h = rows.h;
  const width = rows.width;
  const end = <usize>(width & ~7);
  if (h == 1) {
    for (let x = <usize>from; x < end; x += 8) {
      convertEight(lumaTop + x * 2, DIFFERENCES, top + x * 3);
      v128.store(blues + x * 2, chromaOf(v128.load(DIFFERENCES, 16), v128.load(DIFFERENCES), CB_FROM_RED));
      v128.store(reds + x * 2, chromaOf(v128.load(DIFFERENCES), v128.load(DIFFERENCES, 16), CR_FROM_BLUE));
    }
  } else if (<usize>from < end) {
    let x = <usize>from;
    do {
      convertEight(lumaTop + x * 2, DIFFERENCES, top + x * 3);
      convertEight(lumaBottom + x * 2, DIFFERENCES + 32, bottom + x * 3);
      const red = i16x8.add(v128.load(DIFFERENCES), v128.load(DIFFERENCES, 32));
      const blue = i16x8.add(v128.load(DIFFERENCES, 16), v128.load(DIFFERENCES, 48));
      const both = i16x8.narrow_i32x4_s(
        halvedChromaOf(blue, red, CB_FROM_RED),
        halvedChromaOf(red, blue, CR_FROM_BLUE),
      );
      v128.store64_lane(blues + x, both, 0);
      v128.store64_lane(reds + x, both, 1);
      x += 8;
    } while (x < end); // Tested at the bottom, so that V8 hoists the constants.
  }
  convertEdge(rows, max(from, <i32>end), to);
}
