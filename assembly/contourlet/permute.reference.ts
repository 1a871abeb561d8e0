// The resampling of the directional filter bank: each sample of a part comes from one place in its node.
import { modulo, P0, P1, P2, P3, Permutation, QA, QB, SHEAR_ROWS, UNTWIST, WORD } from "./program";

/** The kind that `node` takes. @inline */
export function kindOf(instruction: Permutation, node: i32): i32 {
  return instruction.kind === P0 || instruction.kind === P2 ? instruction.kind + (node & 1) : instruction.kind;
}

/** How far the leaf `node` is sheared. @inline */
export function shearOf(instruction: Permutation, node: i32): i32 {
  return (node & ~1) + 1 - (instruction.count >> 1);
}

/** @inline */
function place(row: i32, column: i32): u64 {
  return ((<u64>row) << 32) | <u64>column;
}

/** Where sample [i, j] of part `e` lies in its node: the row in the high half, and the column in the low. @inline */
export function placeOf(kind: i32, rows: i32, columns: i32, shear: i32, e: i32, i: i32, j: i32): u64 {
  if (kind === QA) {
    const column = modulo(i + j + e, columns);
    return place(modulo(2 * i + e - column, rows), column);
  }
  if (kind === QB) {
    const row = modulo(i + j + e, rows);
    return place(row, modulo(2 * j + e - row, columns));
  }
  if (kind === P0) return place(2 * i + e, modulo(j + i + e, columns));
  if (kind === P1) return place(2 * i + e, modulo(j - i, columns));
  if (kind === P2) return place(modulo(i + j + e, rows), 2 * j + e);
  if (kind === P3) return place(modulo(i - j, rows), 2 * j + e);
  if (kind === UNTWIST) {
    const row = modulo(i + (j >> 1), rows);
    return place(row, modulo(j - row, columns));
  }
  if (kind === SHEAR_ROWS) return place(i, modulo(j + shear * i, columns));
  return place(modulo(i + shear * j, rows), j);
}

/** Moves rows `from` up to `to` of `part`, which is part `e` of `whole`, the array of `node`. */
export function permutePart(
  instruction: Permutation,
  whole: usize,
  part: usize,
  node: i32,
  e: i32,
  from: i32,
  to: i32,
): void {
  const kind = kindOf(instruction, node);
  const shear = shearOf(instruction, node);
  for (let i = from; i < to; i++) {
    for (let j = 0; j < instruction.partColumns; j++) {
      const found = placeOf(kind, instruction.rows, instruction.columns, shear, e, i, j);
      const there = whole + (<i32>(found >> 32) * instruction.columns + <i32>found) * WORD;
      const here = part + (i * instruction.partColumns + j) * WORD;
      if (instruction.inverse) store<u32>(there, load<u32>(here));
      else store<u32>(here, load<u32>(there));
    }
  }
}
