// The DCT's basis in fixed point, and its 8-point transforms; the same integers as assembly/jpeg/basis.ts.
// #import { BASIS_BITS, C1, C2, C3, C4, C5, C6, C7 } from "jpeg"
// Both matrices are symmetric, so they serve both directions.
const ODD0 = vec4i(C1, C3, C5, C7);
const ODD1 = vec4i(C3, -C7, -C1, -C5);
const ODD2 = vec4i(C5, -C1, C7, C3);
const ODD3 = vec4i(C7, -C5, C3, -C1);

fn descale(value: i32, shift: u32) -> i32 {
  return (value + (1 << (shift - 1))) >> shift;
}

fn mulQ15(value: i32, factor: i32) -> i32 {
  return descale(value * factor, 15);
}

fn oddPart(terms: vec4i) -> vec4i {
  return vec4i(dot(ODD0, terms), dot(ODD1, terms), dot(ODD2, terms), dot(ODD3, terms));
}

// Both return sums that are still scaled by sqrt(8) * 2^13.
fn forward8(s: array<i32, 8>) -> array<i32, 8> {
  let head = vec4i(s[0], s[1], s[2], s[3]);
  let tail = vec4i(s[7], s[6], s[5], s[4]);
  let sums = head + tail;
  let flat = sums.xy + sums.wz;
  let wave = sums.xy - sums.wz;
  let odd = oddPart(head - tail);
  return array(C4 * (flat.x + flat.y), odd.x, C2 * wave.x + C6 * wave.y, odd.y, C4 * (flat.x - flat.y), odd.z, C6 * wave.x - C2 * wave.y, odd.w);
}

fn inverse8(f: array<i32, 8>) -> array<i32, 8> {
  let flat = C4 * vec2i(f[0] + f[4], f[0] - f[4]);
  let wave = vec2i(C2 * f[2] + C6 * f[6], C6 * f[2] - C2 * f[6]);
  let even = vec4i(flat + wave, (flat - wave).yx);
  let odd = oddPart(vec4i(f[1], f[3], f[5], f[7]));
  let head = even + odd;
  let tail = even - odd;
  return array(head.x, head.y, head.z, head.w, tail.w, tail.z, tail.y, tail.x);
}

// Coefficients travel as i16, two a word.
fn halfOf(word: u32, index: u32) -> i32 {
  return extractBits(i32(word), 16 * (index & 1), 16);
}

fn packHalves(low: i32, high: i32) -> u32 {
  return (u32(low) & 0xffff) | (u32(high) << 16);
}
