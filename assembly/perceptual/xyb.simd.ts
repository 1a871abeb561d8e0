// The same planes to within 3e-6, four pixels a turn. A cube root is a guess from the float's bits and two of Halley's steps.
import {
  B_OFFSET,
  BIAS,
  CONE_BLUE,
  LONG_RED,
  MEDIUM_RED,
  ROOT_OF_BIAS,
  SHORT_GREEN,
  SHORT_RED,
  X_GAIN,
  X_OFFSET,
  Y_OFFSET,
} from "./xyb.reference";

/** Added to a third of a float's bits, this gives its cube root to within 3.3%. */
const GUESS_BITS = 0x2a5119f2;
/** A third, in Q15. */
const THIRD = 10923;

/** @inline */
function halley(root: v128, value: v128): v128 {
  const cube = f32x4.mul(f32x4.mul(root, root), root);
  const share = f32x4.div(f32x4.sub(value, cube), f32x4.add(f32x4.add(cube, cube), value));
  return f32x4.add(root, f32x4.mul(root, share));
}

/** From green, and red and blue less green. @inline */
function cone(green: v128, red: v128, blue: v128, redWeight: f32, blueWeight: f32): v128 {
  const tint = f32x4.add(f32x4.mul(red, f32x4.splat(redWeight)), f32x4.mul(blue, f32x4.splat(blueWeight)));
  const value = f32x4.add(f32x4.add(green, f32x4.splat(BIAS)), tint);
  const guess = i32x4.add(i16x8.q15mulr_sat_s(value, i32x4.splat(THIRD << 16)), i32x4.splat(GUESS_BITS));
  return halley(halley(guess, value), value);
}

/** Writes X, Y and B to every other plane. */
function opponentRow(target: usize, row: usize, planeBytes: usize, width: i32): void {
  for (let at: usize = 0; at < <usize>width * 4; at += 16) {
    const green = v128.load(row + planeBytes + at);
    const red = f32x4.sub(v128.load(row + at), green);
    const blue = f32x4.sub(v128.load(row + 2 * planeBytes + at), green);
    const long = cone(green, red, blue, LONG_RED, CONE_BLUE);
    const medium = cone(green, red, blue, MEDIUM_RED, CONE_BLUE);
    const short = cone(green, red, blue, SHORT_RED, 1 - SHORT_RED - SHORT_GREEN);
    const lightness = f32x4.mul(f32x4.add(long, medium), f32x4.splat(0.5));
    v128.store(target + at, f32x4.add(f32x4.mul(f32x4.sub(long, medium), f32x4.splat(X_GAIN)), f32x4.splat(X_OFFSET)));
    v128.store(target + 2 * planeBytes + at, f32x4.add(lightness, f32x4.splat(Y_OFFSET - ROOT_OF_BIAS)));
    v128.store(target + 4 * planeBytes + at, f32x4.add(f32x4.sub(short, lightness), f32x4.splat(B_OFFSET)));
  }
}

export function opponentRows(target: usize, rows: usize, planeBytes: usize, width: i32): void {
  opponentRow(target, rows, planeBytes, width);
  opponentRow(target + planeBytes, rows + 3 * planeBytes, planeBytes, width);
  for (let channel = 0; channel < 3; channel++, target += 2 * planeBytes) {
    for (let at = target; at < target + <usize>width * 4; at += 16) {
      const original = v128.load(at);
      const other = v128.load(at + planeBytes);
      v128.store(at, f32x4.add(original, other));
      v128.store(at + planeBytes, f32x4.sub(original, other));
    }
  }
}
