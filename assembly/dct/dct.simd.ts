// The same values, four columns a vector. Rows are done as the columns of the transposed block.
import { fillMatrix, K1, K2, K3, K4, K5, K6, K7, ROW_BYTES } from "./basis";

const MATRIX = memory.data(64 * sizeof<f32>());
const COLUMNS = memory.data(64 * sizeof<f32>(), 16);
const TURNED = memory.data(64 * sizeof<f32>(), 16);

/** @inline */
function transposeQuarter(target: usize, targetStride: usize, source: usize): void {
  const top = v128.load(source);
  const second = v128.load(source, 32);
  const third = v128.load(source, 64);
  const bottom = v128.load(source, 96);
  const leftTop = v128.shuffle<u32>(top, second, 0, 4, 1, 5);
  const leftBottom = v128.shuffle<u32>(third, bottom, 0, 4, 1, 5);
  const rightTop = v128.shuffle<u32>(top, second, 2, 6, 3, 7);
  const rightBottom = v128.shuffle<u32>(third, bottom, 2, 6, 3, 7);
  v128.store(target, v128.shuffle<u64>(leftTop, leftBottom, 0, 2));
  v128.store(target + targetStride, v128.shuffle<u64>(leftTop, leftBottom, 1, 3));
  v128.store(target + 2 * targetStride, v128.shuffle<u64>(rightTop, rightBottom, 0, 2));
  v128.store(target + 3 * targetStride, v128.shuffle<u64>(rightTop, rightBottom, 1, 3));
}

/** From COLUMNS. @inline */
function transposeTo(target: usize, stride: usize): void {
  transposeQuarter(target, stride, COLUMNS);
  transposeQuarter(target + 4 * stride, stride, COLUMNS + 16);
  transposeQuarter(target + 16, stride, COLUMNS + 4 * ROW_BYTES);
  transposeQuarter(target + 4 * stride + 16, stride, COLUMNS + 4 * ROW_BYTES + 16);
}

/** To COLUMNS. @inline */
function matrixColumns(source: usize, stride: usize): void {
  for (let row: usize = 0; row < 8; row++) {
    let left = f32x4.splat(0);
    let right = left;
    for (let k: usize = 0; k < 8; k++) {
      const weight = v128.load32_splat(MATRIX + (row * 8 + k) * 4);
      left = f32x4.add(left, f32x4.mul(weight, v128.load(source + k * stride)));
      right = f32x4.add(right, f32x4.mul(weight, v128.load(source + k * stride, 16)));
    }
    v128.store(COLUMNS + row * ROW_BYTES, left);
    v128.store(COLUMNS + row * ROW_BYTES, right, 16);
  }
}

export function matrixBlocks(blocks: usize, stride: usize, count: i32, inverse: bool): void {
  fillMatrix(MATRIX, inverse);
  for (const end = blocks + <usize>count * ROW_BYTES; blocks < end; blocks += ROW_BYTES) {
    matrixColumns(blocks, stride);
    transposeTo(TURNED, ROW_BYTES);
    matrixColumns(TURNED, ROW_BYTES);
    transposeTo(blocks, stride);
  }
}

/** @inline */
function mix(first: f32, a: v128, second: f32, b: v128): v128 {
  return f32x4.add(f32x4.mul(f32x4.splat(first), a), f32x4.mul(f32x4.splat(second), b));
}

/** Row `n` of the odd half, which is its own transpose. @inline */
function oddPart(n: i32, a: v128, b: v128, c: v128, d: v128): v128 {
  if (n == 0) return f32x4.add(mix(K1, a, K3, b), mix(K5, c, K7, d));
  if (n == 1) return f32x4.sub(mix(K3, a, -K7, b), mix(K1, c, K5, d));
  if (n == 2) return f32x4.add(mix(K5, a, -K1, b), mix(K7, c, K3, d));
  return f32x4.add(mix(K7, a, -K5, b), mix(K3, c, -K1, d));
}

function forwardColumns(target: usize, at: usize, step: usize): void {
  const sum0 = f32x4.add(v128.load(at), v128.load(at + 7 * step));
  const sum1 = f32x4.add(v128.load(at + step), v128.load(at + 6 * step));
  const sum2 = f32x4.add(v128.load(at + 2 * step), v128.load(at + 5 * step));
  const sum3 = f32x4.add(v128.load(at + 3 * step), v128.load(at + 4 * step));
  const a = f32x4.sub(v128.load(at), v128.load(at + 7 * step));
  const b = f32x4.sub(v128.load(at + step), v128.load(at + 6 * step));
  const c = f32x4.sub(v128.load(at + 2 * step), v128.load(at + 5 * step));
  const d = f32x4.sub(v128.load(at + 3 * step), v128.load(at + 4 * step));
  v128.store(target, f32x4.mul(f32x4.splat(K4), f32x4.add(f32x4.add(sum0, sum3), f32x4.add(sum1, sum2))));
  v128.store(
    target + 4 * ROW_BYTES,
    f32x4.mul(f32x4.splat(K4), f32x4.sub(f32x4.add(sum0, sum3), f32x4.add(sum1, sum2))),
  );
  v128.store(target + 2 * ROW_BYTES, mix(K2, f32x4.sub(sum0, sum3), K6, f32x4.sub(sum1, sum2)));
  v128.store(target + 6 * ROW_BYTES, mix(K6, f32x4.sub(sum0, sum3), -K2, f32x4.sub(sum1, sum2)));
  v128.store(target + ROW_BYTES, oddPart(0, a, b, c, d));
  v128.store(target + 3 * ROW_BYTES, oddPart(1, a, b, c, d));
  v128.store(target + 5 * ROW_BYTES, oddPart(2, a, b, c, d));
  v128.store(target + 7 * ROW_BYTES, oddPart(3, a, b, c, d));
}

/** @inline */
function storeMirrored(target: usize, position: usize, even: v128, odd: v128): void {
  v128.store(target + position * ROW_BYTES, f32x4.add(even, odd));
  v128.store(target + (7 - position) * ROW_BYTES, f32x4.sub(even, odd));
}

function inverseColumns(target: usize, at: usize, step: usize): void {
  const outerFlat = f32x4.mul(f32x4.splat(K4), f32x4.add(v128.load(at), v128.load(at + 4 * step)));
  const innerFlat = f32x4.mul(f32x4.splat(K4), f32x4.sub(v128.load(at), v128.load(at + 4 * step)));
  const outerWave = mix(K2, v128.load(at + 2 * step), K6, v128.load(at + 6 * step));
  const innerWave = mix(K6, v128.load(at + 2 * step), -K2, v128.load(at + 6 * step));
  const a = v128.load(at + step);
  const b = v128.load(at + 3 * step);
  const c = v128.load(at + 5 * step);
  const d = v128.load(at + 7 * step);
  storeMirrored(target, 0, f32x4.add(outerFlat, outerWave), oddPart(0, a, b, c, d));
  storeMirrored(target, 1, f32x4.add(innerFlat, innerWave), oddPart(1, a, b, c, d));
  storeMirrored(target, 2, f32x4.sub(innerFlat, innerWave), oddPart(2, a, b, c, d));
  storeMirrored(target, 3, f32x4.sub(outerFlat, outerWave), oddPart(3, a, b, c, d));
}

/** To COLUMNS. @inline */
function factoredColumns(source: usize, stride: usize, inverse: bool): void {
  for (let half: usize = 0; half < ROW_BYTES; half += 16) {
    if (inverse) inverseColumns(COLUMNS + half, source + half, stride);
    else forwardColumns(COLUMNS + half, source + half, stride);
  }
}

export function factoredBlocks(blocks: usize, stride: usize, count: i32, inverse: bool): void {
  for (const end = blocks + <usize>count * ROW_BYTES; blocks < end; blocks += ROW_BYTES) {
    factoredColumns(blocks, stride, inverse);
    transposeTo(TURNED, ROW_BYTES);
    factoredColumns(TURNED, ROW_BYTES, inverse);
    transposeTo(blocks, stride);
  }
}

export function factoredLines(rows: usize, stride: usize, count: i32, inverse: bool): void {
  for (let at = rows; at < rows + <usize>count * 4; at += ROW_BYTES) {
    factoredColumns(at, stride, inverse);
    for (let row: usize = 0; row < 8; row++) {
      v128.store(at + row * stride, v128.load(COLUMNS + row * ROW_BYTES));
      v128.store(at + row * stride, v128.load(COLUMNS + row * ROW_BYTES, 16), 16);
    }
  }
}

export function scaleBlocks(blocks: usize, stride: usize, count: i32, quantTable: usize, inverse: bool): void {
  for (let row: usize = 0; row < 8; row++) {
    for (let at: usize = 0; at < <usize>count * ROW_BYTES; at += 16) {
      const values = v128.load(blocks + row * stride + at);
      const step = v128.load(quantTable + row * ROW_BYTES + (at & 16));
      const half = v128.or(v128.and(values, i32x4.splat(i32.MIN_VALUE)), f32x4.splat(0.5));
      v128.store(
        blocks + row * stride + at,
        inverse ? f32x4.mul(values, step) : f32x4.trunc(f32x4.add(f32x4.div(values, step), half)),
      );
    }
  }
}
