// The best map found so far for each range of one size in one tile, in row order.
import { blockBytes, isometryStart, isometryStep, SCALE_UNIT, TERM_BYTES, Terms } from "./blocks";
import { BEST_BYTES, covariance, scaleFor } from "./pair.reference";

/** Zeroed, it says that no domain helps. */
@unmanaged
export class Match {
  /** The domain's number times 8, plus the isometry that turns it into the range. */
  domain: i32;
  /** The squared error that the map saves, as an f32 whose lowest byte is replaced by the scale. */
  packed: i32;

  /** @inline */
  get saving(): f32 {
    return reinterpret<f32>(this.packed & ~255);
  }

  /** @inline */
  get scale(): i32 {
    return <i8>this.packed;
  }
}
export const MATCH_BYTES = 8;

/** Where an isometry of a 4x4 block takes sample `at` from. @inline */
function sourceOf(isometry: i32, at: i32): i32 {
  const across = (at & 3) * isometryStep(isometry, 1, 4);
  return isometryStart(isometry, 4, 1, 4) + across + (at >> 2) * isometryStep(isometry ^ 4, 1, 4);
}

/** The isometry of a domain that matches a range, given isometries of both that match. Sample 1 tells all 8 apart. */
function isometryBetween(ofRange: i32, ofDomain: i32): i32 {
  let isometry = 0;
  while (sourceOf(isometry, sourceOf(ofRange, 1)) != sourceOf(ofDomain, 1)) isometry++;
  return isometry;
}

/** What `gatherBlocks` took and made. @record */
@unmanaged
export class Gathered {
  ids: usize;
  samples: usize;
  terms: usize;
  count: i32;
  side: i32;
}

/** Keeps the results of a pairing test that beat the ranges' matches. */
export function keepMatches(matches: usize, best: usize, ranges: Gathered, domains: Gathered): void {
  const size = ranges.side * ranges.side;
  for (let index = 0; index < ranges.count; index++) {
    const rangeId = load<i32>(ranges.ids + 4 * index);
    const match = changetype<Match>(matches + (rangeId >>> 3) * MATCH_BYTES);
    const saving = reinterpret<i32>((load<f32>(best + index * BEST_BYTES) * 2) / <f32>(SCALE_UNIT * size)) & ~255;
    const place = load<u32>(best + index * BEST_BYTES, 4);
    if (saving <= (match.packed & ~255) || place >= <u32>domains.count) continue;
    const terms = changetype<Terms>(domains.terms + place * TERM_BYTES);
    const rangeSum = changetype<Terms>(ranges.terms + index * TERM_BYTES).sum;
    const bytes = blockBytes(size);
    const shared = covariance(
      ranges.samples + index * bytes,
      rangeSum,
      domains.samples + place * bytes,
      terms.sum,
      size,
    );
    const domainId = load<i32>(domains.ids + 4 * place);
    match.domain = (domainId & ~7) | isometryBetween(rangeId & 7, domainId & 7);
    match.packed = saving | (<i32>scaleFor(shared, terms) & 255);
  }
}
