// The same contract as permute.reference.ts. A part's row is a straight walk through its node until it meets a border,
// so places are worked out once a run. Slanted walks go in blocks of columns, whose cache lines serve the next rows too.
import { kindOf, permutePart as permuteEach, placeOf, shearOf } from "./permute.reference";
import { P2, P3, Permutation, QA, QB, SHEAR_COLUMNS, UNTWIST, WORD } from "./program";

const BLOCK_COLUMNS = 128;

/** @inline */
function gather(run: usize, walk: usize, stride: i32, length: i32): void {
  const end = run + length * WORD;
  for (; run + 16 <= end; run += 16, walk += 4 * stride) {
    const two = v128.load32_lane(walk + stride, v128.load32_zero(walk), 1);
    v128.store(run, v128.load32_lane(walk + 3 * stride, v128.load32_lane(walk + 2 * stride, two, 2), 3));
  }
  for (; run < end; run += WORD, walk += stride) store<u32>(run, load<u32>(walk));
}

/** @inline */
function scatter(run: usize, walk: usize, stride: i32, length: i32): void {
  const end = run + length * WORD;
  for (; run + 16 <= end; run += 16, walk += 4 * stride) {
    store<u32>(walk, load<u32>(run));
    store<u32>(walk + stride, load<u32>(run, 4));
    store<u32>(walk + 2 * stride, load<u32>(run, 8));
    store<u32>(walk + 3 * stride, load<u32>(run, 12));
  }
  for (; run < end; run += WORD, walk += stride) store<u32>(walk, load<u32>(run));
}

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
  if (kind === UNTWIST) {
    permuteEach(instruction, whole, part, node, e, from, to);
    return;
  }
  const rows = instruction.rows;
  const columns = instruction.columns;
  const width = instruction.partColumns;
  const shear = shearOf(instruction, node);
  const down = kind === QA || kind === P3 ? -1 : kind === QB || kind === P2 ? 1 : kind === SHEAR_COLUMNS ? shear : 0;
  const right = kind === P2 || kind === P3 ? 2 : 1;
  const stride = (down * columns + right) * WORD;
  const block = down === 0 ? width : BLOCK_COLUMNS;
  for (let left = 0; left < width; left += block) {
    const end = min(width, left + block);
    for (let i = from; i < to; i++) {
      for (let j = left; j < end;) {
        const found = placeOf(kind, rows, columns, shear, e, i, j);
        const row = <i32>(found >> 32);
        const column = <i32>found;
        let length = min(end - j, columns - column);
        if (<u32>(row + down * (length - 1)) >= <u32>rows) length = (down > 0 ? rows - 1 - row : row) / abs(down) + 1;
        const walk = whole + (row * columns + column) * WORD;
        const run = part + (i * width + j) * WORD;
        if (down === 0) memory.copy(instruction.inverse ? walk : run, instruction.inverse ? run : walk, length * WORD);
        else if (instruction.inverse) scatter(run, walk, stride, length);
        else gather(run, walk, stride, length);
        j += length;
      }
    }
  }
}
