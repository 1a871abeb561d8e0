// Upsamples components and turns YCbCr into RGB; gives the same samples as assembly/jpeg/decode/color.reference.ts.
// It is a step of common/tiles.wgsl whose input is the samples of idct.wgsl.
// #include "common/tiles.wgsl"
// #include "jpeg/basis.wgsl"
// #import { RED_FROM_CR, BLUE_FROM_CB, GREEN_FROM_CB, GREEN_FROM_CR } from "jpeg"
struct Component {
  origin: u32, stride: u32, size: vec2u, // `origin` is where sample (0, 0) would be, and may have wrapped
  mcuSize: vec2u, isSmooth: vec2u,
}
struct Band { corner: vec2u, mcuSize: vec2u, components: array<Component, 4>, isYcc: u32 }

@group(0) @binding(3) var<uniform> band: Band;
@group(0) @binding(4) var<storage, read> samples: array<i32>;

fn upsampled(component: Component, place: vec2u) -> i32 {
  if (all(component.mcuSize == band.mcuSize)) { return samples[component.origin + place.y * component.stride + place.x]; }
  let own = place * component.mcuSize / band.mcuSize;
  // The neighbour on the side that the pixel lies to.
  let beside = clamp(own + 2 * (place % 2), vec2u(1), component.size) - 1;
  let near = component.origin + own.y * component.stride;
  let far = component.origin + select(own.y, beside.y, component.isSmooth.y != 0) * component.stride;
  let ownMix = 3 * samples[near + own.x] + samples[far + own.x];
  let odd = i32(place.x % 2);
  if (component.isSmooth.x == 0) { return (ownMix + 2 - odd) >> 2; }
  return (3 * ownMix + 3 * samples[near + beside.x] + samples[far + beside.x] + 8 - odd) >> 4;
}

@compute @workgroup_size(32, 8)
fn toPixels(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let place = band.corner + id.xy;
  var pixel = vec4i(upsampled(band.components[0], place), 0, 0, 0);
  if (tiles.output.channels > 1) {
    pixel.y = upsampled(band.components[1], place);
    pixel.z = upsampled(band.components[2], place);
  }
  if (tiles.output.channels > 3) { pixel.w = upsampled(band.components[3], place); }
  if (band.isYcc != 0) {
    let peak = i32(tiles.output.peak);
    let cb = pixel.y - ((peak + 1) >> 1);
    let cr = pixel.z - ((peak + 1) >> 1);
    let green = descale(cb * GREEN_FROM_CB + cr * GREEN_FROM_CR, 8) - cr;
    let offsets = vec3i(cr + mulQ15(cr, RED_FROM_CR), green, cb + mulQ15(cb, BLUE_FROM_CB));
    pixel = vec4i(clamp(pixel.x + offsets, vec3i(0), vec3i(peak)), pixel.w);
  }
  storePixel(id.xy, vec4u(pixel));
}
