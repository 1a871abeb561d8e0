// The records of the three kinds of instruction that all transforms are made of. The shaders read the same records.
// A sample is an f32, or an i32 in the decoder's fixed-point inverse.

export const WORD = 4;
/** Fixed-point taps have this many fraction bits. */
export const TAP_BITS = 12;
export const MAX_TAPS = 12;
/** A filter and each axis take this much, so that what follows them starts on a vector. */
export const HEAD_BYTES = 32;
export const AXIS_BYTES = HEAD_BYTES + MAX_TAPS * WORD;

/** A filter's rate: target sample n starts from source sample n, 2n or n / 2. */
export const SAME = 0;
export const DOWN = 1;
export const UP = 2;

/** How an axis goes on past its ends. The last two are the even and the odd samples of a mirrored axis. */
export const PERIODIC = 0;
export const MIRROR = 1;
export const MIRROR_EVEN = 2;
export const MIRROR_ODD = 3;

/** Never negative. @inline */
export function modulo(value: i32, period: i32): i32 {
  const rest = value % period;
  return rest < 0 ? rest + period : rest;
}

function reflect(index: i32, length: i32): i32 {
  const period = max(1, 2 * length - 2);
  const place = modulo(index, period);
  return min(place, period - place);
}

/** One direction of a separable filter. Its taps follow; going up, the odd outputs' start at MAX_TAPS / 2. @record */
@unmanaged
export class Axis {
  sourceLength: i32;
  targetLength: i32;
  rate: i32;
  border: i32;
  /** Where the first tap lies, from the starting sample. */
  origin: i32;
  tapCount: i32;

  /** @inline */
  taps(phase: i32): usize {
    return changetype<usize>(this) + HEAD_BYTES + phase * (MAX_TAPS / 2) * WORD;
  }

  /** The source sample under the first tap of target sample `index`. @inline */
  start(index: i32): i32 {
    return this.origin + (this.rate === DOWN ? 2 * index : this.rate === UP ? index >> 1 : index);
  }

  /** The source sample that stands for any `index`. @inline */
  inside(index: i32): i32 {
    return <u32>index < <u32>this.sourceLength ? index : this.beyond(index);
  }

  private beyond(index: i32): i32 {
    const length = this.sourceLength;
    if (this.border === PERIODIC) return modulo(index, length);
    if (this.border === MIRROR) return reflect(index, length);
    return reflect(2 * index + <i32>(this.border === MIRROR_ODD), 2 * length) >> 1;
  }
}

/** The head of every record: where its arrays start in their regions, in words. */
@unmanaged
export class Instruction {
  targetStart: i32;
  sourceStart: i32;
  otherStart: i32;
  /** For the GPU, which cannot bind a region twice. */
  aliases: i32;
}

/** target = keep * other + the filtered source, for each of several arrays `pitch` words apart. Two axes follow. @record */
@unmanaged
export class Filter extends Instruction {
  pitch: i32;
  /** The bits of a sample. With 0, `other` is not read. */
  keep: i32;
  /** Whether leaving by the top or the bottom also moves half the width sideways. */
  twisted: i32;
  isFixed: i32;

  /** @inline */
  get down(): Axis {
    return changetype<Axis>(changetype<usize>(this) + HEAD_BYTES);
  }

  /** @inline */
  get across(): Axis {
    return changetype<Axis>(changetype<usize>(this) + HEAD_BYTES + AXIS_BYTES);
  }
}

/** The ways to deal an array into two. Odd nodes take the kind after P0 or P2. */
export const QA = 0;
export const QB = 1;
export const P0 = 2;
export const P1 = 3;
export const P2 = 4;
export const P3 = 5;
/** The ways to straighten a leaf: at depth 1, and in the first and second half of a deeper tree. */
export const UNTWIST = 6;
export const SHEAR_ROWS = 7;
export const SHEAR_COLUMNS = 8;

/** Deals or straightens `count` nodes of `rows` by `columns`, which lie one after another, or undoes that. @record */
@unmanaged
export class Permutation extends Instruction {
  rows: i32;
  columns: i32;
  count: i32;
  kind: i32;
  partRows: i32;
  partColumns: i32;
  /** 1 if a node's first part is p1. */
  swapped: i32;
  inverse: i32;
}

/** target = the source's bytes. */
export const UNPACK = 0;
/** target = source^2 - amount * other^2. */
export const ENERGY = 1;
/** target *= max(0, 1 - amount / source). */
export const SHRINK = 2;
/** target = other wherever source < 0. */
export const CHOOSE = 3;

/** Works on `length` floats, each by itself. @record */
@unmanaged
export class Pointwise extends Instruction {
  operation: i32;
  length: i32;
  amount: f32;
}
