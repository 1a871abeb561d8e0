// How blocks are quantised at a given percentage of libjpeg's tables, and the models that the trellis takes.
import { BITS_AT, COST_BITS, FACTOR_BITS, LOG_BITS, MODEL_WORDS, STEP_BITS, WORTH_AT } from "#kernels/jpeg";
import { SYMBOLS } from "./huffman.ts";
import { type QuantTables, scaledTables } from "./quantization.ts";

export interface Quantizer {
  /** Those in the file. */
  tables: QuantTables;
  /** For Y, Cb and Cr: what the coefficients are divided by, in zigzag order. At least half a step. */
  divisors: number[][];
  /** For Y, Cb and Cr: log2 of the bits that an error of one step is worth. */
  worths: number[];
}

export const MODELS_BYTES = 3 * MODEL_WORDS * Int32Array.BYTES_PER_ELEMENT;
/** The count of a symbol that has not been seen. */
const UNSEEN = 0.25;

export function plainQuantizer(percent: number): Quantizer {
  const tables = scaledTables(percent);
  return { tables, divisors: [...tables, tables[1]], worths: [0, 0, 0] };
}

/** The cost of each symbol of one table. */
function costsOf(seen: Uint32Array): Int32Array {
  let total = 1;
  for (let symbol = 0; symbol < SYMBOLS; symbol++) total += seen[symbol];
  const costs = new Int32Array(SYMBOLS);
  for (let symbol = 0; symbol < SYMBOLS; symbol++)
    costs[symbol] = Math.round((Math.log2(total / (seen[symbol] + UNSEEN)) + (symbol & 15)) * (1 << COST_BITS));
  return costs;
}

/** The models of Y, Cb and Cr, given the symbols that the last quantisation made. */
export function modelsOf({ divisors, worths }: Quantizer, counts: Uint32Array): Int32Array {
  const models = new Int32Array(3 * MODEL_WORDS);
  const costs = [1, 3].map((table) => costsOf(counts.subarray(table * SYMBOLS)));
  for (let component = 0; component < 3; component++) {
    const model = models.subarray(component * MODEL_WORDS);
    for (let k = 0; k < 64; k++)
      model[k] = Math.round((1 << (FACTOR_BITS + STEP_BITS)) / (16 * divisors[component][k]));
    model.set(costs[Math.min(component, 1)], BITS_AT);
    model[WORTH_AT] = Math.round(2 ** LOG_BITS * worths[component]);
  }
  return models;
}
