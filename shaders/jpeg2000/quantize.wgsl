// Turns decoded samples into i32, or into f32 multiples of the step, in place; the same bits as `dequantizeRow` of
// assembly/jpeg2000/quantize.reference.ts. A workgroup takes one code-block. Dispatch enough groups in x and y.
// #include "jpeg2000/block.wgsl"
const GROUP = 128u;
const SIGN_BIT = 0x80000000u;

@compute @workgroup_size(GROUP)
fn dequantizeBlocks(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let index = group.y * groups.x + group.x;
  if (index >= arrayLength(&blocks)) { return; }
  let block = blocks[index];
  for (var place = lane; place < block.width * block.height; place += GROUP) {
    let at = sampleIndex(block, place % block.width, place / block.width);
    let sign = samples[at] & SIGN_BIT;
    let doubled = samples[at] ^ sign;
    let whole = select(doubled >> 1, 0 - (doubled >> 1), sign != 0);
    samples[at] = select(bitcast<u32>(f32(doubled) * (block.step * 0.5)) | sign, whole, block.step == 0);
  }
}
