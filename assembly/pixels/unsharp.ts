// The unsharp mask: a colour sample moves away from its blurred self. Alpha stays.
import { loadSample, peakOf, storeSample } from "./sample";

/** @record */
@unmanaged
export class UnsharpMask {
  channels: i32;
  depth: i32;
  amount: f32;
  /** A smaller difference, in the samples' own units, is left alone. */
  threshold: i32;
}

export function unsharpRow(target: usize, source: usize, blurred: usize, count: i32, mask: UnsharpMask): void {
  const channels = mask.channels;
  const depth = mask.depth;
  const colors = channels > 2 ? 3 : 1;
  for (let at = 0; at < count * channels; at++) {
    const sample = loadSample(source, at, depth);
    const detail = at % channels < colors ? sample - loadSample(blurred, at, depth) : 0;
    const gain = abs(detail) < mask.threshold ? 0 : <i32>nearest(mask.amount * <f32>detail);
    storeSample(target, at, depth, max(0, min(peakOf(depth), sample + gain)));
  }
}
