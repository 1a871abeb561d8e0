// Maps each colour sample through one table, to a depth of its own: a DICOM window, or to and from linear light.
import { loadSample, PixelFormat, peakOf, storeSample } from "./sample";

/** `table` has a u16 for each level of `from`. Alpha is rescaled to `toDepth`. */
export function mapLevels(
  target: usize,
  source: usize,
  pixels: i32,
  from: PixelFormat,
  toDepth: i32,
  table: usize,
): void {
  const channels = from.channels;
  const depth = from.depth;
  const peak = <u32>peakOf(depth);
  for (let index = 0; index < pixels * channels; index++) {
    const level = <usize>(loadSample(source, index, depth) & peak);
    storeSample(target, index, toDepth, load<u16>(table + level * sizeof<u16>()));
  }
  for (let index = channels - 1; channels % 2 == 0 && index < pixels * channels; index += channels) {
    const alpha = <u32>loadSample(source, index, depth);
    storeSample(target, index, toDepth, (alpha * <u32>peakOf(toDepth) + peak / 2) / peak);
  }
}
