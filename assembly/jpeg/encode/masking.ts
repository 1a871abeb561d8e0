// How well a block of luma hides errors. Its own activity counts, and so does that of its four neighbours with the steps in
// brightness to them. Those are averaged as logarithms, so that one flat neighbour, where ringing shows, weighs heavily.
// Logarithms are to base 2 with `LOG_BITS` fraction bits, and straight between powers of two.
import { activityOf } from "./mask";

export const LOG_BITS = 8;
/** Added to an activity, in the coefficients' sixteenths: flatter blocks than this all count alike. */
export const ACTIVITY_FLOOR = 700;
/** What a difference between two DC coefficients adds to a neighbour's activity. */
export const EDGE_WEIGHT = 14;
/** The logarithm of an activity that changes nothing. */
export const USUAL_LOG = 2944;
/** The powers of the activities by which errors count less, in 256ths. That of the neighbours is shared by four. */
export const OWN_MASKING = 62;
export const NEIGHBOR_MASKING = 39;

/** `activity` is under 2^21. @inline */
function levelOf(activity: i32): i32 {
  const value = activity + ACTIVITY_FLOOR;
  const whole = 31 - clz(value);
  return ((whole - 1) << LOG_BITS) + (value >> (whole - LOG_BITS)) - USUAL_LOG;
}

/** @inline */
function neighborLevel(block: usize, neighbor: usize): i32 {
  return levelOf(activityOf(neighbor) + EDGE_WEIGHT * abs(<i32>load<i16>(block) - <i32>load<i16>(neighbor)));
}

/** The logarithm of what the errors of `block` are divided by. A block stands in for a neighbour that it lacks. */
export function maskingOf(block: usize, left: usize, right: usize, above: usize, below: usize): i32 {
  const around =
    neighborLevel(block, left) +
    neighborLevel(block, right) +
    neighborLevel(block, above) +
    neighborLevel(block, below);
  return (OWN_MASKING * levelOf(activityOf(block)) + NEIGHBOR_MASKING * around) >> 8;
}
