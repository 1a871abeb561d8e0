// The pairing test: for each range, the domain that leaves the least squared error; ties go to the first.
// Means are sent apart, so a range r is drawn as mean(r) + s * (d - mean(d)). With n samples, the covariance
// c = n * sum(r * d) - sum(r) * sum(d), the domain's spread v and the quantised scale s = k / SCALE_UNIT,
//   n * error = spread(r) - (2 / SCALE_UNIT) * gain,   gain = k * (c - k * v / (2 * SCALE_UNIT)).
// c is an exact i32 below 2^30. Each f32 step rounds once, so that all engines get the same bits.
import { blockBytes, MAX_SCALE, TERM_BYTES, Terms } from "./blocks";

/** A range's result: its gain (f32), 0 if no domain helps, and that domain's place (i32). */
export const BEST_BYTES = 8;

/** Of two blocks and their sums. @inline */
export function covariance(range: usize, rangeSum: i32, domain: usize, domainSum: i32, size: i32): f32 {
  let product = 0;
  for (let at = 0; at < size; at++) product += <i32>load<u8>(range + at) * <i32>load<u8>(domain + at);
  return <f32>(size * product - rangeSum * domainSum);
}

/** The best k within its bounds. @inline */
export function scaleFor(covariance: f32, domain: Terms): f32 {
  return min(max(nearest(covariance * domain.inverse), <f32>-MAX_SCALE), <f32>MAX_SCALE);
}

/** Tests `count` ranges against the domains from `from` up to `to`. */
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
  for (let index = 0; index < count; index++) {
    const range = ranges + index * blockBytes(size);
    const rangeSum = changetype<Terms>(rangeTerms + index * TERM_BYTES).sum;
    let bestGain: f32 = 0;
    let bestPlace = 0;
    for (let place = from; place < to; place++) {
      const terms = changetype<Terms>(domainTerms + place * TERM_BYTES);
      const shared = covariance(range, rangeSum, domains + place * blockBytes(size), terms.sum, size);
      const scale = scaleFor(shared, terms);
      const gain = scale * (shared - scale * terms.half);
      if (gain > bestGain) {
        bestGain = gain;
        bestPlace = place;
      }
    }
    store<f32>(best + index * BEST_BYTES, bestGain);
    store<i32>(best + index * BEST_BYTES, bestPlace, 4);
  }
}
