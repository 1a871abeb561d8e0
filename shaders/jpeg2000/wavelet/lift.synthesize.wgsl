// One level of the inverse wavelet; for 5/3 it gives the samples of assembly/jpeg2000/wavelet/level.ts.
// A workgroup makes a tile of ROWS by GROUP_SIZE - 2 * REACH, counted from the even coordinates at or before the picture.
// It interleaves the subbands in workgroup memory. After the barrier each invocation undoes the rows' lifting for its own
// column, and then that column's. Dispatch enough groups to cover size + parity.
// #include "jpeg2000/wavelet/steps.wgsl"

const ROWS = 8;
const SPAN = ROWS + 2 * REACH;

@group(0) @binding(0) var<uniform> level: Level;
@group(0) @binding(1) var<storage, read_write> picture: array<i32>;
@group(0) @binding(2) var<storage, read> lowpass: array<i32>;
@group(0) @binding(3) var<storage, read> details: array<i32>;

var<workgroup> tile: array<i32, u32(SPAN) * GROUP_SIZE>;

fn coefficientAt(place: vec2i) -> i32 {
  let index = place - level.parity;
  let inside = vec2i(mirror(index.x, level.size.x), mirror(index.y, level.size.y)) + level.parity;
  let high = inside & vec2i(1);
  let band = high.x + 2 * high.y;
  let sample = (inside >> vec2u(1)) - level.parity * (1 - high);
  let at = level.offsets[band] + sample.y * level.strides[band] + sample.x;
  if (band == 0) { return amplify(lowpass[at], level.gains.x); }
  return amplify(details[at], level.gains[band]);
}

// A lone sample was doubled if its coordinate is odd. For 9/7 the gains undo that.
fn lone(value: i32, parity: i32) -> i32 {
  return select(value, value >> u32(parity), REVERSIBLE);
}

// The sample at tile[center], from the REACH on each side of it.
fn undoAlongRow(center: i32) -> i32 {
  if (level.size.x == 1) { return lone(tile[center], level.parity.x); }
  var near: array<i32, 2 * REACH + 1>;
  for (var x = 0; x <= 2 * REACH; x++) { near[x] = tile[center + x - REACH]; }
  for (var step = stepCount() - 1; step >= 0; step--) {
    for (var x = REACH - step; x <= REACH + step; x++) {
      if (((center + x + step) & 1) == 1) { near[x] = lift(near[x], near[x - 1], near[x + 1], step, -1); }
    }
  }
  return near[REACH];
}

@compute @workgroup_size(GROUP_SIZE)
fn synthesize(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
  let lane = i32(index);
  let top = vec2i(group.xy) * vec2i(i32(GROUP_SIZE) - 2 * REACH, ROWS) + vec2i(lane - REACH, -REACH);
  for (var y = 0; y < SPAN; y++) { tile[y * i32(GROUP_SIZE) + lane] = coefficientAt(top + vec2i(0, y)); }
  workgroupBarrier();

  let x = top.x - level.parity.x;
  if (lane < REACH || lane >= i32(GROUP_SIZE) - REACH || x < 0 || x >= level.size.x) { return; }
  var column: array<i32, SPAN>;
  for (var y = 0; y < SPAN; y++) { column[y] = undoAlongRow(y * i32(GROUP_SIZE) + lane); }
  if (level.size.y == 1) {
    picture[x] = lone(column[REACH], level.parity.y);
    return;
  }
  for (var step = stepCount() - 1; step >= 0; step--) {
    for (var y = 1 + (step & 1); y < SPAN - 1; y += 2) { column[y] = lift(column[y], column[y - 1], column[y + 1], step, -1); }
  }
  for (var y = REACH; y < REACH + ROWS; y++) {
    let row = top.y + y - level.parity.y;
    if (row >= 0 && row < level.size.y) { picture[row * level.size.x + x] = column[y]; }
  }
}
