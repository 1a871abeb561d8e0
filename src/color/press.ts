// What press inks look like, for CMYK without a profile: a Neugebauer-like blend of degree 3 in each ink, fitted by
// scripts/fit-inks.js to the colours that libvips gives with black-point compensation.
import { applied } from "./matrix.ts";
import { CONTROL_COLORS } from "./press-colors.ts";

/** Blending happens in linear light raised to 1 / EXPONENT, as in the Yule-Nielsen model. */
export const EXPONENT = 1.4;
export const UNIT = 1000;

/** The weight of each of the 4^4 control colours, cyan slowest: products of cubic Bernstein polynomials. */
export function blendWeights(inks: number[], weights: Float64Array = new Float64Array(256)): Float64Array {
  weights[0] = 1;
  for (let ink = 0, count = 1; ink < 4; ink++, count *= 4) {
    const [on, off] = [inks[ink], 1 - inks[ink]];
    for (let index = count - 1; index >= 0; index--) {
      const weight = weights[index];
      weights[4 * index] = weight * off * off * off;
      weights[4 * index + 1] = weight * 3 * on * off * off;
      weights[4 * index + 2] = weight * 3 * on * on * off;
      weights[4 * index + 3] = weight * on * on * on;
    }
  }
  return weights;
}

const weights = new Float64Array(256);

function blended(inks: number[]): number[] {
  blendWeights(inks, weights);
  return CONTROL_COLORS.map((controls) => {
    let sum = 0;
    for (let index = 0; index < weights.length; index++) sum += weights[index] * controls[index];
    return Math.sign(sum) * Math.abs(sum / UNIT) ** EXPONENT;
  });
}

/** The black point: the luminance of the inks that Photoshop separates RGB's black into. */
const BLACK = applied([[0.2126, 0.7152, 0.0722]], blended([0.75, 0.68, 0.67, 0.9]))[0];

/** From coverages of 0 to 1 to linear sRGB, which may overshoot. */
export const pressInks = (inks: number[]): number[] => blended(inks).map((light) => (light - BLACK) / (1 - BLACK));
