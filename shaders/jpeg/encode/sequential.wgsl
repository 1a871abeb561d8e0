// Sequential Huffman coding of zigzag-ordered blocks; gives the same bits as assembly/jpeg/encode/sequential.ts.
// One invocation walks one block. Three entry points walk it to different ends: to count its symbols, to measure its
// bits, and to write them where the prefix sum of those measures says. Dispatch ceil(count / GROUP_SIZE) for each band.
// #include "jpeg/basis.wgsl"
// #include "common/prefix.wgsl"
// #include "jpeg/encode/coder.stream.wgsl"
struct Band {
  mcusAcross: u32, lumaAcross: u32, lumaDown: u32,
  first: u32, count: u32, firstGroup: u32, allBlocks: u32,
}
override H: u32;
override V: u32;
override CHANNELS: u32;
override GROUP_SIZE: u32;
const DONE = 64u;

@group(0) @binding(0) var<uniform> band: Band;
@group(0) @binding(1) var<storage, read> blocks: array<vec4u>;
@group(0) @binding(2) var<storage, read> dcs: array<i32>;
@group(0) @binding(3) var<storage, read> codes: array<u32, TABLE_WORDS>;
@group(0) @binding(4) var<storage, read_write> offsets: array<u32>; // each block's first bit within its workgroup's
@group(0) @binding(5) var<storage, read_write> groupBits: array<u32>; // each workgroup's bits, then its first bit

// A walk over a block's symbols: the current one as an index of the tables, and its magnitude bits.
struct Walk { block: u32, acTable: u32, nonZero: vec2u, previous: u32, symbol: u32, bits: u32 }

fn isPadding(block: u32) -> bool {
  let perMcu = H * V + CHANNELS - 1;
  let place = block % perMcu;
  let x = ((block / perMcu) % band.mcusAcross) * H + place % H;
  let y = ((block / perMcu) / band.mcusAcross) * V + place / H;
  return place < H * V && (x >= band.lumaAcross || y >= band.lumaDown);
}

// The DC of the last real block of the same component.
fn predictorOf(block: u32) -> i32 {
  let perMcu = H * V + CHANNELS - 1;
  var earlier = i32(block);
  loop {
    let place = u32(earlier) % perMcu;
    earlier -= i32(select(select(1u, CHANNELS, place == 0), perMcu, place >= H * V));
    if (earlier < 0 || !isPadding(u32(earlier))) { break; }
  }
  return select(dcs[max(earlier, 0)], 0, earlier < 0);
}

fn setSymbol(walk: ptr<function, Walk>, base: u32, value: i32) {
  let magnitude = magnitudeOf(value);
  (*walk).symbol = base + magnitude.x;
  (*walk).bits = magnitude.y;
}

fn nonZeroFlags(words: vec4u) -> u32 {
  let low = select(vec4u(), vec4u(1, 4, 16, 64), (words & vec4u(0xffff)) != vec4u());
  return dot(low + select(vec4u(), vec4u(2, 8, 32, 128), words > vec4u(0xffff)), vec4u(1));
}

// Starts at the DC symbol of block `local` of the band.
fn startWalk(local: u32) -> Walk {
  let block = band.first + local;
  let dcTable = select(512u, 0u, block % (H * V + CHANNELS - 1) < H * V);
  var walk = Walk(local, dcTable + 256, vec2u(), 0, dcTable, 0);
  if (!isPadding(block)) {
    for (var part = 0u; part < 4; part++) {
      walk.nonZero |= vec2u(nonZeroFlags(blocks[local * 8 + part]), nonZeroFlags(blocks[local * 8 + 4 + part])) << vec2u(8 * part);
    }
    walk.nonZero.x &= ~1u;
    setSymbol(&walk, dcTable, dcs[block] - predictorOf(block));
  }
  return walk;
}

// Moves to the next symbol, or returns false.
fn advance(walk: ptr<function, Walk>) -> bool {
  let nonZero = (*walk).nonZero;
  let previous = (*walk).previous;
  let k = select(countTrailingZeros(nonZero.x), 32 + countTrailingZeros(nonZero.y), nonZero.x == 0);
  if (k == DONE || k - previous > 16) {
    setSymbol(walk, (*walk).acTable + select(ZERO_RUN, END_OF_BLOCK, k == DONE), 0);
    (*walk).previous = select(previous + 16, DONE, k == DONE);
    return previous < 63;
  }
  setSymbol(walk, (*walk).acTable + ((k - previous - 1) << 4), halfOf(blocks[(*walk).block * 8 + k / 8][(k / 2) & 3], k));
  (*walk).nonZero &= nonZero - select(vec2u(1, 0), vec2u(0, 1), nonZero.x == 0);
  (*walk).previous = k;
  return true;
}

@compute @workgroup_size(GROUP_SIZE)
fn countSymbols(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  if (id.x < band.count) {
    var walk = startWalk(id.x);
    loop {
      atomicAdd(&groupCounts[walk.symbol], 1u);
      if (!advance(&walk)) { break; }
    }
  }
  workgroupBarrier();
  addGroupCounts(lane, GROUP_SIZE);
}

@compute @workgroup_size(GROUP_SIZE)
fn measureBlocks(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  var length = 0u;
  if (id.x < band.count) {
    var walk = startWalk(id.x);
    loop {
      length += codes[walk.symbol] & 31;
      if (!advance(&walk)) { break; }
    }
  }
  let prefix = groupPrefix(length, lane, GROUP_SIZE);
  if (id.x < band.count) {
    offsets[band.first + id.x] = prefix.before;
  }
  if (lane == 0) {
    groupBits[band.firstGroup + id.x / GROUP_SIZE] = prefix.total;
  }
}

@compute @workgroup_size(GROUP_SIZE)
fn packBlocks(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= band.count) {
    return;
  }
  let start = groupBits[band.firstGroup + id.x / GROUP_SIZE] + offsets[band.first + id.x];
  var writer = Writer(start / 32, 0, start % 32);
  var walk = startWalk(id.x);
  loop {
    let code = codes[walk.symbol];
    writer = put(writer, (code >> 5) | walk.bits, code & 31);
    if (!advance(&walk)) { break; }
  }
  if (band.first + id.x + 1 == band.allBlocks) {
    writer = padded(writer);
  }
  flush(writer);
}
