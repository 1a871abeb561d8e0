// Quantises and codes a row of cubes. Each coefficient takes the nearest level or the one below, and each block the end,
// that costs least in squared error plus `LAMBDA` times the bits that the models would now take. Costs are in 2^-16 of a
// squared step.
import { RangeEncoder, tokenOf } from "../core/range-coder";
import { below, TOTAL, TOTAL_BITS } from "../core/symbol-model";
import { BLOCK_BYTES, coefficientAt } from "../jpeg/block";
import { significantMask } from "../jpeg/encode/mask";
import { CubeRow, dequantized, longestAt, Neighborhood } from "./contexts";
import { CUBE_BYTES, ORDERS_AT, orderAt } from "./cube";
import { writeFlag } from "./models";

/** The fraction bits of a magnitude in steps, and of a count of bits. */
const FRACTION_BITS = 8;
const ONE = 1 << FRACTION_BITS;
/** What a bit is worth, in 256ths of a squared step. */
const LAMBDA = 28;
const SIGN_COST = LAMBDA * ONE;
/** A block ends at the latest with its last coefficient of this many 256ths of a step. */
const LEAST_LAST = 165;
/** No coefficient that saves this much is dropped. */
const MAX_SAVING = 64 * ONE * ONE;

/** For each position of the block: its signed level, its model, and that of the flag after it. */
const LEVELS = memory.data(64 * sizeof<i32>());
const MODELS = memory.data(64 * sizeof<usize>());
const FLAGS = memory.data(64 * sizeof<usize>());

/** -log2 of a frequency's share, from the bits of its float. That is up to 0.09 too much. @inline */
function bitsOf(frequency: i32): i32 {
  return ((127 + TOTAL_BITS) << FRACTION_BITS) - (reinterpret<i32>(<f32>frequency) >> (23 - FRACTION_BITS));
}

/** @inline */
function flagCost(model: usize, flag: bool): i32 {
  return LAMBDA * bitsOf(flag ? TOTAL - <i32>load<u16>(model) : <i32>load<u16>(model));
}

/** @inline */
function tokenCost(model: usize, token: i32): i32 {
  return LAMBDA * bitsOf(below(model, token + 1) - below(model, token));
}

/** Fills LEVELS, MODELS and FLAGS, and returns the block's end. `dc` takes the place of its first coefficient. */
function quantizeBlock(block: usize, dc: i32, near: Neighborhood, step: i32): i32 {
  const least = (step * LEAST_LAST) >> FRACTION_BITS;
  const mask = significantMask(block, min(max(least, 1), 127));
  const limit = 64 - <i32>clz((mask & ~1) | <u64>(abs(dc) >= least));
  if (limit == 0) return 0;
  const perStep = ((<i64>ONE) << 16) / step;
  // Costs are counted from that of dropping everything.
  let cost = flagCost(near.filledModel(), true);
  let bestCost = flagCost(near.filledModel(), false);
  let end = 0;
  for (let k = 0; k < limit; k++) {
    const coefficient = k == 0 ? dc : coefficientAt(block, k);
    const exact = <i32>((perStep * abs(coefficient)) >> 16);
    const sum = near.sumAt(k);
    const model = near.magnitudeModel(k, sum);
    const nearest = (exact + ONE / 2) >> FRACTION_BITS;
    store<usize>(MODELS + 4 * k, model);
    if (nearest == 0) {
      store<i32>(LEVELS + 4 * k, 0);
      cost += tokenCost(model, 0);
      continue;
    }
    // The choice is made without a branch, which could not be predicted. Plain bits but the sign are left out.
    const own = tokenCost(model, tokenOf(nearest)) + SIGN_COST;
    const lower = tokenCost(model, tokenOf(nearest - 1)) + select(SIGN_COST, 0, nearest > 1);
    const isLowered = lower + ONE * (2 * (exact - nearest * ONE) + ONE) < own;
    const magnitude = nearest - <i32>isLowered;
    const sign = coefficient >> 31;
    store<i32>(LEVELS + 4 * k, (magnitude ^ sign) - sign);
    near.remember(k, magnitude);
    cost += select(lower, own, isLowered);
    cost -= select(MAX_SAVING, magnitude * ONE * (2 * exact - magnitude * ONE), magnitude > 8);
    const more = near.moreModel(k, sum, max(magnitude, 1));
    store<usize>(FLAGS + 4 * k, more);
    const ended = select(cost + flagCost(more, false), bestCost, magnitude > 0);
    end = select(k + 1, end, ended < bestCost);
    bestCost = min(ended, bestCost);
    cost += select(flagCost(more, true), 0, magnitude > 0);
  }
  for (let k = end; k < limit; k++) near.remember(k, 0);
  near.setEnd(end);
  return end;
}

function writeBlock(coder: RangeEncoder, near: Neighborhood, end: i32): void {
  writeFlag(coder, near.filledModel(), end > 0);
  for (let k = 0; k < end; k++) {
    const level = load<i32>(LEVELS + 4 * k);
    coder.unsigned(load<usize>(MODELS + 4 * k), abs(level));
    if (level == 0) continue;
    coder.chance(TOTAL / 2, level < 0);
    if (k < 63) writeFlag(coder, load<usize>(FLAGS + 4 * k), k + 1 < end);
  }
}

function writeOrders(coder: RangeEncoder, near: Neighborhood, orders: u32, frames: i32): void {
  for (let frame = 0; frame < frames; frame += 1 << orderAt(orders, frame)) {
    for (let order = longestAt(frame, frames); order >= max(1, orderAt(orders, frame)); order--)
      writeFlag(coder, near.splitModel(frame, order), order > orderAt(orders, frame));
  }
}

/** The row's step is at least 8. */
export function writeCubes(cubes: usize, row: CubeRow): void {
  const coder = changetype<RangeEncoder>(row.coder);
  const near = Neighborhood.open(row.models);
  const step = row.step;
  for (let column = 0; column < row.across; column++, cubes += CUBE_BYTES) {
    const orders = load<u32>(cubes, ORDERS_AT);
    near.enterCube(row, column);
    writeOrders(coder, near, orders, row.frames);
    near.setOrders(orders);
    for (let slot = 0; slot < row.frames; slot++) {
      const block = cubes + <usize>slot * BLOCK_BYTES;
      const isFirst = near.enterBlock(slot);
      const expected = isFirst ? near.expectedDc(slot, orderAt(orders, slot), step) : 0;
      const end = quantizeBlock(block, <i32>load<i16>(block) - expected * step, near, step);
      writeBlock(coder, near, end);
      if (isFirst)
        near.setDc(slot, orderAt(orders, slot), dequantized(expected + (end > 0 ? load<i32>(LEVELS) : 0), step));
    }
  }
}
