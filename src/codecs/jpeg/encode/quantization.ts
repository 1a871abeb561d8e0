// Quantisation tables.
import { clamp } from "../../../core/bytes.ts";
import { STANDARD_QUANT_TABLES, ZIGZAG } from "../tables.ts";

/** For luma and for chroma, or for Y, Cb and Cr: 64 steps from 1 to 255 in zigzag order. */
export type QuantTables = number[][];

export function scaledTables(percent: number): QuantTables {
  return STANDARD_QUANT_TABLES.map((table) =>
    table.map((step) => clamp(Math.floor((step * percent + 50) / 100), 1, 255)),
  );
}

/** The i16 values of one component's divisors, and the bytes of three. */
export const DIVISOR_COUNT = 128;
export const DIVISORS_BYTES = 3 * DIVISOR_COUNT * Int16Array.BYTES_PER_ELEMENT;

/** What `quantizeBlocks` takes, for each component. A step need not be whole. */
export function divisorsOf(quantTables: QuantTables): Int16Array {
  const divisors = new Int16Array(quantTables.length * DIVISOR_COUNT);
  quantTables.forEach((table, kind) => {
    table.forEach((step, k) => {
      const power = 2 ** (Math.ceil(Math.log2(step)) - 1);
      divisors[kind * DIVISOR_COUNT + ZIGZAG[k]] = Math.round((32768 * power) / step);
      divisors[kind * DIVISOR_COUNT + 64 + ZIGZAG[k]] = 32768 / (16 * power);
    });
  });
  return divisors;
}
