// Squared error, largest error and SSIM of two tiles; assembly/pixels/metrics.reference.ts has the formula.
// A workgroup takes SIDE by SIDE pixels and the windows that start on them, a channel at a time: it loads them, filters
// across, and filters down, with a barrier between. It writes only its own `Sums`. Dispatch ceil(counted / SIDE).
// #include "common/tiles.wgsl"
// #import { LUMINANCE_FLOOR, CONTRAST_FLOOR, WINDOW } from "pixels"
// Errors count in the first `counted` pixels of the tiles. The weights of a window that is cut short end in zeros.
struct Windows { counted: vec2u, taps: vec2u, weights: array<vec4f, WINDOW> } // across in x, down in y
struct Sums { ssim: f32, lowSquares: u32, highSquares: u32, largest: u32 } // a square's low and high 16 bits
const SIDE = 16u;
const REACH = SIDE + WINDOW - 1;
const GROUP = SIDE * SIDE;

@group(0) @binding(3) var<uniform> windows: Windows;
@group(0) @binding(4) var<storage, read> others: array<u32>; // laid out like `inputs`
@group(0) @binding(5) var<storage, read_write> sums: array<Sums>;
var<workgroup> terms: array<vec2f, REACH * REACH>;
var<workgroup> rowMeans: array<vec4f, REACH * SIDE>;
var<workgroup> shares: array<f32, GROUP>;
var<workgroup> errors: array<atomic<u32>, 3>;

fn channelAt(pixel: u32, channel: u32) -> vec2u {
  let sampleBits = select(8u, 16u, tiles.input.peak > 255);
  let word = pixel * (sampleBits / 8) + channel * sampleBits / 32;
  return extractBits(vec2u(inputs[word], others[word]), channel * sampleBits % 32, sampleBits);
}

// Both pictures' samples, which are black where either is fully transparent. Places outside repeat the edge.
fn samplesAt(place: vec2u, channel: u32) -> vec2i {
  let inside = min(place, tiles.size - 1);
  let pixel = inside.y * tiles.input.stride + inside.x;
  let last = tiles.input.channels - 1;
  if (last % 2 == 1 && channel < last && any(channelAt(pixel, last) == vec2u())) { return vec2i(); }
  return vec2i(channelAt(pixel, channel));
}

fn ssimOf(means: vec4f) -> f32 {
  let together = means.z - means.x * means.x + 2 * CONTRAST_FLOOR;
  let shift = means.y * means.y;
  let apart = means.w - shift;
  let level = (means.x + 1) * (means.x + 1) + 2 * LUMINANCE_FLOOR;
  // A GPU's quotient of equal numbers need not be 1.
  return 1 - 2 * (level * apart + shift * together) / ((level + shift) * (together + apart));
}

@compute @workgroup_size(SIDE, SIDE)
fn measureTiles(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) groups: vec3u,
  @builtin(local_invocation_id) local: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let corner = group.xy * SIDE;
  let place = corner + local.xy;
  let isCounted = all(place < windows.counted);
  let peak = i32(tiles.input.peak);
  var ssim = 0.0;
  var own = vec3u();
  for (var channel = 0u; channel < tiles.input.channels; channel++) {
    for (var at = lane; at < REACH * REACH; at += GROUP) {
      let pair = samplesAt(corner + vec2u(at % REACH, at / REACH), channel);
      terms[at] = vec2f(vec2i(pair.x + pair.y - peak, pair.x - pair.y)) / f32(peak);
    }
    workgroupBarrier();
    for (var row = local.y; row < REACH; row += SIDE) {
      var sum = vec4f();
      for (var tap = 0u; tap < WINDOW; tap++) {
        let term = terms[row * REACH + local.x + tap];
        sum += windows.weights[tap].x * vec4f(term, term * term);
      }
      rowMeans[row * SIDE + local.x] = sum;
    }
    workgroupBarrier();
    var means = vec4f();
    for (var tap = 0u; tap < WINDOW; tap++) { means += windows.weights[tap].y * rowMeans[lane + tap * SIDE]; }
    if (isCounted && all(place + windows.taps <= tiles.size)) { ssim += ssimOf(means); }
    let pair = samplesAt(place, channel);
    let error = select(0u, u32(abs(pair.x - pair.y)), isCounted);
    own = vec3u(own.x + ((error * error) & 0xffff), own.y + ((error * error) >> 16), max(own.z, error));
  }

  atomicAdd(&errors[0], own.x);
  atomicAdd(&errors[1], own.y);
  atomicMax(&errors[2], own.z);
  shares[lane] = ssim;
  for (var half = GROUP / 2; half > 0; half /= 2) {
    workgroupBarrier();
    if (lane < half) { shares[lane] += shares[lane + half]; }
  }
  if (lane == 0) {
    sums[group.y * groups.x + group.x] = Sums(shares[0], atomicLoad(&errors[0]), atomicLoad(&errors[1]), atomicLoad(&errors[2]));
  }
}
