// What the wavelet shaders share; the twin of assembly/jpeg2000/wavelet/steps.ts.
// Samples travel as i32. On the 9/7 path those are the bits of an f32.
override REVERSIBLE: bool = true;
// The columns of a workgroup's tile, with REACH on each side that only its neighbours write.
const GROUP_SIZE: u32 = 128; // per pipeline

const REACH = 4;
const WEIGHTS = vec4f(-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971);

// The vectors have a lane for each of LL, HL, LH and HH. Offsets and strides are in samples.
struct Level {
  size: vec2i,
  // 1 where the first column or row has an odd coordinate.
  parity: vec2i,
  offsets: vec4i,
  strides: vec4i,
  // The 9/7 filters' gains, or their reciprocals for synthesis.
  gains: vec4f,
  // For analysis: what to multiply by before cutting to an integer, or 0 to leave a band as it is.
  scales: vec4f,
}

fn stepCount() -> i32 {
  return select(4, 2, REVERSIBLE);
}

// Step `step` of the analysis on four samples, each between two others; `sign` is -1 to undo it.
fn lift4(value: vec4i, before: vec4i, after: vec4i, step: i32, sign: i32) -> vec4i {
  if (REVERSIBLE) {
    return value + sign * select((before + after + 2) >> vec4u(2), -((before + after) >> vec4u(1)), step == 0);
  }
  let change = f32(sign) * WEIGHTS[step] * (bitcast<vec4f>(before) + bitcast<vec4f>(after));
  return bitcast<vec4i>(bitcast<vec4f>(value) + change);
}

fn lift(value: i32, before: i32, after: i32, step: i32, sign: i32) -> i32 {
  return lift4(vec4i(value), vec4i(before), vec4i(after), step, sign).x;
}

// Reflects an index into [0, length) without repeating the end samples.
fn mirror(index: i32, length: i32) -> i32 {
  var inside = abs(index);
  if (inside >= length) {
    let period = max(2 * length - 2, 1);
    inside = i32(u32(inside) % u32(period));
    inside = min(inside, period - inside);
  }
  return inside;
}

fn amplify(value: i32, gain: f32) -> i32 {
  return select(bitcast<i32>(bitcast<f32>(value) * gain), value, REVERSIBLE);
}
