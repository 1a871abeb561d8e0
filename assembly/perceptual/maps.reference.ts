// The three error maps of one channel at one scale. With p the original, q the other picture and G a blur of nine taps
// each way, outside which samples are zero:
//   ssim = max(0, j + r - j r)     j = G(p - q)²     r = var(p - q) / (var p + var q + C)
//   e = (1 + |q - G q|) / (1 + |p - G p|) - 1        added = max(0, e)     lost = max(0, -e)
// The rows hold s = p + q and d = p - q, and var p + var q = (var s + var d) / 2. This form loses little in f32.
import { floatAt } from "../pixels/sample";

export const RADIUS = 4;
export const ROWS = 2 * RADIUS + 1;
/** The taps, from the centre out. */
export const TAP_0: f32 = 0.2646211054881986;
export const TAP_1: f32 = 0.21292859201042227;
export const TAP_2: f32 = 0.10933537277746035;
export const TAP_3: f32 = 0.03601111465836439;
export const TAP_4: f32 = 0.00941436780965374;
export const CONTRAST_FLOOR: f32 = 0.0009;
/** The sums of ssim, added and lost, and then of their fourth powers. */
export const NORMS = 6;

const TAPS = memory.data<f32>([TAP_4, TAP_3, TAP_2, TAP_1, TAP_0, TAP_1, TAP_2, TAP_3, TAP_4]);

/** The rows round the one that is measured. Each is a plane of s and, `planeBytes` on, a plane of d. @record */
@unmanaged
export class Ring {
  /** `ROWS` rows, `rowBytes` apart, which wrap round from number `top`. */
  rows: usize;
  rowBytes: usize;
  planeBytes: usize;
  top: i32;
  width: i32;
  /** Room for four planes of `width` + 3 `RADIUS` f32. */
  scratch: usize;
}

/** @inline */
export function rowOf(ring: Ring, tap: i32): usize {
  return ring.rows + <usize>((ring.top + tap) % ROWS) * ring.rowBytes;
}

function addToNorms(totals: usize, map: usize, error: f64): void {
  store<f64>(totals + 8 * map, load<f64>(totals + 8 * map) + error);
  store<f64>(totals + 8 * (3 + map), load<f64>(totals + 8 * (3 + map)) + error * error * error * error);
}

/** Adds the middle row's errors to the `NORMS` f64 at `totals`. */
export function addMaps(totals: usize, ring: Ring): void {
  // Down the columns: the means of s, d, s² and d², side by side.
  for (let x = 0; x < ring.width; x++) {
    for (let moment = 0; moment < 4; moment++) {
      let mean: f64 = 0;
      for (let tap = 0; tap < ROWS; tap++) {
        const sample = <f64>load<f32>(floatAt(rowOf(ring, tap) + <usize>(moment & 1) * ring.planeBytes, x));
        mean += load<f32>(floatAt(TAPS, tap)) * (moment < 2 ? sample : sample * sample);
      }
      store<f32>(floatAt(ring.scratch, 4 * x + moment), <f32>mean);
    }
  }
  for (let x = 0; x < ring.width; x++) {
    let meanS: f64 = 0;
    let meanD: f64 = 0;
    let squareS: f64 = 0;
    let squareD: f64 = 0;
    for (let column = max(0, x - RADIUS); column <= min(ring.width - 1, x + RADIUS); column++) {
      const weight = <f64>load<f32>(floatAt(TAPS, column - x + RADIUS));
      meanS += weight * load<f32>(floatAt(ring.scratch, 4 * column));
      meanD += weight * load<f32>(floatAt(ring.scratch, 4 * column + 1));
      squareS += weight * load<f32>(floatAt(ring.scratch, 4 * column + 2));
      squareD += weight * load<f32>(floatAt(ring.scratch, 4 * column + 3));
    }
    const shift = meanD * meanD;
    const ratio = (squareD - shift) / ((squareS - meanS * meanS + squareD - shift) / 2 + CONTRAST_FLOOR);
    const detailS = load<f32>(floatAt(rowOf(ring, RADIUS), x)) - meanS;
    const detailD = load<f32>(floatAt(rowOf(ring, RADIUS) + ring.planeBytes, x)) - meanD;
    const edge = (2 + abs(detailS - detailD)) / (2 + abs(detailS + detailD)) - 1;
    addToNorms(totals, 0, max(0, shift + ratio - shift * ratio));
    addToNorms(totals, 1, max(0, edge));
    addToNorms(totals, 2, max(0, -edge));
  }
}
