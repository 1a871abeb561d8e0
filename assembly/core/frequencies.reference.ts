// Search and update of the 16 cumulative frequencies of a model, which rise strictly from 0 and stay below 2^15.
const SYMBOLS = 16;
/** What is left for one symbol when each has a frequency of 1. */
export const SPARE = 32768 - SYMBOLS;

/** The symbol whose interval holds `value`, which is less than 2^15. */
export function findSymbol(model: usize, value: i32): i32 {
  let symbol = 0;
  while (symbol < SYMBOLS - 1 && <i32>load<u16>(model + 2 * (symbol + 1)) <= value) symbol++;
  return symbol;
}

/** Each frequency goes 1/2^shift of the way, floored, to a model that gives `symbol` all that is spare. */
export function moveTowards(model: usize, symbol: i32, shift: i32): void {
  for (let index = 0; index < SYMBOLS; index++) {
    const now = <i32>load<u16>(model + 2 * index);
    const goal = index > symbol ? index + SPARE : index;
    store<u16>(model + 2 * index, now + ((goal - now) >> shift));
  }
}
