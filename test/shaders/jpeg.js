import assert from "node:assert/strict";
import { decode, decodePlanes, encode } from "../../dist/index.js";
import { dct, idct } from "../../dist/transforms/dct.js";
import { listShared, readShared } from "../support/files.js";
import { inBands, isHardware, onBoth as onGpuAndSimd } from "../support/gpu.js";
import { drawn, maxError, random, synthetic } from "../support/pictures.js";

const onBoth = async (work) => [await work({ backend: "webgpu" }), await work({ backend: "reference" })];

export const cases = {
  async "the encoder writes the reference's bytes"() {
    const noise = random(1);
    // At quality 100 the noise outgrows the first guess at the stream's size.
    for (const image of [
      synthetic(1, 1),
      synthetic(17, 9, 1),
      synthetic(151, 67),
      drawn(70, 50, 3, () => (noise() < 0.5 ? 0 : 255)),
    ]) {
      for (const options of [
        { effort: 0, quality: 100 },
        { quality: 30, subsampling: "444" },
        { subsampling: "422", progressive: true },
      ]) {
        const [gpu, cpu] = await onBoth((engine) => encode(image, { ...options, ...engine }));
        assert.equal(gpu.backend, "webgpu");
        assert.deepEqual(gpu.bytes, cpu.bytes);
      }
    }
  },

  async "the trellis and the scans in bands give SIMD's bytes"() {
    const noise = random(2);
    // Flat rows make long runs of empty blocks, and noisy ones hold many corrections back.
    const mixed = (width, height, channels) =>
      drawn(width, height, channels, (x, y, c) =>
        y % 90 < 40 ? 90 + c * (x >> 3) : 100 + (x % 700 < 600 ? 60 : 9) * noise(),
      );
    for (const [image, options] of [
      [synthetic(1, 1), { effort: 7 }],
      [synthetic(151, 67), { effort: 5 }],
      [synthetic(83, 45), { effort: 9, subsampling: "422", progressive: true, quality: 98 }],
      [synthetic(83, 45), { effort: 6, subsampling: "auto", targetBytes: 1500 }],
      [mixed(760, 90, 1), { progressive: true, quality: 95 }],
      [mixed(1450, 1130, 3), { effort: 5, progressive: true, quality: 20 }],
      // Only here does the search count a sample of the rows.
      ...((await isHardware()) ? [[mixed(2500, 1700, 3), { effort: 7 }]] : []),
    ]) {
      const [gpu, cpu] = await inBands(700_000, () =>
        onGpuAndSimd((backend) => encode(image, { ...options, backend })),
      );
      assert.equal(gpu.backend, "webgpu");
      assert.equal(Buffer.compare(gpu.bytes, cpu.bytes), 0, JSON.stringify(options));
      assert.ok(image.width < 1000 || gpu.bus.down < image.data.length / 4);
    }
  },

  async "the decoder gives the reference's pixels"() {
    const unusual = listShared("corpus/jpeg", /\/(12bit|ycck|sampling-mixed|baseline-440|grey)\.jpg$/).map(readShared);
    for (const bytes of [(await encode(synthetic(151, 67))).bytes, ...unusual]) {
      for (const scale of [1, 1 / 2, 1 / 8]) {
        const [gpu, cpu] = await onBoth((engine) =>
          decode(bytes, { raw: true, scale, region: [20, 30, 99, 35], ...engine }),
        );
        assert.equal(gpu.backend, "webgpu");
        assert.deepEqual(gpu.data, cpu.data);
      }
      const [gpu, cpu] = await onBoth((engine) => decodePlanes(bytes, { scale: 1 / 4, ...engine }));
      assert.deepEqual(gpu.planes, cpu.planes);
    }
  },

  async "the paper's variants match the reference"() {
    const samples = synthetic(75, 35, 1);
    const expected = await dct(samples, { backend: "reference" });
    for (const [variant, tolerance] of [
      ["block", 1e-3],
      ["macroblock", 1e-3],
      ["packed", 1],
    ]) {
      assert.ok(maxError((await dct(samples, { variant })).data, expected.data) <= tolerance, variant);
      assert.ok(maxError((await idct(expected, { variant })).data, samples.data) <= tolerance, variant);
    }
  },
};
