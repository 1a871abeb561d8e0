// From the wavelet's samples to a tile of pixels: `correlate`, `restore` and `interleave` of color.reference.ts.
// It is a step of common/tiles.wgsl whose inputs are a buffer for each channel, of i32 or f32.
// #include "common/tiles.wgsl"
// #import { CB_TO_BLUE, CB_TO_GREEN, CR_TO_GREEN, CR_TO_RED } from "jpeg2000"
struct Channels { starts: vec4u, strides: vec4u, isReversible: u32, isDecorrelated: u32 }
@group(0) @binding(3) var<uniform> channels: Channels;
@group(0) @binding(4) var<storage, read> first: array<i32>;
@group(0) @binding(5) var<storage, read> second: array<i32>;
@group(0) @binding(6) var<storage, read> third: array<i32>;
@group(0) @binding(7) var<storage, read> fourth: array<i32>;

@compute @workgroup_size(32, 8)
fn joinColor(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let at = channels.starts + id.y * channels.strides + id.x;
  var whole = vec4i(first[at.x], second[at.y], third[at.z], fourth[at.w]);
  var real = bitcast<vec4f>(whole);
  if (channels.isDecorrelated != 0) {
    let green = whole.x - ((whole.y + whole.z) >> 2);
    whole = vec4i(whole.z + green, green, whole.y + green, whole.w);
    let offsets = vec3f(CR_TO_RED * real.z, -CB_TO_GREEN * real.y - CR_TO_GREEN * real.z, CB_TO_BLUE * real.y);
    real = vec4f(real.x + offsets, real.w);
  }
  let half = i32(tiles.output.peak + 1) / 2;
  let centered = select(vec4i(round(real)), whole, channels.isReversible != 0);
  storePixel(id.xy, vec4u(clamp(centered, vec4i(-half), vec4i(half - 1)) + half));
}
