// Quantises exact blocks into zigzag order, by rounding or with the trellis; gives the same values as
// assembly/jpeg/encode/{trellis,masking}.ts. One invocation takes one block, and only reads the exact blocks of its neighbours.
// Dispatch ceil(blocks / GROUP) for each part of the picture, which starts with a band.
// #include "jpeg/basis.wgsl"
// #import { BITS_AT, COST_BITS, FACTOR_BITS, MAX_MAGNITUDE, MAX_SAVING, MODEL_WORDS, STEP_BITS, WORTH_AT } from "jpeg"
// #import { ACTIVITY_FLOOR, EDGE_WEIGHT, LOG_BITS, NEIGHBOR_MASKING, OWN_MASKING, USUAL_LOG } from "jpeg"
struct Part { across: u32, down: u32, bandRows: u32, h: u32, v: u32, blocksPerMcu: u32, hasTrellis: u32 } // in MCUs
const GROUP = 64u;
const ZERO_RUN = 0xf0;
const NO_PATH = 0x7fffffff;

@group(0) @binding(0) var<uniform> part: Part;
@group(0) @binding(1) var<storage, read> exact: array<u32>;
// For each zigzag position of each component: where its coefficient is stored, and its two Q15 factors.
@group(0) @binding(2) var<storage, read> outputs: array<vec4i>;
@group(0) @binding(3) var<storage, read> models: array<i32>;
@group(0) @binding(4) var<storage, read_write> quantized: array<u32>;

struct Node { position: i32, value: i32, parent: i32, cost: i32 }
var<private> path: array<Node, 64>;

fn stored(block: u32, slot: u32) -> i32 {
  return halfOf(exact[32 * block + slot / 2], slot);
}

fn activityOf(block: u32) -> i32 {
  var sum = -abs(stored(block, 0));
  for (var at = 32 * block; at < 32 * block + 32; at++) { sum += abs(halfOf(exact[at], 0)) + abs(halfOf(exact[at], 1)); }
  return sum;
}

fn levelOf(activity: i32) -> i32 {
  let value = activity + ACTIVITY_FLOOR;
  let whole = firstLeadingBit(value);
  return ((whole - 1) << LOG_BITS) + (value >> u32(whole - LOG_BITS)) - USUAL_LOG;
}

fn maskingOf(block: u32, place: u32) -> i32 {
  let sampling = vec2u(part.h, part.v);
  let mcu = vec2u((block / part.blocksPerMcu) % part.across, (block / part.blocksPerMcu) / part.across);
  let top = mcu.y - mcu.y % part.bandRows;
  let first = vec2i(vec2u(0, top) * sampling);
  let last = vec2i(vec2u(part.across, min(top + part.bandRows, part.down)) * sampling) - 1;
  var around = 0;
  for (var side = 0; side < 4; side++) {
    let toward = (2 * (side & 1) - 1) * vec2i(1 - side / 2, side / 2);
    let at = vec2u(clamp(vec2i(mcu * sampling + vec2u(place % part.h, place / part.h)) + toward, first, last));
    let neighbor = dot(at / sampling, vec2u(1, part.across)) * part.blocksPerMcu + dot(at % sampling, vec2u(1, part.h));
    around += levelOf(activityOf(neighbor) + EDGE_WEIGHT * abs(stored(block, 0) - stored(neighbor, 0)));
  }
  return (OWN_MASKING * levelOf(activityOf(block)) + NEIGHBOR_MASKING * around) >> 8;
}

fn weightOf(logarithm: i32) -> i32 {
  let held = u32(clamp(logarithm, 0, 12 << LOG_BITS));
  return i32((((1u << LOG_BITS) + held % (1u << LOG_BITS)) << (held >> LOG_BITS)) >> (LOG_BITS - COST_BITS));
}

fn offer(bits: i32, node: i32, value: i32, gain: i32) {
  let sized = bits + firstLeadingBit(abs(value)) + 1;
  let zeroRun = models[bits + ZERO_RUN];
  var best = path[node];
  for (var earlier = 0; earlier < node; earlier++) {
    let run = best.position - path[earlier].position - 1;
    let cost = path[earlier].cost + models[sized + ((run & 15) << 4)] + (run >> 4) * zeroRun - gain;
    if (cost < best.cost) { best = Node(best.position, value, earlier, cost); }
  }
  path[node] = best;
}

@compute @workgroup_size(GROUP)
fn quantizeBlocks(@builtin(global_invocation_id) id: vec3u) {
  let block = id.x;
  if (block >= part.across * part.down * part.blocksPerMcu) { return; }
  let place = block % part.blocksPerMcu;
  let component = max(0, i32(place + 1) - i32(part.h * part.v));
  let model = component * MODEL_WORDS;
  let bits = model + BITS_AT;
  var masking = 0;
  if (component == 0 && part.hasTrellis == 1) { masking = maskingOf(block, place); }
  let weight = weightOf(models[model + WORTH_AT] - masking);

  var words: array<u32, 32>;
  var node = 0;
  var lastNode = 0;
  var lastCost = models[bits];
  for (var k = 0; k < 64; k++) {
    let output = outputs[64 * component + k];
    let coefficient = stored(block, u32(output.x));
    let rounded = mulQ15(mulQ15(coefficient, output.y), output.z);
    if (rounded == 0) { continue; }
    if (k == 0 || part.hasTrellis == 0) {
      words[k / 2] = insertBits(words[k / 2], u32(rounded), 16 * u32(k & 1), 16);
      continue;
    }
    let steps = (abs(coefficient) * models[model + k]) >> FACTOR_BITS;
    let nearest = min(abs(rounded), MAX_MAGNITUDE);
    let saving = min(nearest * (2 * steps - (nearest << STEP_BITS)), MAX_SAVING);
    node++;
    path[node] = Node(k, 0, 0, NO_PATH);
    offer(bits, node, sign(rounded) * nearest, (weight * saving) >> STEP_BITS);
    let lower = nearest - 1;
    if (lower > 0 && (nearest & lower) == 0) {
      offer(bits, node, sign(rounded) * lower, (weight * (saving - 2 * steps + ((nearest + lower) << STEP_BITS))) >> STEP_BITS);
    }
    let cost = path[node].cost + select(0, models[bits], k < 63);
    if (cost < lastCost) {
      lastNode = node;
      lastCost = cost;
    }
  }
  for (node = lastNode; node > 0; node = path[node].parent) {
    let k = u32(path[node].position);
    words[k / 2] = insertBits(words[k / 2], u32(path[node].value), 16 * (k & 1), 16);
  }
  for (var at = 0u; at < 32; at++) { quantized[32 * block + at] = words[at]; }
}
