// What both engines' measures share: SSIM's Gaussian window, and the way from totals to a result.
import { WINDOW } from "#kernels/pixels";
import type { Comparison, Shape } from "../../types.ts";

const SIGMA = 1.5;

export interface Totals {
  squaredError: number;
  maxError: number;
  ssim: number;
  ssimulacra2?: number;
}

/** Along a side of `length` pixels. A picture that is smaller than the window cuts it short. */
export function windowWeights(length: number): Float32Array {
  const taps = Math.min(WINDOW, length);
  const weights = Float32Array.from({ length: taps }, (_, tap) =>
    Math.exp(-0.5 * ((tap - (taps - 1) / 2) / SIGMA) ** 2),
  );
  const sum = weights.reduce((total, weight) => total + weight);
  return weights.map((weight) => weight / sum);
}

export const windowsAlong = (length: number): number => Math.max(1, length - WINDOW + 1);

export type Metrics = Omit<Comparison, "diagnostics" | "warnings">;

export function comparisonOf(
  { squaredError, maxError, ssim, ssimulacra2 }: Totals,
  { width, height, channels, depth }: Shape,
): Metrics {
  const psnr = 10 * Math.log10(((2 ** depth - 1) ** 2 * width * height * channels) / squaredError);
  return {
    psnr,
    ssim: ssim / (windowsAlong(width) * windowsAlong(height) * channels),
    maxError,
    ...(ssimulacra2 !== undefined && { ssimulacra2 }),
  };
}
