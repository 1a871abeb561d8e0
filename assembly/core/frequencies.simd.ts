// The same contracts as frequencies.reference.ts, on two vectors and without a branch.
import { SPARE } from "./frequencies.reference";

const GOAL_BYTES = 32;
/** For each symbol, the frequencies that a model moves towards. Loading them is cheaper than building them. */
const GOALS = memory.data(16 * GOAL_BYTES, 16);
for (let symbol = 0; symbol < 16; symbol++) {
  for (let index = 0; index < 16; index++)
    store<u16>(GOALS + symbol * GOAL_BYTES + 2 * index, index > symbol ? index + SPARE : index);
}

/** Counts the frequencies above `value`. @inline */
export function findSymbol(model: usize, value: i32): i32 {
  const wanted = i16x8.splat(<i16>value);
  const above = i8x16.narrow_i16x8_s(i16x8.gt_s(v128.load(model), wanted), i16x8.gt_s(v128.load(model, 16), wanted));
  return 15 - popcnt(i8x16.bitmask(above));
}

/** Eight frequencies at a time. @inline */
export function moveTowards(model: usize, symbol: i32, shift: i32): void {
  const goal = GOALS + symbol * GOAL_BYTES;
  const low = v128.load(model);
  const high = v128.load(model, 16);
  v128.store(model, i16x8.add(low, i16x8.shr_s(i16x8.sub(v128.load(goal), low), shift)));
  v128.store(model, i16x8.add(high, i16x8.shr_s(i16x8.sub(v128.load(goal, 16), high), shift)), 16);
}
