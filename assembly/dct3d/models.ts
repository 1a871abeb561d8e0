// The adaptive models of a slice. A short clip has few symbols to learn from, so magnitudes start from what their context
// suggests, and flags adapt fast at first.
import { bitLength } from "../core/numbers";
import { RangeDecoder, RangeEncoder, tokenStart } from "../core/range-coder";
import { COUNT_OFFSET, MODEL_BYTES, SYMBOLS, TOTAL } from "../core/symbol-model";

/** A block is the first of its segment, the second, or a later one. */
export const KINDS = 3;
/** A coefficient is DC, in the first row or column, or within. */
export const PLACES = 3;
/** Of the size that a coefficient's neighbours suggest. */
export const GRADES = 22;
/** Of where a block's neighbours end, and of the magnitudes just before. */
export const REACHES = 10;
export const STRENGTHS = 4;

const MAGNITUDE_MODELS = KINDS * PLACES * GRADES;
const FLAG_BYTES = 4;
const SPLIT_FLAGS = 3 * 3;
const FILLED_FLAGS = KINDS * 2 * REACHES;
const MORE_FLAGS = KINDS * REACHES * STRENGTHS;
const FLAGS_AT = MAGNITUDE_MODELS * MODEL_BYTES;
export const MODELS_BYTES = FLAGS_AT + (SPLIT_FLAGS + FILLED_FLAGS + MORE_FLAGS) * FLAG_BYTES;
/** A magnitude's model starts as if it had seen this many symbols. */
const FIRST_COUNT = 28;
/** From this count on, a flag adapts at its slowest, by 1/128. */
const SETTLED_COUNT = 126;

/** Sums under 8 have a grade each, and then two share each power of two. @inline */
export function gradeOf(sum: i32): i32 {
  const bits = bitLength(sum | 8);
  return select(sum, min(2 * bits + ((sum >> (bits - 2)) & 1), GRADES - 1), sum < 8);
}

/** Magnitudes start with a geometric distribution, whose mean is about a sixteenth of the grade's sum. */
export function resetModels(models: usize): void {
  for (let grade = 0; grade < GRADES; grade++) {
    const model = magnitudeModel(models, 0, grade);
    const sum = grade < 8 ? grade : (2 + (grade & 1)) << ((grade >> 1) - 2);
    for (let token = 0, magnitude = 0, tail = TOTAL - SYMBOLS; token < SYMBOLS; token++) {
      for (; magnitude < tokenStart(token); magnitude++) tail = (tail * (sum + 2)) / (sum + 16);
      store<u16>(model + 2 * token, token + TOTAL - SYMBOLS - tail);
    }
    store<u16>(model, TOTAL, 2 * SYMBOLS);
    store<u16>(model, FIRST_COUNT, COUNT_OFFSET);
  }
  for (let set = 1; set < KINDS * PLACES; set++)
    memory.copy(magnitudeModel(models, set, 0), models, GRADES * MODEL_BYTES);
  for (let at = FLAGS_AT; at < MODELS_BYTES; at += FLAG_BYTES) store<u32>(models + at, TOTAL / 2);
}

/** `set` is `PLACES` times the kind, plus the place. @inline */
export function magnitudeModel(models: usize, set: i32, grade: i32): usize {
  return models + <usize>((set * GRADES + grade) * MODEL_BYTES);
}

/** A flag's model is a u16 frequency of 0, and a u16 count. @inline */
function flagAt(models: usize, index: i32): usize {
  return models + <usize>(FLAGS_AT + index * FLAG_BYTES);
}

/** Whether a segment of `order` is split, given how many of the two neighbouring cubes have a shorter one there. @inline */
export function splitModel(models: usize, order: i32, shorter: i32): usize {
  return flagAt(models, 3 * (order - 1) + shorter);
}

/** Whether a block has any coefficient. @inline */
export function filledModel(models: usize, kind: i32, followsEmpty: bool, reach: i32): usize {
  return flagAt(models, SPLIT_FLAGS + (2 * kind + <i32>followsEmpty) * REACHES + reach);
}

/** Whether more coefficients follow one that is not zero. @inline */
export function moreModel(models: usize, kind: i32, reach: i32, strength: i32): usize {
  return flagAt(models, SPLIT_FLAGS + FILLED_FLAGS + (kind * REACHES + reach) * STRENGTHS + strength);
}

/** Keeps the frequency of 0 from 1 to TOTAL - 1. @inline */
function adaptFlag(model: usize, flag: bool): void {
  const zeros = <i32>load<u16>(model);
  const count = <i32>load<u16>(model, 2);
  const shift = 31 - clz(count + 2);
  store<u16>(model, select(zeros - (zeros >> shift), zeros + ((TOTAL - zeros) >> shift), flag));
  store<u16>(model, count + <i32>(count < SETTLED_COUNT), 2);
}

/** @inline */
export function writeFlag(coder: RangeEncoder, model: usize, flag: bool): void {
  coder.chance(load<u16>(model), flag);
  adaptFlag(model, flag);
}

/** @inline */
export function readFlag(coder: RangeDecoder, model: usize): bool {
  const flag = coder.chance(load<u16>(model));
  adaptFlag(model, flag);
  return flag;
}
