// The three coding passes of T.800 annex D, encoding, in the default style. Each lists its symbols for the MQ encoder,
// returns the end of the list, and leaves in `gain` how much it lowers the squared error.
// Samples hold twice the magnitude plus the sign, and magnitudes have FRACTION_BITS below bit-plane 0.
import { SAMPLES, STREAMS, strideOf } from "../block";
import { RUN, refinementContext, resetContexts, signContext, UNIFORM, zeroContext, zeroContexts } from "./contexts";
import {
  CENTER,
  CONTEXTS,
  firstGroup,
  GROUP_BYTES,
  Group,
  LATER_NEIGHBORS,
  NEXT_COLUMN,
  placeOf,
  resetGroups,
  runStarts,
  significanceWindow,
  signWindow,
  storeWindows,
  stripeBytes,
  withNeighbors,
} from "./groups";
import { cutLength, Encoder, encodeSymbols, flush, startEncoder } from "./mq-encode";

export const FRACTION_BITS = 5;
/** Offsets into the scratch memory: a pass has at most 10 symbols for 4 samples, and there are at most 73 marks. */
const SYMBOLS: usize = STREAMS;
const MARKS: usize = STREAMS + 16 * 1024;

let gain: f64 = 0;

/** For `count` values that add up to `sum`, each now rebuilt as `level` instead of 0. In squared quantiser steps. @inline */
function errorRemoved(sum: u64, count: u64, level: f64): f64 {
  return (level * (2 * <f64>sum - level * <f64>count)) / <f64>(4 << (2 * FRACTION_BITS));
}

/** `shift` is the place of the plane's bit in a sample. */
function significancePass(symbols: usize, width: i32, height: i32, shift: u32, table: usize, scratch: usize): usize {
  let sum: u64 = 0;
  let count: u64 = 0;
  for (let y = 0; y < height; y += 4) {
    let samples = scratch + SAMPLES + <usize>y * strideOf(width);
    for (let group = changetype<Group>(firstGroup(scratch, width, y)); group.inside; samples += 32) {
      let significant = significanceWindow(group);
      const open = group.inside & ~(significant >> CENTER);
      let pending = withNeighbors(significant) & open;
      if (pending) {
        let negative = signWindow(group);
        let visited = pending;
        do {
          const bit = ctz(pending);
          pending &= pending - 1;
          const sample = load<u32>(samples + placeOf(scratch, bit));
          const symbol = sample >> shift;
          store<u8>(symbols++, zeroContext(table, significant, bit) | symbol);
          if (!symbol) continue;
          store<u8>(symbols++, signContext(significant, negative, bit) ^ (sample & 1));
          sum += sample | 1;
          significant |= ((<u64>1) << CENTER) << bit;
          negative |= ((<u64>(sample & 1)) << CENTER) << bit;
          pending |= (LATER_NEIGHBORS << bit) & open;
          visited |= pending;
        } while (pending);
        group.visited = visited;
        count += popcnt(visited & (significant >> CENTER));
        storeWindows(group, significant, negative, stripeBytes(width), false);
      }
      group = changetype<Group>(changetype<usize>(group) + GROUP_BYTES);
    }
  }
  gain = errorRemoved(sum, count, 1.5 * <f64>(1 << shift));
  return symbols;
}

function refinementPass(symbols: usize, width: i32, height: i32, shift: u32, scratch: usize): usize {
  const first = symbols;
  const middle = 1 << shift;
  let sum: u64 = 0;
  for (let y = 0; y < height; y += 4) {
    let samples = scratch + SAMPLES + <usize>y * strideOf(width);
    for (let group = changetype<Group>(firstGroup(scratch, width, y)); group.inside; samples += 32) {
      let pending = (group.significant >> CENTER) & group.inside & ~group.visited;
      if (pending) {
        const refined = group.refined;
        const crowded = withNeighbors(significanceWindow(group)) & ~refined;
        group.refined = pending;
        do {
          const bit = ctz(pending);
          pending &= pending - 1;
          const sample = load<i32>(samples + placeOf(scratch, bit));
          store<u8>(symbols++, refinementContext(refined, crowded, bit) | ((sample >> shift) & 1));
          sum += <u32>abs(((sample | 1) & (2 * middle - 1)) - middle);
        } while (pending);
      }
      group = changetype<Group>(changetype<usize>(group) + GROUP_BYTES);
    }
  }
  gain = errorRemoved(sum, symbols - first, 0.5 * <f64>middle);
  return symbols;
}

function cleanupPass(symbols: usize, width: i32, height: i32, shift: u32, table: usize, scratch: usize): usize {
  const stride = strideOf(width);
  let sum: u64 = 0;
  let count: u64 = 0;
  for (let y = 0; y < height; y += 4) {
    let samples = scratch + SAMPLES + <usize>y * stride;
    for (let group = changetype<Group>(firstGroup(scratch, width, y)); group.inside; samples += 32) {
      let pending = group.inside & ~((group.significant >> CENTER) | group.visited);
      group.visited = 0;
      if (pending) {
        let significant = significanceWindow(group);
        let negative = signWindow(group);
        let runs = runStarts(pending, significant);
        do {
          let bit = ctz(pending);
          const place = samples + placeOf(scratch, bit);
          let sample = load<u32>(place);
          if ((runs >> bit) & 1) {
            const lower = load<u32>(place + 2 * stride) | load<u32>(place + 3 * stride);
            const broken = (sample | load<u32>(place + stride) | lower) >> shift;
            store<u8>(symbols++, RUN | broken);
            if (!broken) {
              pending &= (<u64>-16) << bit;
              continue;
            }
            let row: usize = 0;
            while (!(sample >> shift)) sample = load<u32>(place + ++row * stride);
            store<u8>(symbols++, UNIFORM | (row >> 1));
            store<u8>(symbols++, UNIFORM | (row & 1));
            bit += row;
            pending &= (<u64>-2) << bit;
          } else {
            pending &= pending - 1;
            store<u8>(symbols++, zeroContext(table, significant, bit) | (sample >> shift));
            if (!(sample >> shift)) continue;
          }
          store<u8>(symbols++, signContext(significant, negative, bit) ^ (sample & 1));
          sum += sample | 1;
          count++;
          significant |= ((<u64>1) << CENTER) << bit;
          negative |= ((<u64>(sample & 1)) << CENTER) << bit;
          runs &= ~(NEXT_COLUMN << bit);
        } while (pending);
        storeWindows(group, significant, negative, stripeBytes(width), false);
      }
      group = changetype<Group>(changetype<usize>(group) + GROUP_BYTES);
    }
  }
  gain = errorRemoved(sum, count, 1.5 * <f64>(1 << shift));
  return symbols;
}

/** @inline */
function markOf(scratch: usize, pass: i32): Encoder {
  return changetype<Encoder>(scratch + MARKS + <usize>(pass + 1) * offsetof<Encoder>());
}

/**
 * Codes the scratch samples into `data` and returns its length, or -1 on passing `limit`. For each of the 3 * planes - 2
 * passes, `passes` gets the i32 length up to its end and its f32 gain. Coding stops within the last plane once a pass
 * gains less than `leastGain` a byte; the passes after it get the length -1.
 */
export function encodePasses(
  passes: usize,
  data: usize,
  limit: usize,
  width: i32,
  height: i32,
  planes: i32,
  orientation: i32,
  leastGain: f32,
  scratch: usize,
): i32 {
  const table = zeroContexts(orientation);
  const symbols = scratch + SYMBOLS;
  const encoder = markOf(scratch, -1);
  const total = 3 * planes - 2;
  resetGroups(scratch, width, height);
  resetContexts(scratch + CONTEXTS);
  startEncoder(encoder, data);
  let coded = 0;
  for (let worthwhile = true; worthwhile && coded < total; coded++) {
    const start = encoder.at;
    if (start > limit) return -1;
    const plane = planes - 1 - (coded + 2) / 3;
    const shift = plane + FRACTION_BITS + 1;
    let end: usize;
    if (coded % 3 == 1) end = significancePass(symbols, width, height, shift, table, scratch);
    else if (coded % 3 == 2) end = refinementPass(symbols, width, height, shift, scratch);
    else end = cleanupPass(symbols, width, height, shift, table, scratch);
    encodeSymbols(encoder, symbols, end, scratch + CONTEXTS);
    memory.copy(changetype<usize>(markOf(scratch, coded)), changetype<usize>(encoder), offsetof<Encoder>());
    store<f32>(changetype<usize>(markOf(scratch, total + coded)), <f32>gain);
    worthwhile = plane > 0 || leastGain == 0 || gain >= leastGain * <f64>(encoder.at - start);
  }
  flush(encoder);
  let length = 0;
  // The table is written last, since the encoder borrows the byte before `data`.
  for (let pass = 0; pass < total; pass++) {
    if (pass < coded) length = max(length, cutLength(markOf(scratch, pass), data, encoder.at));
    store<i32>(passes + <usize>(pass << 3), pass < coded ? length : -1);
    store<f32>(
      passes + <usize>(pass << 3),
      pass < coded ? load<f32>(changetype<usize>(markOf(scratch, total + pass))) : 0,
      4,
    );
  }
  return length;
}
