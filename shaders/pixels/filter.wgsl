// The two passes of a separable filter: assembly/pixels/filter.reference.ts, with the premultiplied floats of
// floats.reference.ts. `mixRows` makes `size` floats, as wide as the input and as high as the output. `mixAcross` makes
// the output from those. The sums are added in another order than the CPU's, so a sample may differ by one level.
// #include "common/tiles.wgsl"
// #import { MIN_ALPHA } from "pixels"
// Where the tiles start along the axis that is filtered, and the weights that each output sample has room for.
struct Axis { inputStart: u32, outputStart: u32, pitch: u32 }
@group(0) @binding(3) var<uniform> axis: Axis;
@group(0) @binding(4) var<storage, read> spans: array<vec2u>; // each output sample's first input sample, and its taps
@group(0) @binding(5) var<storage, read> weights: array<f32>;
@group(0) @binding(6) var<storage, read_write> floats: array<vec4f>;

@compute @workgroup_size(32, 8)
fn mixRows(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let channels = tiles.input.channels;
  let peak = f32(tiles.input.peak);
  let index = axis.outputStart + id.y;
  let span = spans[index];
  var sum = vec4f();
  for (var tap = 0u; tap < span.y; tap++) {
    var pixel = vec4f(loadPixel(vec2u(id.x, span.x - axis.inputStart + tap)));
    if (channels % 2 == 0) { pixel = select(pixel * (alphaOf(pixel, channels, peak) / peak), pixel, alphaLane(channels)); }
    sum += weights[index * axis.pitch + tap] * pixel;
  }
  floats[id.y * tiles.input.stride + id.x] = sum;
}

@compute @workgroup_size(32, 8)
fn mixAcross(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let channels = tiles.output.channels;
  let peak = f32(tiles.output.peak);
  let index = axis.outputStart + id.x;
  let span = spans[index];
  let first = id.y * tiles.input.stride + span.x - axis.inputStart;
  var sum = vec4f();
  for (var tap = 0u; tap < span.y; tap++) { sum += weights[index * axis.pitch + tap] * floats[first + tap]; }
  if (channels % 2 == 0) {
    let alpha = alphaOf(sum, channels, peak);
    sum = select(sum * select(0.0, peak / alpha, abs(alpha) > MIN_ALPHA), sum, alphaLane(channels));
  }
  storePixel(id.xy, vec4u(round(clamp(sum, vec4f(0), vec4f(peak)))));
}
