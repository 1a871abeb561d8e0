// The two passes of a separable filter, on rows of f32.
import { floatAt } from "./sample";

/** target[i] is the sum over the taps of weights[tap] * rows[tap][i]. `rows` is a list of addresses. */
export function mixRows(target: usize, rows: usize, weights: usize, taps: i32, count: i32): void {
  for (let index = 0; index < count; index++) {
    let sum: f32 = 0;
    for (let tap = 0; tap < taps; tap++) {
      const row = load<usize>(rows + <usize>tap * sizeof<usize>());
      sum += load<f32>(floatAt(weights, tap)) * load<f32>(floatAt(row, index));
    }
    store<f32>(floatAt(target, index), sum);
  }
}

/** Output pixel x, of `width`, mixes `taps` pixels from starts[x] on, by its own `taps` weights. @record */
@unmanaged
export class RowFilter {
  starts: usize;
  weights: usize;
  /** A multiple of 4. */
  taps: i32;
  width: i32;
  channels: i32;
}

/** `source` is followed by `taps` + 4 pixels of finite values, for the taps whose weight is zero. */
export function mixAcross(target: usize, source: usize, filter: RowFilter): void {
  const starts = filter.starts;
  const taps = filter.taps;
  const width = filter.width;
  const channels = filter.channels;
  const weights = filter.weights;
  for (let x = 0; x < width; x++) {
    const start = load<i32>(starts + <usize>x * sizeof<i32>());
    for (let channel = 0; channel < channels; channel++) {
      let sum: f32 = 0;
      for (let tap = 0; tap < taps; tap++) {
        sum +=
          load<f32>(floatAt(weights, x * taps + tap)) * load<f32>(floatAt(source, (start + tap) * channels + channel));
      }
      store<f32>(floatAt(target, x * channels + channel), sum);
    }
  }
}
