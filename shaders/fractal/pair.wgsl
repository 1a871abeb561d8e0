// The pairing test; gives the same gains and places as assembly/fractal/pair.reference.ts, which has the formula.
// `pair`: a group takes one run of 64 ranges and one slice of that run's window of domains, which passes through
// workgroup memory a tile at a time. An invocation keeps its range in registers. Dispatch runs by slices.
// `merge`: an invocation picks the best of its range's slices, and writes it over the first. Dispatch a group a run.
// No invocation writes where another reads or writes.
// #import { Terms, MAX_SCALE } from "fractal"
struct Pairing {
  ranges: u32,
  slices: u32,
}
struct Best {
  gain: f32,
  place: u32,
}
const SIZE: u32 = 16; // per pipeline: the samples of a block, 4, 16, 64 or 256
const RUN = 64u;
const QUADS = (SIZE + 15u) / 16u;  // vectors of 16 bytes in a block, padded with zeros
const TILE = 32u;

@group(0) @binding(0) var<uniform> pairing: Pairing;
@group(0) @binding(1) var<storage, read_write> best: array<Best>;
@group(0) @binding(2) var<storage, read> ranges: array<vec4u>;
@group(0) @binding(3) var<storage, read> rangeTerms: array<Terms>;
@group(0) @binding(4) var<storage, read> domains: array<vec4u>;
@group(0) @binding(5) var<storage, read> domainTerms: array<Terms>;
@group(0) @binding(6) var<storage, read> windows: array<vec2u>;

var<workgroup> tileSamples: array<vec4u, TILE * QUADS>;
var<workgroup> tileTerms: array<vec4u, TILE>;  // as bits, so that one load brings them all

fn dotQuads(a: vec4u, b: vec4u) -> u32 {
  if (SIZE == 4u) { return dot4U8Packed(a.x, b.x); }
  return dot4U8Packed(a.x, b.x) + dot4U8Packed(a.y, b.y) + dot4U8Packed(a.z, b.z) + dot4U8Packed(a.w, b.w);
}

@compute @workgroup_size(RUN)
fn pair(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let index = min(group.x * RUN + local, pairing.ranges - 1u);
  var range: array<vec4u, QUADS>;
  for (var quad = 0u; quad < QUADS; quad++) { range[quad] = ranges[index * QUADS + quad]; }
  let rangeSum = rangeTerms[index].sum;

  let window = windows[group.x];
  let tiles = (window.y - window.x + TILE * pairing.slices - 1u) / (TILE * pairing.slices);
  let start = window.x + group.y * tiles * TILE;
  let end = min(window.y, start + tiles * TILE);
  var found = Best(0.0, 0u);
  for (var first = start; first < end; first += TILE) {
    // A short last tile repeats its last domain, which cannot beat itself.
    workgroupBarrier();
    for (var at = local; at < TILE * QUADS; at += RUN) {
      tileSamples[at] = domains[min(first + at / QUADS, end - 1u) * QUADS + at % QUADS];
    }
    if (local < TILE) {
      let terms = domainTerms[min(first + local, end - 1u)];
      tileTerms[local] = vec4u(u32(terms.sum), bitcast<u32>(terms.inverse), bitcast<u32>(terms.half), 0u);
    }
    workgroupBarrier();
    for (var domain = 0u; domain < TILE; domain++) {
      var product = 0u;
      for (var quad = 0u; quad < QUADS; quad++) { product += dotQuads(range[quad], tileSamples[domain * QUADS + quad]); }
      let terms = tileTerms[domain];
      let covariance = f32(bitcast<i32>(SIZE * product - u32(rangeSum) * terms.x));
      let scale = clamp(round(covariance * bitcast<f32>(terms.y)), f32(-MAX_SCALE), f32(MAX_SCALE));
      let gain = scale * (covariance - scale * bitcast<f32>(terms.z));
      found.place = select(found.place, first + domain, gain > found.gain);
      found.gain = max(found.gain, gain);
    }
  }
  if (group.x * RUN + local < pairing.ranges) { best[group.y * pairing.ranges + index] = found; }
}

@compute @workgroup_size(RUN)
fn merge(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= pairing.ranges) { return; }
  var found = best[id.x];
  for (var slice = 1u; slice < pairing.slices; slice++) {
    let other = best[slice * pairing.ranges + id.x];
    found.place = select(found.place, other.place, other.gain > found.gain);
    found.gain = max(found.gain, other.gain);
  }
  best[id.x] = found;
}
