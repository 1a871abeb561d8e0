// Huffman decoding on the GPU against the CPU's decoder.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decode, encode } from "../../dist/index.js";
import { listShared, readShared } from "../support/files.js";
import { inBands, isHardware, onBoth, outcomeOf } from "../support/gpu.js";
import { drawn, random, synthetic } from "../support/pictures.js";

/** The tables and the last words of a buffer. */
const SMALL_UPLOADS = 24 * 1024;
/** Those that the GPU's Huffman decoder is not meant to take. The Motion JPEG has stray bytes. */
const FOR_THE_CPU = /progressive|arithmetic|non-interleaved|mjpeg/;

/** Returns whether the GPU decoded the scan itself, which shows in no blocks having gone up. */
async function checkSame(bytes, options, label) {
  const [gpu, cpu] = await onBoth((backend) => outcomeOf(decode(bytes, { raw: true, ...options, backend })));
  assert.deepEqual([gpu.code, gpu.message, gpu.warnings], [cpu.code, cpu.message, cpu.warnings], label);
  if (cpu.code) return false;
  assert.equal(gpu.backend, "webgpu", label);
  assert.ok(Buffer.from(gpu.data.buffer).equals(Buffer.from(cpu.data.buffer)), label);
  return gpu.bus.up < bytes.length + SMALL_UPLOADS;
}

export const cases = {
  async "every scale and band gives SIMD's pixels"() {
    const files = listShared("corpus/jpeg", /\/(restart-7-mcus|sampling-mixed|progressive-420)\.jpg$/).map(readShared);
    for (const bytes of [(await encode(synthetic(151, 67))).bytes, ...files]) {
      for (const scale of [1, 1 / 2, 1 / 4, 1 / 8])
        await inBands(9000 * scale ** 2, () => checkSame(bytes, { scale, region: [20, 9, 99, 55] }, `scale ${scale}`));
    }
  },

  async "a scan of several workgroups synchronises"() {
    const { bytes } = await encode(synthetic(400, 300), { quality: 99, backend: "simd" });
    assert.ok(bytes.length > 2 * 32768);
    assert.ok(await checkSame(bytes, { scale: 1 / 4 }, "photo"));
  },

  async "flat and noisy scans give SIMD's pixels"() {
    const next = random(5);
    const stripes = drawn(512, 256, 3, (x, y) => (y < 16 ? 256 * next() : 90 + (x >> 8)));
    for (const image of [drawn(200, 100, 3, () => 77), stripes, drawn(96, 64, 3, () => 256 * next())])
      await checkSame(
        (await encode(image, { quality: 100, backend: "simd" })).bytes,
        { scale: 1 / 8 },
        `${image.width} wide`,
      );
  },

  async "mutated files give the CPU's pixels, warnings and errors"() {
    const next = random(9);
    const below = (limit) => Math.floor(next() * limit);
    const files = listShared("corpus/jpeg", /\/restart-(7-mcus|rows)\.jpg$/).map(readShared);
    const outcomes = new Set();
    for (const original of [(await encode(synthetic(120, 90), { quality: 90 })).bytes, ...files]) {
      for (let round = (await isHardware()) ? 400 : 12; round > 0; round--) {
        const bytes = original.slice(0, round % 6 === 0 ? 700 + below(original.length - 700) : undefined);
        const marker = bytes.findIndex((byte, at) => at > 700 + round && byte === 0xff && bytes[at + 1] >= 0xd0);
        const at = round % 6 === 1 && marker > 0 ? marker + below(3) - 1 : 600 + below(bytes.length - 600);
        bytes[at] = [bytes[at] ^ (1 << below(8)), 0xff, 0, below(256)][below(4)];
        outcomes.add(
          await checkSame(bytes, { scale: 1 / 4, partial: round % 2 === 0 }, `byte ${at} of ${bytes.length}`),
        );
      }
    }
    assert.equal(outcomes.size, 2, "some went to the CPU, and some did not");
  },
};

export const longCases = {
  async "the corpus gives SIMD's pixels, and its sequential scans are decoded on the GPU"() {
    const everything = await isHardware();
    for (const path of listShared(
      "corpus",
      everything ? /^corpus\/(jpeg|camera)\/.*\.jpg$/ : /^corpus\/jpeg\/[^/]*\.jpg$/,
    )) {
      if (path.includes("lossless")) continue;
      const isOnGpu = await checkSame(readShared(path), {}, path);
      if (!path.includes("suite")) assert.equal(isOnGpu, !FOR_THE_CPU.test(path), path);
    }
  },

  async "half of a 12 MP photo, which has two bands each way, stays within WebGPU's default limits"() {
    for (const path of listShared("corpus/camera", /\/12mp\.jpg$/)) {
      const half = await decode(readShared(path), { backend: "simd", region: [0, 0, 4048, 1400] });
      const [gpu, cpu] = await onBoth((backend) => encode(half, { backend, effort: 0 }));
      assert.deepEqual([gpu.backend, Buffer.compare(gpu.bytes, cpu.bytes)], ["webgpu", 0]);
      await checkSame(cpu.bytes, {}, path);
    }
  },
};
