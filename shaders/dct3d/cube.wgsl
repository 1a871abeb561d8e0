// The transform of assembly/dct3d/cube.ts both ways, with the same integers and the same choice of segments.
// A workgroup takes one cube, and an invocation one place of its eight blocks. The blocks pass through workgroup memory
// between barriers. Samples are bytes that share words, so the inverse merges them into a zeroed buffer with atomicOr.
// Dispatch `count` groups, in one or two dimensions.
// #import { COST_KNEE, COST_SLOPE, COST_TAIL, MAX_COSTED, SEGMENT_COST, CUBE_BYTES, MATRIX_BITS, SAMPLE_BITS } from "dct3d"
// A plane, whose `count` cubes start at number `first`.
struct Volume { width: u32, height: u32, offset: u32, frameBytes: u32, frames: u32, step: i32, first: u32, count: u32 }
const ORDERS_AT = 256u;
const SPATIAL = 3u;
const INVERSE = 4u;

@group(0) @binding(0) var<uniform> volume: Volume;
@group(0) @binding(1) var<storage, read> matrices: array<i32, 512>;
@group(0) @binding(2) var<storage, read_write> samples: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> cubes: array<u32>;
var<workgroup> blocks: array<i32, 512>;
var<workgroup> costs: array<atomic<i32>, 32>; // by order and slot
var<private> line: array<i32, 8>; // this invocation's place in each block

fn rounded(sum: i32) -> i32 {
  return clamp((sum + (1 << (MATRIX_BITS - 1))) >> MATRIX_BITS, -32768, 32767);
}

fn shareLine(lane: u32) {
  workgroupBarrier();
  for (var slot = 0u; slot < 8; slot++) { blocks[64 * slot + lane] = line[slot]; }
  workgroupBarrier();
}

// Down the columns of each block, and then along its rows, which transposes it.
fn transformBlocks(lane: u32, matrix: u32) {
  for (var turn = 0u; turn < 2; turn++) {
    shareLine(lane);
    let walk = select(vec2u(lane % 8, 8), vec2u(8 * (lane % 8), 1), turn == 1);
    for (var slot = 0u; slot < 8; slot++) {
      var sum = 0;
      for (var k = 0u; k < 8; k++) { sum += matrices[64 * matrix + 8 * (lane / 8) + k] * blocks[64 * slot + walk.x + k * walk.y]; }
      line[slot] = rounded(sum);
    }
  }
}

fn alongTime(matrix: u32, row: u32) -> i32 {
  var sum = 0;
  for (var k = 0u; k < 8; k++) { sum += matrices[64 * matrix + 8 * row + k] * line[k]; }
  return rounded(sum);
}

fn orderAt(orders: u32, frame: u32) -> u32 {
  return (orders >> (2 * frame)) & 3;
}

fn placeOf(cube: u32, lane: u32) -> vec2u {
  let across = (volume.width + 7) / 8;
  return 8 * vec2u(cube % across, cube / across) + vec2u(lane % 8, lane / 8);
}

fn costOf(coefficient: i32) -> i32 {
  let y = min((min(abs(coefficient), MAX_COSTED * 4) * 4 * ((1 << 17) / volume.step) + 16384) >> 15, MAX_COSTED);
  return min(min(y * y, COST_KNEE + COST_SLOPE * y), COST_TAIL + (y >> 1));
}

fn chooseOrders() -> u32 {
  var least: array<i32, 8>;
  var orders = 0u;
  for (var order = 0u; order < 4; order++) {
    let length = 1u << order;
    for (var first = 0u; first + length <= volume.frames; first += length) {
      var cost = SEGMENT_COST;
      for (var slot = first; slot < first + length; slot++) { cost += atomicLoad(&costs[8 * order + slot]); }
      let halves = select(cost, least[first] + least[first + length / 2], order > 0);
      if (cost <= halves) { orders = insertBits(orders, 0x5555 * order, 2 * first, 2 * length); }
      least[first] = min(cost, halves);
    }
  }
  return orders;
}

@compute @workgroup_size(64)
fn forwardCubes(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  let cube = group.y * groups.x + group.x;
  if (cube >= volume.count) { return; }
  let place = min(placeOf(cube, lane), vec2u(volume.width, volume.height) - 1);
  for (var frame = 0u; frame < volume.frames; frame++) {
    let at = frame * volume.frameBytes + volume.offset + place.y * volume.width + place.x;
    line[frame] = (i32(extractBits(atomicLoad(&samples[at / 4]), 8 * (at % 4), 8)) - 128) << SAMPLE_BITS;
  }
  transformBlocks(lane, SPATIAL);
  for (var index = 0u; index < 32; index++) {
    let isPredicted = lane == 0 && index % (1u << (index / 8)) == 0;
    let cost = costOf(alongTime(index / 8, index % 8));
    if (cost > 0 && !isPredicted) { atomicAdd(&costs[index], cost); }
  }
  workgroupBarrier();
  let orders = chooseOrders();
  for (var slot = 0u; slot < 8; slot++) { blocks[64 * slot + lane] = alongTime(orderAt(orders, slot), slot); }
  workgroupBarrier();
  let start = (volume.first + cube) * (CUBE_BYTES / 4);
  for (var word = lane; word < ORDERS_AT; word += 64) {
    cubes[start + word] = insertBits(u32(blocks[2 * word]), u32(blocks[2 * word + 1]), 16, 16);
  }
  if (lane == 0) { cubes[start + ORDERS_AT] = orders; }
}

@compute @workgroup_size(64)
fn inverseCubes(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
  let cube = group.y * groups.x + group.x;
  if (cube >= volume.count) { return; }
  let start = (volume.first + cube) * (CUBE_BYTES / 4);
  for (var slot = 0u; slot < 8; slot++) { line[slot] = extractBits(i32(cubes[start + 32 * slot + lane / 2]), 16 * (lane % 2), 16); }
  var frames: array<i32, 8>;
  for (var frame = 0u; frame < 8; frame++) { frames[frame] = alongTime(INVERSE + orderAt(cubes[start + ORDERS_AT], frame), frame); }
  line = frames;
  transformBlocks(lane, INVERSE + SPATIAL);
  let place = placeOf(cube, lane);
  if (any(place >= vec2u(volume.width, volume.height))) { return; }
  for (var frame = 0u; frame < volume.frames; frame++) {
    let at = frame * volume.frameBytes + volume.offset + place.y * volume.width + place.x;
    let level = clamp(128 + ((line[frame] + (1 << (SAMPLE_BITS - 1))) >> SAMPLE_BITS), 0, 255);
    atomicOr(&samples[at / 4], u32(level) << (8 * (at % 4)));
  }
}
