// A separable filter that keeps, halves or doubles the size. It serves as Reduce, Expand, wavelet instruction, ladder instruction,
// padding and shift. Each target row is filtered down into a line, which is continued past its ends and filtered across.
import { mix, unzip, zip } from "./filter";
import { Axis, DOWN, Filter, MAX_TAPS, modulo, TAP_BITS, UP, WORD } from "./program";

/** The terms of the weighted sum in hand. Nothing stays in them from one row to the next. */
const ROWS = memory.data((MAX_TAPS + 1) * WORD, 16);
const WEIGHTS = memory.data((MAX_TAPS + 1) * WORD, 16);

/** Fills `line` for target row `y`. A twisted array is done in halves, since some rows have theirs swapped. */
function filterDown<T>(instruction: Filter, line: usize, source: usize, y: i32): void {
  const axis = instruction.down;
  const width = instruction.across.sourceLength;
  const height = axis.sourceLength;
  const first = axis.start(y);
  const taps = axis.taps(axis.rate === UP ? y & 1 : 0);
  const twists = instruction.twisted !== 0 && (first < 0 || first + axis.tapCount > height);
  const length = twists ? width >> 1 : width;
  for (let left = 0; left < width; left += length) {
    for (let k = 0; k < axis.tapCount; k++) {
      const column = twists && modulo(first + k, 2 * height) >= height ? length - left : left;
      store<usize>(ROWS + k * WORD, source + (axis.inside(first + k) * width + column) * WORD);
    }
    mix<T>(line + left * WORD, ROWS, taps, axis.tapCount, 0, length, TAP_BITS);
  }
}

function continueLine(axis: Axis, line: usize, end: i32): void {
  for (let x = axis.origin; x < 0; x++) store<u32>(line + x * WORD, load<u32>(line + axis.inside(x) * WORD));
  for (let x = axis.sourceLength; x < end; x++) store<u32>(line + x * WORD, load<u32>(line + axis.inside(x) * WORD));
}

/** Lists the terms whose sum is the line filtered across, and returns their number. */
function termsAcross<T>(axis: Axis, line: usize, even: usize, odd: usize): i32 {
  const first = line + axis.origin * WORD;
  const count = axis.tapCount;
  if (axis.rate === DOWN) {
    const pairs = axis.targetLength + (count >> 1);
    unzip(even, odd, first, pairs);
  }
  for (let k = 0; k < count; k++) {
    store<usize>(ROWS + k * WORD, axis.rate === DOWN ? (k & 1 ? odd : even) + (k >> 1) * WORD : first + k * WORD);
    store<u32>(WEIGHTS + k * WORD, load<u32>(axis.taps(0) + k * WORD));
  }
  if (axis.rate !== UP) return count;

  const half = axis.targetLength >> 1;
  mix<T>(even, ROWS, axis.taps(0), count, 0, half, 0);
  mix<T>(odd, ROWS, axis.taps(1), count, 0, half, 0);
  zip(line, even, odd, half);
  store<usize>(ROWS, line);
  store<T>(WEIGHTS, <T>1);
  return 1;
}

/** The addresses that an instruction works on. @record */
@unmanaged
export class Regions {
  target: usize;
  source: usize;
  other: usize;
  /** For a filter: three lines of `lineBytes`, each with room for the source, the target, the origin and 32 more samples. */
  scratch: usize;
  lineBytes: i32;
}

/** Rows `from` up to `to`, counted through all the instruction's arrays. */
export function filterRows<T>(instruction: Filter, regions: Regions, from: i32, to: i32): void {
  const target = regions.target;
  const source = regions.source;
  const other = regions.other;
  const scratch = regions.scratch;
  const lineBytes = regions.lineBytes;
  const across = instruction.across;
  const width = across.targetLength;
  const line = scratch + ((max(0, -across.origin) + 3) & ~3) * WORD;
  const end = across.start(width - 1) + across.tapCount;
  for (let row = from; row < to; row++) {
    const start = (row / instruction.down.targetLength) * instruction.pitch;
    const y = row % instruction.down.targetLength;
    filterDown<T>(instruction, line, source + (instruction.sourceStart + start) * WORD, y);
    continueLine(across, line, end);
    const count = termsAcross<T>(across, line, scratch + lineBytes, scratch + 2 * lineBytes);
    const at = start + y * width;
    store<usize>(ROWS + count * WORD, other + (instruction.otherStart + at) * WORD);
    store<i32>(WEIGHTS + count * WORD, instruction.keep);
    mix<T>(
      target + (instruction.targetStart + at) * WORD,
      ROWS,
      WEIGHTS,
      count + <i32>(instruction.keep !== 0),
      0,
      width,
      TAP_BITS,
    );
  }
}
