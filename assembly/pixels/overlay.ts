// Porter and Duff's "over" on straight alpha, which is the last channel. Most pixels of an overlay are clear or opaque.
import { loadSample, PixelFormat, peakOf, storeSample } from "./sample";

/** Draws `count` pixels of `source` over those of `target`. `source` has the same colours and depth, and always alpha. */
export function drawRow(target: usize, source: usize, count: i32, format: PixelFormat, opacity: f32): void {
  const channels = format.channels;
  const depth = format.depth;
  const peak = peakOf(depth);
  const colors = channels > 2 ? 3 : 1;
  const isCopied = channels == 4 && depth == 8 && opacity == 1;
  for (let x = 0; x < count; x++) {
    const from = x * (colors + 1);
    const to = x * channels;
    const alpha = loadSample(source, from + colors, depth);
    if (alpha == 0 || opacity == 0) continue;
    if (isCopied && alpha == peak) {
      store<u32>(target + <usize>to, load<u32>(source + <usize>from));
      continue;
    }
    // The weights of the two colours, in units of alpha.
    const over = <f32>alpha * opacity;
    const below = channels > colors ? loadSample(target, to + colors, depth) : peak;
    const under = (<f32>below * (<f32>peak - over)) / <f32>peak;
    for (let color = 0; color < colors; color++) {
      const sum =
        over * <f32>loadSample(source, from + color, depth) + under * <f32>loadSample(target, to + color, depth);
      storeSample(target, to + color, depth, <i32>(sum / (over + under) + 0.5));
    }
    if (channels > colors) storeSample(target, to + colors, depth, <i32>(over + under + 0.5));
  }
}
