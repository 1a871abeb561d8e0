// The paper's first GPU variant: a workgroup a block, and an invocation for each value of the two matrix products.
// Matches matrixBlocks of assembly/dct/dct.reference.ts. Dispatch width / 8 by height / 8.
// #include "dct/dct.common.wgsl"
@group(0) @binding(1) var<storage, read_write> values: array<f32>;
var<workgroup> matrix: array<f32, 64>;
var<workgroup> block: array<f32, 64>;
var<workgroup> halfway: array<f32, 64>;

// From a table, as `cos` is too coarse on some GPUs.
fn basis(frequency: u32, position: u32) -> f32 {
  var cosines = array(0.35355339, 0.49039264, 0.46193977, 0.41573481, 0.35355339, 0.27778512, 0.19134172, 0.09754516, 0.0);
  let turn = ((2 * position + 1) * frequency) % 32;
  let angle = min(turn, 32 - turn);
  return select(1.0, -1.0, angle > 8) * cosines[min(angle, 16 - angle)];
}

@compute @workgroup_size(8, 8)
fn blockDct(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let own = local.y * 8 + local.x;
  matrix[own] = select(basis(local.y, local.x), basis(local.x, local.y), INVERSE);
  block[own] = beforeTransform(values[id.y * grid.width + id.x], id.x, id.y);
  workgroupBarrier();
  var sum = 0.0;
  for (var k = 0u; k < 8; k++) {
    sum += matrix[local.y * 8 + k] * block[k * 8 + local.x];
  }
  halfway[own] = sum;
  workgroupBarrier();
  sum = 0.0;
  for (var k = 0u; k < 8; k++) {
    sum += matrix[local.x * 8 + k] * halfway[local.y * 8 + k];
  }
  values[id.y * grid.width + id.x] = afterTransform(sum, id.x, id.y);
}
