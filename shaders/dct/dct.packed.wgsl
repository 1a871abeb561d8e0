// The paper's third GPU variant: values travel as i16, two a word, and are transformed in fixed point with the JPEG
// codec's basis. A workgroup takes 64 x 32 values; an invocation does two columns and then two rows.
// Samples are within ±255 and coefficients within ±4095. Dispatch ceil(width / 64) by ceil(height / 32).
// #include "dct/dct.common.wgsl"
// #include "jpeg/basis.wgsl"
const WORDS = 32u;
const PITCH = WORDS + 1; // so that the invocations of the row pass fall in different banks
// Two fraction bits are kept between the passes, and the passes have a gain of 8.
const FIRST_SHIFT = BASIS_BITS - 2;
const SECOND_SCALE = 1.0 / f32(1u << (BASIS_BITS + 2 + 3));

@group(0) @binding(1) var<storage, read_write> values: array<u32>;
var<workgroup> tile: array<u32, 32 * PITCH>;

fn transform8(line: array<i32, 8>) -> array<i32, 8> {
  if (INVERSE) {
    return inverse8(line);
  }
  return forward8(line);
}

fn finish(sum: i32, x: u32, y: u32) -> i32 {
  return i32(roundAway(afterTransform(f32(sum) * SECOND_SCALE, x, y)));
}

@compute @workgroup_size(WORDS, 4)
fn packedDct(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let stride = grid.width / 2;
  let isInside = id.x < stride && id.y * 8 < grid.height;
  let first = id.y * 8 * stride + id.x;
  let column = local.y * 8 * PITCH + local.x;
  var left = array<i32, 8>();
  var right = array<i32, 8>();
  for (var y = 0u; y < 8 && isInside; y++) {
    let word = values[first + y * stride];
    left[y] = i32(beforeTransform(f32(halfOf(word, 0)), 2 * id.x, y));
    right[y] = i32(beforeTransform(f32(halfOf(word, 1)), 2 * id.x + 1, y));
  }
  left = transform8(left);
  right = transform8(right);
  for (var y = 0u; y < 8; y++) {
    tile[column + y * PITCH] = packHalves(descale(left[y], FIRST_SHIFT), descale(right[y], FIRST_SHIFT));
  }
  workgroupBarrier();
  for (var block = 0u; block < 2; block++) {
    let row = local.x * PITCH + local.y * 8 + block * 4;
    for (var x = 0u; x < 8; x++) {
      left[x] = halfOf(tile[row + x / 2], x);
    }
    left = transform8(left);
    for (var x = 0u; x < 8; x += 2) {
      tile[row + x / 2] = packHalves(finish(left[x], x, local.x), finish(left[x + 1], x + 1, local.x));
    }
  }
  workgroupBarrier();
  for (var y = 0u; y < 8 && isInside; y++) {
    values[first + y * stride] = tile[column + y * PITCH];
  }
}
