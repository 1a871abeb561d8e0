// Curves, a matrix and an output table, as in assembly/pixels/colormap.reference.ts. Where the compiler fuses a product
// into its sum, a sample may land one entry further along the table.
// #include "common/tiles.wgsl"
struct Mixing { columns: array<vec4f, 3>, lastIndex: f32 }
@group(0) @binding(3) var<uniform> mixing: Mixing;
@group(0) @binding(4) var<storage, read> curves: array<f32>;
@group(0) @binding(5) var<storage, read> levels: array<u32>; // the table, two u16 a word

fn levelAt(index: u32) -> u32 {
  return extractBits(levels[index / 2], 16 * (index % 2), 16);
}

@compute @workgroup_size(32, 8)
fn mapColors(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let pixel = loadPixel(id.xy);
  let peak = tiles.input.peak;
  let at = (select(pixel.xxx, pixel.xyz, tiles.input.channels > 2) & vec3u(peak)) + vec3u(0, 1, 2) * (peak + 1);
  let mixed = curves[at.x] * mixing.columns[0] + curves[at.y] * mixing.columns[1] + curves[at.z] * mixing.columns[2];
  let index = vec4u(round(sqrt(saturate(mixed)) * mixing.lastIndex));
  let mapped = vec4u(levelAt(index.x), levelAt(index.y), levelAt(index.z), 0);
  storePixel(id.xy, select(mapped, pixel, alphaLane(tiles.input.channels)));
}
