// The alpha plane of a .bwv file (docs/bwv.md). Samples become levels from 0 to `top`, which is 255 for exact alpha.
// A row that repeats the one above costs one bit. In any other, each level is predicted from its neighbours.
import { bitLength, within } from "../core/numbers";
import { RangeDecoder, RangeEncoder } from "../core/range-coder";
import { modelAt } from "../core/symbol-model";

export const ALPHA_MODELS = 10;

/** What the rows of one plane share. @record */
@unmanaged
export class AlphaCoding {
  coder: usize;
  models: usize;
  /** An adaptive bit. */
  repeats: usize;
  /** Two rows of levels, even and odd, each after a zero byte. */
  rows: usize;
  width: i32;
  top: i32;
}

/** Row `y` of the levels. Row -1 is zeros. @inline */
function levelRow(rows: usize, width: i32, y: i32): usize {
  return rows + (y & 1) * (width + 1) + 1;
}

/** The plane through the three neighbours, held between the left and the upper one. @inline */
function predict(row: usize, above: usize): i32 {
  const left = <i32>load<u8>(row - 1);
  const up = <i32>load<u8>(above);
  return within(left + up - <i32>load<u8>(above - 1), min(left, up), max(left, up));
}

/** Chosen by how much the neighbours differ. @inline */
function modelFor(models: usize, row: usize, above: usize): usize {
  const corner = <i32>load<u8>(above - 1);
  return modelAt(models, bitLength(abs(<i32>load<u8>(row - 1) - corner) + abs(<i32>load<u8>(above) - corner)));
}

export function writeAlphaRow(coding: AlphaCoding, samples: usize, y: i32): void {
  const models = coding.models;
  const repeats = coding.repeats;
  const rows = coding.rows;
  const width = coding.width;
  const top = coding.top;
  const encoder = changetype<RangeEncoder>(coding.coder);
  const row = levelRow(rows, width, y);
  const above = levelRow(rows, width, y - 1);
  for (let x = 0; x < width; x++) store<u8>(row + x, (<i32>load<u8>(samples + x) * top + 127) / 255);
  const isRepeat = memory.compare(row, above, width) == 0;
  encoder.bit(repeats, isRepeat);
  if (isRepeat) return;
  for (let x = 0; x < width; x++)
    encoder.signed(modelFor(models, row + x, above + x), <i32>load<u8>(row + x) - predict(row + x, above + x));
}

export function readAlphaRow(coding: AlphaCoding, samples: usize, y: i32): void {
  const models = coding.models;
  const repeats = coding.repeats;
  const rows = coding.rows;
  const width = coding.width;
  const top = coding.top;
  const decoder = changetype<RangeDecoder>(coding.coder);
  const row = levelRow(rows, width, y);
  const above = levelRow(rows, width, y - 1);
  if (decoder.bit(repeats)) memory.copy(row, above, width);
  else {
    for (let x = 0; x < width; x++) {
      const change = decoder.signed(modelFor(models, row + x, above + x));
      store<u8>(row + x, within(predict(row + x, above + x) + change, 0, top));
    }
  }
  if (top == 255) memory.copy(samples, row, width);
  else for (let x = 0; x < width; x++) store<u8>(samples + x, (<i32>load<u8>(row + x) * 255 + (top >> 1)) / top);
}
