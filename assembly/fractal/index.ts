// Fractal coding: the search, the bitstream and the decoder's iteration.
import { blockBytes, TERM_BYTES } from "./blocks";
import { BEST_BYTES, pair } from "./pair";

export { averageRow, gatherBlocks, MAX_SCALE, SCALE_UNIT, TERM_BYTES } from "./blocks";
export { classify, KEYS } from "./classify";
export { applyMaps, drawMeans, finishRow, softenEdges } from "./draw";
export { keepMatches } from "./matches";
export { BEST_BYTES } from "./pair";
export { readRootRow } from "./read";
export { EDGE_BYTES, TILE_FLAG_BYTES, TILE_MODELS } from "./tile";
export { writeRootRow } from "./write";

/** `count` ranges of `size` samples, in runs of `runLength`. @record */
@unmanaged
class Runs {
  count: i32;
  runLength: i32;
  size: i32;
}

/** Each run has a window: two i32, its first domain and the one after its last. */
export function pairRuns(
  best: usize,
  ranges: usize,
  rangeTerms: usize,
  domains: usize,
  domainTerms: usize,
  windows: usize,
  runs: Runs,
): void {
  const count = runs.count;
  const runLength = runs.runLength;
  const size = runs.size;
  for (let first = 0; first < count; first += runLength, windows += 8) {
    const results = best + first * BEST_BYTES;
    const run = ranges + first * blockBytes(size);
    const terms = rangeTerms + first * TERM_BYTES;
    const length = min(runLength, count - first);
    const from = load<i32>(windows);
    const to = load<i32>(windows, 4);
    pair(results, run, terms, length, domains, domainTerms, from, to, size);
  }
}
