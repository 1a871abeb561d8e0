// The one array type of the bare methods.
import { invalidOption } from "../errors.ts";
import type { Grid } from "../types.ts";

export type { Grid };

/** A multiscale transform: the coarsest scale first, each a list of subbands. */
export interface Pyramid<Data extends ArrayLike<number> = ArrayLike<number>> {
  lowpass: Grid<Data>;
  scales: Grid<Data>[][];
}

/** Throws `invalid-option` unless `grid` has `width` times `height` finite numbers. */
export function checkGrid(grid: Grid, name = "The array", minSide = 1): void {
  const { width, height, data } = grid ?? {};
  const isSide = (side: number): boolean => Number.isInteger(side) && side >= minSide;
  if (!isSide(width) || !isSide(height) || !(Array.isArray(data) || ArrayBuffer.isView(data))) {
    throw invalidOption(`${name} must be { width, height, data }, with whole sides of at least ${minSide}.`);
  }
  if (data.length !== width * height) {
    throw invalidOption(
      `${name} is ${width} x ${height}, so data must have ${width * height} values, not ${data.length}.`,
    );
  }
  const isOfIntegers = !(Array.isArray(data) || data instanceof Float32Array || data instanceof Float64Array);
  if (isOfIntegers && typeof data[0] !== "bigint") return;
  for (let index = 0; index < data.length; index++) {
    const value = data[index];
    if (typeof value !== "number" || !Number.isFinite(Math.fround(value)))
      throw invalidOption(`${name} must hold finite numbers that fit a 32-bit float, but value ${index} is not one.`);
  }
}
