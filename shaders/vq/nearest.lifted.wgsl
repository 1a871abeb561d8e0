// The search of nearest.common.wgsl, fused with the paper's mean subtraction; blocks.wgsl has run before it.
// Adding the mean to the few words gives the same differences as subtracting it from every sample, and the picture
// stays packed. The tiles are what `searchTables` gives without block means or prices.
// #include "vq/nearest.common.wgsl"

@group(0) @binding(3) var<storage, read> offsets: array<vec2i>;  // four i16 samples each, about the mean

fn liftFour(at: u32, mean: i32) -> u32 {
  let pairs = offsets[at];
  let bytes = vec4u(clamp((vec4i(pairs.x << 16u, pairs.x, pairs.y << 16u, pairs.y) >> vec4u(16u)) + mean, vec4i(0), vec4i(255)));
  return bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u);
}

fn loadTile(tile: u32, local: u32) {
  let count = blocks.count * SIZE;
  let mean = i32((results[0] + count / 2u) / count);
  for (var word = local; word < TILE; word += GROUP_SIZE) {
    let start = min(tile * TILE + word, blocks.words - 1u) * (SIZE / 4u);
    var squares = 0u;
    for (var quad = 0u; quad < QUADS; quad++) {
      let at = start + 4u * quad;
      var bytes = vec4u(liftFour(at, mean), 0u, 0u, 0u);
      if (SIDE > 2u) { bytes = vec4u(bytes.x, liftFour(at + 1u, mean), liftFour(at + 2u, mean), liftFour(at + 3u, mean)); }
      tileWords[word * QUADS + quad] = bytes;
      squares += dotQuads(bytes, bytes);
    }
    tileTerms[word] = vec2i(i32(SIZE * squares), 0);
  }
}
