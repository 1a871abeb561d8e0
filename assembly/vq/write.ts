// Lists the values of a VQ plane as tokens for ans.ts: the codebooks, then the blocks a row at a time.
// Each function takes the address of the next token, and returns it.
import { putSigned, putValue } from "./ans";
import {
  firstContext,
  laterContext,
  meanContext,
  nextActivity,
  predict,
  predictSample,
  Stage,
  wordContext,
} from "./contexts";

/** `words` are `count` i16 samples, all multiples of `step`. They are left divided by it. */
export function listWords(tokens: usize, words: usize, count: i32, side: i32, step: i32, depth: i32): usize {
  let activity = 0;
  let last = 0;
  for (let at = 0; at < count; at++) {
    const sample = words + 2 * at;
    const steps = <i32>load<i16>(sample) / step;
    store<i16>(sample, steps);
    const change = steps - (depth ? 0 : predictSample(sample, at, side));
    tokens = putSigned(tokens, wordContext(activity), change);
    activity = nextActivity(activity, last);
    last = change;
  }
  return tokens;
}

/** One row of i8 `levels`. The row before them is that above, or zeros. */
export function listMeans(tokens: usize, levels: usize, columns: i32): usize {
  let left = <i32>load<i8>(levels - columns);
  let corner = left;
  let rise = 0;
  for (let column = 0; column < columns; column++) {
    const above = <i32>load<i8>(levels - columns + column);
    const level = <i32>load<i8>(levels + column);
    tokens = putSigned(tokens, meanContext(rise, above - corner), level - predict(left, above, corner));
    rise = left - corner;
    left = level;
    corner = above;
  }
  return tokens;
}

/** One row of indices, a stage at a time. `stages` is the first, or 0. */
export function listIndices(tokens: usize, stages: usize, columns: i32): usize {
  let previous: usize = 0;
  for (let address = stages; address; address = changetype<Stage>(address).next) {
    const stage = changetype<Stage>(address);
    stage.nextRow();
    const groups = stage.groups;
    const above = stage.above;
    memory.fill(groups, 0, columns);
    for (let column = 0; column < columns; column++) {
      if (previous && !load<u8>(previous + column)) continue;
      const neighbours = <i32>load<u8>(groups + column - 1) + load<u8>(above + column);
      const context = previous ? laterContext(neighbours, load<u8>(previous + column)) : firstContext(neighbours);
      tokens = putValue(tokens, stage.context + context, load<u16>(stage.indices), stage.alphabet);
      stage.indices += 2;
      store<u8>(groups + column, (load<u32>(tokens - 4) >> 16) & 15);
    }
    previous = groups;
  }
  return tokens;
}
