// Linear RGB within 0..1 to JPEG XL's XYB, shifted to lie within 0..1: the cube roots of three cones' responses, and then
// red against green, lightness, and blue against yellow. A cone's weights sum to 1, so two of them give the third.
import { floatAt } from "../pixels/sample";

export const LONG_RED: f32 = 0.3;
export const MEDIUM_RED: f32 = 0.23;
export const CONE_BLUE: f32 = 0.078;
export const SHORT_RED: f32 = 0.24342268924547819;
export const SHORT_GREEN: f32 = 0.20476744424496821;
export const BIAS: f32 = 0.0037930732552754493;
export const ROOT_OF_BIAS: f32 = 0.1559542005492486;
export const X_GAIN: f32 = 7;
export const X_OFFSET: f32 = 0.42;
export const Y_OFFSET: f32 = 0.01;
export const B_OFFSET: f32 = 0.55;

function cone(pixel: usize, planeBytes: usize, redWeight: f64, blueWeight: f64): f64 {
  const red = <f64>load<f32>(pixel);
  const green = <f64>load<f32>(pixel + planeBytes);
  const blue = <f64>load<f32>(pixel + 2 * planeBytes);
  return Math.cbrt(redWeight * red + (1 - redWeight - blueWeight) * green + blueWeight * blue + BIAS) - ROOT_OF_BIAS;
}

/**
 * `rows` is six planes: the original's RGB, then the other picture's. So is `target`: for each of X, Y and B, the sum of
 * the two pictures and their difference. Planes have room for a multiple of four samples.
 */
export function opponentRows(target: usize, rows: usize, planeBytes: usize, width: i32): void {
  for (let x = 0; x < width; x++) {
    for (let picture: usize = 0; picture < 2; picture++) {
      const pixel = floatAt(rows + 3 * picture * planeBytes, x);
      const long = cone(pixel, planeBytes, LONG_RED, CONE_BLUE);
      const medium = cone(pixel, planeBytes, MEDIUM_RED, CONE_BLUE);
      const short = cone(pixel, planeBytes, SHORT_RED, 1 - SHORT_RED - SHORT_GREEN);
      const lightness = (long + medium) / 2;
      const at = floatAt(target + picture * planeBytes, x);
      store<f32>(at, <f32>(X_GAIN * (long - medium) + X_OFFSET));
      store<f32>(at + 2 * planeBytes, <f32>(lightness + Y_OFFSET));
      store<f32>(at + 4 * planeBytes, <f32>(short - lightness + B_OFFSET));
    }
    for (let channel: usize = 0; channel < 3; channel++) {
      const at = floatAt(target + 2 * channel * planeBytes, x);
      const original = load<f32>(at);
      const other = load<f32>(at + planeBytes);
      store<f32>(at, original + other);
      store<f32>(at + planeBytes, original - other);
    }
  }
}
