// Decodes each subsequence from its true state; gives the coefficients of assembly/jpeg/decode/sequential.ts.
// `checkBlocks` goes over the whole scan once. It keeps each block's DC difference, and flags whatever the CPU's decoder
// might warn of or mend, so that such a file can go to that one. `writeBlocks` writes the AC coefficients of a band.
// A block may lie in several subsequences, and its words hold two coefficients, so they are merged into zeroed blocks.
// Dispatch one invocation a subsequence.
// #include "jpeg/decode/huffman.wgsl"
// #include "jpeg/decode/sequential.blocks.wgsl"
// #include "common/prefix.wgsl"

@group(0) @binding(5) var<storage, read> subsequences: array<vec2u>; // as sequential.sync.wgsl leaves them
@group(0) @binding(6) var<storage, read> totals: array<u32>;
@group(0) @binding(7) var<storage, read_write> differences: array<i32>;
@group(0) @binding(8) var<storage, read_write> blocks: array<atomic<u32>>;
@group(0) @binding(9) var<uniform> band: Band;
@group(0) @binding(10) var<storage, read> zigzagOrder: array<u32, 64>; // 8 * u + v
var<workgroup> frequencies: array<u32, 64>;

// The block that the subsequence starts in. Every invocation must call it.
fn firstBlockOf(index: u32, lane: u32) -> u32 {
  return totals[index / GROUP] + groupPrefix(subsequences[index].y >> STATE_BITS, lane, GROUP).before;
}

// The signed value of a symbol's magnitude bits (T.81 F.2.2.1).
fn valueOf(bits: u32, entry: u32) -> i32 {
  let size = (entry >> 5) & 15;
  let magnitude = ((bits << ((entry & 31) - size)) >> 1) >> (31 - size);
  return i32(magnitude) - select(0, (1 << size) - 1, magnitude < ((1u << size) >> 1));
}

@compute @workgroup_size(GROUP)
fn checkBlocks(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  loadLookUps(lane);
  var block = firstBlockOf(id.x, lane);
  let start = id.x * SUBSEQUENCE_BITS;
  if (start >= streamEnd() || block >= scan.blocks || atomicLoad(&status.isUnsettled) != 0) { return; }
  enter(start, subsequences[id.x].x - 1);
  var isSound = true;
  while (isSound && position < start + SUBSEQUENCE_BITS) {
    let bits = peek();
    let entry = entryFor(bits);
    if (!isPadding(entry)) {
      let advance = entry >> 9;
      isSound = advance == END_OF_BLOCK || zigzag + advance <= 64;
      if (zigzag == 0) { differences[block] = valueOf(bits, entry); }
      block += u32(take(entry));
      if (block == scan.blocks) {
        if (nextInterval == scan.intervals) { atomicStore(&status.isComplete, 1); }
        break;
      }
      if (position < boundary) { continue; }
    }
    isSound = isSound && boundary - position < 8 && zigzag == 0 && block == nextInterval * scan.blocksPerInterval && restart();
  }
  if (!isSound) { atomicStore(&status.isDamaged, 1); }
}

@compute @workgroup_size(GROUP)
fn writeBlocks(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  loadLookUps(lane);
  if (lane < 64) { frequencies[lane] = zigzagOrder[lane]; }
  var block = firstBlockOf(id.x, lane);
  let start = id.x * SUBSEQUENCE_BITS;
  let first = band.firstMcu * scan.blocksPerMcu;
  let end = band.endMcu * scan.blocksPerMcu;
  if (start >= streamEnd() || block >= end || block + (subsequences[id.x].y >> STATE_BITS) < first) { return; }
  enter(start, subsequences[id.x].x - 1);
  var place = block % scan.blocksPerMcu;
  // Before the band this wraps, and is not used.
  var origin = (block / scan.blocksPerMcu - band.firstMcu) * scan.coefficientsPerMcu + offsetInMcu(place);
  while (position < start + SUBSEQUENCE_BITS && block < end) {
    let bits = peek();
    let entry = entryFor(bits);
    if (!isPadding(entry)) {
      let logSize = logSizeAt(place);
      let frequency = frequencies[(zigzag + (entry >> 9) - 1) % 64];
      let uv = vec2u(frequency / 8, frequency % 8);
      if (zigzag > 0 && (entry & 0x1e0) != 0 && ((uv.x | uv.y) >> logSize) == 0 && block >= first) {
        let at = origin + (uv.x << logSize) + uv.y;
        atomicOr(&blocks[at / 2], (u32(valueOf(bits, entry)) & 0xffff) << (16 * (at % 2)));
      }
      if (take(entry)) {
        block++;
        origin += 1u << (2 * logSize);
        place = select(place + 1, 0, place + 1 == scan.blocksPerMcu);
      }
      if (position < boundary) { continue; }
    }
    if (!restart()) { return; }
  }
}
