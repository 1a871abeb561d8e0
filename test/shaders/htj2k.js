// HT code-blocks on the GPU against the CPU's decoder.
import assert from "node:assert/strict";
import { decode, encode, thumbnail } from "../../dist/index.js";
import { listShared, readShared } from "../support/files.js";
import { inBands, isHardware, onBoth, outcomeOf } from "../support/gpu.js";
import { drawn, maxError, psnr, random, synthetic } from "../support/pictures.js";

/** The codewords' table, and the records of a small picture's blocks. */
const SMALL_UPLOADS = 16 * 1024;
/** Those with mixed coders, subsampling or a region of interest. */
const FOR_THE_CPU = /hm_15|ds0_ht_(02|03|10)|ds1_ht_01/;
const IRREVERSIBLE = /97|ds0_ht_09|ds1_ht_06/;

const written = async (image, options) => (await encode(image, { format: "htj2k", backend: "simd", ...options })).bytes;

/** Returns whether the GPU decoded the blocks itself, which shows in no samples having gone up. */
async function checkSame(bytes, options, tolerance, label) {
  const [gpu, cpu] = await onBoth((backend) => outcomeOf(decode(bytes, { raw: true, ...options, backend })));
  assert.deepEqual([gpu.code, gpu.warnings?.toSorted()], [cpu.code, cpu.warnings?.toSorted()], label);
  if (cpu.code) return false;
  const error = maxError(gpu.data, cpu.data);
  assert.ok(error <= tolerance, `${label}: off by ${error}`);
  return gpu.backend === "webgpu" && gpu.bus.up < bytes.length + SMALL_UPLOADS + gpu.data.length / 20;
}

export const cases = {
  async "every depth and number of channels comes back exactly"() {
    const next = random(3);
    const [width, height] = (await isHardware()) ? [2051, 1037] : [131, 70];
    for (const [channels, depth, tile] of [
      [1, 8],
      [2, 16],
      [3, 8, 48],
      [4, 12],
    ]) {
      const image = drawn(width, height, channels, (x, y) => 2 ** depth * (x > y ? next() : 0.25), depth);
      const bytes = await written(image, { lossless: true, tile: tile && tile * Math.ceil(width / 256) });
      assert.ok(await checkSame(bytes, {}, 0, `${channels} channels`));
    }
  },

  async "scales, regions and bands of a lossy file give SIMD's pixels"() {
    const bytes = await written(synthetic(203, 150), { quality: 70, tile: 128 });
    assert.ok(await checkSame(bytes, {}, 1, "whole"));
    for (const scale of [1, 1 / 4])
      await inBands(9000 * scale ** 2, () =>
        checkSame(bytes, { scale, region: [41, 22, 150, 111] }, 1, `scale ${scale}`),
      );
  },

  async "no pixels cross the bus on the way to a JPEG thumbnail"() {
    const bytes = await written(synthetic(400, 300), { quality: 60 });
    const [gpu, cpu] = await onBoth((backend) => thumbnail(bytes, { width: 300, format: "jpeg", effort: 4, backend }));
    assert.ok(gpu.bus.up + gpu.bus.down < 300 * 225, JSON.stringify(gpu.bus));
    assert.ok(psnr((await decode(gpu.bytes)).data, (await decode(cpu.bytes)).data) > 50);
  },

  async "mutated files give the CPU's pixels, warnings and errors"() {
    const next = random(4);
    const below = (limit) => Math.floor(next() * limit);
    const refined = listShared("corpus/jpeg2000/ht", /ds0_ht_(01|16)/).map(readShared);
    const outcomes = new Set();
    for (const original of [await written(synthetic(90, 70), { lossless: true, container: false }), ...refined]) {
      for (let round = (await isHardware()) ? 200 : 10; round > 0; round--) {
        const bytes = original.slice(0, round % 5 === 0 ? 200 + below(original.length - 200) : undefined);
        for (let count = 0; count < 4; count++)
          bytes[150 + below(bytes.length - 150)] = [0xff, 0, below(256)][below(3)];
        outcomes.add(
          await checkSame(bytes, { partial: round % 3 > 0 }, 0, `round ${round} of ${original.length} bytes`),
        );
      }
    }
    assert.equal(outcomes.size, 2, "some were refused, and some were not");
  },
};

export const longCases = {
  async "the corpus gives SIMD's pixels, and its plain files are decoded on the GPU"() {
    for (const path of listShared("corpus/jpeg2000/ht", /\.j(2k|2c|ph)$/)) {
      const isOnGpu = await checkSame(readShared(path), {}, IRREVERSIBLE.test(path) ? 1 : 0, path);
      assert.equal(isOnGpu, !FOR_THE_CPU.test(path), path);
    }
  },
};
