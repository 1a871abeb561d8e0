// The HT refinement passes (T.814 clauses 7.4 and 7.5), which add one bit-plane to the scratch samples as raw bits.
import { CAUSAL, SAMPLES, STREAMS, strideOf } from "../block";
import { bitsAt, unstuffBackwards, unstuffForwards } from "./stuffing";

/** The most that a pass can read: two bits for each of 4096 samples, with their stuffing. */
const PASS_BYTES = 1280;

/** @inline */
function addressOf(samples: usize, width: i32, x: i32, y: i32): usize {
  return samples + <usize>y * strideOf(width) + <usize>(x << 2);
}

/** MagRef: one more bit of every significant sample. */
function refineMagnitudes(samples: usize, width: i32, height: i32, plane: i32, flat: usize): void {
  let position: u32 = 0;
  for (let top = 0; top < height; top += 4) {
    for (let x = 0; x < width; x++) {
      for (let y = top; y < min(top + 4, height); y++) {
        const at = addressOf(samples, width, x, y);
        if (load<u32>(at)) store<u32>(at, load<u32>(at) + ((2 * (<u32>bitsAt(flat, position++) & 1) - 1) << plane));
      }
    }
  }
}

/** Looks no further down than the row before `bottom`. */
function hasNeighbor(samples: usize, width: i32, bottom: i32, x: i32, y: i32): bool {
  for (let row = max(y - 1, 0); row < min(y + 2, bottom); row++) {
    for (let column = max(x - 1, 0); column < min(x + 2, width); column++)
      if (load<u32>(addressOf(samples, width, column, row))) return true;
  }
  return false;
}

/** SigProp: in groups of 4 x 4, a bit for each insignificant sample with a neighbour, then the new samples' signs. */
function propagateSignificance(samples: usize, width: i32, height: i32, plane: i32, causal: bool, flat: usize): void {
  let position: u32 = 0;
  for (let top = 0; top < height; top += 4) {
    const bottom = causal ? min(top + 4, height) : height;
    for (let left = 0; left < width; left += 4) {
      let found = 0;
      for (let index = 0; index < 16; index++) {
        const x = left + (index >> 2);
        const y = top + (index & 3);
        if (x >= width || y >= height || load<u32>(addressOf(samples, width, x, y))) continue;
        if (!hasNeighbor(samples, width, bottom, x, y) || !(bitsAt(flat, position++) & 1)) continue;
        store<u32>(addressOf(samples, width, x, y), 3 << plane);
        found |= 1 << index;
      }
      for (; found; found &= found - 1) {
        const at = addressOf(samples, width, left + (ctz(found) >> 2), top + (ctz(found) & 3));
        store<u32>(at, load<u32>(at) | ((<u32>bitsAt(flat, position++)) << 31));
      }
    }
  }
}

/** `passes` is 1 for SigProp alone and 2 with MagRef, which goes first here so that it sees only the cleanup's samples. */
export function decodeRefinement(
  data: usize,
  length: i32,
  passes: i32,
  width: i32,
  height: i32,
  plane: i32,
  style: i32,
  scratch: usize,
): void {
  const flat = scratch + STREAMS;
  if (passes > 1) {
    unstuffBackwards(data + length - 1, length, 0, flat, PASS_BYTES);
    refineMagnitudes(scratch + SAMPLES, width, height, plane, flat);
  }
  unstuffForwards(data, min(length, PASS_BYTES), flat, 0, PASS_BYTES);
  propagateSignificance(scratch + SAMPLES, width, height, plane, (style & CAUSAL) != 0, flat);
}
