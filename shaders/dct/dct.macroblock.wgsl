// The paper's second GPU variant: a workgroup takes a 32 x 32 macroblock, and an invocation one column and then one row
// of a block, by the even and odd factorisation. Matches factoredBlocks of assembly/dct/dct.reference.ts.
// Dispatch ceil(width / 32) by ceil(height / 32).
// #include "dct/dct.common.wgsl"
const SIDE = 32u;
const PITCH = SIDE + 1; // so that the invocations of the row pass fall in different banks
const K = vec4f(0.49039264, 0.41573481, 0.27778512, 0.09754516); // cos(k * pi / 16) / 2 for k = 1, 3, 5, 7
const ODD = mat4x4f(K, vec4f(K.y, -K.w, -K.x, -K.z), vec4f(K.z, -K.x, K.w, K.y), vec4f(K.w, -K.z, K.y, -K.x));
const FLAT = mat2x2f(0.35355339, 0.35355339, 0.35355339, -0.35355339);
const WAVE = mat2x2f(0.46193977, 0.19134172, 0.19134172, -0.46193977);

@group(0) @binding(1) var<storage, read_write> values: array<f32>;
var<workgroup> tile: array<f32, SIDE * PITCH>;

// All three matrices are symmetric, so they serve both directions.
fn transformLine(at: u32, step: u32) {
  var line: array<f32, 8>;
  for (var n = 0u; n < 8; n++) {
    line[n] = tile[at + n * step];
  }
  if (INVERSE) {
    let flat = FLAT * vec2f(line[0], line[4]);
    let wave = WAVE * vec2f(line[2], line[6]);
    let even = vec4f(flat + wave, (flat - wave).yx);
    let odd = ODD * vec4f(line[1], line[3], line[5], line[7]);
    let head = even + odd;
    let tail = even - odd;
    line = array(head.x, head.y, head.z, head.w, tail.w, tail.z, tail.y, tail.x);
  } else {
    let head = vec4f(line[0], line[1], line[2], line[3]);
    let tail = vec4f(line[7], line[6], line[5], line[4]);
    let sums = head + tail;
    let flat = FLAT * (sums.xy + sums.wz);
    let wave = WAVE * (sums.xy - sums.wz);
    let odd = ODD * (head - tail);
    line = array(flat.x, odd.x, wave.x, odd.y, flat.y, odd.z, wave.y, odd.w);
  }
  for (var n = 0u; n < 8; n++) {
    tile[at + n * step] = line[n];
  }
}

fn transformTile(id: vec2u, local: vec2u, withRows: bool) {
  let isInside = id.x < grid.width && id.y * 8 < grid.height;
  let first = id.y * 8 * grid.width + id.x;
  let column = local.y * 8 * PITCH + local.x;
  for (var y = 0u; y < 8 && isInside; y++) {
    tile[column + y * PITCH] = beforeTransform(values[first + y * grid.width], id.x, y);
  }
  transformLine(column, PITCH);
  workgroupBarrier();
  if (withRows) { transformLine(local.x * PITCH + local.y * 8, 1); }
  workgroupBarrier();
  for (var y = 0u; y < 8 && isInside; y++) {
    values[first + y * grid.width] = afterTransform(tile[column + y * PITCH], id.x, y);
  }
}

@compute @workgroup_size(SIDE, SIDE / 8)
fn macroblockDct(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  transformTile(id.xy, local.xy, true);
}

// The columns alone, as factoredLines.
@compute @workgroup_size(SIDE, SIDE / 8)
fn columnDct(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  transformTile(id.xy, local.xy, false);
}
