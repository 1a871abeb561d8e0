// The operations on single floats; the twin of assembly/contourlet/pointwise.reference.ts.
// One invocation writes one sample and reads only its own place. Dispatch enough groups in x and y.
// #include "contourlet/program.wgsl"
// #import { Pointwise, UNPACK, ENERGY, SHRINK } from "contourlet"
struct Job { head: Pointwise }
@group(0) @binding(0) var<uniform> job: Job;

fn resultAt(x: i32) -> f32 {
  if (job.head.operation == UNPACK) { return f32((sourceAt(job.head.sourceStart + x / 4) >> (8 * u32(x & 3))) & 255); }
  let own = bitcast<f32>(targets[job.head.targetStart + x]);
  let first = bitcast<f32>(sourceAt(job.head.sourceStart + x));
  let second = bitcast<f32>(otherAt(job.head.otherStart + x));
  if (job.head.operation == ENERGY) { return first * first - job.head.amount * second * second; }
  if (job.head.operation == SHRINK) { return select(0.0, own * (1.0 - job.head.amount / first), first > job.head.amount); }
  return select(own, second, first < 0.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn pointwise(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let x = i32(id.y * groups.x * GROUP_SIZE + id.x);
  if (x < job.head.length) { targets[job.head.targetStart + x] = bitcast<i32>(resultAt(x)); }
}
