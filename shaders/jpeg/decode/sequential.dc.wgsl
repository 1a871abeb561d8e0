// Turns DC differences into values, as the predictors of assembly/jpeg/decode/sequential.ts do, by a prefix sum over each
// component's MCUs. A restart sets a predictor to zero, so the sum before an interval is taken off.
// One invocation does one component of one MCU. Dispatch ceil(MCUs / 256) by the components: `sumMcus` for the scan,
// then `sumGroups`, then `writeDcs` for a band. Two DC values can share a word, so they are merged in.
// #include "jpeg/decode/sequential.blocks.wgsl"
// #include "common/prefix.wgsl"
const GROUP = 256u;

@group(0) @binding(2) var<storage, read> differences: array<u32>;
@group(0) @binding(3) var<storage, read_write> sums: array<u32>; // by component and MCU, within the workgroup
@group(0) @binding(4) var<storage, read_write> totals: array<u32>;
@group(0) @binding(5) var<storage, read_write> blocks: array<atomic<u32>>;
@group(0) @binding(6) var<uniform> band: Band;

fn mcuCount() -> u32 {
  return scan.blocks / scan.blocksPerMcu;
}

fn totalIndex(mcu: u32, component: u32) -> u32 {
  return component * ((mcuCount() + GROUP - 1) / GROUP + 1) + mcu / GROUP;
}

fn belongsTo(place: u32, component: u32) -> bool {
  return ((scan.componentOf >> (2 * place)) & 3) == component;
}

@compute @workgroup_size(GROUP)
fn sumMcus(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  var own = 0u;
  for (var place = 0u; place < scan.blocksPerMcu && id.x < mcuCount(); place++) {
    if (belongsTo(place, id.y)) { own += differences[id.x * scan.blocksPerMcu + place]; }
  }
  let prefix = groupPrefix(own, lane, GROUP);
  if (id.x < mcuCount()) { sums[id.y * mcuCount() + id.x] = prefix.before; }
  if (lane == 0) { totals[totalIndex(id.x, id.y)] = prefix.total; }
}

fn sumBefore(mcu: u32, component: u32) -> u32 {
  return totals[totalIndex(mcu, component)] + sums[component * mcuCount() + mcu];
}

@compute @workgroup_size(GROUP)
fn writeDcs(@builtin(global_invocation_id) id: vec3u) {
  let mcu = band.firstMcu + id.x;
  if (mcu >= band.endMcu) { return; }
  var dc = sumBefore(mcu, id.y) - sumBefore(mcu - mcu % (scan.blocksPerInterval / scan.blocksPerMcu), id.y);
  var at = id.x * scan.coefficientsPerMcu;
  for (var place = 0u; place < scan.blocksPerMcu; place++) {
    if (belongsTo(place, id.y)) {
      dc += differences[mcu * scan.blocksPerMcu + place];
      atomicOr(&blocks[at / 2], (dc & 0xffff) << (16 * (at % 2)));
    }
    at += 1u << (2 * logSizeAt(place));
  }
}
