// The kernels between pixels and the wavelet's rows that are made of the twins in color.reference.ts, or have no twin.
import {
  CB_TO_BLUE,
  CB_TO_GREEN,
  CR_TO_GREEN,
  CR_TO_RED,
  center,
  correlate,
  decorrelate,
  deinterleave,
  restore,
  splitRgb,
} from "./color";

/** A row's pixels, and what is done to them besides the level shift. @record */
@unmanaged
export class Splitting {
  width: i32;
  channels: i32;
  depth: i32;
  decorrelated: bool;
  reversible: bool;
}

/** From one row of pixels to the wavelet's rows, `rowGap` bytes apart. */
export function splitPixels(pixels: usize, rows: usize, rowGap: usize, splitting: Splitting): void {
  const width = splitting.width;
  const channels = splitting.channels;
  const reversible = splitting.reversible;
  const half = 1 << (splitting.depth - 1);
  if (splitting.decorrelated && channels == 3 && splitting.depth <= 8) {
    splitRgb(pixels, rows, rowGap, width, half, reversible);
    return;
  }
  deinterleave(pixels, rows, rowGap, width, channels, splitting.depth > 8);
  for (let channel: usize = 0; channel < <usize>channels; channel++)
    center(rows + channel * rowGap, width, half, reversible);
  if (splitting.decorrelated) decorrelate(rows, rows + rowGap, rows + 2 * rowGap, width, reversible);
}

/** Rows that lie `stride` bytes apart. @record */
@unmanaged
export class SampleRows {
  width: i32;
  height: i32;
  stride: usize;
  reversible: bool;
}

export function restoreRows(row: usize, rows: SampleRows, half: i32, offset: i32): void {
  for (let y = 0; y < rows.height; y++, row += rows.stride) restore(row, rows.width, half, offset, rows.reversible);
}

export function correlateRows(a: usize, b: usize, c: usize, rows: SampleRows): void {
  for (let at: usize = 0; at < <usize>rows.height * rows.stride; at += rows.stride)
    correlate(a + at, b + at, c + at, rows.width, rows.reversible);
}

/**
 * Upsampling, palette and change of depth in one: target[x] = table[source[columns[x]]]. The table has u16 entries for
 * all the values that `restore` lets through.
 */
export function lookUp(target: usize, source: usize, columns: usize, table: usize, count: i32): void {
  for (let at: usize = 0; at < <usize>(count << 2); at += 4) {
    const sample = load<i32>(source + (load<usize>(columns + at) << 2));
    store<i32>(target + at, load<u16>(table + <usize>(sample << 1)));
  }
}

/** @inline */
function rounded(value: f32, peak: i32): i32 {
  return min(max(<i32>(value + 0.5), 0), peak);
}

/** Turns i32 rows of sYCC, from 0 to `peak`, into sRGB. */
export function fromSycc(a: usize, b: usize, c: usize, count: i32, peak: i32): void {
  const half = (peak + 1) >> 1;
  for (let at: usize = 0; at < <usize>(count << 2); at += 4) {
    const luma = <f32>load<i32>(a + at);
    const cb = <f32>(load<i32>(b + at) - half);
    const cr = <f32>(load<i32>(c + at) - half);
    store<i32>(a + at, rounded(luma + CR_TO_RED * cr, peak));
    store<i32>(b + at, rounded(luma - CB_TO_GREEN * cb - CR_TO_GREEN * cr, peak));
    store<i32>(c + at, rounded(luma + CB_TO_BLUE * cb, peak));
  }
}

/** Divides an i32 row of premultiplied colour by its alpha. */
export function unpremultiply(row: usize, alphas: usize, count: i32, peak: i32): void {
  for (let at: usize = 0; at < <usize>(count << 2); at += 4) {
    const alpha = load<u32>(alphas + at);
    if (alpha != 0) store<u32>(row + at, min((load<u32>(row + at) * <u32>peak + (alpha >> 1)) / alpha, <u32>peak));
  }
}
