// `copyTurned` turns and mirrors, like its namesake in assembly/pixels/orient.ts. `fillTile` paints one colour.
// #include "common/tiles.wgsl"
// Output pixel (x, y) comes from corner + x * across + y * down.
struct Walk { corner: vec2i, across: vec2i, down: vec2i }
@group(0) @binding(3) var<uniform> walk: Walk;
@group(0) @binding(4) var<uniform> color: vec4u;

@compute @workgroup_size(32, 8)
fn copyTurned(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  storePixel(id.xy, loadPixel(vec2u(walk.corner + i32(id.x) * walk.across + i32(id.y) * walk.down)));
}

@compute @workgroup_size(32, 8)
fn fillTile(@builtin(global_invocation_id) id: vec3u) {
  if (!isOutside(id.xy)) { storePixel(id.xy, color); }
}
