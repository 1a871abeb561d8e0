// The paper's two CPU variants, in place on a row of 8 x 8 blocks of f32 whose rows are `stride` bytes apart.
// Each transforms the columns and then the rows.
import { fillMatrix, K1, K2, K3, K4, K5, K6, K7, ROW_BYTES } from "./basis";

const MATRIX = memory.data(64 * sizeof<f32>());
const HALFWAY = memory.data(64 * sizeof<f32>());

/** Two matrix products: 1024 multiplications a block. */
export function matrixBlocks(blocks: usize, stride: usize, count: i32, inverse: bool): void {
  fillMatrix(MATRIX, inverse);
  for (const end = blocks + <usize>count * ROW_BYTES; blocks < end; blocks += ROW_BYTES) {
    for (let row: usize = 0; row < 8; row++) {
      for (let column: usize = 0; column < 8; column++) {
        let sum: f32 = 0;
        for (let k: usize = 0; k < 8; k++)
          sum += load<f32>(MATRIX + (row * 8 + k) * 4) * load<f32>(blocks + k * stride + column * 4);
        store<f32>(HALFWAY + (row * 8 + column) * 4, sum);
      }
    }
    for (let row: usize = 0; row < 8; row++) {
      for (let column: usize = 0; column < 8; column++) {
        let sum: f32 = 0;
        for (let k: usize = 0; k < 8; k++)
          sum += load<f32>(MATRIX + (column * 8 + k) * 4) * load<f32>(HALFWAY + (row * 8 + k) * 4);
        store<f32>(blocks + row * stride + column * 4, sum);
      }
    }
  }
}

/** Even frequencies see only the sums of mirrored samples, and odd ones only their differences. */
function forwardLine(at: usize, step: usize): void {
  const sum0 = load<f32>(at) + load<f32>(at + 7 * step);
  const sum1 = load<f32>(at + step) + load<f32>(at + 6 * step);
  const sum2 = load<f32>(at + 2 * step) + load<f32>(at + 5 * step);
  const sum3 = load<f32>(at + 3 * step) + load<f32>(at + 4 * step);
  const a = load<f32>(at) - load<f32>(at + 7 * step);
  const b = load<f32>(at + step) - load<f32>(at + 6 * step);
  const c = load<f32>(at + 2 * step) - load<f32>(at + 5 * step);
  const d = load<f32>(at + 3 * step) - load<f32>(at + 4 * step);
  store<f32>(at, K4 * (sum0 + sum3 + (sum1 + sum2)));
  store<f32>(at + 4 * step, K4 * (sum0 + sum3 - (sum1 + sum2)));
  store<f32>(at + 2 * step, K2 * (sum0 - sum3) + K6 * (sum1 - sum2));
  store<f32>(at + 6 * step, K6 * (sum0 - sum3) - K2 * (sum1 - sum2));
  store<f32>(at + step, K1 * a + K3 * b + (K5 * c + K7 * d));
  store<f32>(at + 3 * step, K3 * a - K7 * b - (K1 * c + K5 * d));
  store<f32>(at + 5 * step, K5 * a - K1 * b + (K7 * c + K3 * d));
  store<f32>(at + 7 * step, K7 * a - K5 * b + (K3 * c - K1 * d));
}

/** @inline */
function storeMirrored(at: usize, step: usize, position: usize, even: f32, odd: f32): void {
  store<f32>(at + position * step, even + odd);
  store<f32>(at + (7 - position) * step, even - odd);
}

function inverseLine(at: usize, step: usize): void {
  const outerFlat = K4 * (load<f32>(at) + load<f32>(at + 4 * step));
  const innerFlat = K4 * (load<f32>(at) - load<f32>(at + 4 * step));
  const outerWave = K2 * load<f32>(at + 2 * step) + K6 * load<f32>(at + 6 * step);
  const innerWave = K6 * load<f32>(at + 2 * step) - K2 * load<f32>(at + 6 * step);
  const a = load<f32>(at + step);
  const b = load<f32>(at + 3 * step);
  const c = load<f32>(at + 5 * step);
  const d = load<f32>(at + 7 * step);
  storeMirrored(at, step, 0, outerFlat + outerWave, K1 * a + K3 * b + (K5 * c + K7 * d));
  storeMirrored(at, step, 1, innerFlat + innerWave, K3 * a - K7 * b - (K1 * c + K5 * d));
  storeMirrored(at, step, 2, innerFlat - innerWave, K5 * a - K1 * b + (K7 * c + K3 * d));
  storeMirrored(at, step, 3, outerFlat - outerWave, K7 * a - K5 * b + (K3 * c - K1 * d));
}

/** The even and odd factorisation: 352 multiplications a block. */
export function factoredBlocks(blocks: usize, stride: usize, count: i32, inverse: bool): void {
  for (const end = blocks + <usize>count * ROW_BYTES; blocks < end; blocks += ROW_BYTES) {
    for (let line: usize = 0; line < 16; line++) {
      const at = line < 8 ? blocks + line * 4 : blocks + (line - 8) * stride;
      if (inverse) inverseLine(at, line < 8 ? stride : 4);
      else forwardLine(at, line < 8 ? stride : 4);
    }
  }
}

/** The same 8-point transform down `count` columns, a multiple of 8, of eight rows. Rows that are frames make it one in time. */
export function factoredLines(rows: usize, stride: usize, count: i32, inverse: bool): void {
  for (let at = rows; at < rows + <usize>count * 4; at += 4) {
    if (inverse) inverseLine(at, stride);
    else forwardLine(at, stride);
  }
}

/** Divides by the 64 `quantTable` and rounds, halves away from zero; or multiplies by them for the inverse. */
export function scaleBlocks(blocks: usize, stride: usize, count: i32, quantTable: usize, inverse: bool): void {
  for (let row: usize = 0; row < 8; row++) {
    for (let x: usize = 0; x < <usize>count * 8; x++) {
      const value = load<f32>(blocks + row * stride + x * 4);
      const step = load<f32>(quantTable + (row * 8 + (x & 7)) * 4);
      store<f32>(
        blocks + row * stride + x * 4,
        inverse ? value * step : trunc(value / step + copysign<f32>(0.5, value)),
      );
    }
  }
}
