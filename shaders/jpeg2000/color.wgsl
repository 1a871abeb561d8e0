// Makes one component's plane from packed pixels: the level shift and the colour transform of color.reference.ts.
// One invocation does one pixel. Dispatch ceil(width / GROUP_SIZE) by height groups.
override REVERSIBLE: bool = true;
override GROUP_SIZE: u32 = 128;

const LUMA_SHARES = vec3f(0.299, 0.587, 0.114);
const CB_TO_BLUE = 1.772;
const CR_TO_RED = 1.402;

struct Picture {
  width: u32,
  channels: u32,
  // 8 or 16.
  sampleBits: u32,
  half: i32,
  channel: u32,
  // 1 if this channel is one of three that go through the colour transform.
  decorrelated: u32,
  // For a picture without wavelet levels: what to multiply by before cutting to an integer. Otherwise 0.
  scale: f32,
}

@group(0) @binding(0) var<uniform> picture: Picture;
@group(0) @binding(1) var<storage, read> pixels: array<u32>;
@group(0) @binding(2) var<storage, read_write> plane: array<i32>;

fn sampleAt(index: u32) -> i32 {
  let bit = index * picture.sampleBits;
  return i32(extractBits(pixels[bit / 32], bit % 32, picture.sampleBits)) - picture.half;
}

@compute @workgroup_size(GROUP_SIZE)
fn separateColor(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= picture.width) { return; }
  let index = id.y * picture.width + id.x;
  let first = index * picture.channels;
  var whole = sampleAt(first + picture.channel);
  var real = f32(whole);
  if (picture.decorrelated == 1) {
    let rgb = vec3i(sampleAt(first), sampleAt(first + 1), sampleAt(first + 2));
    let luma = dot(vec3f(rgb), LUMA_SHARES);
    whole = vec3i((rgb.r + 2 * rgb.g + rgb.b) >> 2, rgb.b - rgb.g, rgb.r - rgb.g)[picture.channel];
    real = vec3f(luma, (f32(rgb.b) - luma) / CB_TO_BLUE, (f32(rgb.r) - luma) / CR_TO_RED)[picture.channel];
  }
  plane[index] = select(select(i32(real * picture.scale), bitcast<i32>(real), picture.scale == 0), whole, REVERSIBLE);
}
