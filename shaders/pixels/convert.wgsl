// Changes channels and depth; gives the same samples as assembly/pixels/convert.reference.ts.
// #include "common/tiles.wgsl"
// #import { LUMA_RED, LUMA_GREEN, LUMA_BLUE } from "pixels"
@group(0) @binding(3) var<uniform> background: vec4u; // 8 bits

fn rescale(value: vec4u, peak: u32, toPeak: u32) -> vec4u {
  return select((value * toPeak + peak / 2) / peak, value, peak == toPeak);
}

@compute @workgroup_size(32, 8)
fn convertRows(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let channels = tiles.input.channels;
  let peak = tiles.input.peak;
  let pixel = loadPixel(id.xy);
  let alpha = select(select(peak, pixel.y, channels == 2), pixel.w, channels == 4);
  var rgba = vec4u(select(pixel.xxx, pixel.xyz, channels > 2), alpha);
  if (tiles.output.channels % 2 == 1 && alpha < peak) {
    rgba = (rgba * alpha + rescale(background, 255, peak) * (peak - alpha) + peak / 2) / peak;
  }
  if (tiles.output.channels <= 2) {
    rgba = vec4u((dot(rgba.xyz, vec3u(LUMA_RED, LUMA_GREEN, LUMA_BLUE)) + 32768) >> 16, alpha, 0, 0);
  }
  storePixel(id.xy, min(rescale(rgba, peak, tiles.output.peak), vec4u(tiles.output.peak)));
}
