// `compare` on the transforms' arrays, whose values need not be whole or in range.
import { invalidOption } from "../errors.ts";
import type { Comparison, Grid, Image } from "../types.ts";

const DEEPEST = 65535;

/** One value for each place, where an Image says how many channels it has and an ImageData has four. */
export function isPlainArray(value: unknown): value is Grid {
  const { width, height, frames = 1, data } = (value ?? {}) as Grid & { frames?: number };
  return data !== undefined && !("channels" in (value as object)) && data?.length === width * height * frames;
}

/** The frames of a clip lie under one another. */
function asGrid(given: unknown): Grid & { peak: number } {
  const { width, data, channels, depth = data instanceof Uint16Array ? 16 : 8 } = given as Image;
  if (!isPlainArray(given) && channels !== 1)
    throw invalidOption("A plain array is compared with another, or with a grey image as decode gives it.");
  if (!Array.prototype.every.call(data, Number.isFinite))
    throw invalidOption("An array to compare must hold finite numbers.");
  return { width, height: data.length / width, data, peak: 2 ** depth - 1 };
}

/** PSNR and the largest error come from the values as they are. The rest is `measure`'s, of the values held from 0 to the peak. */
export async function compareArrays(
  given: unknown[],
  givenPeak: number | undefined,
  measure: (a: Image, b: Image) => Promise<Comparison>,
): Promise<Comparison> {
  const [a, b] = given.map(asGrid);
  const peak = givenPeak ?? Math.max(a.peak, b.peak);
  const imageOf = ({ width, height, data }: Grid): Image => {
    const levels = Uint16Array.from(data, (value) => Math.max(0, Math.min(1, value / peak)) * DEEPEST + 0.5);
    return { width, height, channels: 1, depth: 16, data: levels };
  };
  const measured = await measure(imageOf(a), imageOf(b));
  let [squares, maxError] = [0, 0];
  for (let at = 0; at < a.data.length; at++) {
    const error = Math.abs(a.data[at] - b.data[at]);
    squares += error * error;
    maxError = Math.max(maxError, error);
  }
  return { ...measured, psnr: 10 * Math.log10((peak ** 2 * a.data.length) / squares), maxError };
}
