// Dequantises and inverts blocks of packed i16; gives the same samples as assembly/jpeg/decode/idct.reference.ts.
// A workgroup takes BLOCKS blocks of one row. An invocation does one line of a block in each pass, with a barrier between.
// Dispatch ceil(across / BLOCKS) by the number of block rows.
// #include "jpeg/basis.wgsl"
// Its blocks lie h by v to an MCU. The strides and `firstBlock` count coefficients, and `start` samples.
struct Component {
  across: u32, h: u32, v: u32, firstBlock: u32, mcuStride: u32, rowStride: u32, mcuRowStride: u32,
  start: u32, depth: u32,
}
override SIZE: u32 = 8; // the frequencies kept each way: 1, 2, 4 or 8
const BLOCKS = 16u;
const PITCH = 9u; // one word of padding, so that columns fall in different banks

@group(0) @binding(0) var<uniform> component: Component;
@group(0) @binding(1) var<storage, read> blocks: array<u32>;
@group(0) @binding(2) var<storage, read> quantTable: array<u32>;
@group(0) @binding(3) var<storage, read_write> samples: array<i32>;
var<workgroup> halfway: array<i32, BLOCKS * 8 * PITCH>;

// A shorter transform is the start of the 8-point one with its frequencies spread out.
@compute @workgroup_size(8, BLOCKS)
fn inverseBlocks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let line = local.x;
  let column = group.x * BLOCKS + local.y;
  let isActive = line < SIZE && column < component.across;
  let tile = local.y * 8 * PITCH;
  let passBits = select(2u, 1u, component.depth > 8);
  var terms = array<i32, 8>();
  if (isActive) {
    let mcu = (group.y / component.v) * component.mcuRowStride + (column / component.h) * component.mcuStride;
    let first = component.firstBlock + mcu + (group.y % component.v) * component.rowStride + (column % component.h) * SIZE * SIZE;
    for (var u = 0u; u < SIZE; u++) {
      let slot = u * SIZE + line;
      let product = halfOf(blocks[(first + slot) / 2], first + slot) * halfOf(quantTable[slot / 2], slot);
      terms[u * (8 / SIZE)] = extractBits(product, 0, 16);
    }
    var sums = inverse8(terms);
    for (var x = 0u; x < SIZE; x++) {
      let value = descale(sums[x], BASIS_BITS - passBits);
      halfway[tile + x * PITCH + line] = select(clamp(value, -32768, 32767), value, component.depth > 8);
    }
  }
  workgroupBarrier();
  if (isActive) {
    for (var v = 0u; v < SIZE; v++) {
      terms[v * (8 / SIZE)] = halfway[tile + line * PITCH + v];
    }
    var sums = inverse8(terms);
    let peak = (1 << component.depth) - 1;
    for (var y = 0u; y < SIZE; y++) {
      let sample = descale(sums[y], BASIS_BITS + passBits + 3) + (peak + 1) / 2;
      samples[component.start + ((group.y * SIZE + y) * component.across + column) * SIZE + line] = clamp(sample, 0, peak);
    }
  }
}
