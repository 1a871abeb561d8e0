// Lifting along and across rows, a sample at a time. Rows hold the samples of coordinates [start, end), two or more.
// Every row has ROW_PADDING (src/codecs/jpeg2000/level.ts) spare samples on each side, which these kernels may overwrite.
import { mirror, sampleAt, stepCount, weightOf } from "./steps";

/** Applies or undoes one step on the sample at `target`. @inline */
function liftSample(target: usize, before: usize, after: usize, step: i32, reversible: bool, undo: bool): void {
  if (reversible) {
    const sum = load<i32>(before) + load<i32>(after);
    const change = step == 0 ? -(sum >> 1) : (sum + 2) >> 2;
    store<i32>(target, load<i32>(target) + (undo ? -change : change));
  } else {
    const change = weightOf(step) * (load<f32>(before) + load<f32>(after));
    store<f32>(target, load<f32>(target) + (undo ? -change : change));
  }
}

/** One vertical step on a whole row. At an edge the caller mirrors, by passing one row as `above` and `below`. */
export function liftRow(
  row: usize,
  above: usize,
  below: usize,
  count: i32,
  step: i32,
  reversible: bool,
  undo: bool,
): void {
  for (let x = 0; x < count; x++)
    liftSample(sampleAt(row, x), sampleAt(above, x), sampleAt(below, x), step, reversible, undo);
}

/** Both 5/3 steps, on rows 1 and 2 above the newest row `r0`. */
export function liftRows53(r0: usize, r1: usize, r2: usize, r3: usize, count: i32): void {
  liftRow(r1, r2, r0, count, 0, true, false);
  liftRow(r2, r3, r1, count, 1, true, false);
}

export function unliftRows53(r0: usize, r1: usize, r2: usize, r3: usize, count: i32): void {
  liftRow(r1, r2, r0, count, 1, true, true);
  liftRow(r2, r3, r1, count, 0, true, true);
}

/** All four 9/7 steps, on rows 1 to 4 above the newest row `r0`. */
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
  liftRow(r1, r2, r0, count, undo ? 3 : 0, false, undo);
  liftRow(r2, r3, r1, count, undo ? 2 : 1, false, undo);
  liftRow(r3, r4, r2, count, undo ? 1 : 2, false, undo);
  liftRow(r4, r5, r3, count, undo ? 0 : 3, false, undo);
}

function liftAlong(row: usize, start: i32, end: i32, step: i32, reversible: bool, undo: bool): void {
  for (let x = start + ((start ^ step ^ 1) & 1); x < end; x += 2) {
    const before = sampleAt(row, (x > start ? x - 1 : mirror(x - 1, start, end)) - start);
    const after = sampleAt(row, (x + 1 < end ? x + 1 : mirror(x + 1, start, end)) - start);
    liftSample(sampleAt(row, x - start), before, after, step, reversible, undo);
  }
}

/** Where the sample of coordinate `x` lies once the row is split. @inline */
export function splitAt(low: usize, high: usize, x: i32, start: i32): usize {
  return x & 1 ? sampleAt(high, (x >> 1) - (start >> 1)) : sampleAt(low, (x >> 1) - ((start + 1) >> 1));
}

/** @inline */
function copyScaled(target: usize, source: usize, gain: f32, reversible: bool): void {
  if (reversible) store<i32>(target, load<i32>(source));
  else store<f32>(target, load<f32>(source) * gain);
}

/** Splits `row` into its lowpass and highpass halves, and for 9/7 multiplies them by the gains. `spare` is one row. */
export function analyzeRow(
  row: usize,
  low: usize,
  high: usize,
  start: i32,
  end: i32,
  reversible: bool,
  lowGain: f32,
  highGain: f32,
  spare: usize,
): void {
  memory.copy(spare, row, (end - start) << 2);
  for (let step = 0; step < stepCount(reversible); step++) liftAlong(spare, start, end, step, reversible, false);
  for (let x = start; x < end; x++)
    copyScaled(splitAt(low, high, x, start), sampleAt(spare, x - start), x & 1 ? highGain : lowGain, reversible);
}

/** The inverse of `analyzeRow`, given the reciprocal gains. */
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
  for (let x = start; x < end; x++)
    copyScaled(sampleAt(row, x - start), splitAt(low, high, x, start), x & 1 ? highGain : lowGain, reversible);
  for (let step = stepCount(reversible) - 1; step >= 0; step--) liftAlong(row, start, end, step, reversible, true);
}
