// Puts a zero after each 0xFF of the packed stream, as `drain` does in assembly/jpeg/encode/coder.ts.
// An invocation takes 16 bytes. `countStuffing` counts each workgroup's zeros, `sumGroups` turns counts into offsets, and
// `stuffBytes` moves the bytes. Invocations share the words at their ends, so those are merged into a zeroed buffer.
// Dispatch one workgroup for each 4096 bytes of the stream.
// #include "common/prefix.wgsl"
const GROUP = 256u;
struct Output { sizes: vec2u, stuffed: array<atomic<u32>> } // `sizes` is the bytes before and after

@group(0) @binding(1) var<storage, read_write> totals: array<u32>;
@group(0) @binding(3) var<storage, read> stream: array<vec4u>; // each word has its first byte on top
@group(0) @binding(4) var<storage, read> groupBits: array<u32>; // the last is the length of the stream
@group(0) @binding(5) var<storage, read_write> output: Output;

fn zerosFor(words: vec4u) -> u32 {
  var counts = vec4u();
  for (var shift = 0u; shift < 32; shift += 8) {
    counts += vec4u(((words >> vec4u(shift)) & vec4u(255)) == vec4u(255));
  }
  return dot(counts, vec4u(1));
}

@compute @workgroup_size(GROUP)
fn countStuffing(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  let prefix = groupPrefix(zerosFor(stream[id.x]), lane, GROUP);
  if (lane == 0) {
    totals[id.x / GROUP] = prefix.total;
  }
}

@compute @workgroup_size(GROUP)
fn stuffBytes(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  let words = stream[id.x];
  var to = 16 * id.x + totals[id.x / GROUP] + groupPrefix(zerosFor(words), lane, GROUP).before;
  let byteCount = (groupBits[arrayLength(&groupBits) - 1] + 7) / 8;
  if (id.x == 0) {
    output.sizes = vec2u(byteCount, byteCount + totals[arrayLength(&totals) - 1]);
  }
  if (16 * id.x >= byteCount) {
    return;
  }
  var word = 0u;
  for (var index = 0u; index < 16; index++) {
    let byte = (words[index / 4] >> (24 - 8 * (index % 4))) & 255;
    let next = to + select(1u, 2u, byte == 255);
    word |= byte << (8 * (to % 4));
    if (next / 4 != to / 4 || index == 15) {
      atomicOr(&output.stuffed[to / 4], word);
      word = 0;
    }
    to = next;
  }
}
