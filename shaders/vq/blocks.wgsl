// The sum of a picture's samples, by reduction; the twin of `sumBytes` in assembly/vq/blocks.ts.
// Each invocation sums a strided share, and each group adds its total to `total`, which starts at 0. Dispatch any number
// of groups. There are at most 2^24 samples, a multiple of 4, so the sum fits.
const GROUP_SIZE = 256u;

@group(0) @binding(0) var<storage, read> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> total: atomic<u32>;

var<workgroup> groupTotal: atomic<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn sumSamples(
  @builtin(global_invocation_id) id: vec3u,
  @builtin(local_invocation_index) local: u32,
  @builtin(num_workgroups) groups: vec3u,
) {
  var sum = 0u;
  for (var at = id.x; at < arrayLength(&samples); at += groups.x * GROUP_SIZE) {
    sum += dot4U8Packed(samples[at], 0x01010101u);
  }
  atomicAdd(&groupTotal, sum);
  workgroupBarrier();
  if (local == 0u) { atomicAdd(&total, atomicLoad(&groupTotal)); }
}
