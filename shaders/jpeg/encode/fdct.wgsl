// A tile of RGB or grey to quantised blocks of packed i16; gives the same values as assembly/jpeg/encode/{color,fdct}.reference.ts.
// A workgroup takes BLOCKS blocks in MCU order. An invocation converts and transforms one column, then one row, then
// quantises and stores eight outputs, with a barrier between steps. Dispatch ceil(count / BLOCKS).
// #include "jpeg/basis.wgsl"
struct Band { width: u32, rows: u32, mcusAcross: u32, first: u32, count: u32 }
override H: u32;
override V: u32;
override CHANNELS: u32;
const BLOCKS = 16u;
const PITCH = 9u; // one word of padding, so that columns fall in different banks
// #import { LUMA_FROM_RED, LUMA_FROM_BLUE, CB_FROM_RED, CR_FROM_BLUE, HALF } from "jpeg"
const CB_WEIGHTS = vec2i(CB_FROM_RED, HALF); // of red less green, and of blue less green
const CR_WEIGHTS = vec2i(HALF, CR_FROM_BLUE);

@group(0) @binding(0) var<uniform> band: Band;
@group(0) @binding(1) var<storage, read> pixels: array<u32>;
// For each place in a stored block, of luma and then of chroma: the coefficient that goes there and its two Q15 factors.
@group(0) @binding(2) var<storage, read> outputs: array<vec4i, 128>;
@group(0) @binding(3) var<storage, read_write> blocks: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> dcs: array<i32>;
var<workgroup> tiles: array<i32, BLOCKS * 8 * PITCH>;

// Green, red less green, and blue less green. Places outside the picture repeat its edge.
fn pixelAt(x: u32, y: u32) -> vec3i {
  let bytes = pixels[min(y, band.rows - 1) * band.width + min(x, band.width - 1)];
  if (CHANNELS == 1) {
    return vec3i(i32(bytes & 255), 0, 0);
  }
  let rgb = vec3i((vec3u(bytes) >> vec3u(0, 8, 16)) & vec3u(255));
  return vec3i(rgb.g, rgb.r - rgb.g, rgb.b - rgb.g);
}

// Samples have two fraction bits and are centred on zero.
fn sampleAt(mcu: vec2u, place: u32, x: u32, y: u32) -> i32 {
  if (place < H * V) {
    let pixel = 4 * pixelAt((mcu.x * H + place % H) * 8 + x, (mcu.y * V + place / H) * 8 + y);
    return pixel.x - 512 + mulQ15(pixel.y, LUMA_FROM_RED) + mulQ15(pixel.z, LUMA_FROM_BLUE);
  }
  let left = (mcu.x * 8 + x) * H;
  let top = (mcu.y * 8 + y) * V;
  let sum = pixelAt(left, top) + pixelAt(left + H - 1, top) + pixelAt(left, top + V - 1) + pixelAt(left + H - 1, top + V - 1);
  return descale(dot(sum.yz, select(CR_WEIGHTS, CB_WEIGHTS, place == H * V)), 15);
}

fn outputOf(tile: u32, index: u32) -> i32 {
  let output = outputs[index];
  return mulQ15(mulQ15(tiles[tile + u32(output.x & 7) * PITCH + u32(output.x >> 3)], output.y), output.z);
}

@compute @workgroup_size(8, BLOCKS)
fn forwardBlocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let line = local.x;
  let block = group.x * BLOCKS + local.y;
  let perMcu = H * V + CHANNELS - 1;
  let place = block % perMcu;
  let mcu = vec2u((block / perMcu) % band.mcusAcross, (block / perMcu) / band.mcusAcross);
  let tile = local.y * 8 * PITCH;

  var terms: array<i32, 8>;
  for (var y = 0u; y < 8; y++) {
    terms[y] = sampleAt(mcu, place, line, y);
  }
  terms = forward8(terms);
  for (var v = 0u; v < 8; v++) {
    tiles[tile + v * PITCH + line] = descale(terms[v], BASIS_BITS);
  }
  workgroupBarrier();
  for (var x = 0u; x < 8; x++) {
    terms[x] = tiles[tile + line * PITCH + x];
  }
  terms = forward8(terms);
  for (var u = 0u; u < 8; u++) {
    tiles[tile + line * PITCH + u] = descale(terms[u], BASIS_BITS + 1);
  }
  workgroupBarrier();
  if (block >= band.count) {
    return;
  }
  let first = select(64u, 0u, place < H * V) + line * 8;
  var words: vec4u;
  for (var pair = 0u; pair < 4; pair++) {
    words[pair] = packHalves(outputOf(tile, first + 2 * pair), outputOf(tile, first + 2 * pair + 1));
  }
  blocks[block * 8 + line] = words;
  if (line == 0) {
    dcs[band.first + block] = halfOf(words.x, 0);
  }
}
