// Maps each colour sample through a table, and rescales alpha; the same samples as assembly/pixels/levels.ts.
// #include "common/tiles.wgsl"
@group(0) @binding(3) var<storage, read> table: array<u32>; // two u16 a word

fn levelOf(sample: u32) -> u32 {
  return extractBits(table[sample / 2], 16 * (sample % 2), 16);
}

@compute @workgroup_size(32, 8)
fn mapLevels(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let peak = tiles.input.peak;
  let pixel = loadPixel(id.xy) & vec4u(peak);
  let colors = vec4u(levelOf(pixel.x), levelOf(pixel.y), levelOf(pixel.z), 0);
  storePixel(id.xy, select(colors, (pixel * tiles.output.peak + peak / 2) / peak, alphaLane(tiles.input.channels)));
}
