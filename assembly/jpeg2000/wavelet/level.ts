// One level of the two-dimensional transform, row by row. A ring holds the few rows that vertical lifting still needs,
// and the four subbands are buffers of some rows each, which the caller empties or fills whenever a call stops early.
// Rows 2n and 2n + 1 of the picture make "pair" n, which is row n of each subband.
import { analyzeRow, liftRow, liftRows53, liftRows97, synthesizeRow, unliftRows53 } from "./lift";
import { K, mirror, stepCount } from "./steps";

const RING_ROWS = 6;
/** The two subbands of a row, as bits of `empty`. */
const LOW = 1;
const HIGH = 2;

/** Coordinates are small and not negative; only their parity matters. @record */
@unmanaged
class LevelState {
  x0: i32;
  y0: i32;
  x1: i32;
  y1: i32;
  reversible: bool;
  /** RING_ROWS rows and a spare one. */
  ring: usize;
  ringStride: usize;
  /** The next picture row to take or give. */
  row: i32;
  /** The next pair to write to or read from the subbands. */
  pair: i32 = 0;
  /** The subband buffers hold the pairs below this. */
  pairEnd: i32 = 0;
  bandStride: usize;
  /** For each subband, where its first sample of pair 0 would lie. */
  ll: usize = 0;
  hl: usize = 0;
  lh: usize = 0;
  hh: usize = 0;
  /** In synthesis, a bit for each of those whose buffer stands for zeros, and is not read. Never for LL. */
  empty: i32 = 0;

  /** @inline */
  ringRow(y: i32): usize {
    return this.ring + <usize>(y % RING_ROWS) * this.ringStride;
  }
}

/** Does all the vertical steps that row `newest` makes possible: the first on the row above it, and so on upwards. */
function liftColumns(level: LevelState, newest: i32, undo: bool): void {
  const reversible = level.reversible;
  const steps = stepCount(reversible);
  const width = level.x1 - level.x0;
  if (level.y1 - level.y0 == 1) return;
  if (newest < level.y1 && newest - steps > level.y0) {
    liftInterior(level, newest, undo);
    return;
  }
  for (let done = 0; done < steps; done++) {
    const y = newest - 1 - done;
    if (y < level.y0 || y >= level.y1) continue;
    const above = level.ringRow(mirror(y - 1, level.y0, level.y1));
    const below = level.ringRow(mirror(y + 1, level.y0, level.y1));
    const step = undo ? steps - 1 - done : done;
    liftRow(level.ringRow(y), above, below, width, step, reversible, undo);
  }
}

/** Away from the edges the steps share one sweep. */
function liftInterior(level: LevelState, newest: i32, undo: bool): void {
  const width = level.x1 - level.x0;
  const r0 = level.ringRow(newest);
  const r1 = level.ringRow(newest - 1);
  const r2 = level.ringRow(newest - 2);
  const r3 = level.ringRow(newest - 3);
  if (level.reversible) {
    if (undo) unliftRows53(r0, r1, r2, r3, width);
    else liftRows53(r0, r1, r2, r3, width);
    return;
  }
  const r4 = level.ringRow(newest - 4);
  const r5 = level.ringRow(newest - 5);
  liftRows97(r0, r1, r2, r3, r4, r5, width, undo);
}

/** The 9/7 analysis gain of a coordinate. A lone sample is not filtered, but doubled if its coordinate is odd. @inline */
function gainOf(position: i32, length: i32): f32 {
  if (length == 1) return position & 1 ? 2 : 1;
  return position & 1 ? K : 1 / K;
}

/** The 5/3 form of that doubling. */
function shiftRow(row: usize, count: i32, undo: bool): void {
  for (let at = row; at < row + <usize>(count << 2); at += 4)
    store<i32>(at, undo ? load<i32>(at) >> 1 : load<i32>(at) << 1);
}

/** Moves row `y` between the ring and its two subbands, with the gains of both directions. */
function transformRow(level: LevelState, y: i32, undo: bool): void {
  if (y < level.y0 || y >= level.y1) return;
  const x0 = level.x0;
  const x1 = level.x1;
  const reversible = level.reversible;
  const row = level.ringRow(y);
  const spare = level.ring + <usize>RING_ROWS * level.ringStride;
  const empty = (level.empty >> (2 * (y & 1))) & (LOW | HIGH);
  if (empty == (LOW | HIGH)) {
    memory.fill(row, 0, (x1 - x0) << 2);
    return;
  }
  if (empty) memory.fill(spare, 0, ((x1 - x0 + 1) >> 1) << 2);
  const low = empty & LOW ? spare : (y & 1 ? level.lh : level.ll) + <usize>(y >> 1) * level.bandStride;
  const high = empty & HIGH ? spare : (y & 1 ? level.hh : level.hl) + <usize>(y >> 1) * level.bandStride;
  const rowGain = gainOf(y, level.y1 - level.y0);
  const lowGain = rowGain * gainOf(0, x1 - x0);
  const highGain = rowGain * gainOf(1, x1 - x0);
  const doubled = reversible && rowGain == 2;
  if (doubled && !undo) shiftRow(row, x1 - x0, false);
  if (x1 - x0 == 1) {
    const band = x0 & 1 ? high : low;
    const gain = x0 & 1 ? highGain : lowGain;
    if (reversible && undo) store<i32>(row, load<i32>(band) >> (x0 & 1));
    else if (reversible) store<i32>(band, load<i32>(row) << (x0 & 1));
    else if (undo) store<f32>(row, load<f32>(band) / gain);
    else store<f32>(band, load<f32>(row) * gain);
  } else if (undo) {
    synthesizeRow(row, low, high, x0, x1, reversible, 1 / lowGain, 1 / highGain);
  } else analyzeRow(row, low, high, x0, x1, reversible, lowGain, highGain, spare);
  if (doubled && undo) shiftRow(row, x1 - x0, true);
}

/** Takes up to `count` rows and returns how many. It stops early once it has filled the subband buffers. */
export function analyze(state: usize, source: usize, stride: usize, count: i32): i32 {
  const level = changetype<LevelState>(state);
  const steps = stepCount(level.reversible);
  let taken = 0;
  while (level.pair < level.pairEnd) {
    // Past the last row this goes on counting, which drains the ring.
    const y = level.row;
    if (y < level.y1) {
      if (taken == count) break;
      memory.copy(level.ringRow(y), source + <usize>taken * stride, (level.x1 - level.x0) << 2);
      taken++;
    }
    level.row++;
    if (y & 1) continue;
    liftColumns(level, y, false);
    if (y - steps < 2 * level.pair) continue;
    transformRow(level, y - steps, false);
    transformRow(level, y - steps + 1, false);
    level.pair++;
  }
  return taken;
}

/** Gives up to `count` rows and returns how many. It stops early once it has used up the subband buffers. */
export function synthesize(state: usize, target: usize, stride: usize, count: i32): i32 {
  const level = changetype<LevelState>(state);
  const steps = stepCount(level.reversible);
  let given = 0;
  while (given < count) {
    const even = 2 * level.pair;
    if (level.row <= even - steps) {
      memory.copy(target + <usize>given * stride, level.ringRow(level.row++), (level.x1 - level.x0) << 2);
      given++;
      continue;
    }
    if (even < level.y1 && level.pair >= level.pairEnd) break;
    transformRow(level, even, true);
    transformRow(level, even + 1, true);
    liftColumns(level, even + 1, true);
    level.pair++;
  }
  return given;
}
