// Takes the stuffed zeros and the restart markers out of a scan, as `unstuff` does in assembly/jpeg/decode/bits.ts.
// An invocation takes 16 bytes. `countMarks` finds the scan's end and each workgroup's totals, `sumGroups` turns those into
// offsets, and `unstuff` moves the bytes. Invocations share the words at their ends, so those are merged into a zeroed
// stream. Dispatch floor(bytes / 4096) + 1 groups, so that some invocation always meets the end.
// #include "jpeg/decode/scan.wgsl"
// #include "common/prefix.wgsl"
const GROUP = 256u;
const FIRST_RESTART = 0xd0u;

@group(0) @binding(2) var<storage, read> raw: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> totals: array<u32>; // a list of dropped bytes, and one of restarts
@group(0) @binding(4) var<storage, read_write> stream: array<atomic<u32>>; // each word has its first bit on top
@group(0) @binding(5) var<storage, read_write> starts: array<u32>; // each interval's first bit, then the stream's end
var<workgroup> groupMarks: atomic<u32>;

// Bit k stands for byte k of an invocation's. `restarts` and `ends` have the 0xFF of a marker.
struct Marks { dropped: u32, restarts: u32, ends: u32 }

fn byteAt(offset: u32) -> u32 {
  return (raw[offset / 16][offset / 4 % 4] >> (offset % 4 * 8)) & 255;
}

// Bit k says whether byte k of the 16, less the bits outside `mask`, is `value`.
fn matches(words: vec4u, mask: u32, value: u32) -> u32 {
  var bits = vec4u();
  for (var byte = 0u; byte < 4; byte++) {
    bits |= vec4u(((words >> vec4u(8 * byte)) & vec4u(mask)) == vec4u(value)) << vec4u(byte);
  }
  return dot(bits, vec4u(1, 16, 256, 4096));
}

fn marksOf(first: u32) -> Marks {
  if (first >= scan.bytes) { return Marks(0, 0, u32(first == scan.bytes)); }
  let words = raw[first / 16];
  let present = (1u << min(scan.bytes - first, 17)) - 1;
  let next = byteAt(first + 16);
  let leads = matches(words, 255, 255);
  let zeros = (matches(words, 255, 0) | (u32(next == 0) << 16)) & present;
  let codes = matches(words, 0xf8, FIRST_RESTART) | (u32((next & 0xf8) == FIRST_RESTART) << 16);
  let restartCodes = select(0, codes & present, scan.intervals > 1);
  let followsLead = (leads << 1) | u32(first > 0 && byteAt(first - 1) == 255);
  let restarts = leads & (restartCodes >> 1);
  let ends = (leads & ~((zeros | restartCodes) >> 1)) | ~present;
  return Marks(((followsLead & (zeros | restartCodes)) | restarts) & 0xffff, restarts, ends & 0xffff);
}

// Both counts in one word, since a workgroup's fit 16 bits.
fn countsOf(marks: Marks) -> u32 {
  return countOneBits(marks.dropped) | (countOneBits(marks.restarts) << 16);
}

@compute @workgroup_size(GROUP)
fn countMarks(
  @builtin(global_invocation_id) id: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let marks = marksOf(16 * id.x);
  if (marks.dropped != 0) { atomicAdd(&groupMarks, countsOf(marks)); }
  if (marks.ends != 0) { atomicMax(&status.complementOfEnd, ~(16 * id.x + countTrailingZeros(marks.ends))); }
  workgroupBarrier();
  if (lane == 0) {
    let counts = atomicLoad(&groupMarks);
    totals[id.x / GROUP] = counts & 0xffff;
    totals[groups.x + 1 + id.x / GROUP] = counts >> 16;
  }
}

@compute @workgroup_size(GROUP)
fn unstuff(
  @builtin(global_invocation_id) id: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let first = 16 * id.x;
  let marks = marksOf(first);
  let before = groupPrefix(countsOf(marks), lane, GROUP).before;
  let end = ~atomicLoad(&status.complementOfEnd);
  if (first > end) { return; }
  var to = first - totals[id.x / GROUP] - (before & 0xffff);
  var restarts = totals[groups.x + 1 + id.x / GROUP] + (before >> 16);
  let words = raw[id.x];
  var word = 0u;
  for (var index = 0u; index < min(16, end - first); index++) {
    if (((marks.restarts >> index) & 1) != 0) {
      let isInOrder = byteAt(first + index + 1) == FIRST_RESTART + restarts % 8;
      restarts++;
      if (restarts <= scan.intervals) { starts[restarts] = 8 * to; }
      if (restarts < scan.intervals && !isInOrder) { atomicStore(&status.isDamaged, 1); }
    }
    if (((marks.dropped >> index) & 1) != 0) { continue; }
    word |= ((words[index / 4] >> (index % 4 * 8)) & 255) << (24 - to % 4 * 8);
    to++;
    if (to % 4 == 0) {
      atomicOr(&stream[to / 4 - 1], word);
      word = 0;
    }
  }
  if (word != 0) { atomicOr(&stream[to / 4], word); }
  if (end - first >= 16) { return; }
  // Where a marker is missing the stream's end stays 0, and the later passes find nothing to do.
  if (restarts + 1 == scan.intervals) { starts[scan.intervals] = 8 * to; }
}
