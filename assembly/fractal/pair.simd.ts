// The same contract as pair.reference.ts, for 16 ranges at a time. A scale is quantised only where the gain of an
// unquantised one would beat the best so far, which is seldom.
import { addProducts, LANES, laneSample, PAIR_BYTES } from "../core/block-lanes";
import { blockBytes, MAX_SCALE, TERM_BYTES, Terms } from "./blocks";
import { BEST_BYTES } from "./pair.reference";

const MAX_SIZE = 256;
const RANGES = memory.data(2 * MAX_SIZE * LANES, 16);
const SUMS = memory.data(4 * LANES, 16);
const GAINS = memory.data(4 * LANES, 16);
const PLACES = memory.data(4 * LANES, 16);

function loadRanges(ranges: usize, terms: usize, count: i32, size: i32): void {
  for (let lane = 0; lane < LANES; lane++) {
    const index = min(lane, count - 1);
    const range = ranges + index * blockBytes(size);
    for (let at = 0; at < size; at++) store<i16>(laneSample(RANGES, lane, at), load<u8>(range + at));
    store<i32>(SUMS + 4 * lane, changetype<Terms>(terms + index * TERM_BYTES).sum);
    store<f32>(GAINS + 4 * lane, 0);
    store<i32>(PLACES + 4 * lane, 0);
  }
}

/** Of the four ranges at `offset`. @inline */
function covariances(products: v128, offset: usize, sizeBits: i32, domainSum: v128): v128 {
  return f32x4.convert_i32x4_s(
    i32x4.sub(i32x4.shl(products, sizeBits), i32x4.mul(v128.load(SUMS + offset), domainSum)),
  );
}

/** The lanes whose best this domain might beat. @inline */
function promising(shared: v128, offset: usize, ceiling: v128): v128 {
  return f32x4.lt(v128.load(GAINS + offset), f32x4.mul(f32x4.mul(shared, shared), ceiling));
}

/** The full formula. @inline */
function keepBetter(shared: v128, offset: usize, terms: Terms, place: i32, limit: v128): void {
  const free = f32x4.nearest(f32x4.mul(shared, f32x4.splat(terms.inverse)));
  const scale = f32x4.pmin(f32x4.pmax(free, f32x4.neg(limit)), limit);
  const gain = f32x4.mul(scale, f32x4.sub(shared, f32x4.mul(scale, f32x4.splat(terms.half))));
  const known = v128.load(GAINS + offset);
  const better = f32x4.lt(known, gain);
  v128.store(GAINS + offset, f32x4.pmax(known, gain));
  v128.store(PLACES + offset, v128.bitselect(i32x4.splat(place), v128.load(PLACES + offset), better));
}

function searchLanes(domains: usize, domainTerms: usize, from: i32, to: i32, size: i32): void {
  const sizeBits = ctz(size);
  const lanesEnd = RANGES + (size >> 1) * PAIR_BYTES;
  for (let place = from; place < to; place++) {
    let a = i32x4.splat(0);
    let b = a;
    let c = a;
    let d = a;
    let domain = domains + place * blockBytes(size);
    let lanes = RANGES;
    do {
      const four = v128.load8x8_u(domain);
      const first = v128.shuffle<i32>(four, four, 0, 0, 0, 0);
      const second = v128.shuffle<i32>(four, four, 1, 1, 1, 1);
      a = addProducts(a, lanes, 0, first, second);
      b = addProducts(b, lanes, 16, first, second);
      c = addProducts(c, lanes, 32, first, second);
      d = addProducts(d, lanes, 48, first, second);
      domain += 4;
      lanes += 2 * PAIR_BYTES;
    } while (lanes < lanesEnd);
    const terms = changetype<Terms>(domainTerms + place * TERM_BYTES);
    const sum = i32x4.splat(terms.sum);
    const ceiling = f32x4.splat(terms.ceiling);
    a = covariances(a, 0, sizeBits, sum);
    b = covariances(b, 16, sizeBits, sum);
    c = covariances(c, 32, sizeBits, sum);
    d = covariances(d, 48, sizeBits, sum);
    const early = v128.or(promising(a, 0, ceiling), promising(b, 16, ceiling));
    if (!v128.any_true(v128.or(early, v128.or(promising(c, 32, ceiling), promising(d, 48, ceiling))))) continue;
    const limit = f32x4.splat(<f32>MAX_SCALE);
    keepBetter(a, 0, terms, place, limit);
    keepBetter(b, 16, terms, place, limit);
    keepBetter(c, 32, terms, place, limit);
    keepBetter(d, 48, terms, place, limit);
  }
}

export function pair(
  best: usize,
  ranges: usize,
  rangeTerms: usize,
  count: i32,
  domains: usize,
  domainTerms: usize,
  from: i32,
  to: i32,
  size: i32,
): void {
  for (let first = 0; first < count; first += LANES) {
    const used = min(LANES, count - first);
    loadRanges(ranges + first * blockBytes(size), rangeTerms + first * TERM_BYTES, used, size);
    searchLanes(domains, domainTerms, from, to, size);
    for (let lane = 0; lane < used; lane++) {
      store<f32>(best + (first + lane) * BEST_BYTES, load<f32>(GAINS + 4 * lane));
      store<i32>(best + (first + lane) * BEST_BYTES, load<i32>(PLACES + 4 * lane), 4);
    }
  }
}
