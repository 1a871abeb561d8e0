// What training needs to know of each word's blocks; the same numbers as `tally` of assembly/vq/blocks.ts.
// They are all sums, maxima or minima of whole numbers, so the order of the atomics does not show. One invocation takes a
// block. Dispatch `tally` and then `findWorst`, each with ceil(count / GROUP) groups.
const GROUP = 128u;
const SIDE: u32 = 4; // per pipeline: 2, 4 or 8
override MEANS: bool = false;
const SIZE = SIDE * SIDE;
// Four samples make a u32, and a word of the codebook has at least four of those.
const BLOCK_PITCH = SIZE / 4;
const WORD_PITCH = max(BLOCK_PITCH, 4);

// A cell's fields. It starts as zeros, so the first of the worst blocks is kept inverted.
const COUNT = 0u;
const ERROR_LOW = 1u;
const ERROR_HIGH = 2u;
const WORST_ERROR = 3u;
const NOT_WORST_BLOCK = 4u;
const SUMS = 5u;
const CELL = SUMS + SIZE;
// Most blocks choose one of the first words, so a group tallies those apart, and then adds each field once.
const NEAR_FIELDS = 16 * CELL;

@group(0) @binding(0) var<storage, read> samples: array<u32>;
@group(0) @binding(1) var<storage, read> results: array<u32>; // of nearest.common.wgsl
@group(0) @binding(2) var<storage, read> words: array<u32>;
@group(0) @binding(3) var<storage, read_write> cells: array<atomic<u32>>;
var<workgroup> nearCells: array<atomic<u32>, NEAR_FIELDS>;

fn wordOf(block: u32) -> u32 {
  return (results[1 + block / 2] >> (16 * (block % 2))) & 0xffff;
}

fn unpacked(four: u32) -> vec4u {
  return (vec4u(four) >> vec4u(0, 8, 16, 24)) & vec4u(255);
}

// SIZE times the squared error, below 2^28.
fn errorOf(block: u32, word: u32) -> u32 {
  var squares = 0;
  var drift = 0;
  for (var at = 0u; at < BLOCK_PITCH; at++) {
    let errors = vec4i(unpacked(samples[block * BLOCK_PITCH + at])) - vec4i(unpacked(words[word * WORD_PITCH + at]));
    squares += dot(errors, errors);
    drift += dot(errors, vec4i(1));
  }
  return u32(i32(SIZE) * squares - select(0, drift * drift, MEANS));
}

// Gathers `value` into field `at` of all cells, in the way of its kind.
fn gather(at: u32, value: u32, isNear: bool) {
  let isWorst = at % CELL == WORST_ERROR;
  if (isNear) {
    if (isWorst) {
      atomicMax(&nearCells[at], value);
    } else if (atomicAdd(&nearCells[at], value) + value < value) {
      atomicAdd(&nearCells[at + ERROR_HIGH - ERROR_LOW], 1); // No other field can overflow.
    }
  } else if (isWorst) {
    atomicMax(&cells[at], value);
  } else if (atomicAdd(&cells[at], value) + value < value) {
    atomicAdd(&cells[at + ERROR_HIGH - ERROR_LOW], 1);
  }
}

@compute @workgroup_size(GROUP)
fn tally(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  if (id.x < arrayLength(&samples) / BLOCK_PITCH) {
    let cell = wordOf(id.x) * CELL;
    let error = errorOf(id.x, wordOf(id.x));
    let isNear = cell < NEAR_FIELDS;
    gather(cell + COUNT, 1, isNear);
    gather(cell + ERROR_LOW, error, isNear);
    gather(cell + WORST_ERROR, error, isNear);
    for (var at = 0u; at < SIZE; at++) {
      gather(cell + SUMS + at, unpacked(samples[id.x * BLOCK_PITCH + at / 4])[at % 4], isNear);
    }
  }
  workgroupBarrier();
  for (var at = lane; at < NEAR_FIELDS; at += GROUP) {
    let value = atomicLoad(&nearCells[at]);
    if (value > 0) { gather(at, value, false); }
  }
}

@compute @workgroup_size(GROUP)
fn findWorst(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= arrayLength(&samples) / BLOCK_PITCH) { return; }
  let cell = wordOf(id.x) * CELL;
  if (errorOf(id.x, wordOf(id.x)) == atomicLoad(&cells[cell + WORST_ERROR])) {
    atomicMax(&cells[cell + NOT_WORST_BLOCK], ~id.x);
  }
}
