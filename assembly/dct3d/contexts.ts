// What the coder remembers of the cubes of this row and the last, and the contexts and predictions that follow from it.
// The writer and the reader both go through `Neighborhood`, so they cannot disagree.
import { bitLength, roundedQuotient, within } from "../core/numbers";
import { slotOf } from "../jpeg/block";
import { normOf, orderAt } from "./cube";
import { filledModel, gradeOf, magnitudeModel, moreModel, PLACES, REACHES, STRENGTHS, splitModel } from "./models";

/** A block's magnitudes are bytes in columns of `PITCH`, with two zeros before each column and two columns of zeros first. */
const PITCH = 10;
const ORIGIN = 2 * PITCH + 2;
/** Then come its segment's mean as an i16, and its end: the count of zigzag positions up to its last coefficient. */
const MEAN_AT = 112;
const END_AT = 114;
const SLOT_BYTES = 120;
const ORDERS_AT = 8 * SLOT_BYTES;
export const CONTEXT_BYTES = ORDERS_AT + 8;
const MAX_REMEMBERED = 255;
/** Stands for a cube or a block that is not there. */
const NOTHING = memory.data(CONTEXT_BYTES, 8);
/** By zigzag position: where a magnitude is remembered, and the place of its coefficient. */
const OFFSETS = memory.data(64);
const PLACE_OF = memory.data(64);

/** A row of cubes, and the coder's memory of it. @record */
@unmanaged
export class CubeRow {
  coder: usize;
  models: usize;
  /** Room for `CONTEXT_BYTES` for each cube of two rows. */
  contexts: usize;
  across: i32;
  row: i32;
  frames: i32;
  /** 1 to 32767, in the coefficients' units. */
  step: i32;
}

/** @inline */
function slotAt(cube: usize, slot: i32): usize {
  return cube + <usize>(slot * SLOT_BYTES);
}

/** @inline */
function meanAt(cube: usize, frame: i32): i32 {
  return load<i16>(slotAt(cube, frame), MEAN_AT);
}

/** @inline */
function endOf(block: usize): i32 {
  return load<u8>(block, END_AT);
}

/** The slot that starts the segment of `frame`. @inline */
function firstOf(cube: usize, frame: i32): i32 {
  return frame & -(1 << orderAt(load<u32>(cube, ORDERS_AT), frame));
}

/** The block of another cube that is most like the one in `slot`. @inline */
function counterpart(cube: usize, slot: i32, isFirst: bool): usize {
  const first = firstOf(cube, slot);
  return isFirst ? slotAt(cube, first) : first == slot ? NOTHING : slotAt(cube, slot);
}

const NEIGHBORHOOD = memory.data(64, 8);

/** The surroundings of the block that is being coded. */
@unmanaged
export class Neighborhood {
  models: usize;
  cube: usize;
  left: usize;
  above: usize;
  corner: usize;
  block: usize;
  /** The block before it in its cube, and its counterparts in the cubes to the left and above. */
  earlier: usize;
  beside: usize;
  over: usize;
  kind: i32;
  /** A segment's second block is far weaker than its first, which counts less by this shift. */
  fading: i32;
  expectedEnd: i32;

  /** It lasts for one call of a kernel. */
  static open(models: usize): Neighborhood {
    for (let k = 0; k < 64; k++) {
      const u = slotOf(k) >> 3;
      const v = slotOf(k) & 7;
      store<u8>(OFFSETS + k, ORIGIN + u * PITCH + v);
      store<u8>(PLACE_OF + k, <i32>(u > 0) + <i32>(v > 0));
    }
    const near = changetype<Neighborhood>(NEIGHBORHOOD);
    near.models = models;
    return near;
  }

  /** In the first row and column, the neighbour that is there stands for all three. */
  enterCube(row: CubeRow, column: i32): void {
    const cube = row.contexts + <usize>(((row.row & 1) * row.across + column) * CONTEXT_BYTES);
    const above = row.contexts + <usize>(((~row.row & 1) * row.across + column) * CONTEXT_BYTES);
    memory.fill(cube, 0, CONTEXT_BYTES);
    this.cube = cube;
    this.left = column > 0 ? cube - CONTEXT_BYTES : row.row > 0 ? above : NOTHING;
    this.above = row.row > 0 ? above : this.left;
    this.corner = row.row > 0 && column > 0 ? above - CONTEXT_BYTES : this.left;
  }

  /** @inline */
  splitModel(frame: i32, order: i32): usize {
    const left = orderAt(load<u32>(this.left, ORDERS_AT), frame);
    const above = orderAt(load<u32>(this.above, ORDERS_AT), frame);
    return splitModel(this.models, order, <i32>(left < order) + <i32>(above < order));
  }

  /** @inline */
  setOrders(orders: u32): void {
    store<u32>(this.cube, orders, ORDERS_AT);
  }

  /** Returns whether the block is the first of its segment. @inline */
  enterBlock(slot: i32): bool {
    const cube = this.cube;
    const kind = min(slot - firstOf(cube, slot), 2);
    const beside = counterpart(this.left, slot, kind == 0);
    const over = counterpart(this.above, slot, kind == 0);
    const earlier = slot == 0 ? beside : slotAt(cube, kind == 0 ? firstOf(cube, slot - 1) : slot - 1);
    const fading = <i32>(kind == 1);
    this.block = slotAt(cube, slot);
    this.earlier = earlier;
    this.beside = beside;
    this.over = over;
    this.kind = kind;
    this.fading = 2 * fading;
    this.expectedEnd = (((2 * endOf(earlier)) >> fading) + endOf(beside) + endOf(over) + 3) >> 2;
    return kind == 0;
  }

  /** @inline */
  filledModel(): usize {
    const reach = min(gradeOf(this.expectedEnd), REACHES - 1);
    return filledModel(this.models, this.kind, endOf(this.earlier) == 0, reach);
  }

  /** A weighted sum of the magnitudes round zigzag position `k`, in this block and in the three like it. @inline */
  sumAt(k: i32): i32 {
    const offset = <usize>load<u8>(OFFSETS + k);
    const own = this.block + offset - ORIGIN;
    const earlier = this.earlier + offset;
    const nearest = <i32>load<u8>(own, ORIGIN - 1) + <i32>load<u8>(own, ORIGIN - PITCH);
    const farther =
      <i32>load<u8>(own, ORIGIN - 2) + <i32>load<u8>(own, ORIGIN - 2 * PITCH) + <i32>load<u8>(own, ORIGIN - PITCH - 1);
    const before = 3 * <i32>load<u8>(earlier) + <i32>load<u8>(earlier, 1) + <i32>load<u8>(earlier, PITCH);
    const around = <i32>load<u8>(this.beside + offset) + <i32>load<u8>(this.over + offset);
    return 3 * nearest + farther + (before >> this.fading) + ((3 * around) >> 1);
  }

  /** @inline */
  magnitudeModel(k: i32, sum: i32): usize {
    return magnitudeModel(this.models, this.kind * PLACES + <i32>load<u8>(PLACE_OF + k), gradeOf(sum));
  }

  /** After `magnitude` at position `k`, where the neighbours gave `sum`. @inline */
  moreModel(k: i32, sum: i32, magnitude: i32): usize {
    const ahead = this.expectedEnd - k - 1;
    const reach = ahead > 0 ? min(3 + bitLength(ahead), REACHES - 1) : max(3 - bitLength(-ahead >> 1), 0);
    return moreModel(this.models, this.kind, reach, min(bitLength((sum + 4 * magnitude - 4) >> 2), STRENGTHS - 1));
  }

  /** @inline */
  remember(k: i32, magnitude: i32): void {
    store<u8>(this.block + <usize>load<u8>(OFFSETS + k), min(magnitude, MAX_REMEMBERED));
  }

  /** @inline */
  setEnd(end: i32): void {
    store<u8>(this.block, end, END_AT);
  }

  /** @inline */
  private meanAround(frame: i32): i32 {
    return (3 * (meanAt(this.left, frame) + meanAt(this.above, frame)) - 2 * meanAt(this.corner, frame) + 2) >> 2;
  }

  /** The level that the DC of the segment from `frame` is expected at: that of the cubes round it, moved by half as much as it last was. */
  expectedDc(frame: i32, order: i32, step: i32): i32 {
    const moved = frame > 0 ? (meanAt(this.cube, frame - 1) - this.meanAround(frame - 1)) >> 1 : 0;
    const mean = within(this.meanAround(frame + ((1 << order) >> 1)) + moved, i16.MIN_VALUE, i16.MAX_VALUE);
    return roundedQuotient(mean << 14, normOf(order) * step);
  }

  /** `dc` is the segment's coefficient, an i16. */
  setDc(frame: i32, order: i32, dc: i32): void {
    for (let slot = frame; slot < frame + (1 << order); slot++)
      store<i16>(slotAt(this.cube, slot), (dc * normOf(order) + 8192) >> 14, MEAN_AT);
  }
}

/** The coefficient of a level that is within ±2^17. @inline */
export function dequantized(level: i32, step: i32): i32 {
  return <i32>max<i64>(min<i64>(<i64>level * step, i16.MAX_VALUE), -i16.MAX_VALUE);
}

/** The order of the longest segment that may start at `frame`. @inline */
export function longestAt(frame: i32, frames: i32): i32 {
  return min(ctz(frame | 8), 31 - clz(frames - frame));
}
