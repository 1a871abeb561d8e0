// Linear light, in which the scales are made. A row is three planes of f32, `planeBytes` apart: red, green and blue.
import { floatAt, loadSample, peakOf } from "../pixels/sample";

/** The curve is a table of this many steps and a spare entry, so that every 8-bit level has an entry of its own. */
export const CURVE_STEPS = 255 * 16;

/** sRGB samples, and the grey level from 0 to 1 that shows through their alpha. @record */
@unmanaged
export class Levels {
  channels: i32;
  depth: i32;
  backdrop: f32;
  curve: usize;
}

/** Alpha is blended before the curve, which is interpolated between its entries. */
export function linearRow(target: usize, planeBytes: usize, source: usize, width: i32, levels: Levels): void {
  const channels = levels.channels;
  const depth = levels.depth;
  const backdrop = levels.backdrop;
  const curve = levels.curve;
  const peak = <f32>peakOf(depth);
  for (let plane = 0; plane < 3; plane++, target += planeBytes) {
    const channel = channels > 2 ? plane : 0;
    if (depth == 8 && channels % 2 == 1) {
      for (let x = 0; x < width; x++)
        store<f32>(floatAt(target, x), load<f32>(floatAt(curve, 16 * loadSample(source, x * channels + channel, 8))));
      continue;
    }
    for (let x = 0; x < width; x++) {
      const alpha: f32 = channels % 2 == 1 ? 1 : <f32>loadSample(source, (x + 1) * channels - 1, depth) / peak;
      const level = min<f32>(1, <f32>loadSample(source, x * channels + channel, depth) / peak);
      const place = min<f32>(1, max<f32>(0, alpha * level + (1 - alpha) * backdrop)) * <f32>CURVE_STEPS;
      const below = load<f32>(floatAt(curve, <i32>place));
      const above = load<f32>(floatAt(curve, <i32>place + 1));
      store<f32>(floatAt(target, x), below + (above - below) * (place - floor(place)));
    }
  }
}

/** Means of 2 x 2 samples of one plane's rows of `width`, from column 2 `from` on. An odd row's last sample counts twice. */
export function halveRow(target: usize, above: usize, below: usize, width: i32, from: i32): void {
  for (let x = from; 2 * x < width; x++) {
    const right = min(2 * x + 1, width - 1);
    const leftSum = load<f32>(floatAt(above, 2 * x)) + load<f32>(floatAt(below, 2 * x));
    const rightSum = load<f32>(floatAt(above, right)) + load<f32>(floatAt(below, right));
    store<f32>(floatAt(target, x), (leftSum + rightSum) * 0.25);
  }
}
