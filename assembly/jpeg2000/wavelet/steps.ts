// The lifting steps of T.800 annex F. A step adds to every sample of one parity a function of its two neighbours.
// Steps are numbered in the order of analysis: even-numbered steps change odd samples, and odd-numbered ones even samples.
// The 5/3 wavelet ("reversible") works on i32 samples within ±2^29, the 9/7 on f32.

export const ALPHA: f32 = -1.586134342059924;
export const BETA: f32 = -0.052980118572961;
export const GAMMA: f32 = 0.882911075530934;
export const DELTA: f32 = 0.443506852043971;
/** Analysis multiplies the 9/7 highpass by K and divides the lowpass by it. */
export const K: f32 = 1.230174104914001;

/** The samples that rows are extended by at each end: as far as the 9/7 filters reach. */
export const REACH = 4;

/** @inline */
export function stepCount(reversible: bool): i32 {
  return reversible ? 2 : 4;
}

/** @inline */
export function weightOf(step: i32): f32 {
  return step == 0 ? ALPHA : step == 1 ? BETA : step == 2 ? GAMMA : DELTA;
}

/** Reflects `position` into [start, end) without repeating the end samples. The range has two or more. @inline */
export function mirror(position: i32, start: i32, end: i32): i32 {
  const period = 2 * (end - start - 1);
  const phase = abs(position - start) % period;
  return start + min(phase, period - phase);
}

/** The address of sample `index` of a row. @inline */
export function sampleAt(row: usize, index: i32): usize {
  return row + <usize>(index << 2);
}
