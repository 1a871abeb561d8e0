// Sets `found` if a pixel is not opaque, as `hasTransparency` of assembly/pixels/alpha.ts. It makes no pixels.
// #include "common/tiles.wgsl"
@group(0) @binding(3) var<storage, read_write> found: atomic<u32>;

@compute @workgroup_size(32, 8)
fn hasTransparency(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  if (loadPixel(id.xy)[tiles.input.channels - 1] != tiles.input.peak) { atomicStore(&found, 1); }
}
