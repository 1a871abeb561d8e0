// Dot products of 16 blocks with one other, for the SIMD searches. Each block has a 32-bit lane to itself, so a search
// keeps its best match lane by lane and never adds across a vector.
// The blocks are laid out as i16 pairs: samples 0 and 1 of all 16 blocks (64 bytes), then samples 2 and 3, and so on.
export const LANES = 16;
export const PAIR_BYTES = 4 * LANES;

/** Where `sample` of the block in `lane` goes. @inline */
export function laneSample(lanes: usize, lane: i32, sample: i32): usize {
  return lanes + <usize>((sample >> 1) * PAIR_BYTES + 4 * lane + 2 * (sample & 1));
}

/** Adds to `sums` the products of four samples of four blocks, at `lanes + offset`, with two pairs. @inline */
export function addProducts(sums: v128, lanes: usize, offset: usize, first: v128, second: v128): v128 {
  const early = i32x4.dot_i16x8_s(v128.load(lanes + offset), first);
  return i32x4.add(sums, i32x4.add(early, i32x4.dot_i16x8_s(v128.load(lanes + offset, PAIR_BYTES), second)));
}

/** Widens `count` bytes, rounded up to a multiple of 8, to i16. @inline */
export function widen(target: usize, source: usize, count: i32): void {
  for (let at = 0; at < count; at += 8) v128.store(target + 2 * at, v128.load8x8_u(source + at));
}
