// PNG's row filters. Each byte is stored less a prediction from the pixel to its left, the one above, and the one above
// left. Every row is preceded by 8 zero bytes, which serve as the pixels left of the first.

export const NONE = 0;
export const SUB = 1;
export const UP = 2;
export const AVERAGE = 3;
export const PAETH = 4;

/** @inline */
function predict(filter: i32, row: usize, above: usize, step: usize): i32 {
  const left = <i32>load<u8>(row - step);
  const up = <i32>load<u8>(above);
  if (filter == NONE) return 0;
  if (filter == SUB) return left;
  if (filter == UP) return up;
  if (filter == AVERAGE) return (left + up) >> 1;
  const corner = <i32>load<u8>(above - step);
  const fromLeft = abs(up - corner);
  const fromUp = abs(left - corner);
  const fromCorner = abs(left + up - 2 * corner);
  return select(left, select(up, corner, fromUp <= fromCorner), fromLeft <= min(fromUp, fromCorner));
}

/** `step` is the bytes of a pixel, 1 to 8. */
export function unfilterRow(row: usize, filtered: usize, above: usize, bytes: i32, step: usize, filter: i32): void {
  for (let at: usize = 0; at < <usize>bytes; at++)
    store<u8>(row + at, <i32>load<u8>(filtered + at) + predict(filter, row + at, above + at, step));
}

/** Returns the sum of the filtered bytes' magnitudes, by which filters are usually chosen. */
export function filterRow(filtered: usize, row: usize, above: usize, bytes: i32, step: usize, filter: i32): u32 {
  let cost: u32 = 0;
  for (let at: usize = 0; at < <usize>bytes; at++) {
    store<u8>(filtered + at, <i32>load<u8>(row + at) - predict(filter, row + at, above + at, step));
    cost += abs(<i32>load<i8>(filtered + at));
  }
  return cost;
}
