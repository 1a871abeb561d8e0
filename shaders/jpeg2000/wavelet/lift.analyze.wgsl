// One level of the forward wavelet, with quantisation; for 5/3 it gives the samples of assembly/jpeg2000/wavelet/level.ts.
// A workgroup makes a tile of ROWS by GROUP_SIZE - 2 * REACH, counted from the even coordinates at or before the picture.
// First each invocation lifts one column in its registers, then one pair of columns from workgroup memory, so every sample
// is read and written about once, with one barrier. Dispatch enough groups to cover size + parity.
// #include "jpeg2000/wavelet/steps.wgsl"

const ROWS = 16;

@group(0) @binding(0) var<uniform> level: Level;
@group(0) @binding(1) var<storage, read> source: array<i32>;
@group(0) @binding(2) var<storage, read_write> lowpass: array<i32>;
@group(0) @binding(3) var<storage, read_write> details: array<i32>;

// Each row has its even columns first, then its odd ones.
var<workgroup> tile: array<i32, u32(ROWS) * GROUP_SIZE>;

// A lone sample is not filtered, but doubled if its coordinate is odd. For 9/7 the gains do that.
fn lone(value: i32, parity: i32) -> i32 {
  return select(value, value << u32(parity), REVERSIBLE);
}

// Every other sample of a column of ROWS + 2 * REACH. An array with loops over it would not stay in registers.
struct Half { top: vec4i, middle: vec4i, bottom: vec4i }

fn loadFour(x: i32, y: i32, isInside: bool) -> vec4i {
  var rows = y + vec4i(0, 2, 4, 6);
  let height = level.size.y;
  if (!isInside) { rows = vec4i(mirror(rows.x, height), mirror(rows.y, height), mirror(rows.z, height), mirror(rows.w, height)); }
  let at = rows * level.size.x + x;
  return vec4i(source[at.x], source[at.y], source[at.z], source[at.w]);
}

fn loadHalf(x: i32, y: i32, isInside: bool) -> Half {
  return Half(loadFour(x, y, isInside), loadFour(x, y + 8, isInside), loadFour(x, y + 16, isInside));
}

// The last odd sample and the first even one lack a neighbour. What comes of them is never used.
fn liftOdds(odd: Half, even: Half, step: i32) -> Half {
  return Half(
    lift4(odd.top, even.top, vec4i(even.top.yzw, even.middle.x), step, 1),
    lift4(odd.middle, even.middle, vec4i(even.middle.yzw, even.bottom.x), step, 1),
    lift4(odd.bottom, even.bottom, even.bottom.yzww, step, 1),
  );
}

fn liftEvens(even: Half, odd: Half, step: i32) -> Half {
  return Half(
    lift4(even.top, odd.top.xxyz, odd.top, step, 1),
    lift4(even.middle, vec4i(odd.top.w, odd.middle.xyz), odd.middle, step, 1),
    lift4(even.bottom, vec4i(odd.middle.w, odd.bottom.xyz), odd.bottom, step, 1),
  );
}

fn storeFour(at: i32, samples: vec4i) {
  let gap = 2 * i32(GROUP_SIZE);
  tile[at] = samples.x;
  tile[at + gap] = samples.y;
  tile[at + 2 * gap] = samples.z;
  tile[at + 3 * gap] = samples.w;
}

// Leaves out the REACH rows at each end.
fn storeHalf(at: i32, half: Half) {
  storeFour(at, vec4i(half.top.zw, half.middle.xy));
  storeFour(at + 8 * i32(GROUP_SIZE), vec4i(half.middle.zw, half.bottom.xy));
}

fn liftColumn(x: i32, top: i32, place: i32, isInside: bool) {
  var even = loadHalf(x, top, isInside);
  var odd = loadHalf(x, top + 1, isInside);
  if (!isInside && level.size.y == 1) {
    even.top.z = lone(even.top.z, level.parity.y);
    odd.top.z = even.top.z;
  } else {
    odd = liftOdds(odd, even, 0);
    even = liftEvens(even, odd, 1);
    if (!REVERSIBLE) {
      odd = liftOdds(odd, even, 2);
      even = liftEvens(even, odd, 3);
    }
  }
  storeHalf(place, even);
  storeHalf(place + i32(GROUP_SIZE), odd);
}

// The lowpass and highpass of the pair whose even sample is tile[even].
fn liftPair(even: i32) -> vec2i {
  if (level.size.x == 1) { return vec2i(lone(tile[even], level.parity.x)); }
  let odd = even + i32(GROUP_SIZE / 2);
  let highBefore = lift(tile[odd - 1], tile[even - 1], tile[even], 0, 1);
  let high = lift(tile[odd], tile[even], tile[even + 1], 0, 1);
  let low = lift(tile[even], highBefore, high, 1, 1);
  if (REVERSIBLE) { return vec2i(low, high); }
  let lowBefore = lift(tile[even - 1], lift(tile[odd - 2], tile[even - 2], tile[even - 1], 0, 1), highBefore, 1, 1);
  let lowAfter = lift(tile[even + 1], high, lift(tile[odd + 1], tile[even + 1], tile[even + 2], 0, 1), 1, 1);
  let lastHigh = lift(high, low, lowAfter, 2, 1);
  return vec2i(lift(low, lift(highBefore, lowBefore, low, 2, 1), lastHigh, 3, 1), lastHigh);
}

fn quantize(value: i32, gain: f32, scale: f32) -> i32 {
  let amplified = amplify(value, gain);
  return select(i32(bitcast<f32>(amplified) * scale), amplified, REVERSIBLE || scale == 0);
}

@compute @workgroup_size(GROUP_SIZE)
fn analyze(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
  let corner = vec2i(group.xy) * vec2i(i32(GROUP_SIZE) - 2 * REACH, ROWS);
  let start = corner - REACH - level.parity;
  let column = mirror(start.x + i32(index), level.size.x);
  let place = i32(index / 2 + (index % 2) * (GROUP_SIZE / 2));
  // Two calls, so that the common one is compiled without mirrors.
  if (start.y >= 0 && start.y + ROWS + 2 * REACH <= level.size.y) {
    liftColumn(column, start.y, place, true);
  } else {
    liftColumn(column, start.y, place, false);
  }
  workgroupBarrier();

  // Half of the invocations take the even rows, and so LL and HL; the others take LH and HH.
  let pair = i32(index % (GROUP_SIZE / 2));
  let down = i32(index / (GROUP_SIZE / 2));
  let x = corner.x + 2 * pair;
  if (2 * pair >= i32(GROUP_SIZE) - 2 * REACH) { return; }
  let end = level.size + level.parity;
  let offsets = select(level.offsets.xy, level.offsets.zw, down == 1) + vec2i((x >> 1) - level.parity.x, x >> 1);
  let strides = select(level.strides.xy, level.strides.zw, down == 1);
  let gains = select(level.gains.xy, level.gains.zw, down == 1);
  let scales = select(level.scales.xy, level.scales.zw, down == 1);
  let firstRow = (corner.y >> 1) - level.parity.y * (1 - down);
  for (var row = 0; row < ROWS / 2; row++) {
    let halves = liftPair((2 * row + down) * i32(GROUP_SIZE) + pair + REACH / 2);
    let at = offsets + (firstRow + row) * strides;
    let isInside = firstRow + row >= 0 && corner.y + 2 * row + down < end.y;
    if (isInside && x >= level.parity.x && x < end.x) {
      let low = quantize(halves.x, gains.x, scales.x);
      if (down == 0) { lowpass[at.x] = low; } else { details[at.x] = low; }
    }
    if (isInside && x + 1 < end.x) { details[at.y] = quantize(halves.y, gains.y, scales.y); }
  }
}
