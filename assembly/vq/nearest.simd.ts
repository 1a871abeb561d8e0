// The same contract as nearest.reference.ts, for 16 blocks at a time. A block's samples are stored as
// 2 * (means * sum(block) - size * sample), within ±32640, so that a score is the bias plus one dot product.
import { addProducts, LANES, laneSample, PAIR_BYTES, widen } from "../core/block-lanes";
import { SearchShape, TERM_BYTES } from "./nearest.reference";

const MAX_SIZE = 64;
const BLOCKS = memory.data(2 * MAX_SIZE * LANES, 16);
/** Words are widened this many samples at a time, which is usually all of them. */
const WIDE_SAMPLES = 16384;
const WIDE_WORDS = memory.data(2 * WIDE_SAMPLES + 16, 16);
const BEST = memory.data(4 * LANES, 16);

function loadBlocks(blocks: usize, count: i32, size: i32, means: bool): void {
  for (let lane = 0; lane < count; lane++) {
    const block = blocks + lane * size;
    let sum = 0;
    if (means) for (let at = 0; at < size; at++) sum += load<u8>(block + at);
    for (let at = 0; at < size; at += 2) {
      const pair = <i32>load<u8>(block + at) | ((<i32>load<u8>(block + at, 1)) << 16);
      const first = 2 * (sum - size * (pair & 0xffff));
      store<i32>(laneSample(BLOCKS, lane, at), (first & 0xffff) | ((2 * (sum - size * (pair >> 16))) << 16));
    }
  }
}

/** Indices only rise, so the larger of the two is the later winner. @inline */
function winner(best: v128, bestScore: v128, score: v128, candidate: v128): v128 {
  return i32x4.max_s(best, v128.and(i32x4.gt_s(bestScore, score), candidate));
}

/** Leaves each lane's nearest word in BEST. If all words fit WIDE_WORDS, they are there already. */
function searchLanes(size: i32, words: usize, terms: usize, wordCount: i32): void {
  let scoreA = i32x4.splat(i32.MAX_VALUE);
  let scoreB = scoreA;
  let scoreC = scoreA;
  let scoreD = scoreA;
  memory.fill(BEST, 0, 4 * LANES);
  const wideCount = WIDE_SAMPLES / size;
  const lanesEnd = BLOCKS + (size >> 1) * PAIR_BYTES;
  for (let start = 0; start < wordCount; start += wideCount) {
    const end = min(start + wideCount, wordCount);
    if (wordCount > wideCount) widen(WIDE_WORDS, words + start * size, (end - start) * size);
    let word = WIDE_WORDS;
    for (let candidate = start; candidate < end; candidate++) {
      let a = v128.load32_splat(terms + candidate * TERM_BYTES);
      let b = a;
      let c = a;
      let d = a;
      let lanes = BLOCKS;
      do {
        const first = v128.load32_splat(word);
        const second = v128.load32_splat(word, 4);
        a = addProducts(a, lanes, 0, first, second);
        b = addProducts(b, lanes, 16, first, second);
        c = addProducts(c, lanes, 32, first, second);
        d = addProducts(d, lanes, 48, first, second);
        word += 8;
        lanes += 2 * PAIR_BYTES;
      } while (lanes < lanesEnd);
      const index = i32x4.splat(candidate);
      v128.store(BEST, winner(v128.load(BEST), scoreA, a, index));
      v128.store(BEST, winner(v128.load(BEST, 16), scoreB, b, index), 16);
      v128.store(BEST, winner(v128.load(BEST, 32), scoreC, c, index), 32);
      v128.store(BEST, winner(v128.load(BEST, 48), scoreD, d, index), 48);
      scoreA = i32x4.min_s(scoreA, a);
      scoreB = i32x4.min_s(scoreB, b);
      scoreC = i32x4.min_s(scoreC, c);
      scoreD = i32x4.min_s(scoreD, d);
    }
  }
}

export function nearest(indices: usize, blocks: usize, words: usize, terms: usize, shape: SearchShape): void {
  const count = shape.count;
  const size = shape.size;
  const wordCount = shape.wordCount;
  if (wordCount * size <= WIDE_SAMPLES) widen(WIDE_WORDS, words, wordCount * size);
  for (let first = 0; first < count; first += LANES) {
    const used = min(LANES, count - first);
    loadBlocks(blocks + first * size, used, size, shape.means);
    searchLanes(size, words, terms, wordCount);
    for (let lane = 0; lane < used; lane++) store<u16>(indices + 2 * (first + lane), load<i32>(BEST + 4 * lane));
  }
}
