// The contract of samples.reference.ts, with the four samples of a quad in four lanes, for bounds up to MAX_BOUND.
// WebAssembly cannot shift lanes by different amounts, so each lane picks its bytes and is multiplied into place.
import { evens, floatExponents, following, hoisted, odds, preceding } from "../vectors";
import { columnOf, mostForPairs, readPairs, storeQuad } from "./samples.pairs.simd";
import { MAX_BITS } from "./samples.reference";

/** A lane has 32 bits, of which up to 7 come before the sample's. */
const MAX_BOUND: u32 = 25;

// biome-ignore format: a vector to a line
const VECTORS = memory.data<u32>([
  0x10, 0x20, 0x40, 0x80, // Each sample's bit of rho.
  0x00000000, 0x04040404, 0x08080808, 0x0c0c0c0c, // Copies each lane's low byte to its others.
  0x03020100, 0x03020100, 0x03020100, 0x03020100,
  0x18100800, 0x18100800, 0x18100800, 0x18100800,
  0x08040201, 0x80402010, 0, 0, // 2^n.
  0x20408000, 0x02040810, 1, 0, // 2^(8 - n), and 0 for 0.
  1, 1, 1, 1,
  0x07, 0x07, 0x07, 0x07,
], 16);

/** For each mask of four lanes, the bytes that move those lanes to the front. */
const PACKINGS = memory.data(16 * 16, 16);
for (let mask = 0; mask < 16; mask++) {
  let at = PACKINGS + <usize>(mask << 4);
  for (let rest = mask; rest; rest &= rest - 1, at += 4) store<u32>(at, 0x03020100 + 0x04040404 * ctz(rest));
}

const LARGEST_BOUNDS = memory.data(16, 16);

/** All ones in the lanes whose bit is set. @inline */
function isSet(lanes: v128, bits: v128): v128 {
  return i32x4.eq(v128.and(lanes, bits), bits);
}

/**
 * Lists the quads that have samples, so that the loop over those has no branch to guess: 16 bits of the quad, its bound in
 * the next 7 and its number above that. Returns the end of the list, and fills LARGEST_BOUNDS.
 */
function listQuads(quads: usize, count: i32, above: usize, list: usize): usize {
  const one = hoisted(1);
  const bias = hoisted(127);
  const rhoBits = hoisted(0xf0);
  const quadBits = hoisted(0xffff);
  const fourOn = hoisted(4 << 23);
  const zero = hoisted(0);
  const end = quads + <usize>(count << 2);
  let numbers = i32x4(0, 1 << 23, 2 << 23, 3 << 23);
  let before = zero;
  let largest = zero;
  do {
    const left = evens(v128.load(above), v128.load(above, 16));
    const right = odds(v128.load(above), v128.load(above, 16));
    const around = v128.or(
      v128.or(left, right),
      v128.or(preceding(before, right), following(left, v128.load(above, 32))),
    );
    before = right;
    v128.store(above, zero);
    v128.store(above, zero, 16);

    const quad = v128.load(quads);
    const rho = v128.and(quad, rhoBits);
    const isSingle = i32x4.eq(v128.and(rho, i32x4.sub(rho, one)), zero);
    const predicted = i32x4.max_s(v128.andnot(i32x4.sub(floatExponents(around), bias), isSingle), one);
    const bound = i32x4.add(i32x4.shr_u(quad, 16), predicted);
    largest = i32x4.max_s(largest, bound);
    const busy = i32x4.bitmask(i32x4.gt_s(rho, zero));
    const entries = v128.or(v128.or(v128.and(quad, quadBits), i32x4.shl(bound, 16)), numbers);
    v128.store(list, i8x16.swizzle(entries, v128.load(busy << 4, PACKINGS)));
    list += <usize>(popcnt(busy) << 2);
    numbers = i32x4.add(numbers, fourOn);
    above += 32;
    quads += 16;
  } while (quads < end);
  v128.store(LARGEST_BOUNDS, largest);
  return list;
}

/** Of the row that was listed last. @inline */
function hasBoundAbove(limit: i32): bool {
  return v128.any_true(i32x4.gt_s(v128.load(LARGEST_BOUNDS), i32x4.splat(limit)));
}

/** Also returns -1 for a bound above MAX_BOUND. */
export function readSamples(
  quads: usize,
  count: i32,
  above: usize,
  flat: usize,
  position: u32,
  target: usize,
  stride: usize,
  plane: i32,
  list: usize,
): i32 {
  const end = listQuads(quads, count, above, list);
  if (hasBoundAbove(min(MAX_BOUND, MAX_BITS - plane))) return -1;
  if (end == list) return position;
  if (!hasBoundAbove(mostForPairs(plane))) return readPairs(list, end, above, flat, position, target, stride, plane);
  const sampleBits = v128.load(VECTORS);
  const spread = v128.load(VECTORS, 16);
  const byteNumbers = v128.load(VECTORS, 32);
  const byteBits = v128.load(VECTORS, 48);
  const powers = v128.load(VECTORS, 64);
  const reversedPowers = v128.load(VECTORS, 80);
  const one = v128.load(VECTORS, 96);
  const seven = v128.load(VECTORS, 112);
  do {
    const column = columnOf(list);
    const flags = v128.load32_splat(list);
    const bounds = i32x4.shr_u(i32x4.shl(flags, 9), 25);
    const present = isSet(flags, sampleBits);
    const counts = v128.and(i32x4.add(bounds, isSet(i32x4.shr_u(flags, 8), sampleBits)), present);
    const pairs = i32x4.add(counts, i64x2.shl(counts, 32));
    const ends = i32x4.add(pairs, i32x4.shuffle(i64x2.shr_u(pairs, 32), pairs, 1, 1, 5, 5));
    const starts = i32x4.add(i32x4.sub(ends, counts), i32x4.splat(position & 7));
    const picks = i8x16.add(i8x16.swizzle(i32x4.shr_u(starts, 3), spread), byteNumbers);
    const bytes = i8x16.swizzle(v128.load(flat + (position >> 3)), picks);
    position += i32x4.extract_lane(ends, 3);
    const factors = i8x16.swizzle(reversedPowers, i32x4.add(v128.and(starts, seven), one));
    const bits = i32x4.shr_u(i32x4.mul(bytes, factors), 7);
    const top = i8x16.swizzle(powers, i8x16.sub(i8x16.swizzle(counts, spread), byteBits));
    const value = v128.or(v128.and(bits, i32x4.sub(top, one)), v128.and(top, isSet(i32x4.shr_u(flags, 4), sampleBits)));

    const odd = v128.or(value, one);
    const sample = v128.and(
      v128.or(i32x4.shl(i32x4.add(i32x4.add(odd, one), one), plane), i32x4.shl(value, 31)),
      present,
    );
    storeQuad(target + column, stride, sample);
    const exponents = v128.and(odd, present);
    v128.store64_lane(above + column, v128.shuffle<i32>(exponents, exponents, 1, 3, 1, 3), 0);
    list += 4;
  } while (list < end);
  return position;
}
