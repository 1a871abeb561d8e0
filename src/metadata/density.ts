// Pixels an inch, to and from the whole pixels a metre that PNG and BMP store.
import type { Density } from "../types.ts";

const METERS_PER_INCH = 0.0254;

export const perMeter = (perInch: number): number => Math.max(1, Math.round(perInch / METERS_PER_INCH));

/** 11,811 pixels a metre were meant as 300 an inch, not as 299.9994. */
function perInch(count: number): number {
  const exact = count * METERS_PER_INCH;
  return Math.abs(exact - Math.round(exact)) < METERS_PER_INCH ? Math.round(exact) : exact;
}

export function densityFromMeters(x: number, y: number): Density | undefined {
  return x >= 1 && y >= 1 && Math.max(x, y) < 2 ** 31 ? { x: perInch(x), y: perInch(y) } : undefined;
}
