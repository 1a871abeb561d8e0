// SSIMULACRA 2's sums over one scale of a band; assembly/perceptual has the formulas. The first scale reads two tiles of
// pixels, and each later one the linear light that `halveScale` made of the scale before.
// `halveScale`: one invocation a sample of the next scale. Dispatch ceil(its size / SIDE), at once or in strips.
// `measureScale`: a workgroup takes SIDE by SIDE samples, a channel at a time. It loads them with their surroundings, blurs
// across, blurs down and sums, with a barrier between, and writes only its own sums. Dispatch ceil(width by counted / SIDE).
// `sumRows`: one invocation adds up one sum of a row of those workgroups. Dispatch one group a row.
// #import { CURVE_STEPS, CONTRAST_FLOOR, NORMS, RADIUS, TAP_0, TAP_1, TAP_2, TAP_3, TAP_4 } from "perceptual"
// #import { LONG_RED, MEDIUM_RED, CONE_BLUE, SHORT_RED, SHORT_GREEN, BIAS, ROOT_OF_BIAS } from "perceptual"
// #import { X_GAIN, X_OFFSET, Y_OFFSET, B_OFFSET } from "perceptual"
// `counted` rows from row `first` are measured, and a dispatch begins at row `start` of those, of the next scale, or of `totals`.
struct Scale { size: vec2u, first: u32, counted: u32, start: u32, channels: u32, peak: u32, backdrop: f32 }
override IS_FIRST: u32;
const SIDE = 16u;
const REACH = SIDE + 2 * RADIUS;
const GROUP = SIDE * SIDE;
const LOADS = (REACH * REACH + GROUP - 1) / GROUP;
const TERMS = 3u * NORMS;

@group(0) @binding(0) var<uniform> scale: Scale;
@group(0) @binding(1) var<storage, read> originals: array<u32>; // a tile, or three floats a sample
@group(0) @binding(2) var<storage, read> others: array<u32>;
@group(0) @binding(3) var<storage, read> curve: array<f32>;
@group(0) @binding(4) var<storage, read_write> halvedOriginals: array<f32>;
@group(0) @binding(5) var<storage, read_write> halvedOthers: array<f32>;
@group(0) @binding(6) var<storage, read_write> sums: array<f32>;
@group(0) @binding(7) var<storage, read_write> totals: array<f32>;
var<workgroup> pairs: array<vec2f, REACH * REACH>; // s and d, and then two of the sums
var<workgroup> means: array<vec4f, REACH * SIDE>; // of s, d, s² and d², and then the other four

fn lightOf(samples: vec4u) -> vec3f {
  let colors = select(samples.xxx, samples.xyz, scale.channels > 2);
  if (scale.peak == 255 && scale.channels % 2 == 1) {
    return vec3f(curve[16 * colors.x], curve[16 * colors.y], curve[16 * colors.z]);
  }
  let peak = f32(scale.peak);
  let alpha = select(1.0, f32(select(samples.y, samples.w, scale.channels > 2)) / peak, scale.channels % 2 == 0);
  let place = saturate(alpha * saturate(vec3f(colors) / peak) + (1 - alpha) * scale.backdrop) * CURVE_STEPS;
  let at = vec3u(place);
  let below = vec3f(curve[at.x], curve[at.y], curve[at.z]);
  return below + (vec3f(curve[at.x + 1], curve[at.y + 1], curve[at.z + 1]) - below) * fract(place);
}

fn wordsAt(at: u32) -> vec2u {
  return vec2u(originals[at], others[at]);
}

// Both pictures' linear RGB.
fn lightAt(place: vec2u) -> mat2x3f {
  let at = place.y * scale.size.x + place.x;
  if (IS_FIRST == 0) {
    return transpose(mat3x2f(bitcast<vec2f>(wordsAt(3 * at)), bitcast<vec2f>(wordsAt(3 * at + 1)), bitcast<vec2f>(wordsAt(3 * at + 2))));
  }
  let isDeep = scale.peak > 255;
  let low = wordsAt(select(at, 2 * at, isDeep));
  let high = wordsAt(select(at, 2 * at + 1, isDeep));
  let shifts = select(vec4u(0, 8, 16, 24), vec4u(0, 16, 0, 16), isDeep);
  let mask = vec4u(select(0xffu, 0xffffu, isDeep));
  return mat2x3f(lightOf((vec4u(low.xx, high.xx) >> shifts) & mask), lightOf((vec4u(low.yy, high.yy) >> shifts) & mask));
}

fn xybOf(light: vec3f) -> vec3f {
  let reds = vec3f(LONG_RED, MEDIUM_RED, SHORT_RED) * (light.r - light.g);
  let cones = light.g + BIAS + reds + vec3f(CONE_BLUE, CONE_BLUE, 1 - SHORT_RED - SHORT_GREEN) * (light.b - light.g);
  // One of Newton's steps makes up for a loose `pow`.
  let guess = pow(cones, vec3f(1.0 / 3));
  let roots = guess + (cones / (guess * guess) - guess) / 3;
  let lightness = (roots.x + roots.y) / 2;
  return vec3f(X_GAIN * (roots.x - roots.y) + X_OFFSET, lightness + (Y_OFFSET - ROOT_OF_BIAS), roots.z - lightness + B_OFFSET);
}

@compute @workgroup_size(SIDE, SIDE)
fn halveScale(@builtin(global_invocation_id) id: vec3u) {
  let near = 2 * (id.xy + vec2u(0, scale.start));
  if (any(near >= scale.size)) { return; }
  var mean = mat2x3f();
  for (var corner = 0u; corner < 4; corner++) { mean += 0.25 * lightAt(min(near + vec2u(corner / 2, corner % 2), scale.size - 1)); }
  let at = 3 * (near.y / 2 * ((scale.size.x + 1) / 2) + id.x);
  for (var color = 0u; color < 3; color++) {
    halvedOriginals[at + color] = mean[0][color];
    halvedOthers[at + color] = mean[1][color];
  }
}

// ssim, added and lost.
fn errorsOf(pair: vec2f, mean: vec4f) -> vec3f {
  let shift = mean.y * mean.y;
  let variances = mean.zw - mean.xy * mean.xy;
  let ratio = 2 * variances.y / (variances.x + variances.y + 2 * CONTRAST_FLOOR);
  let detail = pair - mean.xy;
  let before = abs(detail.x + detail.y);
  let edge = (abs(detail.x - detail.y) - before) / (2 + before);
  return max(vec3f(shift + ratio - shift * ratio, edge, -edge), vec3f());
}

// Adds SIDE of the sums, `step` apart, to the first of them.
fn gather(first: u32, step: u32) {
  for (var at = first + step; at < first + SIDE * step; at += step) {
    means[first] += means[at];
    pairs[first] += pairs[at];
  }
}

@compute @workgroup_size(SIDE, SIDE)
fn measureScale(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_id) local: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  var taps = array<f32, 9>(TAP_4, TAP_3, TAP_2, TAP_1, TAP_0, TAP_1, TAP_2, TAP_3, TAP_4);
  let tile = group.xy + vec2u(0, scale.start / SIDE);
  var own: array<mat2x3f, LOADS>;
  for (var load = 0u; load < LOADS; load++) {
    let at = load * GROUP + lane;
    // A place before the picture wraps round to one far past it.
    let place = tile * SIDE + vec2u(at % REACH, at / REACH + scale.first) - RADIUS;
    if (at < REACH * REACH && all(place < scale.size)) {
      let light = lightAt(place);
      let original = xybOf(light[0]);
      // Two copies of a function may be compiled to round differently.
      let other = select(xybOf(light[1]), original, all(light[0] == light[1]));
      own[load] = mat2x3f(original + other, original - other);
    }
  }
  let isCounted = all(tile * SIDE + local.xy < vec2u(scale.size.x, scale.counted));
  for (var channel = 0u; channel < 3; channel++) {
    for (var load = 0u; load * GROUP + lane < REACH * REACH; load++) {
      pairs[load * GROUP + lane] = vec2f(own[load][0][channel], own[load][1][channel]);
    }
    workgroupBarrier();
    for (var row = local.y; row < REACH; row += SIDE) {
      var across = vec4f();
      for (var tap = 0u; tap <= 2 * RADIUS; tap++) {
        let pair = pairs[row * REACH + local.x + tap];
        across += taps[tap] * vec4f(pair, pair * pair);
      }
      means[row * SIDE + local.x] = across;
    }
    workgroupBarrier();
    var mean = vec4f();
    for (var tap = 0u; tap <= 2 * RADIUS; tap++) { mean += taps[tap] * means[lane + tap * SIDE]; }
    let errors = select(vec3f(), errorsOf(pairs[(local.y + RADIUS) * REACH + local.x + RADIUS], mean), isCounted);
    let fourths = (errors * errors) * (errors * errors);
    workgroupBarrier();
    means[lane] = vec4f(errors, fourths.x);
    pairs[lane] = fourths.yz;
    workgroupBarrier();
    if (lane < SIDE) { gather(lane, SIDE); }
    workgroupBarrier();
    if (lane == 0) {
      gather(0, 1);
      let at = (tile.y * groups.x + tile.x) * TERMS + channel * NORMS;
      for (var norm = 0u; norm < 4; norm++) { sums[at + norm] = means[0][norm]; }
      sums[at + 4] = pairs[0].x;
      sums[at + 5] = pairs[0].y;
    }
    workgroupBarrier();
  }
}

@compute @workgroup_size(TERMS)
fn sumRows(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) term: u32) {
  let across = (scale.size.x + SIDE - 1) / SIDE;
  var total = 0.0;
  for (var column = 0u; column < across; column++) { total += sums[(row.x * across + column) * TERMS + term]; }
  totals[(scale.start + row.x) * TERMS + term] = total;
}
