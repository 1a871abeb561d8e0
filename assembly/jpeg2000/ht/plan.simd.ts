// The contract of plan.reference.ts, four quads a turn. It plans up to three quads past `count`, whose samples are zeros.
import { evens, floatExponents, hoisted, odds } from "../vectors";

const FLOAT_BIAS = 126;

/** @inline */
function exponents(samples: v128, one: v128, bias: v128): v128 {
  const odd = i32x4.sub(i32x4.sub(v128.or(samples, one), one), one);
  // A zero sample gives a negative float, whose bits stay negative.
  return i32x4.max_s(i32x4.sub(floatExponents(odd), bias), i32x4.splat(0));
}

/** Joins four lanes of 0 or 1, or of 0 or -1 for the negative, into a number. @inline */
function nibble(b0: v128, b1: v128, b2: v128, b3: v128): v128 {
  return i32x4.add(i32x4.add(b0, i32x4.shl(b1, 1)), i32x4.add(i32x4.shl(b2, 2), i32x4.shl(b3, 3)));
}

export function planQuads(
  samples: usize,
  stride: usize,
  count: i32,
  firstRow: bool,
  above: usize,
  below: usize,
  plans: usize,
): bool {
  const one = hoisted(1);
  const bias = hoisted(FLOAT_BIAS);
  let previous = i32x4.splat(0);
  let any = previous;
  const end = plans + <usize>(count << 2);
  do {
    const upperLeft = exponents(v128.load(samples), one, bias);
    const upperRight = exponents(v128.load(samples, 16), one, bias);
    const lowerLeft = exponents(v128.load(samples + stride), one, bias);
    const lowerRight = exponents(v128.load(samples + stride, 16), one, bias);
    v128.store(below, lowerLeft);
    v128.store(below, lowerRight, 16);
    const e0 = evens(upperLeft, upperRight);
    const e1 = evens(lowerLeft, lowerRight);
    const e2 = odds(upperLeft, upperRight);
    const e3 = odds(lowerLeft, lowerRight);
    const rho = nibble(i32x4.min_s(e0, one), i32x4.min_s(e1, one), i32x4.min_s(e2, one), i32x4.min_s(e3, one));
    const left = v128.shuffle<i32>(previous, rho, 3, 4, 5, 6);
    previous = rho;

    // Each column with the one before it: even columns give a quad's left pair, and two further on its right pair.
    const nearLeft = i32x4.max_s(v128.load(above - 4), v128.load(above));
    const nearRight = i32x4.max_s(v128.load(above, 12), v128.load(above, 16));
    const aboveLeft = evens(nearLeft, nearRight);
    const aboveRight = v128.shuffle<i32>(
      aboveLeft,
      i32x4.max_s(v128.load(above, 28), v128.load(above, 32)),
      1,
      2,
      3,
      4,
    );
    const leftColumn = i32x4.shr_u(left, 2);
    const context = firstRow
      ? v128.or(i32x4.min_u(i32x4.shl(left, 30), one), i32x4.shl(leftColumn, 1))
      : nibble(i32x4.min_s(aboveLeft, one), i32x4.min_s(leftColumn, one), i32x4.min_s(aboveRight, one), i32x4.splat(0));

    const isSingle = i32x4.eq(v128.and(rho, i32x4.sub(rho, one)), i32x4.splat(0));
    const predicted = i32x4.max_s(v128.andnot(i32x4.sub(i32x4.max_s(aboveLeft, aboveRight), one), isSingle), one);
    const bound = i32x4.max_s(i32x4.max_s(i32x4.max_s(e0, e1), i32x4.max_s(e2, e3)), predicted);
    const minusTop = nibble(i32x4.eq(e0, bound), i32x4.eq(e1, bound), i32x4.eq(e2, bound), i32x4.eq(e3, bound));
    const entry = i32x4.sub(
      v128.or(i32x4.shl(context, 8), i32x4.shl(rho, 4)),
      v128.and(minusTop, i32x4.gt_s(bound, predicted)),
    );
    v128.store(plans, v128.or(entry, v128.or(i32x4.shl(bound, 16), i32x4.shl(i32x4.sub(bound, predicted), 24))));
    any = v128.or(any, entry);
    plans += 16;
    samples += 32;
    above += 32;
    below += 32;
  } while (plans < end);
  return v128.any_true(any);
}
