// What the HT encoder must say about each quad of a row. Samples hold twice the magnitude plus the sign.
// A quad's plan is a u32: its index in QUAD_ENCODING, the bound U on its exponents << 16, and the residual u << 24.
// `above` and `below` hold an i32 exponent for each column of the sample rows above this row and at its bottom, with zeros
// to the left and right; `above` is all zeros for the first row.

/** The bits of 2 * magnitude - 1, or 0. @inline */
function exponentAt(sample: usize): i32 {
  return 32 - clz(max((load<i32>(sample) | 1) - 2, 0));
}

/** Returns whether any quad has a significant sample or neighbour. */
export function planQuads(
  samples: usize,
  stride: usize,
  count: i32,
  firstRow: bool,
  above: usize,
  below: usize,
  plans: usize,
): bool {
  let left = 0;
  let any = 0;
  for (let index = 0; index < count; index++, samples += 8, above += 8, below += 8) {
    const e0 = exponentAt(samples);
    const e1 = exponentAt(samples + stride);
    const e2 = exponentAt(samples + 4);
    const e3 = exponentAt(samples + stride + 4);
    store<i32>(below, e1);
    store<i32>(below, e3, 4);
    const rho = <i32>(e0 > 0) | ((<i32>(e1 > 0)) << 1) | ((<i32>(e2 > 0)) << 2) | ((<i32>(e3 > 0)) << 3);
    const aboveLeft = max(load<i32>(above - 4), load<i32>(above));
    const aboveRight = max(load<i32>(above, 4), load<i32>(above, 8));
    const context = firstRow
      ? <i32>((left & 3) != 0) | ((left >> 2) << 1)
      : <i32>(aboveLeft > 0) | ((<i32>(left > 3)) << 1) | ((<i32>(aboveRight > 0)) << 2);
    const predicted = rho & (rho - 1) ? max(max(aboveLeft, aboveRight) - 1, 1) : 1;
    const bound = max(max(max(e0, e1), max(e2, e3)), predicted);
    const top =
      <i32>(e0 == bound) | ((<i32>(e1 == bound)) << 1) | ((<i32>(e2 == bound)) << 2) | ((<i32>(e3 == bound)) << 3);
    const entry = (context << 8) | (rho << 4) | (bound > predicted ? top : 0);
    store<i32>(plans + <usize>(index << 2), entry | (bound << 16) | ((bound - predicted) << 24));
    left = rho;
    any |= entry;
  }
  return any != 0;
}
