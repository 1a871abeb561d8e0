// The same bytes. Filtering takes 16 bytes a turn. Unfiltering depends on the pixel before, so it takes one pixel a turn,
// and may read and write 15 bytes past a row.
import { AVERAGE, filterRow as filterTail, NONE, PAETH, SUB, UP } from "./filter.reference";

/** @inline */
function distance(a: v128, b: v128): v128 {
  return v128.or(i8x16.sub_sat_u(a, b), i8x16.sub_sat_u(b, a));
}

/** In bytes: where left and up lie on the same side of the corner, the corner cannot win, so its distance is moot. @inline */
function paeth(left: v128, up: v128, corner: v128): v128 {
  const fromLeft = distance(up, corner);
  const fromUp = distance(left, corner);
  const isSameSide = i8x16.eq(i8x16.ge_u(up, corner), i8x16.ge_u(left, corner));
  const fromCorner = v128.or(distance(fromLeft, fromUp), isSameSide);
  const nearest = i8x16.min_u(fromUp, fromCorner);
  return v128.bitselect(left, v128.bitselect(up, corner, i8x16.eq(nearest, fromUp)), i8x16.le_u(fromLeft, nearest));
}

/** @inline */
function predict(filter: i32, left: v128, up: v128, corner: v128): v128 {
  if (filter == PAETH) return paeth(left, up, corner);
  if (filter == AVERAGE) return i8x16.sub(i8x16.avgr_u(left, up), v128.and(v128.xor(left, up), i8x16.splat(1)));
  return filter == SUB ? left : filter == UP ? up : i8x16.splat(0);
}

/** @inline */
function unfilterWith(filter: i32, row: usize, filtered: usize, above: usize, bytes: i32, step: usize): void {
  let left = i8x16.splat(0);
  let corner = left;
  for (let at: usize = 0; at < <usize>bytes; at += filter == UP ? 16 : step) {
    const up = v128.load(above + at);
    left = i8x16.add(v128.load(filtered + at), predict(filter, left, up, corner));
    v128.store(row + at, left);
    corner = up;
  }
}

export function unfilterRow(row: usize, filtered: usize, above: usize, bytes: i32, step: usize, filter: i32): void {
  if (filter == NONE) memory.copy(row, filtered, bytes);
  else if (filter == SUB) unfilterWith(SUB, row, filtered, above, bytes, step);
  else if (filter == UP) unfilterWith(UP, row, filtered, above, bytes, step);
  else if (filter == AVERAGE) unfilterWith(AVERAGE, row, filtered, above, bytes, step);
  else unfilterWith(PAETH, row, filtered, above, bytes, step);
}

export function filterRow(filtered: usize, row: usize, above: usize, bytes: i32, step: usize, filter: i32): u32 {
  const end = <usize>(bytes & ~15);
  let costs = i32x4.splat(0);
  for (let at: usize = 0; at < end; at += 16) {
    const guess = predict(filter, v128.load(row + at - step), v128.load(above + at), v128.load(above + at - step));
    const residual = i8x16.sub(v128.load(row + at), guess);
    v128.store(filtered + at, residual);
    costs = i32x4.add(costs, i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(i8x16.abs(residual))));
  }
  const cost =
    i32x4.extract_lane(costs, 0) +
    i32x4.extract_lane(costs, 1) +
    i32x4.extract_lane(costs, 2) +
    i32x4.extract_lane(costs, 3);
  return <u32>cost + filterTail(filtered + end, row + end, above + end, bytes & 15, step, filter);
}
