// The nearest codeword of each block, by squared error; ties go to the lowest index.
// Blocks and words are `size` bytes each (4, 16 or 64). With `means` set, both count without their own mean.
// Leaving out what is the same for all words, `size` times the error is
//   bias - 2 * size * sum(block * word) + 2 * means * sum(block) * sum(word)
// where a word's `terms` are two i32: the bias, size * sum(word^2) - means * sum(word)^2 plus any price for its index,
// and 2 * means * sum(word). Prices are below 2^30, so a score fits an i32.
export const TERM_BYTES = 8;

/** How many blocks and words there are. @record */
@unmanaged
export class SearchShape {
  count: i32;
  size: i32;
  wordCount: i32;
  means: bool;
}

export function nearest(indices: usize, blocks: usize, words: usize, terms: usize, shape: SearchShape): void {
  const count = shape.count;
  const size = shape.size;
  const wordCount = shape.wordCount;
  for (let index = 0; index < count; index++) {
    const block = blocks + index * size;
    let sum = 0;
    for (let at = 0; at < size; at++) sum += load<u8>(block + at);
    let bestScore = i32.MAX_VALUE;
    let best = 0;
    for (let candidate = 0; candidate < wordCount; candidate++) {
      const word = words + candidate * size;
      const term = terms + candidate * TERM_BYTES;
      let product = 0;
      for (let at = 0; at < size; at++) product += <i32>load<u8>(block + at) * <i32>load<u8>(word + at);
      const score = load<i32>(term) + sum * load<i32>(term, 4) - 2 * size * product;
      if (score < bestScore) {
        bestScore = score;
        best = candidate;
      }
    }
    store<u16>(indices + 2 * index, best);
  }
}
