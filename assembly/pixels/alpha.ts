// What shows of pixels whose last channel is alpha.
import { loadSample, PixelFormat, peakOf, storeSample } from "./sample";

export function hasTransparency(row: usize, pixels: i32, format: PixelFormat): bool {
  const channels = format.channels;
  const depth = format.depth;
  for (let index = channels - 1; index < pixels * channels; index += channels)
    if (loadSample(row, index, depth) != peakOf(depth)) return true;
  return false;
}

/** Where either row is fully transparent, makes both black, in place: only their alpha can differ to the eye. */
export function clearHidden(a: usize, b: usize, pixels: i32, format: PixelFormat): void {
  const channels = format.channels;
  const depth = format.depth;
  for (let alpha = channels - 1; alpha < pixels * channels; alpha += channels) {
    if (loadSample(a, alpha, depth) != 0 && loadSample(b, alpha, depth) != 0) continue;
    for (let index = alpha - channels + 1; index < alpha; index++) {
      storeSample(a, index, depth, 0);
      storeSample(b, index, depth, 0);
    }
  }
}
