// Decodes HT code-blocks; the same samples as assembly/jpeg2000/ht/decode.ts, with the same blocks found damaged.
// Each codeword depends on the last, so one invocation takes a whole block, a pair of quads at a time, and touches no
// other block's samples. A 12 MP picture has 9,000 blocks. Dispatch ceil(blocks / GROUP).
// #include "jpeg2000/ht/refine.wgsl"
// #import { LAST_MEL_STATE, LONGEST_SUFFIX, MAX_BITS } from "jpeg2000"
const GROUP = 32u;
const MAX_QUADS: u32 = 32; // per pipeline: across the widest block
// The exponent of the run length in MEL states 3 to 12, three bits each. Below those it is 0.
const MEL_EXPONENTS = 0x2c6d2449u;

@group(0) @binding(3) var<storage, read> codewords: array<u32>; // QUAD_DECODING of tables.ts, two entries a word
@group(0) @binding(4) var<storage, read_write> damagedBlocks: atomic<u32>;

// For each quad of the row above, the exponents of its two bottom samples, a byte each. 0 is not significant.
var<private> above: array<u32, MAX_QUADS + 2>;

// The MEL decoder reads high bit first. `zeros` are left of its run, and then a one if `endsInOne`.
struct Mel { next: u32, last: u32, byte: u32, bits: u32, count: u32, state: u32, zeros: u32, endsInOne: bool }
var<private> mel: Mel;

fn readRun() {
  if (mel.count < 6) {
    // The low nibble of the last byte that counts holds the suffix's length, and reads as ones.
    let byte = select(byteAt(min(mel.next, mel.last)) | select(0u, 15u, mel.next == mel.last), 255, mel.next > mel.last);
    let width = select(8u, 7u, mel.byte == 255);
    mel.byte = byte;
    mel.bits = (mel.bits << width) | (byte & ((1u << width) - 1));
    mel.count += width;
    mel.next++;
  }
  let exponent = select((MEL_EXPONENTS >> (3 * (max(mel.state, 3) - 3))) & 7, 0, mel.state < 3);
  mel.count--;
  mel.endsInOne = ((mel.bits >> mel.count) & 1) == 0;
  if (mel.endsInOne) {
    mel.count -= exponent;
    mel.zeros = (mel.bits >> mel.count) & ((1u << exponent) - 1);
    mel.state = max(mel.state, 1) - 1;
  } else {
    mel.zeros = 1u << exponent;
    mel.state = min(mel.state + 1, LAST_MEL_STATE);
  }
}

fn melSymbol() -> bool {
  if (mel.zeros == 0 && !mel.endsInOne) { readRun(); }
  if (mel.zeros > 0) {
    mel.zeros--;
    return false;
  }
  mel.endsInOne = false;
  return true;
}

// The exponents of the four samples above a quad, from the one above left.
fn exponentsAbove(before: u32, own: u32, after: u32) -> vec4u {
  return vec4u(before >> 8, own & 255, own >> 8, after & 255);
}

// A quad's entry of QUAD_DECODING. In context 0 a MEL symbol says whether it has a codeword at all.
fn readQuad(vlc: ptr<function, Reader>, left: u32, around: vec4u, isFirstRow: bool) -> u32 {
  var context = u32(any(around.xy != vec2u())) | (u32((left & 0xc0) != 0) << 1) | (u32(any(around.zw != vec2u())) << 2);
  if (isFirstRow) { context = u32((left & 0x30) != 0) | ((left >> 5) & 6); }
  if (context == 0 && !melSymbol()) { return 0; }
  let index = select(1024u, 0u, isFirstRow) + (context << 7) + ((*vlc).bits & 127);
  let quad = (codewords[index / 2] >> (16 * (index % 2))) & 0xffff;
  take(vlc, quad & 7);
  return quad;
}

// The prefixes 1, 01, 001 and 000 stand for 1, 2, 3 and 5.
fn readPrefix(vlc: ptr<function, Reader>) -> u32 {
  let zeros = min(countTrailingZeros((*vlc).bits), 3);
  take(vlc, min(zeros + 1, 3));
  return zeros + 1 + u32(zeros == 3);
}

fn withSuffix(vlc: ptr<function, Reader>, base: u32) -> u32 {
  return base + take(vlc, select(u32(base == 3), 5, base == 5));
}

// The residuals u of a pair of quads.
fn readResiduals(vlc: ptr<function, Reader>, hasFirst: bool, hasSecond: bool, isFirstRow: bool) -> vec2u {
  let isSpecial = isFirstRow && hasFirst && hasSecond;
  let areLarge = isSpecial && melSymbol();
  refillBackwards(vlc);
  var bases = vec2u();
  if (hasFirst) { bases.x = readPrefix(vlc); }
  if (isSpecial && !areLarge && bases.x > 2) {
    bases.y = 1 + take(vlc, 1);
  } else if (hasSecond) {
    bases.y = readPrefix(vlc);
  }
  let first = withSuffix(vlc, bases.x);
  return vec2u(first, withSuffix(vlc, bases.y)) + 2 * u32(areLarge);
}

// The bound U on a quad's exponents.
fn boundOf(quad: u32, residual: u32, around: vec4u) -> u32 {
  let largest = max(max(around.x, around.y), max(around.z, around.w));
  return residual + select(1, max(largest, 2) - 1, countOneBits(quad & 0xf0) > 1);
}

// Writes a quad's samples, and returns its entry of `above`.
fn readSamples(block: PlacedBlock, magSgn: ptr<function, Reader>, quad: u32, bound: u32, corner: vec2u) -> u32 {
  var exponents = 0u;
  for (var n = 0u; n < 4; n++) {
    if (((quad >> (4 + n)) & 1) == 0) { continue; }
    let count = bound - ((quad >> (12 + n)) & 1);
    refillForwards(magSgn, 255);
    var value = take(magSgn, min(count, 24));
    if (count > 24) {
      refillForwards(magSgn, 255);
      value |= take(magSgn, count - 24) << 24;
    }
    value |= ((quad >> (8 + n)) & 1) << count;
    let place = corner + vec2u(n / 2, n % 2);
    if (place.x < block.width && place.y < block.height) {
      samples[sampleIndex(block, place.x, place.y)] = (((value | 1) + 2) << block.plane) | (value << 31);
    }
    if (n % 2 == 1) { exponents |= (32 - countLeadingZeros(value | 1)) << (8 * (n / 2)); }
  }
  return exponents;
}

// False if the block is damaged.
fn decodeCleanup(block: PlacedBlock) -> bool {
  if (block.cleanupBytes < 2) { return false; }
  let end = block.start + block.cleanupBytes;
  let suffix = (byteAt(end - 1) << 4) | (byteAt(end - 2) & 15);
  if (suffix < 2 || suffix > min(block.cleanupBytes, LONGEST_SUFFIX)) { return false; }
  var magSgn = readerAt(block.start, block.cleanupBytes - suffix, 0);
  mel = Mel(end - suffix, end - 2, 0, 0, 0, 0, 0, false);
  // VLC starts in the high nibble of the byte that holds the low one of the suffix's length.
  var vlc = readerAt(end - 2, suffix - 1, 255);
  vlc.word |= 15u << ((end - 2) % 4 * 8);
  refillBackwards(&vlc);
  take(&vlc, 4);

  let quads = (block.width + 1) / 2;
  for (var y = 0u; y < block.height; y += 2) {
    var left = 0u;
    var before = 0u;
    for (var column = 0u; column < quads; column += 2) {
      let firstAround = exponentsAbove(before, above[column], above[column + 1]);
      let secondAround = exponentsAbove(above[column], above[column + 1], above[column + 2]);
      before = above[column + 1];
      refillBackwards(&vlc);
      let first = readQuad(&vlc, left, firstAround, y == 0);
      left = 0;
      if (column + 1 < quads) { left = readQuad(&vlc, first, secondAround, y == 0); }
      let residuals = readResiduals(&vlc, (first & 8) != 0, (left & 8) != 0, y == 0);
      let bounds = vec2u(boundOf(first, residuals.x, firstAround), boundOf(left, residuals.y, secondAround));
      if (max(bounds.x, bounds.y) + block.plane > MAX_BITS) { return false; }
      above[column] = readSamples(block, &magSgn, first, bounds.x, vec2u(2 * column, y));
      above[column + 1] = readSamples(block, &magSgn, left, bounds.y, vec2u(2 * column + 2, y));
    }
  }
  return true;
}

@compute @workgroup_size(GROUP)
fn decodeBlocks(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= arrayLength(&blocks)) { return; }
  let block = blocks[id.x];
  if (decodeCleanup(block)) {
    refine(block);
    return;
  }
  atomicAdd(&damagedBlocks, 1);
  for (var place = 0u; place < block.width * block.height; place++) {
    samples[sampleIndex(block, place % block.width, place / block.width)] = 0;
  }
}
