// The samples of a row of quads, from the flat MagSgn stream (T.814 clause 7.3.8).
// `quads` has a u32 for each: its entry of QUAD_DECODING, and its residual u << 16. `above` has for each column
// 2 * magnitude - 1 of the sample above, or 0, with zeros to the right; it is replaced by this row's.
import { bitsAt } from "./stuffing";

/** No magnitude has more bits than this, with its sign. */
export const MAX_BITS: u32 = 31;

/** All ones if sample `n` of a quad is significant. @inline */
function presence(quad: u32, n: u32): u32 {
  return <u32>(<i32>(quad << (27 - n)) >> 31);
}

/** How many MagSgn bits sample `n` has. @inline */
function bitCount(quad: u32, n: u32, bound: u32): u32 {
  return (bound - ((quad >> (12 + n)) & 1)) & presence(quad, n);
}

/** Stores sample `n`, and returns 2 * magnitude - 1, or 0. @inline */
function placeSample(target: usize, quad: u32, n: u32, bits: u32, count: u32, plane: i32): u32 {
  const value = (bits & ((1 << count) - 1)) | (((quad >> (8 + n)) & 1) << count);
  store<u32>(target, ((((value | 1) + 2) << plane) | (value << 31)) & presence(quad, n));
  return (value | 1) & presence(quad, n);
}

/** The bound U on a quad's exponents, given the OR of the four entries of `above` round it. @inline */
function boundOf(quad: u32, around: u32): u32 {
  const rho = quad & 0xf0;
  return (quad >> 16) + select<u32>(31 - clz(around | 2), 1, rho & (rho - 16));
}

/**
 * Returns the stream's new position, or -1 if a quad claims more bits than a magnitude may have.
 * For the twin, `list` has room for a u32 a quad and three more, and as many zeros follow `quads`.
 */
export function readSamples(
  quads: usize,
  count: i32,
  above: usize,
  flat: usize,
  position: u32,
  target: usize,
  stride: usize,
  plane: i32,
  _list: usize,
): i32 {
  let before: u32 = 0;
  for (let index = 0; index < count; index++, quads += 4, above += 8, target += 8) {
    const quad = load<u32>(quads);
    const bound = boundOf(quad, before | load<u32>(above) | load<u32>(above, 4) | load<u32>(above, 8));
    before = load<u32>(above, 4);
    if (bound + plane > MAX_BITS) return -1;
    for (let n: u32 = 0; n < 4; n++) {
      const column = (n >> 1) << 2;
      const bits = bitCount(quad, n, bound);
      store<u32>(
        above + column,
        placeSample(target + (n & 1 ? stride : 0) + column, quad, n, <u32>bitsAt(flat, position), bits, plane),
      );
      position += bits;
    }
  }
  return position;
}
