// Moves single channels between rows, and divides by alpha.
import { loadSample, peakOf, storeSample } from "../pixels/sample";

/** Copies `count` samples, which lie `sourceStep` samples apart, to places `targetStep` apart. */
export function copyChannel(
  target: usize,
  targetStep: i32,
  source: usize,
  sourceStep: i32,
  count: i32,
  depth: i32,
): void {
  for (let index = 0; index < count; index++)
    storeSample(target, index * targetStep, depth, loadSample(source, index * sourceStep, depth));
}

/** Makes premultiplied colour straight, in place. Alpha is the last of `channels`. */
export function unpremultiply(row: usize, count: i32, channels: i32, depth: i32): void {
  const peak = <u32>peakOf(depth);
  for (let first = 0; first < count * channels; first += channels) {
    const alpha = <u32>loadSample(row, first + channels - 1, depth);
    if (alpha == peak || alpha == 0) continue;
    for (let at = first; at < first + channels - 1; at++)
      storeSample(row, at, depth, min(peak, (<u32>loadSample(row, at, depth) * peak + (alpha >> 1)) / alpha));
  }
}

/** Reverses the bytes of `count` samples of 2, 4 or 8 bytes, in place. */
export function reverseSamples(row: usize, count: i32, sampleBytes: i32): void {
  for (const end = row + <usize>(count * sampleBytes); row < end; row += sampleBytes) {
    if (sampleBytes == 2) store<u16>(row, bswap<u16>(load<u16>(row)));
    else if (sampleBytes == 4) store<u32>(row, bswap<u32>(load<u32>(row)));
    else store<u64>(row, bswap<u64>(load<u64>(row)));
  }
}
