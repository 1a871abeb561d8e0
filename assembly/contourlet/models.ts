// The adaptive bits that code a quantised coefficient (docs/bwv.md, method 3).
// A model is two i16: the chance of a 0 in 65536ths less a half, and a count. So zeroed memory is a fresh model.
import { bitLength, within } from "../core/numbers";
import { RangeDecoder, RangeEncoder } from "../core/range-coder";

export const MODEL_BYTES = 4;
/** From this count on, a model adapts at its slowest, by 1/256. */
const SETTLED_COUNT = 254;
const HALF = 16384;
/** No bit is surer than 1 - MIN_CHANCE / 32768. */
const MIN_CHANCE = 8;
/** Hands one chance to the range coder. */
const CELL = memory.data(2, 2);

const COST_SHIFT = 3;
const COST_COUNT = (2 * HALF) >> COST_SHIFT;
/** -log2 of each chance. */
const COSTS = memory.data(COST_COUNT * 4, 4);
for (let index = 0; index < COST_COUNT; index++)
  store<f32>(COSTS + 4 * index, -Mathf.log2((<f32>index + 0.5) / <f32>COST_COUNT));

/** The chance of a 0 by two models together, in 32768ths less a half. @inline */
export function chanceOf(first: usize, second: usize): i32 {
  return within((<i32>load<i16>(first) + <i32>load<i16>(second)) >> 2, MIN_CHANCE - HALF, HALF - MIN_CHANCE);
}

/** In bits. @inline */
export function costOf(first: usize, second: usize, bit: bool): f32 {
  const chance = chanceOf(first, second);
  return load<f32>(COSTS + 4 * ((bit ? HALF - chance : HALF + chance) >> COST_SHIFT));
}

/** @inline */
function learn(model: usize, bit: bool): void {
  const chance = <i32>load<i16>(model);
  const count = <i32>load<i16>(model, 2);
  store<i16>(model, chance + ((select<i32>(-32768, 32767, bit) - chance) >> (bitLength(count + 2) - 1)));
  store<i16>(model, count + <i32>(count < SETTLED_COUNT), 2);
}

/** Writes `bit` or reads one, as `Coder` is an encoder or a decoder, and returns it. @inline */
export function codeBit<Coder>(coder: Coder, first: usize, second: usize, bit: bool): bool {
  store<i16>(CELL, chanceOf(first, second));
  if (isEncoder<Coder>()) changetype<RangeEncoder>(coder).bit(CELL, bit);
  else bit = changetype<RangeDecoder>(coder).bit(CELL);
  learn(first, bit);
  learn(second, bit);
  return bit;
}

/** Likewise for a value below `count`, all equally likely. @inline */
export function codeUniform<Coder>(coder: Coder, value: i32, count: i32): i32 {
  if (isEncoder<Coder>()) changetype<RangeEncoder>(coder).uniform(value, count);
  else value = changetype<RangeDecoder>(coder).uniform(count);
  return value;
}

/** Known at compile time. @inline */
export function isEncoder<Coder>(): bool {
  return offsetof<Coder>() === offsetof<RangeEncoder>();
}
