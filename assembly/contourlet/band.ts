// Quantises and codes one subband, or decodes it (docs/bwv.md, method 3). One routine does both, so they cannot differ.
// A coefficient's contexts are the sizes of its coded neighbours, and the activity at its place in two related subbands.
import { bitLength, within } from "../core/numbers";
import { codeBit, codeUniform, costOf, isEncoder, MODEL_BYTES } from "./models";
import { WORD } from "./program";

/** Sizes stop here, so that 16 of them add up within a byte, and a u64 adds eight such sums at once. */
const MAX_SIZE = 15;
/** Magnitudes from here on are escaped. */
const UNARY_LIMIT = 15;
const MAX_ESCAPE_BITS = 20;
const MAX_LEVEL = 1 << 19;
const CLASSES = 20;
const GUIDE_CLASSES = 8;
const SIGN_CONTEXTS = 81;

/** Where each family of models starts: in the set that subbands of a kind share, and in a subband's own. */
const SHARED_ZERO = 0;
const SHARED_MORE = SHARED_ZERO + CLASSES * GUIDE_CLASSES;
const SHARED_ESCAPE = SHARED_MORE + CLASSES * UNARY_LIMIT;
export const SHARED_BYTES = (SHARED_ESCAPE + 2 * MAX_ESCAPE_BITS) * MODEL_BYTES;
const BLENDED_ZERO = 0;
const BLENDED_MORE = BLENDED_ZERO + CLASSES;
export const BLENDED_BYTES = (BLENDED_MORE + CLASSES * UNARY_LIMIT) * MODEL_BYTES;
export const SIGN_BYTES = (SIGN_CONTEXTS + 9) * MODEL_BYTES;

/** A related subband's activity, and how to find a place in it: shift left by 8, then right by these. @record */
@unmanaged
class Guide {
  activity: usize;
  stride: i32;
  rowShift: i32;
  columnShift: i32;
}

/** It is followed by a `Guide` to its parent and one to its sibling. @record */
@unmanaged
export class Band {
  /** Floats for the encoder; the decoder writes fixed-point samples. */
  samples: usize;
  rows: i32;
  columns: i32;
  /** Whether levels are predicted from their neighbours, as in the lowpass. */
  predicted: i32;
  /** In 256ths of a sample's unit. */
  step: i32;
  /** Where magnitudes of 1, and larger ones, are rebuilt: 32nds of a step to add. */
  firstOffset: i32;
  laterOffset: i32;
  shared: usize;
  blended: usize;
  signs: usize;
  /** Zeroed bytes, `stride` a row, with two rows above, one below, and 8 columns on each side. */
  sizes: usize;
  stride: i32;
  /** Two rows of levels, each with a zero before and after. */
  levels: usize;
  /** One row of weighted sizes. */
  above: usize;
  /** The encoder's sums of error and of count, for magnitudes of 1 and for larger ones: four f32. */
  tally: usize;

  /** @inline */
  guide(index: i32): Guide {
    return changetype<Guide>(changetype<usize>(this) + offsetof<Band>() + index * offsetof<Guide>());
  }
}

/** 0 to 3 stand for themselves; then two classes an octave. Below CLASSES for any value under 1024. @inline */
function classOf(value: i32): i32 {
  const extra = max(0, bitLength(value) - 2);
  return 2 * extra + (value >> extra);
}

/** 0 for zero, 1 for positive, 2 for negative. @inline */
function signOf(level: i32): i32 {
  return <i32>(level !== 0) + <i32>(level < 0);
}

/** @inline */
function modelOf(set: usize, index: i32): usize {
  return set + index * MODEL_BYTES;
}

/** Weighs the sizes in the two rows above `sizes`, for each column. */
function weighAbove(band: Band, sizes: usize): void {
  for (let x = 0; x < band.columns; x += 8) {
    const up = sizes - band.stride + x;
    const near = load<u64>(up - 1) + load<u64>(up + 1) + load<u64>(up - band.stride);
    store<u64>(band.above + x, 4 * load<u64>(up) + 2 * near + load<u64>(up - 2) + load<u64>(up + 2));
  }
}

/** @inline */
function blurAcross(sizes: usize): u64 {
  return load<u64>(sizes - 1) + 2 * load<u64>(sizes) + load<u64>(sizes + 1);
}

/** Blurs a coded subband's sizes by 1-2-1 each way. `activity` has the same stride. */
export function measureActivity(band: Band, activity: usize): void {
  const stride = band.stride;
  for (let at = 0; at < band.rows * stride; at += 8) {
    const sizes = band.sizes + at;
    store<u64>(activity + at, blurAcross(sizes - stride) + 2 * blurAcross(sizes) + blurAcross(sizes + stride));
  }
}

/** An Exp-Golomb code whose length is adaptive. */
function codeEscape<Coder>(coder: Coder, band: Band, excess: i32): i32 {
  const wanted = bitLength(excess + 1) - 1;
  let bits = 0;
  for (; bits < MAX_ESCAPE_BITS; bits++) {
    const model = modelOf(band.shared, SHARED_ESCAPE + 2 * bits);
    if (!codeBit<Coder>(coder, model, model + MODEL_BYTES, bits < wanted)) break;
  }
  return (1 << bits) - 1 + codeUniform<Coder>(coder, excess + 1 - (1 << bits), 1 << bits);
}

/** A magnitude of at least 1. `first` and `second` are the rows of models for its context. @inline */
function codeMagnitude<Coder>(coder: Coder, band: Band, first: usize, second: usize, wanted: i32): i32 {
  let magnitude = 1;
  for (; magnitude < UNARY_LIMIT; magnitude++)
    if (!codeBit<Coder>(coder, modelOf(first, magnitude), modelOf(second, magnitude), wanted > magnitude)) break;
  return magnitude < UNARY_LIMIT ? magnitude : magnitude + codeEscape<Coder>(coder, band, wanted - UNARY_LIMIT);
}

/**
 * The magnitude for `size` steps with the least error plus `price` times its bits: the nearest, the one below, or 0.
 * `toLeaveZero` is what any magnitude but 0 costs more than 0 does, before its own bits.
 */
function chooseMagnitude(size: f32, price: f32, toLeaveZero: f32, first: usize, second: usize): i32 {
  const closest = <i32>(size + 0.5);
  if (closest >= UNARY_LIMIT) return closest;
  let best = 0;
  let least = size * size;
  let bits = toLeaveZero;
  for (let magnitude = 1; magnitude <= closest; magnitude++) {
    const error = size - <f32>magnitude;
    const total = error * error + price * (bits + costOf(modelOf(first, magnitude), modelOf(second, magnitude), false));
    if (total < least) {
      least = total;
      best = magnitude;
    }
    bits += costOf(modelOf(first, magnitude), modelOf(second, magnitude), true);
  }
  return best;
}

/** @inline */
function rebuild(band: Band, level: i32): i32 {
  const magnitude = abs(level);
  const offset = magnitude === 1 ? band.firstOffset : band.laterOffset;
  const size = <i32>((<i64>(32 * magnitude + offset) * <i64>band.step + 4096) >> 13);
  return level < 0 ? -size : size;
}

/** @inline */
function tally(band: Band, size: f32, magnitude: i32): void {
  const sums = band.tally + (magnitude > 1 ? 2 * WORD : 0);
  store<f32>(sums, load<f32>(sums) + size - <f32>magnitude);
  store<f32>(sums, load<f32>(sums, WORD) + 1, WORD);
}

/** Row `y`, after all rows above it. `price` is the encoder's squared error, in steps, that a bit is worth. */
export function codeRow<Coder>(coder: Coder, band: Band, y: i32, price: f32): void {
  const columns = band.columns;
  const samples = band.samples + y * columns * WORD;
  const sizes = band.sizes + y * band.stride;
  const levels = band.levels + ((y & 1) * (columns + 2) + 1) * WORD;
  const upper = band.levels + ((~y & 1) * (columns + 2) + 1) * WORD;
  const parent = band.guide(0);
  const sibling = band.guide(1);
  const parentRow = parent.activity + ((y << 8) >> parent.rowShift) * parent.stride;
  const siblingRow = sibling.activity + ((y << 8) >> sibling.rowShift) * sibling.stride;
  const perStep = <f32>256 / <f32>band.step;
  weighAbove(band, sizes);
  let left = 0;
  let leftSize = 0;
  let farSize = 0;
  for (let x = 0; x < columns; x++) {
    const at = x * WORD;
    const near = <i32>load<u8>(band.above + x) + 4 * leftSize + 2 * farSize;
    const guide =
      <i32>load<u8>(parentRow + ((x << 8) >> parent.columnShift)) +
      <i32>load<u8>(siblingRow + ((x << 8) >> sibling.columnShift));
    const nearClass = classOf(near);
    const blendedClass = classOf(2 * near + guide - (guide >> 2));
    const zero = modelOf(band.shared, SHARED_ZERO + nearClass * GUIDE_CLASSES + min(bitLength(guide), 7));
    const blendedZero = modelOf(band.blended, BLENDED_ZERO + blendedClass);

    let guess = 0;
    if (band.predicted) guess = y === 0 ? left : x === 0 ? load<i32>(upper) : (left + load<i32>(upper + at)) >> 1;
    const wanted: f32 = isEncoder<Coder>() ? load<f32>(samples + at) * perStep - <f32>guess : 0;
    let magnitude = 0;
    let level = guess;
    const mayCount = isEncoder<Coder>() ? abs(wanted) > 0.5 : codeBit<Coder>(coder, zero, blendedZero, false);
    if (mayCount) {
      const more = modelOf(band.shared, SHARED_MORE + nearClass * UNARY_LIMIT);
      const blendedMore = modelOf(band.blended, BLENDED_MORE + blendedClass * UNARY_LIMIT);
      const straight = 3 * signOf(left) + signOf(load<i32>(upper + at));
      const slanted = 3 * signOf(load<i32>(upper + at - WORD)) + signOf(load<i32>(upper + at + WORD));
      const sign = modelOf(band.signs, 9 * straight + slanted);
      const plainSign = modelOf(band.signs, SIGN_CONTEXTS + straight);
      if (isEncoder<Coder>()) {
        const toLeaveZero =
          costOf(zero, blendedZero, true) - costOf(zero, blendedZero, false) + costOf(sign, plainSign, wanted < 0);
        magnitude = chooseMagnitude(min(abs(wanted), <f32>MAX_LEVEL), price, toLeaveZero, more, blendedMore);
      }
      if (!isEncoder<Coder>() || codeBit<Coder>(coder, zero, blendedZero, magnitude > 0)) {
        magnitude = codeMagnitude<Coder>(coder, band, more, blendedMore, magnitude);
        const isNegative = codeBit<Coder>(coder, sign, plainSign, wanted < 0);
        level = within(guess + (isNegative ? -magnitude : magnitude), -MAX_LEVEL, MAX_LEVEL);
        if (isEncoder<Coder>() && !band.predicted) tally(band, abs(wanted), magnitude);
      }
    } else if (isEncoder<Coder>()) codeBit<Coder>(coder, zero, blendedZero, false);

    if (!isEncoder<Coder>() && level !== 0) store<i32>(samples + at, rebuild(band, level));
    store<i32>(levels + at, level);
    left = level;
    farSize = leftSize;
    leftSize = min(magnitude, MAX_SIZE);
    store<u8>(sizes + x, leftSize);
  }
}
