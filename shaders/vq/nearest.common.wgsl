// The nearest codeword of each block; gives the same indices as assembly/vq/nearest.reference.ts, which has the formula.
// The file that includes this one says where the words come from: it has the later bindings and
// `fn loadTile(tile: u32, local: u32)`.
// One invocation keeps two blocks in registers as packed bytes and writes one word, their two u16 indices. The group
// takes the codebook through workgroup memory a tile at a time. Dispatch ceil(count / (2 * GROUP_SIZE)) groups.
struct Blocks {
  count: u32,
  columns: u32,
  stride: u32,  // in bytes, a multiple of min(SIDE, 4)
  words: u32,
}
const SIDE: u32 = 4; // per pipeline: 2, 4 or 8
override MEANS: bool = false;
const SIZE = SIDE * SIDE;
const QUADS = (SIZE + 15u) / 16u;  // vectors of 16 bytes in a block
const TILE = 64u;
override GROUP_SIZE: u32 = 128;

@group(0) @binding(0) var<uniform> blocks: Blocks;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
// A word for the sum of all samples, which only nearest.lifted.wgsl reads, and then the indices.
@group(0) @binding(2) var<storage, read_write> results: array<u32>;

var<workgroup> tileWords: array<vec4u, TILE * QUADS>;
var<workgroup> tileTerms: array<vec2i, TILE>;

fn twoBytes(at: u32) -> u32 {
  return (samples[at / 4u] >> (8u * (at & 2u))) & 0xffffu;
}

// Bytes 16 * quad and up of a block. A 2x2 block has only the first four.
fn loadQuad(block: u32, quad: u32) -> vec4u {
  let corner = ((block / blocks.columns) * blocks.stride + block % blocks.columns) * SIDE;
  if (SIDE == 2u) { return vec4u(twoBytes(corner) | (twoBytes(corner + blocks.stride) << 16u), 0u, 0u, 0u); }
  let down = blocks.stride / 4u;
  let at = corner / 4u + 2u * quad * down;
  if (SIDE == 4u) { return vec4u(samples[at], samples[at + down], samples[at + 2u * down], samples[at + 3u * down]); }
  return vec4u(samples[at], samples[at + 1u], samples[at + down], samples[at + down + 1u]);
}

fn dotQuads(a: vec4u, b: vec4u) -> u32 {
  if (SIDE == 2u) { return dot4U8Packed(a.x, b.x); }
  return dot4U8Packed(a.x, b.x) + dot4U8Packed(a.y, b.y) + dot4U8Packed(a.z, b.z) + dot4U8Packed(a.w, b.w);
}

@compute @workgroup_size(GROUP_SIZE)
fn nearest(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  var first: array<vec4u, QUADS>;
  var second: array<vec4u, QUADS>;
  var sums = vec2u();
  for (var quad = 0u; quad < QUADS; quad++) {
    first[quad] = loadQuad(min(2u * id.x, blocks.count - 1u), quad);
    second[quad] = loadQuad(min(2u * id.x + 1u, blocks.count - 1u), quad);
    sums += vec2u(dotQuads(first[quad], vec4u(0x01010101u)), dotQuads(second[quad], vec4u(0x01010101u)));
  }

  var bestScores = vec2i(0x7fffffff);
  var best = vec2u();
  for (var tile = 0u; tile * TILE < blocks.words; tile++) {
    workgroupBarrier();
    loadTile(tile, local);
    workgroupBarrier();
    for (var word = 0u; word < TILE; word++) {
      var products = vec2u();
      for (var quad = 0u; quad < QUADS; quad++) {
        let bytes = tileWords[word * QUADS + quad];
        products += vec2u(dotQuads(first[quad], bytes), dotQuads(second[quad], bytes));
      }
      var scores = tileTerms[word].x - i32(2u * SIZE) * vec2i(products);
      if (MEANS) { scores += tileTerms[word].y * vec2i(sums); }
      best = select(best, vec2u(tile * TILE + word), scores < bestScores);
      bestScores = min(bestScores, scores);
    }
  }
  if (2u * id.x < blocks.count) { results[1u + id.x] = best.x | (best.y << 16u); }
}
