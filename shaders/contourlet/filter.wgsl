// A separable filter; the twin of assembly/contourlet/separable.ts, and with FIXED it gives the same integers.
// A workgroup makes one tile of the target: it filters down into workgroup memory, waits, and filters across.
// Dispatch ceil(columns / 64) by ceil(rows / 4) by the number of arrays. No instruction writes the samples that it filters.
// #include "contourlet/program.wgsl"
// #import { Axis, Filter, DOWN, UP, PERIODIC, MIRROR, MIRROR_ODD, TAP_BITS } from "contourlet"
struct Direction { axis: Axis, @align(16) taps: array<vec4i, 3> }
struct Job { head: Filter, axes: array<Direction, 2> }
@group(0) @binding(0) var<uniform> job: Job;
override FIXED: bool = false;

const TILE_COLUMNS = 64;
const TILE_ROWS = 4;
const LINE = 2 * TILE_COLUMNS + 12;
var<workgroup> lines: array<i32, TILE_ROWS * LINE>;

fn addProduct(sum: i32, weight: i32, value: i32) -> i32 {
  if (FIXED) { return sum + weight * value; }
  return bitcast<i32>(bitcast<f32>(sum) + bitcast<f32>(weight) * bitcast<f32>(value));
}

fn rounded(sum: i32) -> i32 {
  if (FIXED) { return (sum + (1 << (TAP_BITS - 1u))) >> TAP_BITS; }
  return sum;
}

fn mirrored(index: i32, count: i32) -> i32 {
  let period = max(1, 2 * count - 2);
  let place = modulo(index, period);
  return min(place, period - place);
}

fn inside(axis: i32, index: i32) -> i32 {
  let count = job.axes[axis].axis.sourceLength;
  if (u32(index) < u32(count)) { return index; }
  let border = job.axes[axis].axis.border;
  if (border == PERIODIC) { return modulo(index, count); }
  if (border == MIRROR) { return mirrored(index, count); }
  return mirrored(2 * index + i32(border == MIRROR_ODD), 2 * count) >> 1;
}

fn start(axis: i32, index: i32) -> i32 {
  let rate = job.axes[axis].axis.rate;
  return job.axes[axis].axis.origin + select(select(index, index >> 1, rate == UP), 2 * index, rate == DOWN);
}

// Tap k of target sample `index`.
fn tap(axis: i32, index: i32, k: i32) -> i32 {
  let at = k + select(0, 6 * (index & 1), job.axes[axis].axis.rate == UP);
  return job.axes[axis].taps[at >> 2][at & 3];
}

fn sourcesAt(at: vec4i) -> vec4i {
  if ((job.head.aliases & 1) != 0) { return vec4(targets[at.x], targets[at.y], targets[at.z], targets[at.w]); }
  return vec4(sources[at.x], sources[at.y], sources[at.z], sources[at.w]);
}

fn filterDown(source: i32, y: i32, x: i32) -> i32 {
  let height = job.axes[0].axis.sourceLength;
  let width = job.axes[1].axis.sourceLength;
  let column = inside(1, x);
  let first = start(0, y);
  var sum = 0;
  let count = job.axes[0].axis.tapCount;
  if (first >= 0 && first + count <= height) {
    // Away from the top and the bottom, four loads are in flight at a time.
    let at = source + first * width + column;
    for (var k = 0; k < count; k += 4) {
      let rows = at + width * min(k + vec4(0, 1, 2, 3), vec4(count - 1));
      let values = sourcesAt(rows);
      for (var n = 0; n < min(4, count - k); n++) { sum = addProduct(sum, tap(0, y, k + n), values[n]); }
    }
    return rounded(sum);
  }
  for (var k = 0; k < count; k++) {
    let row = first + k;
    var at = column;
    if (job.head.twisted != 0 && u32(row) >= u32(height) && modulo(row, 2 * height) >= height) {
      at = modulo(column + width / 2, width);
    }
    sum = addProduct(sum, tap(0, y, k), sourceAt(source + inside(0, row) * width + at));
  }
  return rounded(sum);
}

@compute @workgroup_size(GROUP_SIZE)
fn filterTiles(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
  let width = job.axes[1].axis.targetLength;
  let left = i32(tile.x) * TILE_COLUMNS;
  let top = i32(tile.y) * TILE_ROWS;
  let base = i32(tile.z) * job.head.pitch;
  let columns = min(TILE_COLUMNS, width - left);
  let rows = min(TILE_ROWS, job.axes[0].axis.targetLength - top);
  let first = start(1, left);
  let span = start(1, left + columns - 1) + job.axes[1].axis.tapCount - first;
  for (var item = i32(lane); item < rows * span; item += i32(GROUP_SIZE)) {
    let row = item / span;
    let column = item - row * span;
    lines[row * LINE + column] = filterDown(job.head.sourceStart + base, top + row, first + column);
  }
  workgroupBarrier();
  for (var item = i32(lane); item < rows * columns; item += i32(GROUP_SIZE)) {
    let row = item / columns;
    let x = left + item - row * columns;
    let window = row * LINE + start(1, x) - first;
    let at = base + (top + row) * width + x;
    var sum = 0;
    for (var k = 0; k < job.axes[1].axis.tapCount; k++) { sum = addProduct(sum, tap(1, x, k), lines[window + k]); }
    if (job.head.keep != 0) { sum = addProduct(sum, job.head.keep, otherAt(job.head.otherStart + at)); }
    targets[job.head.targetStart + at] = rounded(sum);
  }
}
