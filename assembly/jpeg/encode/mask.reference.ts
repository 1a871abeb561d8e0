import { coefficientAt } from "../block";

/** Bit k says whether the k-th coefficient of the zigzag sequence has a magnitude of at least `least`, 1 to 127. */
export function significantMask(block: usize, least: i32): u64 {
  let mask: u64 = 0;
  for (let k = 0; k < 64; k++) mask |= (<u64>(abs(coefficientAt(block, k)) >= least)) << (<u64>k);
  return mask;
}

/** The summed magnitudes of a block's AC coefficients, each within ±16384. */
export function activityOf(block: usize): i32 {
  let sum = 0;
  for (let k = 1; k < 64; k++) sum += abs(coefficientAt(block, k));
  return sum;
}
