// Pixels as they lie on the GPU between the steps of a job; src/core/surface.ts has the host's side.
// A pixel is one word of four 8-bit lanes, or above 8 bits two words of 16-bit lanes. Channel n is in lane n.
// A step makes `size` pixels, one an invocation, so no two write the same word. Dispatch ceil(size / 32 by 8).
struct Tile { start: u32, stride: u32, channels: u32, peak: u32 } // `start` and `stride` are in pixels
struct Tiles { input: Tile, output: Tile, size: vec2u }

@group(0) @binding(0) var<uniform> tiles: Tiles;
@group(0) @binding(1) var<storage, read> inputs: array<u32>;
@group(0) @binding(2) var<storage, read_write> outputs: array<u32>;

fn bytesOf(word: u32) -> vec4u {
  return (vec4u(word) >> vec4u(0, 8, 16, 24)) & vec4u(255);
}

fn halvesOf(low: u32, high: u32) -> vec4u {
  return vec4u(low & 0xffff, low >> 16, high & 0xffff, high >> 16);
}

fn loadPixel(place: vec2u) -> vec4u {
  let at = tiles.input.start + place.y * tiles.input.stride + place.x;
  if (tiles.input.peak > 255) { return halvesOf(inputs[2 * at], inputs[2 * at + 1]); }
  return bytesOf(inputs[at]);
}

// Every lane is at most the peak.
fn storePixel(place: vec2u, pixel: vec4u) {
  let at = tiles.output.start + place.y * tiles.output.stride + place.x;
  if (tiles.output.peak > 255) {
    outputs[2 * at] = pixel.x | (pixel.y << 16);
    outputs[2 * at + 1] = pixel.z | (pixel.w << 16);
  } else {
    outputs[at] = pixel.x | (pixel.y << 8) | (pixel.z << 16) | (pixel.w << 24);
  }
}

fn isOutside(place: vec2u) -> bool {
  return any(place >= tiles.size);
}

// True in the lane of alpha, if there is one.
fn alphaLane(channels: u32) -> vec4<bool> {
  return vec4(false, channels == 2, false, channels == 4);
}

// A pixel without alpha has `peak`.
fn alphaOf(pixel: vec4f, channels: u32, peak: f32) -> f32 {
  return select(select(peak, pixel.y, channels == 2), pixel.w, channels == 4);
}
