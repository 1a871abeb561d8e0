// The encoder's steps on blocks that lie one after another, each `size` bytes in row order.
import { roundedQuotient, toByte } from "../core/numbers";
import { addBlock } from "./tally";

/** `count` blocks of `side` squared bytes. @record */
@unmanaged
export class BlockRun {
  address: usize;
  count: i32;
  side: i32;
}

/** Copies one row of `columns` blocks out of a plane. */
export function gatherRow(blocks: usize, source: usize, stride: i32, columns: i32, side: i32): void {
  for (let column = 0; column < columns; column++) {
    for (let y = 0; y < side; y++, blocks += side) {
      const row = source + y * stride + column * side;
      if (side == 2) store<u16>(blocks, load<u16>(row));
      else if (side == 4) store<u32>(blocks, load<u32>(row));
      else store<u64>(blocks, load<u64>(row));
    }
  }
}

/** The sum of `count` bytes, a multiple of 4 and at most 2^23. Even and odd bytes are added side by side. */
export function sumBytes(bytes: usize, count: i32): i32 {
  let sum = 0;
  for (let at = 0; at < count; at += 4) {
    const four = load<u32>(bytes + at);
    const pairs = (four & 0xff00ff) + ((four >> 8) & 0xff00ff);
    sum += (pairs & 0xffff) + (pairs >> 16);
  }
  return sum;
}

/** Each block's mean as an i8 level: the mean is 128 + level * step. */
export function meanLevels(levels: usize, blocks: usize, count: i32, size: i32, step: i32): void {
  for (let index = 0; index < count; index++)
    store<i8>(levels + index, roundedQuotient(sumBytes(blocks + index * size, size) - 128 * size, size * step));
}

/** A fixed scrambling of `counter`, as a number in [0, 1). @inline */
function scrambled(counter: u32): f64 {
  let bits = (counter ^ (counter >> 15)) * 0x2c1b3c6d;
  bits = (bits ^ (bits >> 12)) * 0x297a2d39;
  return <f64>(bits ^ (bits >> 15)) / 4294967296;
}

/** Reservoir sampling: each of `run`, and of the `offered` blocks before it, has the same chance to be among those `kept`. */
export function offerBlocks(kept: usize, capacity: i32, offered: f64, run: BlockRun): void {
  const size = <usize>(run.side * run.side);
  const end = run.address + <usize>run.count * size;
  let number = <i64>offered;
  for (let block = run.address; block < end; block += size, number++) {
    const place = number < capacity ? number : <i64>(scrambled(<u32>(number + 1)) * <f64>(number + 1));
    if (place >= capacity) continue;
    for (let at: usize = 0; at < size; at += 4) store<u32>(kept + <usize>place * size + at, load<u32>(block + at));
  }
}

/** What training needs to know of the blocks that chose one word. Errors are `size` times the squared error. @record */
@unmanaged
class Cell {
  count: f64;
  error: f64;
  worstError: f64;
  worstBlock: f64;
}

/** Fills the zeroed `cells`, and `sums`, which has `size` i32 for each word. */
export function tally(cells: usize, sums: usize, indices: usize, run: BlockRun, words: usize, means: i32): void {
  const blocks = run.address;
  const count = run.count;
  const size = run.side * run.side;
  for (let index = 0; index < count; index++) {
    const chosen = <i32>load<u16>(indices + 2 * index);
    const cellSums = sums + 4 * chosen * size;
    const block = blocks + index * size;
    const word = words + chosen * size;
    const both = addBlock(cellSums, block, word, size);
    const drift = <i32>(both >> 32);
    const error = <f64>(size * <i32>both - means * drift * drift);
    const cell = changetype<Cell>(cells + chosen * offsetof<Cell>());
    cell.count += 1;
    cell.error += error;
    if (error > cell.worstError) {
      cell.worstError = error;
      cell.worstBlock = index;
    }
  }
}

/**
 * Gives each block whose index is 0 the index `word` instead, if its squared error would be over `limit`.
 * That error is about the block's own mean with `means`, and otherwise about `base`.
 */
export function reviveBlocks(indices: usize, word: i32, run: BlockRun, base: i32, means: i32, limit: f64): void {
  const blocks = run.address;
  const count = run.count;
  const size = run.side * run.side;
  for (let index = 0; index < count; index++) {
    if (load<u16>(indices + 2 * index) != 0) continue;
    let sum = 0;
    let squares = 0;
    for (let at = 0; at < size; at++) {
      const difference = <i32>load<u8>(blocks + index * size + at) - base;
      sum += difference;
      squares += difference * difference;
    }
    if (<f64>(squares - (means * sum * sum) / size) > limit) store<u16>(indices + 2 * index, word);
  }
}

/** A block's base is `base`, or with a `step` its mean from `levels`. @record */
@unmanaged
export class Bases {
  base: i32;
  levels: usize;
  step: i32;
}

/**
 * What is left for the next stage, plus 128, of each block whose index is not 0. `words` are i16.
 * `residuals` may be the blocks themselves. Returns how many blocks go on.
 */
export function subtractWords(residuals: usize, run: BlockRun, indices: usize, words: usize, bases: Bases): i32 {
  const blocks = run.address;
  const count = run.count;
  const size = run.side * run.side;
  const base = bases.base;
  const levels = bases.levels;
  const step = bases.step;
  let kept = 0;
  for (let index = 0; index < count; index++) {
    const chosen = <i32>load<u16>(indices + 2 * index);
    if (chosen == 0) continue;
    const lift = 128 - (step ? 128 + <i32>load<i8>(levels + index) * step : base);
    const block = blocks + index * size;
    const word = words + 2 * chosen * size;
    const residual = residuals + kept++ * size;
    for (let at = 0; at < size; at++)
      store<u8>(residual + at, toByte(<i32>load<u8>(block + at) + lift - <i32>load<i16>(word + 2 * at)));
  }
  return kept;
}
