// Fits HDR into sRGB. All three colours of a pixel are scaled alike, by a tone curve on the largest, so hues stay.
import { sampleOfLight } from "./encode-light";
import { floatAt, loadSample, PixelFormat, peakOf, storeSample } from "./sample";

/** What a colour goes through, in order. Both tables of gains are f32, by the square root of light from 0 to 1. @record */
@unmanaged
export class ToneTables {
  /** 2^depth floats, from a sample to light. */
  curve: usize;
  /** Four rows of three floats: the weights of luminance, and then the matrix to linear sRGB. */
  matrix: usize;
  /** By luminance: HLG's step from the scene's light to the display's. */
  displayGains: usize;
  /** By the largest colour on the display: the tone curve, which makes sRGB's white 1. */
  toneGains: usize;
  lastGain: i32;
  /** As for `sampleOfLight`. */
  table: usize;
  lastIndex: i32;
}

/** @inline */
function gainAt(gains: usize, light: f32, lastGain: i32): f32 {
  const place = sqrt(min(max(light, 0), 1)) * <f32>lastGain;
  const below = floatAt(gains, min(<i32>place, lastGain - 1));
  const share = place - <f32>min(<i32>place, lastGain - 1);
  return load<f32>(below) * (1 - share) + load<f32>(floatAt(below, 1)) * share;
}

/** @inline */
function mix(matrix: usize, row: i32, red: f32, green: f32, blue: f32): f32 {
  const weights = floatAt(matrix, 3 * row);
  return red * load<f32>(weights) + green * load<f32>(floatAt(weights, 1)) + blue * load<f32>(floatAt(weights, 2));
}

/** Alpha is copied. */
export function toneMap(target: usize, source: usize, pixels: i32, format: PixelFormat, tables: ToneTables): void {
  const channels = format.channels;
  const depth = format.depth;
  const curve = tables.curve;
  const matrix = tables.matrix;
  const peak = peakOf(depth);
  const colors = channels > 2 ? 3 : 1;
  const next = colors >> 1;
  for (let first = 0; first < pixels * channels; first += channels) {
    const red = load<f32>(floatAt(curve, loadSample(source, first, depth) & peak));
    const green = load<f32>(floatAt(curve, loadSample(source, first + next, depth) & peak));
    const blue = load<f32>(floatAt(curve, loadSample(source, first + 2 * next, depth) & peak));
    const toDisplay = gainAt(tables.displayGains, mix(matrix, 0, red, green, blue), tables.lastGain);
    const gain = toDisplay * gainAt(tables.toneGains, toDisplay * max(red, max(green, blue)), tables.lastGain);
    for (let channel = 0; channel < colors; channel++) {
      const light = gain * mix(matrix, 1 + channel, red, green, blue);
      storeSample(target, first + channel, depth, sampleOfLight(light, tables.table, <f32>tables.lastIndex));
    }
    if (channels > colors) storeSample(target, first + colors, depth, loadSample(source, first + colors, depth));
  }
}
