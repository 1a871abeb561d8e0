// Huffman coding of any scan of zigzag-ordered blocks, in bands that restart; gives the same bits as
// assembly/jpeg/encode/{progressive,sequential}.ts. One invocation takes one block of the scan, a unit.
// An end-of-band run is written by its first unit, ahead of that unit's held corrections, so each unit's bits lie together.
// `markUnits` says how each unit meets a run. In `findRuns` the first unit of a stretch of empty ones walks it, and alone
// writes its runs. `codeUnits` then counts symbols, measures bits, or writes them where the sums of those measures say.
// Dispatch ceil(a whole band's units / GROUP) by the bands of a part of the picture.
// #include "jpeg/basis.wgsl"
// #include "common/prefix.wgsl"
// #include "jpeg/encode/coder.stream.wgsl"
struct Scan {
  // The part: its MCUs, its first row of them in the picture, and its blocks of luma that are no padding.
  across: u32, down: u32, top: u32, bandRows: u32, h: u32, v: u32, blocksPerMcu: u32, lumaAcross: u32, lumaDown: u32,
  component: u32, first: u32, last: u32, shift: u32, refines: u32, rowStep: u32, mode: u32,
}
const GROUP = 128u;
const COUNT = 0u;
const MEASURE = 1u;
const PACK = 2u;
const LONGEST_RUN = 0x7fffu;
const MAX_HELD = 64u;
// A unit's marks.
const HAS_SYMBOLS = 1u;
const ENDS_EMPTY = 2u;
const HOLDS_CORRECTIONS = 4u;
struct Unit { marks: u32, run: u32, offset: u32 } // `run` is the one that it starts; `offset` its first bit in its workgroup's

@group(0) @binding(0) var<uniform> scan: Scan;
@group(0) @binding(1) var<storage, read> blocks: array<u32>;
@group(0) @binding(2) var<storage, read_write> units: array<Unit>;
@group(0) @binding(3) var<storage, read> codes: array<u32, TABLE_WORDS>;
@group(0) @binding(4) var<storage, read_write> groupBits: array<u32>; // each workgroup's bits, then its first bit

// The units of a band: `count` of them, `length` a row, in every `scan.rowStep`th row of the part from `firstRow`.
struct Band { count: u32, length: u32, firstRow: u32 }
var<private> writer: Writer;
var<private> measured: u32;

fn isLumaAlone() -> bool {
  return scan.first > 0 && scan.component == 0;
}

fn bandOf(index: u32) -> Band {
  let tall = select(1, scan.v, isLumaAlone());
  let top = index * scan.bandRows * tall;
  let end = min(top + scan.bandRows * tall, select(scan.down, scan.lumaDown, isLumaAlone()));
  let firstRow = top + (scan.rowStep - (scan.top * tall + top) % scan.rowStep) % scan.rowStep;
  let length = select(scan.across * select(1, scan.blocksPerMcu, scan.first == 0), scan.lumaAcross, isLumaAlone());
  return Band((end + scan.rowStep - 1 - min(firstRow, end)) / scan.rowStep * length, length, firstRow);
}

fn blockOf(band: Band, unit: u32) -> u32 {
  let x = unit % band.length;
  let y = band.firstRow + unit / band.length * scan.rowStep;
  if (scan.first == 0) { return y * band.length + x; }
  if (scan.component > 0) { return (y * scan.across + x) * scan.blocksPerMcu + scan.h * scan.v + scan.component - 1; }
  return (y / scan.v * scan.across + x / scan.h) * scan.blocksPerMcu + y % scan.v * scan.h + x % scan.h;
}

fn isPadding(block: u32) -> bool {
  let mcu = block / scan.blocksPerMcu;
  let place = block % scan.blocksPerMcu;
  let at = vec2u(mcu % scan.across * scan.h + place % scan.h, mcu / scan.across * scan.v + place / scan.h);
  return place < scan.h * scan.v && any(at >= vec2u(scan.lumaAcross, scan.lumaDown));
}

// Without the bits that are left to later scans.
fn valueAt(block: u32, k: u32) -> i32 {
  let whole = halfOf(blocks[32 * block + k / 2], k);
  return sign(whole) * (abs(whole) >> scan.shift);
}

// A refinement has symbols only for the coefficients that it makes non-zero. The others send a correction.
fn takesSymbol(value: i32) -> bool {
  return value != 0 && (scan.refines == 0 || abs(value) == 1);
}

@compute @workgroup_size(GROUP)
fn markUnits(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let band = bandOf(id.y);
  if (id.x >= band.count) { return; }
  let block = blockOf(band, id.x);
  var marks = 0u;
  for (var k = scan.first; k <= scan.last; k++) {
    let value = valueAt(block, k);
    marks = select(marks | ENDS_EMPTY | select(0, HOLDS_CORRECTIONS, value != 0), HAS_SYMBOLS, takesSymbol(value));
  }
  units[id.y * groups.x * GROUP + id.x] = Unit(marks, 0, 0);
}

@compute @workgroup_size(GROUP)
fn findRuns(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let own = id.y * groups.x * GROUP + id.x;
  let end = own - id.x + bandOf(id.y).count;
  if (own >= end || (units[own].marks & ENDS_EMPTY) == 0) { return; }
  if ((units[own].marks & HAS_SYMBOLS) == 0 && id.x > 0 && (units[own - 1].marks & ENDS_EMPTY) != 0) { return; }
  var start = own;
  var held = 0u;
  var at = own;
  for (; at < end; at++) {
    let marks = units[at].marks;
    if (at > own && (marks & HAS_SYMBOLS) != 0) { break; }
    held += marks / HOLDS_CORRECTIONS;
    if (at + 1 - start == LONGEST_RUN || held == MAX_HELD) {
      units[start].run = at + 1 - start;
      start = at + 1;
      held = 0;
    }
  }
  if (at > start) { units[start].run = at - start; }
}

fn putBits(bits: u32, count: u32) {
  measured += count;
  if (scan.mode == PACK && count > 0) { writer = put(writer, bits, count); }
}

fn putSymbol(symbol: u32, bits: u32) {
  if (scan.mode == COUNT) {
    atomicAdd(&groupCounts[symbol], 1u);
  } else {
    putBits((codes[symbol] >> 5) | bits, codes[symbol] & 31);
  }
}

// The corrections of positions `first` up to `end`.
fn putCorrections(block: u32, first: u32, end: u32) {
  if (scan.refines == 0 || scan.mode == COUNT) { return; }
  for (var k = first; k < end; k++) {
    let magnitude = u32(abs(valueAt(block, k)));
    if (magnitude > 1) { putBits(magnitude & 1, 1); }
  }
}

// The DC of the band's last real block of the same component.
fn predictorOf(band: Band, unit: u32) -> i32 {
  let lumas = scan.h * scan.v;
  var earlier = i32(unit);
  loop {
    let place = u32(earlier) % scan.blocksPerMcu;
    earlier -= i32(select(select(1u, scan.blocksPerMcu - lumas + 1, place == 0), scan.blocksPerMcu, place >= lumas));
    if (earlier < 0 || !isPadding(blockOf(band, u32(earlier)))) { break; }
  }
  return select(valueAt(blockOf(band, u32(max(earlier, 0))), 0), 0, earlier < 0);
}

fn codeUnit(band: Band, unit: u32, index: u32) {
  let block = blockOf(band, unit);
  let dcTable = select(512u, 0u, block % scan.blocksPerMcu < scan.h * scan.v);
  let acTable = dcTable + 256;
  // The position after the last that takes a symbol.
  var end = select(scan.last + 1, 1, isPadding(block));
  let first = max(scan.first, 1);
  for (; end > first && !takesSymbol(valueAt(block, end - 1)); end--) {}
  if (scan.first == 0) {
    let difference = magnitudeOf(select(valueAt(block, 0) - predictorOf(band, unit), 0, isPadding(block)));
    putSymbol(dcTable + difference.x, difference.y);
  }
  var zeros = 0u;
  var uncorrected = first;
  for (var k = first; k < end; k++) {
    let value = valueAt(block, k);
    if (value == 0) {
      zeros++;
      continue;
    }
    // Sixteen zeros at a time, and then the value's own symbol, if it takes one.
    let magnitude = magnitudeOf(value);
    for (var isDue = takesSymbol(value); zeros > 15 || isDue; uncorrected = k) {
      let isLong = zeros > 15;
      putSymbol(acTable + select((zeros << 4) + magnitude.x, ZERO_RUN, isLong), select(magnitude.y, 0, isLong));
      putCorrections(block, uncorrected, k);
      zeros = select(0, zeros - 16, isLong);
      isDue = isDue && isLong;
    }
  }
  // A sequential block's end-of-block symbol is a run of one.
  let run = select(units[index].run, u32(end <= scan.last), scan.first == 0);
  if (run > 0) {
    let width = firstLeadingBit(run);
    putSymbol(acTable + (width << 4), 0);
    putBits(run - (1u << width), width);
  }
  putCorrections(block, end, scan.last + 1);
}

@compute @workgroup_size(GROUP)
fn codeUnits(
  @builtin(global_invocation_id) id: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let band = bandOf(id.y);
  let index = id.y * groups.x * GROUP + id.x;
  if (id.x < band.count) {
    if (scan.mode == PACK) {
      let start = groupBits[index / GROUP] + units[index].offset;
      writer = Writer(start / 32, 0, start % 32);
    }
    codeUnit(band, id.x, index);
    if (scan.mode == PACK && id.x + 1 == band.count) { writer = padded(writer); }
    if (writer.word != 0) { flush(writer); }
  }
  if (scan.mode == COUNT) {
    workgroupBarrier();
    addGroupCounts(lane, GROUP);
  } else if (scan.mode == MEASURE) {
    let prefix = groupPrefix(measured, lane, GROUP);
    units[index].offset = prefix.before;
    if (lane == 0) { groupBits[index / GROUP] = prefix.total; }
  }
}
