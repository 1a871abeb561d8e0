// Rate-distortion quantisation. For each block, dynamic programming over the coefficients that round to non-zero finds
// the cheapest choice of keeping each, lowering it to the next smaller size, or dropping it. The cost is the bits of the
// symbols plus the weighted squared error, and blocks that hide errors weigh theirs less. All of it is in integers.

import { within } from "../../core/numbers";
import { BLOCK_BYTES, coefficientAt, slotOf } from "../block";
import { END_OF_BLOCK, sizeOf, ZERO_RUN } from "./coder";
import { significantMask } from "./mask";
import { LOG_BITS, maskingOf } from "./masking";

/** The fraction bits of a magnitude in steps, of a cost in bits, and of a factor. */
export const STEP_BITS = 6;
export const COST_BITS = 4;
export const FACTOR_BITS = 13;
/** The most that an AC symbol can say. */
export const MAX_MAGNITUDE = 1023;
/** No coefficient that saves 64 squared steps is dropped, so savings stop there, and a path's cost stays under 2^28. */
export const MAX_SAVING = 4096;

// A component's model is i32. It starts with a factor under 2^17 for each zigzag position, from a coefficient to steps.
/** By AC symbol: its cost, magnitude included. */
export const BITS_AT = 64;
/** The logarithm of the bits that an error of one step is worth. */
export const WORTH_AT = 320;
export const MODEL_WORDS = 321;

// The path so far. Node 0 is the start, and each later one a coefficient that may be kept.
const POSITIONS = memory.data(64 * 4);
const VALUES = memory.data(64 * 4);
const PARENTS = memory.data(64 * 4);
/** The best cost of ending at a node, less the cost of dropping everything up to it. */
const COSTS = memory.data(64 * 4);

/** @inline */
function entry(model: usize, index: i32): i32 {
  return load<i32>(model + ((<usize>index) << 2));
}

/** What an error of one step costs, held to 1 to 4096 bits. @inline */
function weightOf(logarithm: i32): i32 {
  const held = within(logarithm, 0, 12 << LOG_BITS);
  return (((1 << LOG_BITS) + (held & ((1 << LOG_BITS) - 1))) << (held >> LOG_BITS)) >> (LOG_BITS - COST_BITS);
}

/** Offers `magnitude` for `node` at position `k`, after each earlier node. `gain` is the worth of the error that it saves. @inline */
function offer(model: usize, node: i32, k: i32, magnitude: i32, gain: i32): void {
  const sized = BITS_AT + sizeOf(magnitude);
  const zeroRun = entry(model, BITS_AT + ZERO_RUN);
  let best = i32.MAX_VALUE;
  let parent = 0;
  for (let earlier = 0; earlier < node; earlier++) {
    const run = k - load<i32>(POSITIONS + earlier * 4) - 1;
    const cost = load<i32>(COSTS + earlier * 4) + entry(model, sized + ((run & 15) << 4)) + (run >> 4) * zeroRun;
    parent = select(earlier, parent, cost < best);
    best = select(cost, best, cost < best);
  }
  if (best - gain >= load<i32>(COSTS + node * 4)) return;
  store<i32>(COSTS + node * 4, best - gain);
  store<i32>(PARENTS + node * 4, parent);
  store<i32>(VALUES + node * 4, magnitude);
}

/** `mask` has the AC coefficients of `target` that are not zero. */
function optimizeBlock(target: usize, source: usize, mask: u64, model: usize, masking: i32): void {
  const weight = weightOf(entry(model, WORTH_AT) - masking);
  const endBits = entry(model, BITS_AT + END_OF_BLOCK);
  let lastNode = 0;
  let lastCost = endBits;
  for (let node = 1; mask != 0; mask &= mask - 1, node++) {
    const k = <i32>ctz(mask);
    const exact = (abs(coefficientAt(source, k)) * entry(model, k)) >> FACTOR_BITS;
    const nearest = min(abs(coefficientAt(target, k)), MAX_MAGNITUDE);
    const saving = min(nearest * (2 * exact - (nearest << STEP_BITS)), MAX_SAVING);
    store<i16>(target + <usize>slotOf(k) * 2, 0);
    store<i32>(POSITIONS + node * 4, k);
    store<i32>(COSTS + node * 4, i32.MAX_VALUE);
    offer(model, node, k, nearest, (weight * saving) >> STEP_BITS);
    const lower = nearest - 1;
    if (lower > 0 && (nearest & lower) == 0)
      offer(model, node, k, lower, (weight * (saving - 2 * exact + ((nearest + lower) << STEP_BITS))) >> STEP_BITS);
    const cost = load<i32>(COSTS + node * 4) + (k < 63 ? endBits : 0);
    lastNode = select(node, lastNode, cost < lastCost);
    lastCost = select(cost, lastCost, cost < lastCost);
  }
  for (let node = lastNode; node > 0; node = load<i32>(PARENTS + node * 4)) {
    const at = <usize>slotOf(load<i32>(POSITIONS + node * 4)) * 2;
    const magnitude = load<i32>(VALUES + node * 4);
    store<i16>(target + at, load<i16>(source + at) < 0 ? -magnitude : magnitude);
  }
}

/** The MCUs of a band. `h` and `v` are 1 or 2. @record */
@unmanaged
export class McuBand {
  across: i32;
  down: i32;
  h: i32;
  v: i32;
  blocksPerMcu: i32;
}

/** The offset of the luma block at `x`, `y`, or of the band's nearest. @inline */
function lumaAt(band: McuBand, x: i32, y: i32): usize {
  const column = within(x, 0, band.across * band.h - 1);
  const row = within(y, 0, band.down * band.v - 1);
  const mcu = (row >> (band.v - 1)) * band.across + (column >> (band.h - 1));
  return <usize>(mcu * band.blocksPerMcu + (row & (band.v - 1)) * band.h + (column & (band.h - 1))) * BLOCK_BYTES;
}

/** Improves MCU row `row` of a band in place. `quantized` has been rounded to nearest from `exact`. */
export function optimizeRow(quantized: usize, exact: usize, models: usize, band: McuBand, row: i32): void {
  const lumas = band.h * band.v;
  let offset = lumaAt(band, 0, row * band.v);
  for (let column = 0; column < band.across; column++) {
    for (let place = 0; place < band.blocksPerMcu; place++, offset += BLOCK_BYTES) {
      const mask = significantMask(quantized + offset, 1) & ~1;
      if (mask == 0) continue;
      const x = column * band.h + (place & (band.h - 1));
      const y = row * band.v + (place >> (band.h - 1));
      const masking =
        place < lumas
          ? maskingOf(
              exact + offset,
              exact + lumaAt(band, x - 1, y),
              exact + lumaAt(band, x + 1, y),
              exact + lumaAt(band, x, y - 1),
              exact + lumaAt(band, x, y + 1),
            )
          : 0;
      const model = models + <usize>(max(0, place - lumas + 1) * MODEL_WORDS * 4);
      optimizeBlock(quantized + offset, exact + offset, mask, model, masking);
    }
  }
}
