// Maps colours through curves, a matrix and an output table: the shape of an ICC conversion and of tone effects.
import { floatAt, loadSample, PixelFormat, peakOf, storeSample } from "./sample";

/** What a colour goes through, in order. @record */
@unmanaged
export class ColorTables {
  /** 2^depth floats for each of red, green and blue. */
  curves: usize;
  /** Three columns of four floats. */
  matrix: usize;
  /** The u16 output samples, from 0 to `lastIndex`. */
  table: usize;
  lastIndex: i32;
}

/**
 * The matrix's product is clamped to [0, 1], and its square root times `lastIndex` indexes the table.
 * The root spends the table's entries on the dark end, where gamma curves are steep. Alpha is copied.
 */
export function mapColors(target: usize, source: usize, pixels: i32, format: PixelFormat, tables: ColorTables): void {
  const channels = format.channels;
  const depth = format.depth;
  const curves = tables.curves;
  const matrix = tables.matrix;
  const table = tables.table;
  const peak = peakOf(depth);
  const colors = channels > 2 ? 3 : 1;
  const next = colors >> 1;
  for (let first = 0; first < pixels * channels; first += channels) {
    const red = load<f32>(floatAt(curves, loadSample(source, first, depth) & peak));
    const green = load<f32>(floatAt(curves, peak + 1 + (loadSample(source, first + next, depth) & peak)));
    const blue = load<f32>(floatAt(curves, 2 * (peak + 1) + (loadSample(source, first + 2 * next, depth) & peak)));
    for (let channel = 0; channel < colors; channel++) {
      const row = floatAt(matrix, channel);
      const mixed = red * load<f32>(row) + green * load<f32>(row, 16) + blue * load<f32>(row, 32);
      const index = <i32>nearest(sqrt(min(max(mixed, 0), 1)) * <f32>tables.lastIndex);
      storeSample(target, first + channel, depth, load<u16>(table + <usize>index * 2));
    }
    if (channels > colors) storeSample(target, first + colors, depth, loadSample(source, first + colors, depth));
  }
}
