// The adaptive model of a symbol from 0 to 15: 17 cumulative frequencies, from 0 to TOTAL, then a count of updates.
// Every symbol keeps a frequency of at least 1. frequencies.reference.ts has the two steps that touch all frequencies.
import { moveTowards } from "./frequencies";

export const SYMBOLS = 16;
export const TOTAL_BITS = 15;
export const TOTAL = 1 << TOTAL_BITS;
export const MODEL_BYTES = 48;
export const COUNT_OFFSET = 2 * (SYMBOLS + 1);
/** From this count on, a model adapts at its slowest, by 1/128 a symbol. */
const SETTLED_COUNT = 124;

/** Makes `count` models in a row uniform. */
export function resetModels(models: usize, count: i32): void {
  for (let index = 0; index < count; index++) {
    const model = modelAt(models, index);
    for (let symbol = 0; symbol <= SYMBOLS; symbol++) store<u16>(model + 2 * symbol, symbol * (TOTAL / SYMBOLS));
    store<u16>(model, 0, COUNT_OFFSET);
  }
}

/** One of a row of models. @inline */
export function modelAt(models: usize, index: i32): usize {
  return models + <usize>(index * MODEL_BYTES);
}

/** The frequency of all symbols below `symbol`. @inline */
export function below(model: usize, symbol: i32): u32 {
  return load<u16>(model + 2 * symbol);
}

/** Moves the model towards `symbol`: by 1/4 at first, and by half as much each time the count doubles. @inline */
export function adapt(model: usize, symbol: i32): void {
  const count = <i32>load<u16>(model, COUNT_OFFSET);
  store<u16>(model, count + <i32>(count < SETTLED_COUNT), COUNT_OFFSET);
  const shift = 31 - clz(count + 4);
  moveTowards(model, symbol, shift);
}
