// The HT cleanup pass; it gives the bytes of assembly/jpeg2000/ht/encode.ts. Dispatch one group for each code-block.
// Each invocation takes a run of quads. It counts their bits, learns from the others where they go, and writes them.
// Three invocations then stuff a stream each, and all join the streams into a segment, in room claimed with one atomic
// addition so that little is read back. Barriers part these steps.
// Blocks are at most 64 x 64, and their quantised magnitudes are below 2^25.
// #include "jpeg2000/ht/plan.wgsl"
// #include "jpeg2000/ht/encode.streams.wgsl"

// A code-block among the coefficients, and the words of `streams` where its three streams start.
struct Block { offset: u32, stride: u32, width: u32, height: u32, magSgn: u32, mel: u32, vlc: u32, unused: u32 }
// The bytes of its segment, 0 for an empty block, and the word of `packed` where they start.
struct Segment { length: u32, start: u32 }
struct Results { words: atomic<u32>, @align(8) segments: array<Segment> }

@group(0) @binding(0) var<storage, read> blocks: array<Block>;
@group(0) @binding(1) var<storage, read> coefficients: array<i32>;
// QUAD_ENCODING of assembly/jpeg2000/ht/tables.ts, two entries to a word.
@group(0) @binding(2) var<storage, read> codewords: array<u32>;
@group(0) @binding(3) var<storage, read_write> streams: array<u32>;
@group(0) @binding(4) var<storage, read_write> results: Results;
@group(0) @binding(5) var<storage, read_write> packed: array<u32>;

const RUNS_IN_ROW = 64u / RUN_COLUMNS;
const RUNS = 32u * RUNS_IN_ROW;
// The most bits are 15 a quad for VLC and 26 a sample for MagSgn. Each stream has spare words after it.
const VLC_WORDS = 1024u * 15u / 32u + 2u;
const MAGSGN_WORDS = 4096u * 26u / 32u + 2u;
// VLC starts with the four bits that will hold part of the length.
const VLC_START = 4u;
// Invocations this far apart do not run in step, so the three streams are written side by side.
const LANE_GAP = 32u;

var<private> block: Block;
// The VLC bits, then the MagSgn bits.
var<workgroup> flat: array<atomic<u32>, VLC_WORDS + MAGSGN_WORDS>;
// For each run, its MagSgn bits << 15 plus its VLC bits.
var<workgroup> bitCounts: array<u32, RUNS>;
// For each run, its MEL symbols below a 1 that marks their end.
var<workgroup> melRuns: array<u32, RUNS>;
// MagSgn, MEL and VLC.
var<workgroup> endings: array<Ending, 3>;
var<workgroup> segmentStart: u32;

fn bitsBefore(run: u32) -> vec2u {
  var sum = 0u;
  for (var earlier = 0u; earlier < run; earlier++) { sum += bitCounts[earlier]; }
  return vec2u(32 * VLC_WORDS + (sum >> 15), VLC_START + (sum & 0x7fff));
}

fn writeStream(stream: u32) {
  let ends = bitsBefore(RUNS);
  firstWord = vec3u(block.magSgn, block.mel, block.vlc)[stream];
  if (stream == 0) {
    writeMagSgn(32 * VLC_WORDS, ends.x);
  } else if (stream == 1) {
    writeMel(RUNS);
  } else {
    writeVlc(0, ends.y);
  }
  endings[stream] = written;
}

// The part-filled last bytes of MEL and VLC become one where they fit.
fn sharesByte() -> bool {
  let fits = endings[1].spare + endings[2].spare >= 8 && endings[2].length > 1;
  return fits && (endings[1].lastByte | endings[2].lastByte) != 0xff;
}

fn streamByte(start: u32, index: u32) -> u32 {
  return (streams[start + index / 4] >> (8 * (index & 3))) & 0xff;
}

// MagSgn, MEL, VLC reversed, and in the last 12 bits the length of the last two.
fn segmentByte(index: u32, length: u32) -> u32 {
  let melStart = endings[0].length;
  let melEnd = melStart + endings[1].length;
  let suffix = length - melStart;
  if (index < melStart) { return streamByte(block.magSgn, index); }
  if (index < melEnd) {
    return streamByte(block.mel, index - melStart) | select(0, endings[2].lastByte, index + 1 == melEnd && sharesByte());
  }
  if (index + 1 >= length) { return suffix >> 4; }
  let byte = streamByte(block.vlc, length - 2 - index);
  return select(byte, (byte & 0xf0) | (suffix & 15), index + 2 == length);
}

@compute @workgroup_size(RUNS)
fn encodeBlocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) run: u32) {
  block = blocks[group.x];
  let corner = vec2u((run % RUNS_IN_ROW) * RUN_COLUMNS, 2 * (run / RUNS_IN_ROW));
  // Bits are ORed in, so this does not lean on the driver to clear workgroup memory.
  for (var word = run; word < VLC_WORDS + MAGSGN_WORDS; word += RUNS) { atomicStore(&flat[word], 0u); }
  codeRun(corner.x, corner.y);
  bitCounts[run] = (magSgnAt << 15) + vlcAt;
  melRuns[run] = melSymbols | (1u << melCount);
  workgroupBarrier();

  let starts = bitsBefore(run);
  magSgnAt = starts.x;
  vlcAt = starts.y;
  writing = true;
  if (run == 0) { atomicOr(&flat[0], (1u << VLC_START) - 1); }
  codeRun(corner.x, corner.y);
  workgroupBarrier();

  if (run % LANE_GAP == 0 && run < 3 * LANE_GAP) { writeStream(run / LANE_GAP); }
  storageBarrier();
  workgroupBarrier();

  let joined = endings[0].length + endings[1].length + endings[2].length + 1 - u32(sharesByte());
  let length = select(0, joined, endings[1].length > 0);
  if (run == 0) {
    segmentStart = atomicAdd(&results.words, (length + 3) / 4);
    results.segments[group.x] = Segment(length, segmentStart);
  }
  workgroupBarrier();

  for (var word = run; 4 * word < length; word += RUNS) {
    var bytes = 0u;
    for (var n = 0u; n < 4; n++) { bytes |= segmentByte(4 * word + n, length) << (8 * n); }
    packed[segmentStart + word] = bytes;
  }
}
