// Rows of samples to rows of f32 and back. The floats keep the samples' range, with colour multiplied by alpha, so
// that a filter gives invisible pixels no weight.
import { floatAt, loadSample, PixelFormat, peakOf, storeSample } from "./sample";

/** Below this much alpha, in sample units, a pixel has no colour. */
export const MIN_ALPHA: f32 = 0.01;

/** Sets `target` to `weight` times the row, or adds that to it if `add` is set. */
export function toFloats(target: usize, source: usize, pixels: i32, format: PixelFormat, weight: f32, add: bool): void {
  const channels = format.channels;
  const depth = format.depth;
  const colors = channels % 2 == 0 ? channels - 1 : channels;
  const perAlpha = <f32>1 / <f32>peakOf(depth);
  for (let first = 0; first < pixels * channels; first += channels) {
    const opacity: f32 = colors < channels ? <f32>loadSample(source, first + colors, depth) * perAlpha : 1;
    for (let channel = 0; channel < channels; channel++) {
      const at = floatAt(target, first + channel);
      const value = <f32>loadSample(source, first + channel, depth) * (channel < colors ? opacity : 1) * weight;
      store<f32>(at, add ? load<f32>(at) + value : value);
    }
  }
}

/** Divides colour by the unclamped alpha, so that ringing in alpha leaves a flat colour flat. Then rounds and clamps. */
export function fromFloats(target: usize, source: usize, pixels: i32, format: PixelFormat): void {
  const channels = format.channels;
  const depth = format.depth;
  const colors = channels % 2 == 0 ? channels - 1 : channels;
  const peak = <f32>peakOf(depth);
  for (let first = 0; first < pixels * channels; first += channels) {
    const alpha = colors < channels ? load<f32>(floatAt(source, first + colors)) : peak;
    const gain: f32 = abs(alpha) > MIN_ALPHA ? peak / alpha : 0;
    for (let channel = 0; channel < channels; channel++) {
      const value = load<f32>(floatAt(source, first + channel)) * (channel < colors ? gain : 1);
      storeSample(target, first + channel, depth, <i32>nearest(min(max(value, 0), peak)));
    }
  }
}
