// RGB to YCbCr (T.871), with chroma averaged over h x v pixels. Samples come out as i16, centred on zero and with two
// fraction bits (±512), so that rounding here adds almost no noise. Columns past the picture repeat its last one.
import { descale, mulQ15 } from "../basis";

export const FRACTION_BITS = 2;
export const CENTER = 128 << FRACTION_BITS;
/** Weights, in 1/32768, of red less green and of blue less green. */
export const LUMA_FROM_RED = 9798;
export const LUMA_FROM_BLUE = 3736;
export const CB_FROM_RED = -5529;
export const CR_FROM_BLUE = -2664;
export const HALF = 16384;

/** Writes columns `from` to `to` of a row of luma. The source has 1 or 3 channels. */
export function lumaRow(target: usize, source: usize, channels: i32, width: i32, from: i32, to: i32): void {
  for (let x = from; x < to; x++) {
    const pixel = source + <usize>(min(x, width - 1) * channels);
    const red = (<i32>load<u8>(pixel)) << FRACTION_BITS;
    const green = channels == 1 ? red : (<i32>load<u8>(pixel, 1)) << FRACTION_BITS;
    const blue = channels == 1 ? red : (<i32>load<u8>(pixel, 2)) << FRACTION_BITS;
    store<i16>(
      target + <usize>x * 2,
      green - CENTER + mulQ15(red - green, LUMA_FROM_RED) + mulQ15(blue - green, LUMA_FROM_BLUE),
    );
  }
}

/** Two rows of `width` RGB pixels, `top` and `bottom`, and where their samples go. @record */
@unmanaged
export class RowPair {
  lumaTop: usize;
  lumaBottom: usize;
  blues: usize;
  reds: usize;
  top: usize;
  bottom: usize;
  h: i32;
  width: i32;
}

/**
 * Converts columns `from` to `to` of two RGB rows; `from` is a multiple of 8. With v = 1, pass one row as both, and one
 * luma row as both. A chroma sample always sums four pixels, some of them twice, which gives it its fraction bits.
 */
export function convertRows(rows: RowPair, from: i32, to: i32): void {
  const lumaTop = rows.lumaTop;
  const lumaBottom = rows.lumaBottom;
  const blues = rows.blues;
  const reds = rows.reds;
  const top = rows.top;
  const bottom = rows.bottom;
  const h = rows.h;
  const width = rows.width;
  lumaRow(lumaTop, top, 3, width, from, to);
  lumaRow(lumaBottom, bottom, 3, width, from, to);
  for (let x = from; x < to; x += h) {
    let red = 0;
    let blue = 0;
    for (let corner = 0; corner < 4; corner++) {
      const pixel = (corner < 2 ? top : bottom) + <usize>(min(x + (corner & (h - 1)), width - 1) * 3);
      red += <i32>load<u8>(pixel) - <i32>load<u8>(pixel, 1);
      blue += <i32>load<u8>(pixel, 2) - <i32>load<u8>(pixel, 1);
    }
    store<i16>(blues + <usize>(x / h) * 2, descale(blue * HALF + red * CB_FROM_RED, 15));
    store<i16>(reds + <usize>(x / h) * 2, descale(red * HALF + blue * CR_FROM_BLUE, 15));
  }
}
