// The instructions of the contourlet transform, and the coder of its subbands.
// An instruction's kernel takes its record, the regions that it names, and a range of its rows or samples.
import { RangeDecoder, RangeEncoder } from "../core/range-coder";
import { Band, codeRow, measureActivity } from "./band";
import { permutePart } from "./permute";
import { mapSamples } from "./pointwise";
import { Filter, Permutation, Pointwise, UNTWIST, WORD } from "./program";
import { filterRows, Regions } from "./separable";

export { BLENDED_BYTES, SHARED_BYTES, SIGN_BYTES } from "./band";
export {
  AXIS_BYTES,
  CHOOSE,
  DOWN,
  ENERGY,
  HEAD_BYTES,
  MAX_TAPS,
  MIRROR,
  MIRROR_EVEN,
  MIRROR_ODD,
  P0,
  P1,
  P2,
  P3,
  PERIODIC,
  QA,
  QB,
  SAME,
  SHEAR_COLUMNS,
  SHEAR_ROWS,
  SHRINK,
  TAP_BITS,
  UNPACK,
  UNTWIST,
  UP,
} from "./program";
export { fade, loadRow, rowError, storeRow } from "./samples";

/** `record` is the address of a `Filter` and its axes. */
export function filter(record: usize, regions: Regions, from: i32, to: i32): void {
  const instruction = changetype<Filter>(record);
  if (instruction.isFixed) filterRows<i32>(instruction, regions, from, to);
  else filterRows<f32>(instruction, regions, from, to);
}

/** Rows `from` up to `to` of every part. */
export function permute(instruction: Permutation, regions: Regions, from: i32, to: i32): void {
  const target = regions.target + instruction.targetStart * WORD;
  const source = regions.source + instruction.sourceStart * WORD;
  const wholes = instruction.inverse ? target : source;
  let part = instruction.inverse ? source : target;
  for (let node = 0; node < instruction.count; node++) {
    const whole = wholes + node * instruction.rows * instruction.columns * WORD;
    for (let slot = 0; slot < (instruction.kind < UNTWIST ? 2 : 1); slot++) {
      permutePart(instruction, whole, part, node, slot ^ instruction.swapped, from, to);
      part += instruction.partRows * instruction.partColumns * WORD;
    }
  }
}

export function pointwise(instruction: Pointwise, regions: Regions, from: i32, to: i32): void {
  const target = regions.target + instruction.targetStart * WORD;
  const source = regions.source + instruction.sourceStart * WORD;
  mapSamples(instruction, target, source, regions.other + instruction.otherStart * WORD, from, to);
}

export function writeRows(coder: usize, band: usize, from: i32, to: i32, price: f32): void {
  for (let y = from; y < to; y++)
    codeRow<RangeEncoder>(changetype<RangeEncoder>(coder), changetype<Band>(band), y, price);
}

/** The subband's samples must start as zeros. */
export function readRows(coder: usize, band: usize, from: i32, to: i32): void {
  for (let y = from; y < to; y++) codeRow<RangeDecoder>(changetype<RangeDecoder>(coder), changetype<Band>(band), y, 0);
}

export function finishBand(band: usize, activity: usize): void {
  measureActivity(changetype<Band>(band), activity);
}

export function writeSigned(coder: usize, model: usize, value: i32): void {
  changetype<RangeEncoder>(coder).signed(model, value);
}

export function readSigned(coder: usize, model: usize): i32 {
  return changetype<RangeDecoder>(coder).signed(model);
}

/** Whether any of `count` floats is larger than `limit`, either way. */
export function exceeds(samples: usize, count: i32, limit: f32): i32 {
  for (let index = 0; index < count; index++) if (abs(load<f32>(samples + index * WORD)) > limit) return 1;
  return 0;
}
