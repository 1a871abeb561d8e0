// Finds the state in which the decoder enters each subsequence of the stream, by the self-synchronising method of
// Weissenberger and Schmidt. An invocation skims its subsequence from a guess, and again whenever the exit on its left
// changes. A wrong start soon falls in with the true symbols, so the changes die out.
// `synchronize` reads the last exit of the workgroup before it once, however stale, and the next dispatch mends that.
// `countBlocks` then proves the result: if every entry is the exit on its left, all are true, since the first is.
// Dispatch one invocation a subsequence.
// #include "jpeg/decode/huffman.wgsl"
// How far a change can run in one dispatch. It bounds the time that is lost on a stream that never settles.
const MAX_ROUNDS = 32u;

// `entry` is the state plus 1, or 0 before the first skim. `exit` has the blocks that ended above its state.
struct Subsequence { entry: atomic<u32>, exit: atomic<u32> }
@group(0) @binding(5) var<storage, read_write> subsequences: array<Subsequence>;
@group(0) @binding(6) var<storage, read_write> totals: array<u32>;
var<workgroup> exits: array<u32, GROUP + 1>; // of the subsequence before each
var<workgroup> lastBusyRound: atomic<u32>;
var<workgroup> verdict: u32;
var<workgroup> groupBlocks: atomic<u32>;

fn skim(start: u32, state: u32) -> u32 {
  enter(start, state);
  let end = start + SUBSEQUENCE_BITS;
  var blocks = 0u;
  while (position < end) {
    let entry = entryFor(peek());
    if (isPadding(entry)) {
      if (!restart()) { return blocks << STATE_BITS; }
    } else {
      blocks += u32(take(entry));
      if (position == boundary && !restart()) { return blocks << STATE_BITS; }
    }
  }
  return stateAt(end) | (blocks << STATE_BITS);
}

@compute @workgroup_size(GROUP)
fn synchronize(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  let start = id.x * SUBSEQUENCE_BITS;
  let isLive = start < streamEnd();
  var entry = atomicLoad(&subsequences[id.x].entry);
  var exit = atomicLoad(&subsequences[id.x].exit);
  exits[lane + 1] = exit & STATE_MASK;
  if (lane == 0 && id.x > 0) { exits[0] = atomicLoad(&subsequences[id.x - 1].exit) & STATE_MASK; }
  for (var turn = 1u; turn <= MAX_ROUNDS; turn++) {
    workgroupBarrier();
    let offered = exits[lane];
    let hasChanged = isLive && offered + 1 != entry;
    if (hasChanged) { atomicStore(&lastBusyRound, turn); }
    workgroupBarrier();
    if (lane == 0) { verdict = atomicLoad(&lastBusyRound); }
    if (workgroupUniformLoad(&verdict) != turn) { break; }
    if (turn == 1) {
      loadLookUps(lane);
      workgroupBarrier();
    }
    if (hasChanged) {
      entry = offered + 1;
      exit = skim(start, offered);
      exits[lane + 1] = exit & STATE_MASK;
    }
  }
  atomicStore(&subsequences[id.x].entry, entry);
  atomicStore(&subsequences[id.x].exit, exit);
}

@compute @workgroup_size(GROUP)
fn countBlocks(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  if (id.x * SUBSEQUENCE_BITS < streamEnd()) {
    atomicAdd(&groupBlocks, atomicLoad(&subsequences[id.x].exit) >> STATE_BITS);
    if (id.x > 0 && atomicLoad(&subsequences[id.x].entry) != (atomicLoad(&subsequences[id.x - 1].exit) & STATE_MASK) + 1) {
      atomicStore(&status.isUnsettled, 1);
    }
  }
  workgroupBarrier();
  if (lane == 0) { totals[id.x / GROUP] = atomicLoad(&groupBlocks); }
}
