// The contracts of lift.reference.ts, four samples a turn, running over into the rows' padding.
// Steps share a sweep, each lagging behind the one before. Along a row the ends are mirrored into the padding first, and
// synthesis uses up its input. Loops test at the bottom, because only from those does V8 hoist what does not change.
import { evens, following, hoisted, hoistedFloat, odds, preceding } from "../vectors";
import { splitAt } from "./lift.reference";
import { ALPHA, BETA, DELTA, GAMMA, mirror, REACH, sampleAt } from "./steps";

const VECTOR: usize = 16;

/** 5/3: what an odd sample loses. @inline */
function prediction(before: v128, after: v128): v128 {
  return i32x4.shr_s(i32x4.add(before, after), 1);
}

/** 5/3: what an even sample gains. @inline */
function update(before: v128, after: v128, two: v128): v128 {
  return i32x4.shr_s(i32x4.add(i32x4.add(before, after), two), 2);
}

/** Any 9/7 step, or with the opposite weight its inverse. @inline */
function lifted(value: v128, before: v128, after: v128, weight: v128): v128 {
  return f32x4.add(value, f32x4.mul(f32x4.add(before, after), weight));
}

export function liftRows53(r0: usize, r1: usize, r2: usize, r3: usize, count: i32): void {
  const two = hoisted(2);
  let at: usize = 0;
  do {
    const even = v128.load(r2 + at);
    const odd = i32x4.sub(v128.load(r1 + at), prediction(even, v128.load(r0 + at)));
    v128.store(r1 + at, odd);
    v128.store(r2 + at, i32x4.add(even, update(v128.load(r3 + at), odd, two)));
    at += VECTOR;
  } while (at < <usize>(count << 2));
}

export function unliftRows53(r0: usize, r1: usize, r2: usize, r3: usize, count: i32): void {
  const two = hoisted(2);
  let at: usize = 0;
  do {
    const odd = v128.load(r2 + at);
    const even = i32x4.sub(v128.load(r1 + at), update(odd, v128.load(r0 + at), two));
    v128.store(r1 + at, even);
    v128.store(r2 + at, i32x4.add(odd, prediction(v128.load(r3 + at), even)));
    at += VECTOR;
  } while (at < <usize>(count << 2));
}

export function liftRows97(
  r0: usize,
  r1: usize,
  r2: usize,
  r3: usize,
  r4: usize,
  r5: usize,
  count: i32,
  undo: bool,
): void {
  const w1 = hoistedFloat(undo ? -DELTA : ALPHA);
  const w2 = hoistedFloat(undo ? -GAMMA : BETA);
  const w3 = hoistedFloat(undo ? -BETA : GAMMA);
  const w4 = hoistedFloat(undo ? -ALPHA : DELTA);
  let at: usize = 0;
  do {
    const second = v128.load(r2 + at);
    const third = v128.load(r3 + at);
    const fourth = v128.load(r4 + at);
    const fifth = v128.load(r5 + at);
    const new1 = lifted(v128.load(r1 + at), second, v128.load(r0 + at), w1);
    const new2 = lifted(second, third, new1, w2);
    const new3 = lifted(third, fourth, new2, w3);
    v128.store(r1 + at, new1);
    v128.store(r2 + at, new2);
    v128.store(r3 + at, new3);
    v128.store(r4 + at, lifted(fourth, fifth, new3, w4));
    at += VECTOR;
  } while (at < <usize>(count << 2));
}

/** @inline */
function storeInterleaved(row: usize, even: v128, odd: v128): void {
  v128.store(row, v128.shuffle<i32>(even, odd, 0, 4, 1, 5));
  v128.store(row, v128.shuffle<i32>(even, odd, 2, 6, 3, 7), 16);
}

// In the sweeps, rows start at an even coordinate and hold `bytes` of each parity.

function analyzeSweep53(row: usize, low: usize, high: usize, bytes: i32): void {
  const two = hoisted(2);
  let previous = i32x4.sub(v128.load(row - 16), prediction(v128.load(row - 20), v128.load(row - 12)));
  let at: usize = 0;
  do {
    const left = v128.load(row);
    const right = v128.load(row, 16);
    const even = evens(left, right);
    const odd = i32x4.sub(odds(left, right), prediction(even, following(even, v128.load(row, 32))));
    v128.store(low + at, i32x4.add(even, update(preceding(previous, odd), odd, two)));
    v128.store(high + at, odd);
    previous = odd;
    at += VECTOR;
    row += 2 * VECTOR;
  } while (at < <usize>bytes);
}

function synthesizeSweep53(row: usize, low: usize, high: usize, bytes: i32): void {
  const two = hoisted(2);
  let odd = v128.load(high);
  let even = i32x4.sub(v128.load(low), update(v128.load(high - 4), odd, two));
  let at: usize = 0;
  do {
    const nextOdd = v128.load(high + at, 16);
    const nextEven = i32x4.sub(v128.load(low + at, 16), update(v128.load(high + at, 12), nextOdd, two));
    storeInterleaved(row, even, i32x4.add(odd, prediction(even, following(even, nextEven))));
    odd = nextOdd;
    even = nextEven;
    at += VECTOR;
    row += 2 * VECTOR;
  } while (at < <usize>bytes);
}

function analyzeSweep97(row: usize, low: usize, high: usize, bytes: i32, lowGain: f32, highGain: f32): void {
  const alpha = hoistedFloat(ALPHA);
  const beta = hoistedFloat(BETA);
  const gamma = hoistedFloat(GAMMA);
  const delta = hoistedFloat(DELTA);
  const lowGains = hoistedFloat(lowGain);
  const highGains = hoistedFloat(highGain);
  let odd1 = i32x4.splat(0);
  let even1 = odd1;
  let odd2 = odd1;
  row -= 2 * VECTOR;
  let at = -32;
  do {
    const left = v128.load(row);
    const right = v128.load(row, 16);
    const even = evens(left, right);
    const nextOdd1 = lifted(odds(left, right), even, following(even, v128.load(row, 32)), alpha);
    const nextEven1 = lifted(even, preceding(odd1, nextOdd1), nextOdd1, beta);
    const nextOdd2 = lifted(odd1, even1, following(even1, nextEven1), gamma);
    if (at >= 0) {
      v128.store(low + at, f32x4.mul(lifted(even1, preceding(odd2, nextOdd2), nextOdd2, delta), lowGains));
      v128.store(high + at, f32x4.mul(nextOdd2, highGains));
    }
    odd1 = nextOdd1;
    even1 = nextEven1;
    odd2 = nextOdd2;
    at += 16;
    row += 2 * VECTOR;
  } while (at < bytes);
}

/** The first two steps, in place. The other two get a sweep of their own, which keeps the chains of sums short. */
function startSweep97(low: usize, high: usize, bytes: i32, lowGain: f32, highGain: f32): void {
  const delta = hoistedFloat(-DELTA);
  const gamma = hoistedFloat(-GAMMA);
  const lowGains = hoistedFloat(lowGain);
  const highGains = hoistedFloat(highGain);
  let odd = f32x4.mul(v128.load(high - VECTOR), highGains);
  let even = lifted(f32x4.mul(v128.load(low - VECTOR), lowGains), preceding(odd, odd), odd, delta);
  let at = -16;
  do {
    const nextOdd = f32x4.mul(v128.load(high + at + VECTOR), highGains);
    const nextEven = lifted(f32x4.mul(v128.load(low + at + VECTOR), lowGains), preceding(odd, nextOdd), nextOdd, delta);
    v128.store(low + at, even);
    v128.store(high + at, lifted(odd, even, following(even, nextEven), gamma));
    odd = nextOdd;
    even = nextEven;
    at += 16;
  } while (at <= bytes);
}

function finishSweep97(row: usize, low: usize, high: usize, bytes: i32): void {
  const beta = hoistedFloat(-BETA);
  const alpha = hoistedFloat(-ALPHA);
  let odd = v128.load(high);
  let even = lifted(v128.load(low), v128.load(high - 4), odd, beta);
  let at: usize = 0;
  do {
    const nextOdd = v128.load(high + at, 16);
    const nextEven = lifted(v128.load(low + at, 16), v128.load(high + at, 12), nextOdd, beta);
    storeInterleaved(row, even, lifted(odd, even, following(even, nextEven), alpha));
    odd = nextOdd;
    even = nextEven;
    at += VECTOR;
    row += 2 * VECTOR;
  } while (at < <usize>bytes);
}

/** The bytes of each parity, counting from the even coordinate at or before `start`. @inline */
function pairBytes(start: i32, end: i32): i32 {
  return (((end + 1) >> 1) - (start >> 1)) << 2;
}

export function analyzeRow(
  row: usize,
  low: usize,
  high: usize,
  start: i32,
  end: i32,
  reversible: bool,
  lowGain: f32,
  highGain: f32,
  _spare: usize,
): void {
  for (let distance = 1; distance <= REACH; distance++) {
    const last = end - 1 - start;
    store<i32>(sampleAt(row, -distance), load<i32>(sampleAt(row, mirror(-distance, 0, last + 1))));
    store<i32>(sampleAt(row, last + distance), load<i32>(sampleAt(row, mirror(last + distance, 0, last + 1))));
  }
  const evenRow = sampleAt(row, -(start & 1));
  const evenLow = sampleAt(low, -(start & 1));
  const bytes = pairBytes(start, end);
  if (reversible) analyzeSweep53(evenRow, evenLow, high, bytes);
  else analyzeSweep97(evenRow, evenLow, high, bytes, lowGain, highGain);
}

export function synthesizeRow(
  row: usize,
  low: usize,
  high: usize,
  start: i32,
  end: i32,
  reversible: bool,
  lowGain: f32,
  highGain: f32,
): void {
  for (let distance = 1; distance <= REACH; distance++) {
    const before = start - distance;
    const after = end - 1 + distance;
    store<i32>(splitAt(low, high, before, start), load<i32>(splitAt(low, high, mirror(before, start, end), start)));
    store<i32>(splitAt(low, high, after, start), load<i32>(splitAt(low, high, mirror(after, start, end), start)));
  }
  const evenRow = sampleAt(row, -(start & 1));
  const evenLow = sampleAt(low, -(start & 1));
  const bytes = pairBytes(start, end);
  if (reversible) synthesizeSweep53(evenRow, evenLow, high, bytes);
  else {
    startSweep97(evenLow, high, bytes, lowGain, highGain);
    finishSweep97(evenRow, evenLow, high, bytes);
  }
}
