// Distances between two pictures. SSIM follows Wang, Bovik, Sheikh and Simoncelli (2004), with samples from 0 to 1.
// Its terms are s = a + b - 1, d = a - b, and their squares. Local means of these have less cancellation than those of
// a and b, and give exactly 1 where d is 0:
//   (level - shift) * (together - apart) / ((level + shift) * (together + apart))
// where level = (mean s + 1)^2, shift = (mean d)^2, and `together` and `apart` are the variances of s and of d.
import { floatAt, loadSample, peakOf } from "./sample";

/** SSIM's stabilisers. */
export const LUMINANCE_FLOOR: f32 = 0.01 * 0.01;
export const CONTRAST_FLOOR: f32 = 0.03 * 0.03;
/** A window's side, unless the picture is smaller. */
export const WINDOW = 11;
export const TERMS = 4;
/** One call takes at most this many windows across and down. With a power of two, rows of means would share cache sets. */
export const WINDOWS_ACROSS = 132;
export const WINDOWS_DOWN = 64;
/** The floats of one term of a row, with room for the last window of four channels. */
export const TERM_PITCH = WINDOWS_ACROSS + 48;
/** Scratch memory holds the terms of one row, and then every row's means across. */
export const MEANS_OFFSET = TERMS * TERM_PITCH * 4;
export const SSIM_SCRATCH_BYTES = MEANS_OFFSET + (WINDOWS_DOWN + WINDOW) * TERMS * WINDOWS_ACROSS * 4;

/** `count` by `rows` windows, one starting on each sample of rows that lie `stride` bytes apart. @record */
@unmanaged
export class Windows {
  count: i32;
  rows: i32;
  stride: usize;
  channels: i32;
  depth: i32;
  /** The pixels of a window across and down, and a symmetric f32 weight for each. */
  across: i32;
  down: i32;
  weightsAcross: usize;
  weightsDown: usize;
}

/** Adds the squared error to the f64 at `totals`, and raises the f64 after it to the largest error. */
export function addErrors(totals: usize, a: usize, b: usize, count: i32, depth: i32): void {
  let sum: u64 = 0;
  let worst = 0;
  for (let index = 0; index < count; index++) {
    const error = abs(loadSample(a, index, depth) - loadSample(b, index, depth));
    sum += <u64>error * <u64>error;
    worst = max(worst, error);
  }
  store<f64>(totals, load<f64>(totals) + <f64>sum);
  store<f64>(totals, max(load<f64>(totals, 8), <f64>worst), 8);
}

function writeTerms(terms: usize, a: usize, b: usize, count: i32, depth: i32): void {
  const peak = peakOf(depth);
  const unit = <f32>1 / <f32>peak;
  for (let index = 0; index < count; index++) {
    const sum = <f32>(loadSample(a, index, depth) + loadSample(b, index, depth) - peak) * unit;
    const difference = <f32>(loadSample(a, index, depth) - loadSample(b, index, depth)) * unit;
    store<f32>(floatAt(terms, index), sum);
    store<f32>(floatAt(terms, index + TERM_PITCH), difference);
    store<f32>(floatAt(terms, index + 2 * TERM_PITCH), sum * sum);
    store<f32>(floatAt(terms, index + 3 * TERM_PITCH), difference * difference);
  }
}

/** Of `taps` floats that lie `step` floats apart. */
function meanOf(values: usize, step: i32, weights: usize, taps: i32): f32 {
  let sum: f32 = 0;
  for (let tap = 0; tap < taps; tap++) sum += load<f32>(floatAt(weights, tap)) * load<f32>(floatAt(values, tap * step));
  return sum;
}

/** The mean of one term over the window whose rows' means start at `means`. */
function windowMean(means: usize, term: i32, windows: Windows): f32 {
  return meanOf(floatAt(means, term * WINDOWS_ACROSS), TERMS * WINDOWS_ACROSS, windows.weightsDown, windows.down);
}

/** Adds the SSIM of each window to the f64 at `total`. */
export function addSsim(total: usize, a: usize, b: usize, scratch: usize, windows: Windows): void {
  const means = scratch + MEANS_OFFSET;
  const samples = windows.count + (windows.across - 1) * windows.channels;
  for (let y = 0; y < windows.rows + windows.down - 1; y++, a += windows.stride, b += windows.stride) {
    writeTerms(scratch, a, b, samples, windows.depth);
    for (let term = 0; term < TERMS; term++) {
      for (let x = 0; x < windows.count; x++) {
        const mean = meanOf(
          floatAt(scratch, term * TERM_PITCH + x),
          windows.channels,
          windows.weightsAcross,
          windows.across,
        );
        store<f32>(floatAt(means, (y * TERMS + term) * WINDOWS_ACROSS + x), mean);
      }
    }
  }
  for (let y = 0; y < windows.rows; y++) {
    for (let x = 0; x < windows.count; x++) {
      const corner = floatAt(means, y * TERMS * WINDOWS_ACROSS + x);
      const sum = windowMean(corner, 0, windows);
      const difference = windowMean(corner, 1, windows);
      const shift = difference * difference;
      const level = (sum + 1) * (sum + 1) + 2 * LUMINANCE_FLOOR;
      const together = windowMean(corner, 2, windows) - sum * sum + 2 * CONTRAST_FLOOR;
      const apart = windowMean(corner, 3, windows) - shift;
      store<f64>(
        total,
        load<f64>(total) + <f64>(((level - shift) * (together - apart)) / ((level + shift) * (together + apart))),
      );
    }
  }
}
