// The search of nearest.common.wgsl, with the words and terms of `searchTables`.
// A short last tile repeats the last word, which cannot beat itself.
// #include "vq/nearest.common.wgsl"

@group(0) @binding(3) var<storage, read> words: array<vec4u>;
@group(0) @binding(4) var<storage, read> terms: array<vec2i>;

fn loadTile(tile: u32, local: u32) {
  for (var at = local; at < TILE * QUADS; at += GROUP_SIZE) {
    tileWords[at] = words[min(tile * TILE + at / QUADS, blocks.words - 1u) * QUADS + at % QUADS];
  }
  for (var at = local; at < TILE; at += GROUP_SIZE) { tileTerms[at] = terms[min(tile * TILE + at, blocks.words - 1u)]; }
}
