// The predictions and contexts that the writer and the reader of a VQ plane share (docs/bwv.md).
// A block's index is a group and a member of it. Group 0 is the word of zeros and ends the block. Words are sorted, so
// the groups of the neighbours are a good context.
import { bitLength } from "../core/numbers";

const MEAN_CONTEXTS = 6;
const WORD_CONTEXTS = 6;
/** Those of means and words, which come first. */
export const SIGNED_CONTEXTS = MEAN_CONTEXTS + WORD_CONTEXTS;
export const STAGE_CONTEXTS = 9;

/** It is followed by its `Alphabet` of groups. @record */
@unmanaged
export class Stage {
  /** The next stage, or 0. */
  next: usize;
  /** The groups of this row and of the one above: a byte for each column, after a zero byte. */
  groups: usize;
  above: usize;
  /** For the writer: the first of its contexts, and its next u16 index. */
  context: i32;
  indices: usize;
  /** For the reader: the tables of its contexts, and i16 words, where word 0 is zeros and `length` more follow. */
  tables: usize;
  words: usize;
  length: i32;

  /** @inline */
  get alphabet(): usize {
    return changetype<usize>(this) + offsetof<Stage>();
  }

  nextRow(): void {
    const spare = this.above;
    this.above = this.groups;
    this.groups = spare;
  }
}

/** From three neighbours. @inline */
export function predict(left: i32, above: i32, corner: i32): i32 {
  return (3 * (left + above) - 2 * corner + 2) >> 2;
}

/** Sample `at` of a first stage's codebook, from the earlier ones of its word. @inline */
export function predictSample(sample: usize, at: i32, side: i32): i32 {
  const hasLeft = (at & (side - 1)) != 0;
  const above = sample - 2 * side;
  if ((at & (side * side - 1)) < side) return hasLeft ? load<i16>(sample - 2) : 0;
  return hasLeft ? predict(load<i16>(sample - 2), load<i16>(above), load<i16>(above - 2)) : load<i16>(above);
}

/** The absolute value, with no branch to mispredict. @inline */
function size(value: i32): i32 {
  return (value ^ (value >> 31)) - (value >> 31);
}

/** The bit length of `value`, held to at most 5. @inline */
function magnitude(value: i32): i32 {
  const excess = bitLength(value) - 5;
  return 5 + (excess & (excess >> 31));
}

/**
 * By how much the means differ: from the row above to this one two blocks back, and along the row above. Leaving the
 * left neighbour out lets the reader start on a mean before the last one is finished. @inline
 */
export function meanContext(down: i32, across: i32): i32 {
  return magnitude(size(down) + size(across));
}

/** A running size of the changes in a codebook. Like a mean's context, it lags one value behind. @inline */
export function nextActivity(activity: i32, change: i32): i32 {
  return activity + size(change) - (activity >> 2);
}

/** By that size. @inline */
export function wordContext(activity: i32): i32 {
  return MEAN_CONTEXTS + magnitude(activity >> 2);
}

/** By the sum of the left and the upper group. @inline */
export function firstContext(neighbours: i32): i32 {
  return (neighbours + 3) >> 2;
}

/** By that sum, and by the block's group in the stage before. @inline */
export function laterContext(neighbours: i32, previous: i32): i32 {
  return 2 * ((neighbours + 15) >> 4) + (previous >> 3);
}
