// The state of the T.800 block coder as bit masks, so that a pass visits only the samples that it codes.
// A group is 8 columns of a 4-row stripe. In a mask, bit 6 * column + row stands for a sample, so counting trailing zeros
// gives the scan order. A "window" is such a mask moved up by CENTER, with the 28 samples round the group in the bits
// between: shifting it right by a sample's bit number puts that sample's 3 x 3 neighbourhood in bits 0-2, 6-8 and 12-14.
import { STATE, strideOf } from "../block";

export const CENTER: u64 = 7;
/** The top sample of every column. */
export const TOP_ROW: u64 = 0x041041041041;
export const ALL_SAMPLES: u64 = TOP_ROW * 15;
/** Shifted left by a sample's bit number, its four neighbours that come later in the scan. */
export const LATER_NEIGHBORS: u64 = 0b11100010;
/** Likewise, bits that take in the top of the next column and of no other. */
export const NEXT_COLUMN: u64 = 0b1111000;
const COLUMN: u64 = 63;
const GROUP_SPAN: u64 = 48;

export const GROUP_BYTES: usize = 40;

@unmanaged
export class Group {
  /** Windows, but without the columns to the left and right. */
  significant: u64;
  negative: u64;
  /** Masks: coded by this plane's significance pass; refined before; inside the block. */
  visited: u64;
  refined: u64;
  inside: u64;
}

/** Offsets into the scratch memory: the contexts, each sample's place from its group's first, and the groups. */
export const CONTEXTS: usize = STATE;
const PLACES: usize = STATE + 128;
const GROUPS: usize = STATE + 384;

/** The bytes from a group to the one below. One empty group lies between stripes, and a stripe of them at each end. @inline */
export function stripeBytes(width: i32): usize {
  return <usize>(((width + 7) >> 3) + 1) * GROUP_BYTES;
}

/** @inline */
export function firstGroup(scratch: usize, width: i32, y: i32): usize {
  return scratch + GROUPS + <usize>((y >> 2) + 1) * stripeBytes(width);
}

export function resetGroups(scratch: usize, width: i32, height: i32): void {
  memory.fill(scratch + GROUPS, 0, <usize>(((height + 3) >> 2) + 2) * stripeBytes(width));
  for (let y = 0; y < height; y += 4) {
    const rows = TOP_ROW * <u64>((1 << min(height - y, 4)) - 1);
    for (let x = 0, at = firstGroup(scratch, width, y); x < width; x += 8, at += GROUP_BYTES)
      changetype<Group>(at).inside = rows & (((<u64>1) << (6 * min(width - x, 8))) - 1);
  }
  for (let bit: usize = 0; bit < 48; bit++)
    store<usize>(scratch + (bit << 2), (bit % 6) * strideOf(width) + ((bit / 6) << 2), PLACES);
}

/** The bytes from a group's first sample to the one at `bit`. @inline */
export function placeOf(scratch: usize, bit: u64): usize {
  return load<usize>(scratch + ((<usize>bit) << 2), PLACES);
}

/** The whole window of the field at `field`. @inline */
function windowAt(field: usize): u64 {
  return (
    load<u64>(field) |
    (load<u64>(field - GROUP_BYTES) >> GROUP_SPAN) |
    ((load<u64>(field, GROUP_BYTES) & (COLUMN << 6)) << GROUP_SPAN)
  );
}

/** @inline */
export function significanceWindow(group: Group): u64 {
  return windowAt(changetype<usize>(group));
}

/** @inline */
export function signWindow(group: Group): u64 {
  return windowAt(changetype<usize>(group) + offsetof<Group>("negative"));
}

/** Stores a window's own samples, and shows its top and bottom rows to the groups above and below. @inline */
function publish(field: usize, window: u64, stripe: usize, causal: bool): void {
  const own = window & (ALL_SAMPLES << CENTER);
  store<u64>(field, load<u64>(field) | own);
  store<u64>(field + stripe, load<u64>(field + stripe) | ((own & (TOP_ROW << (CENTER + 3))) >> 4));
  if (!causal) store<u64>(field - stripe, load<u64>(field - stripe) | ((own & (TOP_ROW << CENTER)) << 4));
}

/** @inline */
export function storeWindows(group: Group, significant: u64, negative: u64, stripe: usize, causal: bool): void {
  publish(changetype<usize>(group), significant, stripe, causal);
  publish(changetype<usize>(group) + offsetof<Group>("negative"), negative, stripe, causal);
}

/** The mask of samples with a significant neighbour. It has stray bits outside ALL_SAMPLES. @inline */
export function withNeighbors(window: u64): u64 {
  const aboveOrBelow = window | (window >> 2);
  const column = aboveOrBelow | (window >> 1);
  return column | (aboveOrBelow >> 6) | (column >> 12);
}

/** The tops of the columns that the cleanup pass codes as a run: four samples to code, none with a neighbour. @inline */
export function runStarts(pending: u64, window: u64): u64 {
  const lonely = pending & ~withNeighbors(window);
  const pairs = lonely & (lonely >> 1);
  return pairs & (pairs >> 2) & TOP_ROW;
}
