// Reads a VQ plane. Each pass over a row is one small loop that keeps the ANS state in registers, and a list of the
// blocks that go on spares it any branch on a value that it has just decoded.
// A value takes at most 20 bits, so the stream must be followed by room for one row's values.
import { within } from "../core/numbers";
import { bitsAt, entryOf, signedAfter, stateAfter, valueAfter } from "./ans";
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
import { addWord, paintRow, startBlock } from "./paint";

/** Where the reading of a plane stands. @record */
@unmanaged
class Reader {
  /** In bits. */
  position: u32;
  state: u32;
  stream: usize;
  tables: usize;
  side: i32;
  columns: i32;
  /** The first stage, or 0. */
  stages: usize;
  /** Each block's base is `base` plus its level times `step`. With a step of 0 there are no levels. */
  step: i32;
  base: i32;
  /** Zeroed, for each column: its i8 level, an i32 in the list of blocks that go on, and its block as i16. */
  levels: usize;
  alive: usize;
  sums: usize;
}

/** Reads `count` i16 samples, held to ±255. It stops once it passes `limit` bits. */
export function readWords(address: usize, words: usize, count: i32, step: i32, depth: i32, limit: u32): void {
  const reader = changetype<Reader>(address);
  const side = reader.side;
  const most = 255 / step;
  let position = reader.position;
  let state = reader.state;
  let activity = 0;
  let change = 0;
  for (let at = 0; at < count && position <= limit; at++) {
    const entry = entryOf(reader.tables, wordContext(activity), state);
    const bits = bitsAt(reader.stream, position);
    position += entry.length;
    state = stateAfter(entry, bits);
    activity = nextActivity(activity, change);
    change = signedAfter(entry, bits);
    const sample = words + 2 * at;
    store<i16>(sample, within(change + (depth ? 0 : predictSample(sample, at, side)), -most, most));
  }
  reader.position = position;
  reader.state = state;
  for (let at = 0; at < count; at++) store<i16>(words + 2 * at, load<i16>(words + 2 * at) * step);
}

function readLevels(reader: Reader): void {
  let position = reader.position;
  let state = reader.state;
  let left = <i32>load<i8>(reader.levels);
  let corner = left;
  let rise = 0;
  for (let level = reader.levels, end = level + reader.columns; level < end; level++) {
    const above = <i32>load<i8>(level);
    const entry = entryOf(reader.tables, meanContext(rise, above - corner), state);
    rise = left - corner;
    const bits = bitsAt(reader.stream, position);
    position += entry.length;
    state = stateAfter(entry, bits);
    left = <i8>(predict(left, above, corner) + signedAfter(entry, bits));
    corner = above;
    store<i8>(level, left);
  }
  reader.position = position;
  reader.state = state;
}

/** An index past the end means the last word. @inline */
function wordAt(stage: Stage, index: i32, size: i32): usize {
  return stage.words + 2 * size * min(index, stage.length);
}

/** Starts each block as its base plus its first word. Returns the end of the list of those that go on. @inline */
function readFirstStage(reader: Reader, stage: Stage, size: i32): usize {
  stage.nextRow();
  const tables = stage.tables;
  const groups = stage.groups;
  const above = stage.above;
  let position = reader.position;
  let state = reader.state;
  let alive = reader.alive;
  for (let column = 0, group = 0; column < reader.columns; column++) {
    const entry = entryOf(tables, firstContext(group + load<u8>(above + column)), state);
    const bits = bitsAt(reader.stream, position);
    position += entry.length;
    state = stateAfter(entry, bits);
    group = entry.symbol;
    const word = wordAt(stage, valueAfter(entry, bits, stage.alphabet), size);
    store<u8>(groups + column, group);
    store<i32>(alive, column);
    alive += ((group + 15) >> 4) << 2;
    startColumn(reader, column, word, size);
  }
  reader.position = position;
  reader.state = state;
  return alive;
}

/** Sets a block to its base plus `word`. @inline */
function startColumn(reader: Reader, column: i32, word: usize, size: i32): void {
  const base = reader.base + <i32>load<i8>(reader.levels + column) * reader.step;
  startBlock(reader.sums + 2 * size * column, word, size, base);
}

/** Adds a word to each block in the list up to `end`. Returns the end of the list of those that go on. @inline */
function readLaterStage(reader: Reader, stage: Stage, previous: usize, end: usize, size: i32): usize {
  stage.nextRow();
  const tables = stage.tables;
  const groups = stage.groups;
  const above = stage.above;
  memory.fill(groups, 0, reader.columns);
  let position = reader.position;
  let state = reader.state;
  let alive = reader.alive;
  for (let item = alive; item < end; item += 4) {
    const column = load<i32>(item);
    const neighbours = <i32>load<u8>(groups + column - 1) + load<u8>(above + column);
    const entry = entryOf(tables, laterContext(neighbours, load<u8>(previous + column)), state);
    const bits = bitsAt(reader.stream, position);
    position += entry.length;
    state = stateAfter(entry, bits);
    const group = <i32>entry.symbol;
    const word = wordAt(stage, valueAfter(entry, bits, stage.alphabet), size);
    store<u8>(groups + column, group);
    store<i32>(alive, column);
    alive += ((group + 15) >> 4) << 2;
    addWord(reader.sums + 2 * size * column, word, size);
  }
  reader.position = position;
  reader.state = state;
  return alive;
}

/** All stages of a row. @inline */
function readStages(reader: Reader, size: i32): void {
  let stage = changetype<Stage>(reader.stages);
  let end = readFirstStage(reader, stage, size);
  for (; stage.next; stage = changetype<Stage>(stage.next))
    end = readLaterStage(reader, changetype<Stage>(stage.next), stage.groups, end, size);
}

/** The usual size, compiled with it as a constant. */
function readStagesOf16(reader: Reader): void {
  readStages(reader, 16);
}

/** The word of a plane that has no stages. */
const ZEROS = memory.data(2 * 64, 16);

/** Decodes and draws the next row of blocks. Returns the position in bits. */
export function readRow(address: usize, target: usize, stride: i32): i32 {
  const reader = changetype<Reader>(address);
  const size = reader.side * reader.side;
  if (reader.step) readLevels(reader);
  if (!reader.stages) for (let column = 0; column < reader.columns; column++) startColumn(reader, column, ZEROS, size);
  else if (size == 16) readStagesOf16(reader);
  else readStages(reader, size);
  paintRow(target, stride, reader.sums, reader.columns, reader.side);
  return reader.position;
}
