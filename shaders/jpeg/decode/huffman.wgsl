// Reads the symbols of an unstuffed scan, as assembly/jpeg/decode/huffman.ts does, but from any bit and in any state.
// src/codecs/jpeg/decode/tables.gpu.ts makes the tables. An entry is 16 bits: those that the symbol takes with its
// magnitude (5), those of the magnitude (4), and the zigzag positions that it moves on (7).
// #include "jpeg/decode/scan.wgsl"
const GROUP = 256u;
const SUBSEQUENCE_BITS = 1024u;
const LOOKUP_BITS = 10u;
const MAX_TABLES = 6u;
const LOOKUP_WORDS = 1u << (LOOKUP_BITS - 1);
const END_OF_BLOCK = 64u; // as a move

// `tails` has, for each table, what to add to the next 16 bits to find the entry of a code that the look-up lacks.
struct Tables { tails: array<u32, 8>, entries: array<u32> }
@group(0) @binding(2) var<storage, read> tables: Tables;
@group(0) @binding(3) var<storage, read> stream: array<u32>;
@group(0) @binding(4) var<storage, read> starts: array<u32>;
var<workgroup> lookUps: array<u32, MAX_TABLES * LOOKUP_WORDS>;

// The reader: its bit, the next zigzag position, and the block within the tables' period.
var<private> position: u32;
var<private> zigzag: u32;
var<private> phase: u32;
// The interval that starts next, and its first bit.
var<private> nextInterval: u32;
var<private> boundary: u32;
// The stream from the word of `position` on. The third is loaded long before it is needed.
var<private> words: vec3u;

// A barrier must follow.
fn loadLookUps(lane: u32) {
  for (var at = lane; at < scan.tableWords; at += GROUP) { lookUps[at] = tables.entries[at]; }
}

fn streamEnd() -> u32 {
  return starts[scan.intervals];
}

fn seek(bit: u32) {
  position = bit;
  words = vec3u(stream[bit / 32], stream[bit / 32 + 1], stream[bit / 32 + 2]);
}

// A state is 15 bits: how far past the start of its subsequence the reader is (5), `zigzag` (6) and `phase` (4).
const STATE_BITS = 15u;
const STATE_MASK = (1u << STATE_BITS) - 1;

fn stateAt(start: u32) -> u32 {
  return (position - start) | (zigzag << 5) | (phase << 11);
}

fn enter(start: u32, state: u32) {
  seek(start + (state & 31));
  zigzag = (state >> 5) & 63;
  phase = state >> 11;
  nextInterval = 1;
  for (var last = scan.intervals; nextInterval < last; ) {
    let middle = (nextInterval + last) / 2;
    if (starts[middle] > position) { last = middle; } else { nextInterval = middle + 1; }
  }
  boundary = starts[nextInterval];
}

fn peek() -> u32 {
  let used = position % 32;
  return (words.x << used) | ((words.y >> 1) >> (31 - used));
}

fn entryFor(bits: u32) -> u32 {
  let table = (select(scan.acTableOf, scan.dcTableOf, zigzag == 0) >> (3 * phase)) & 7;
  let slot = bits >> (32 - LOOKUP_BITS);
  let entry = (lookUps[table * LOOKUP_WORDS + slot / 2] >> (16 * (slot % 2))) & 0xffff;
  if (entry != 0) { return entry; }
  let at = tables.tails[table] + (bits >> 16);
  return (tables.entries[at / 2] >> (16 * (at % 2))) & 0xffff;
}

// The ones that pad an interval start no code that ends within it.
fn isPadding(entry: u32) -> bool {
  return position + (entry & 31) > boundary;
}

// Moves past a symbol, and returns whether it ended a block.
fn take(entry: u32) -> bool {
  let leavesWord = position % 32 + (entry & 31) > 31;
  position += entry & 31;
  if (leavesWord) { words = vec3u(words.yz, stream[position / 32 + 2]); }
  zigzag += entry >> 9;
  let endsBlock = zigzag > 63;
  zigzag = select(zigzag, 0, endsBlock);
  phase += u32(endsBlock);
  phase = select(phase, 0, phase == scan.period);
  return endsBlock;
}

// Goes on from the boundary, whatever the state was. Returns false at the end of the stream, or if the interval is empty.
fn restart() -> bool {
  seek(boundary);
  zigzag = 0;
  phase = 0;
  nextInterval = min(nextInterval + 1, scan.intervals);
  boundary = starts[nextInterval];
  return boundary > position;
}
