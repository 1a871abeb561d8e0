// Counts a picture's colours in a hash table with linear probing. A slot is a colour and a count, which is 0 while it is empty.
import { FAINTEST_ALPHA, placeColor, pointAt } from "./space";

export const SLOT_BYTES = 8;
const COUNT = 4;
const GOLDEN_RATIO: u32 = 0x9e3779b1;

/** A table of 2^`slotBits` slots, which is at least twice `most`. @record */
@unmanaged
export class Census {
  table: usize;
  slotBits: i32;
  /** The most colours that it takes. */
  most: i32;
  /** The low bits of each channel to leave out, so that a picture of many colours fits. */
  droppedBits: i32;
}

/** @inline */
function slotOf(table: usize, slotBits: i32, color: u32): usize {
  const mask = ((<u32>1) << slotBits) - 1;
  let index = (color * GOLDEN_RATIO) >> (32 - slotBits);
  while (load<u32>(table + index * SLOT_BYTES, COUNT) != 0 && load<u32>(table + index * SLOT_BYTES) != color)
    index = (index + 1) & mask;
  return table + index * SLOT_BYTES;
}

/** The middle of the colours that share its high bits. Clear and opaque stay as they are. @inline */
function coarsened(color: u32, droppedBits: i32): u32 {
  const low = (((<u32>1) << droppedBits) - 1) * 0x01010101;
  const middle = (color & ~low) | ((low + 0x01010101) >> 1);
  const alpha = color >> 24;
  return alpha <= FAINTEST_ALPHA
    ? 0
    : (middle & 0xffffff) | (alpha == 255 ? 0xff000000 : max(middle >> 24, FAINTEST_ALPHA + 1) << 24);
}

/** Adds `count` pixels to a table that has `known` colours. Returns how many it then has, or -1 if that is too many. */
export function countColors(census: Census, known: i32, pixels: usize, count: i32): i32 {
  const table = census.table;
  const slotBits = census.slotBits;
  const droppedBits = census.droppedBits;
  for (const end = pixels + <usize>count * 4; pixels < end;) {
    const pixel = load<u32>(pixels);
    let run: u32 = 0;
    for (; pixels < end && load<u32>(pixels) == pixel; pixels += 4) run++;
    const color = droppedBits > 0 ? coarsened(pixel, droppedBits) : pixel;
    const slot = slotOf(table, slotBits, color);
    const before = load<u32>(slot, COUNT);
    if (before == 0 && ++known > census.most) return -1;
    store<u32>(slot, color);
    store<u32>(slot, before + run, COUNT);
  }
  return known;
}

/** Writes the colours of the table as words. */
export function listColors(census: Census, colors: usize): void {
  for (let slot = census.table; slot < census.table + ((<usize>SLOT_BYTES) << census.slotBits); slot += SLOT_BYTES) {
    if (load<u32>(slot, COUNT) == 0) continue;
    store<u32>(colors, load<u32>(slot));
    colors += 4;
  }
}

/** Writes the colours that are not clear as points, and returns their number. */
export function toPoints(census: Census, points: usize): i32 {
  let count = 0;
  for (let slot = census.table; slot < census.table + ((<usize>SLOT_BYTES) << census.slotBits); slot += SLOT_BYTES) {
    if (load<u32>(slot, COUNT) == 0 || load<u32>(slot) >> 24 <= FAINTEST_ALPHA) continue;
    const point = pointAt(points, count++);
    placeColor(changetype<usize>(point), load<u32>(slot));
    point.weight = <f32>load<u32>(slot, COUNT);
    point.nearest = 0;
  }
  return count;
}

const PALETTE_SLOT_BITS = 10;
const PALETTE_TABLE = memory.data(SLOT_BYTES << PALETTE_SLOT_BITS);

/** Writes each pixel's place among up to 256 `colors`. Returns false if one is not among them. */
export function lookUpColors(indices: usize, pixels: usize, count: i32, colors: usize, colorCount: i32): bool {
  memory.fill(PALETTE_TABLE, 0, SLOT_BYTES << PALETTE_SLOT_BITS);
  for (let index = colorCount - 1; index >= 0; index--) {
    const color = load<u32>(colors + <usize>index * 4);
    const slot = slotOf(PALETTE_TABLE, PALETTE_SLOT_BITS, color);
    store<u32>(slot, color);
    store<u32>(slot, index + 1, COUNT);
  }
  for (let at: usize = 0; at < <usize>count; at++) {
    const place = load<u32>(slotOf(PALETTE_TABLE, PALETTE_SLOT_BITS, load<u32>(pixels + at * 4)), COUNT);
    if (place == 0) return false;
    store<u8>(indices + at, place - 1);
  }
  return true;
}
