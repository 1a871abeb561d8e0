// shaders/vq against the WebAssembly search.

import assert from "node:assert/strict";
import { findGpu } from "../../dist/backends/webgpu/device.js";
import { searchTables } from "../../dist/codecs/vq/blocks.js";
import { gpuSearch } from "../../dist/codecs/vq/search.gpu.js";
import { Shard } from "../../dist/codecs/vq/shards.js";
import { runJob } from "../../dist/core/job.js";
import { encode } from "../../dist/index.js";
import { quantize, trainCodebook } from "../../dist/transforms/vq.js";
import { drawn, random, synthetic } from "../support/pictures.js";

/** Noise with many extremes, and a codebook of 70 words, more than a tile, in which every tenth repeats. */
function extremes(width, height, blockSize) {
  const next = random(blockSize);
  const grid = drawn(width, height, 1, () => (next() < 0.5 ? 255 * Math.round(next()) : 256 * next()));
  const size = blockSize ** 2;
  const data = new Int16Array(70 * size).map(() => 300 * next() - 150);
  for (let word = 9; word < 70; word += 10) data.copyWithin(word * size, (word - 5) * size, (word - 4) * size);
  return [grid, { width: size, height: 70, data }];
}

async function agree(run, pick) {
  const [gpu, cpu] = [await run("webgpu"), await run("reference")];
  assert.equal(gpu.backend, "webgpu");
  assert.deepEqual(pick(gpu), pick(cpu));
}

export const cases = {
  "vq: trains the same codebook": () =>
    agree(
      (backend) => trainCodebook(synthetic(40, 36, 1), { codewords: 6, backend }),
      ({ data }) => data,
    ),
  "vq: writes the same file in stages": () =>
    agree(
      (backend) => encode(synthetic(45, 35, 3), { format: "vq", quality: 90, effort: 0, backend }),
      ({ bytes }) => bytes,
    ),
  "vq: tallies errors that add up to more than 32 bits, and the first of two worst blocks": () =>
    runJob({}, async (job) => {
      const [{ data }, codebook] = extremes(256, 256, 8);
      data.copyWithin(data.length / 2, 0);
      const [shard, side] = [new Shard(job), 8];
      shard.keep(data, side);
      const blocks = { address: job.arena.put(data), count: data.length / side ** 2, side };
      for (const words of [1, 70]) {
        const tables = searchTables({ side, means: words > 1, words: codebook.data.slice(0, words * side ** 2) }, 128);
        const expected = await shard.tally(tables);
        assert.ok(words > 1 || expected.cells[1] > 2 ** 34);
        assert.deepEqual(
          await job.onGpu(async (task) => (await gpuSearch(task, blocks, async () => {})).tally(tables)),
          expected,
        );
      }
    }),
  "vq: trains on blocks of 2 with their means": () =>
    agree(
      (backend) => trainCodebook(synthetic(40, 36, 1), { blockSize: 2, blockMeans: true, codewords: 24, backend }),
      ({ data }) => data,
    ),
  async "vq: searches without the packed dot product"() {
    const gpu = await findGpu();
    const { hasPackedDot } = gpu;
    gpu.hasPackedDot = false;
    await agree(
      (backend) => quantize(...extremes(37, 21, 4), { backend }),
      ({ data }) => data,
    ).finally(() => Object.assign(gpu, { hasPackedDot }));
  },
};

for (const blockSize of [2, 4, 8]) {
  for (const [name, width, height, blockMeans] of [
    ["whole blocks", 21 * blockSize, 13 * blockSize, false],
    ["overhanging blocks", 37, 21, false],
    ["block means", 37, 21, true],
  ]) {
    cases[`vq: blocks of ${blockSize}, ${name}`] = () =>
      agree(
        (backend) => quantize(...extremes(width, height, blockSize), { blockMeans, backend }),
        ({ data, mean }) => ({ data, mean }),
      );
  }
}
