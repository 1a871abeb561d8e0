// The same values, a row a vector. Blocks at the picture's edge are left to the reference.
import { transpose, zipHigh, zipLow } from "../jpeg/vectors";
import {
  COST_KNEE,
  COST_SLOPE,
  COST_TAIL,
  loadBlock as loadEdge,
  MATRIX_BITS,
  MAX_COSTED,
  ROW_BYTES,
  SAMPLE_BITS,
  storeBlock as storeEdge,
} from "./block.reference";

/** Undoes the centring, and rounds. */
const LEVEL_BIAS = (128 << SAMPLE_BITS) + (1 << (SAMPLE_BITS - 1));

export function loadBlock(block: usize, source: usize, stride: usize, columns: i32, rows: i32): void {
  if (columns < 8) {
    loadEdge(block, source, stride, columns, rows);
    return;
  }
  for (let y = 0; y < 8; y++) {
    const samples = v128.load8x8_u(source + <usize>min(y, rows - 1) * stride);
    v128.store(block + <usize>y * ROW_BYTES, i16x8.shl(i16x8.sub(samples, i16x8.splat(128)), SAMPLE_BITS));
  }
}

export function storeBlock(target: usize, stride: usize, block: usize, columns: i32, rows: i32): void {
  if (columns < 8) {
    storeEdge(target, stride, block, columns, rows);
    return;
  }
  const bias = i16x8.splat(<i16>LEVEL_BIAS);
  for (let y = 0; y < rows; y++, target += stride, block += ROW_BYTES) {
    const levels = i16x8.shr_s(i16x8.add_sat_s(v128.load(block), bias), SAMPLE_BITS);
    v128.store64_lane(target, i8x16.narrow_i16x8_u(levels, levels), 0);
  }
}

/** Four columns of one output row, from the zips of source rows 0-1, 2-3, 4-5 and 6-7. @inline */
function weighted(weights: usize, a: v128, b: v128, c: v128, d: v128): v128 {
  const top = i32x4.add(
    i32x4.dot_i16x8_s(a, v128.load32_splat(weights)),
    i32x4.dot_i16x8_s(b, v128.load32_splat(weights, 4)),
  );
  const bottom = i32x4.add(
    i32x4.dot_i16x8_s(c, v128.load32_splat(weights, 8)),
    i32x4.dot_i16x8_s(d, v128.load32_splat(weights, 12)),
  );
  return i32x4.shr_s(i32x4.add(i32x4.add(top, bottom), i32x4.splat(1 << (MATRIX_BITS - 1))), MATRIX_BITS);
}

export function multiplyRows(target: usize, source: usize, stride: usize, matrix: usize): void {
  const low01 = zipLow(v128.load(source), v128.load(source + stride));
  const high01 = zipHigh(v128.load(source), v128.load(source + stride));
  const low23 = zipLow(v128.load(source + 2 * stride), v128.load(source + 3 * stride));
  const high23 = zipHigh(v128.load(source + 2 * stride), v128.load(source + 3 * stride));
  const low45 = zipLow(v128.load(source + 4 * stride), v128.load(source + 5 * stride));
  const high45 = zipHigh(v128.load(source + 4 * stride), v128.load(source + 5 * stride));
  const low67 = zipLow(v128.load(source + 6 * stride), v128.load(source + 7 * stride));
  const high67 = zipHigh(v128.load(source + 6 * stride), v128.load(source + 7 * stride));
  const end = matrix + 8 * ROW_BYTES;
  do {
    const left = weighted(matrix, low01, low23, low45, low67);
    v128.store(target, i16x8.narrow_i32x4_s(left, weighted(matrix, high01, high23, high45, high67)));
    target += stride;
    matrix += ROW_BYTES;
  } while (matrix < end);
}

export function transposeBlock(block: usize): void {
  transpose(block);
}

export function costOf(block: usize, factor: i32, first: i32): i32 {
  let counted = i16x8.ge_s(i16x8(0, 1, 1, 1, 1, 1, 1, 1), i16x8.splat(<i16>first));
  let sums = i16x8.splat(0);
  const end = block + 8 * ROW_BYTES;
  do {
    const size = i16x8.min_u(i16x8.abs(v128.and(v128.load(block), counted)), i16x8.splat(<i16>(MAX_COSTED * 4)));
    const y = i16x8.min_s(
      i16x8.q15mulr_sat_s(i16x8.shl(size, 2), i16x8.splat(<i16>factor)),
      i16x8.splat(<i16>MAX_COSTED),
    );
    const small = i16x8.min_s(y, i16x8.splat(64));
    const steep = i16x8.add(i16x8.mul(y, i16x8.splat(<i16>COST_SLOPE)), i16x8.splat(<i16>COST_KNEE));
    const flat = i16x8.add(i16x8.shr_u(y, 1), i16x8.splat(<i16>COST_TAIL));
    sums = i16x8.add(sums, i16x8.min_s(i16x8.mul(small, small), i16x8.min_s(steep, flat)));
    counted = i16x8.splat(-1);
    block += ROW_BYTES;
  } while (block < end);
  const fours = i32x4.extadd_pairwise_i16x8_u(sums);
  const pairs = i32x4.add(fours, v128.shuffle<u32>(fours, fours, 2, 3, 0, 1));
  return i32x4.extract_lane(pairs, 0) + i32x4.extract_lane(pairs, 1);
}
