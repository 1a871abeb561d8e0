// The middle step of a prefix sum over many workgroups: turns their totals into what comes before each.
// `totals` has lists of `groupCount` + 1 words, and the last of each gets the list's sum. Dispatch one group a list.
// An invocation takes a run of the list, and touches no other.
// #include "common/prefix.wgsl"
const GROUP = 256u;

@group(0) @binding(0) var<uniform> groupCount: u32;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;

@compute @workgroup_size(GROUP)
fn sumGroups(@builtin(workgroup_id) list: vec3u, @builtin(local_invocation_index) lane: u32) {
  let base = list.x * (groupCount + 1);
  let share = (groupCount + GROUP - 1) / GROUP;
  let first = base + min(lane * share, groupCount);
  let end = min(first + share, base + groupCount);
  var own = 0u;
  for (var at = first; at < end; at++) { own += totals[at]; }
  let prefix = groupPrefix(own, lane, GROUP);
  var before = prefix.before;
  for (var at = first; at < end; at++) {
    let total = totals[at];
    totals[at] = before;
    before += total;
  }
  if (lane == 0) { totals[base + groupCount] = prefix.total; }
}
