// Between tiles and the interleaved rows of assembly/pixels/sample.ts, which are what crosses the bus.
// `unpackRows` is a step whose input tile counts pixels of such rows.
// `packRows` makes one word an invocation, of rows without padding. Dispatch enough groups of 256 in x and y.
// #include "common/tiles.wgsl"

@compute @workgroup_size(32, 8)
fn unpackRows(@builtin(global_invocation_id) id: vec3u) {
  if (isOutside(id.xy)) { return; }
  let channels = tiles.input.channels;
  let sampleBits = select(8u, 16u, tiles.input.peak > 255);
  let first = (tiles.input.start + id.y * tiles.input.stride + id.x) * channels;
  let bits = (first + min(vec4u(0, 1, 2, 3), vec4u(channels - 1))) * sampleBits;
  let words = vec4u(inputs[bits.x / 32], inputs[bits.y / 32], inputs[bits.z / 32], inputs[bits.w / 32]);
  storePixel(id.xy, (words >> (bits % 32)) & vec4u((1u << sampleBits) - 1));
}

@compute @workgroup_size(256)
fn packRows(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let index = id.y * groups.x * 256 + id.x;
  if (index >= arrayLength(&outputs)) { return; }
  let channels = tiles.input.channels;
  let wordsPerPixel = select(1u, 2u, tiles.input.peak > 255);
  let sampleBits = 8 * wordsPerPixel;
  var pixel = index * (32 / sampleBits) / channels;
  var channel = index * (32 / sampleBits) - pixel * channels;
  var word = 0u;
  for (var filled = 0u; filled < 32 && pixel < tiles.size.x * tiles.size.y; filled += sampleBits) {
    let bit = channel * sampleBits;
    word |= extractBits(inputs[pixel * wordsPerPixel + bit / 32], bit % 32, sampleBits) << filled;
    channel++;
    if (channel == channels) {
      channel = 0;
      pixel++;
    }
  }
  outputs[index] = word;
}
