// Quick measures of how well bytes will deflate.

export function countNonzero(bytes: usize, count: i32): i32 {
  const LOW_BITS: u64 = 0x7f7f7f7f7f7f7f7f;
  let nonzero: u64 = 0;
  for (const end = bytes + <usize>(count & ~7); bytes < end; bytes += 8) {
    const word = load<u64>(bytes);
    nonzero += popcnt((((word & LOW_BITS) + LOW_BITS) | word) & ~LOW_BITS);
  }
  return <i32>nonzero;
}

const WINDOW_BYTES: usize = 32768;
const HASH_BITS = 12;
/** The last place of each hash of four bytes, as an offset. */
const PLACES = memory.data(sizeof<u32>() << HASH_BITS);
const LITERAL_COUNTS = memory.data(256 * sizeof<u32>());
const GOLDEN_RATIO: u32 = 0x9e3779b1;
/** A match's length and distance codes, without the distance's extra bits. */
const MATCH_BITS = 9;
const MAX_MATCH: usize = 256;

/** About the bits that deflate takes: a greedy parse with one candidate a place, and the entropy of its literals. */
export function estimateDeflate(bytes: usize, count: i32): f64 {
  memory.fill(PLACES, 0, sizeof<u32>() << HASH_BITS);
  memory.fill(LITERAL_COUNTS, 0, 256 * sizeof<u32>());
  let bits: f64 = 0;
  let literals: f64 = 0;
  for (let at: usize = 1; at + 8 < <usize>count;) {
    const word = load<u32>(bytes + at);
    const slot = PLACES + <usize>((word * GOLDEN_RATIO) >> (32 - HASH_BITS)) * sizeof<u32>();
    const distance = at - <usize>load<u32>(slot);
    store<u32>(slot, at);
    if (distance > WINDOW_BYTES || load<u32>(bytes + at - distance) != word) {
      const counter = LITERAL_COUNTS + <usize>(word & 255) * sizeof<u32>();
      store<u32>(counter, load<u32>(counter) + 1);
      literals++;
      at++;
      continue;
    }
    const end = min(at + MAX_MATCH, <usize>count - 8);
    let difference: u64 = 0;
    for (; at < end && difference == 0; at += <usize>(ctz(difference) >> 3))
      difference = load<u64>(bytes + at) ^ load<u64>(bytes + at - distance);
    bits += MATCH_BITS + 31 - <i32>clz(distance);
  }
  for (let value: usize = 0; value < 256; value++) {
    const times = <f64>load<u32>(LITERAL_COUNTS + value * sizeof<u32>());
    if (times > 0) bits += times * Math.log2(literals / times);
  }
  return bits;
}
