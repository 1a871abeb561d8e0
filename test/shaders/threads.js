// Helpers beside the GPU.
import assert from "node:assert/strict";
import { pool } from "../../dist/backends/threads/pool.js";
import { decode, encode } from "../../dist/index.js";
import { synthetic } from "../support/pictures.js";
import { counted, warm } from "../support/pool.js";

/** The same with helpers as without, and both the GPU and they do parts of it. */
async function checkSame(run, key) {
  const alone = await run({ backend: "webgpu", threads: 1 });
  const stages = {};
  const onProgress = ({ stage, fraction }) => {
    stages[stage] ??= [];
    stages[stage].push(fraction);
  };
  const { cores } = pool;
  pool.cores = () => 3;
  await warm();
  const { result, parts } = await counted(() => run({ backend: "webgpu", onProgress }));
  pool.cores = cores;
  assert.deepEqual([result.backend, parts > 0], ["webgpu", true]);
  assert.deepEqual(result[key], alone[key]);
  for (const fractions of Object.values(stages))
    assert.deepEqual(
      fractions,
      fractions.toSorted((a, b) => a - b),
    );
  return result;
}

const checkEncoding = (image, options) => checkSame((common) => encode(image, { ...options, ...common }), "bytes");

export const longCases = {
  async "contourlets do not depend on the number of threads, either way"() {
    const { bytes } = await checkEncoding(synthetic(400, 300), { format: "contourlet" });
    await checkSame((common) => decode(bytes, common), "data");
  },

  "fractal coding does not depend on the number of threads": () =>
    checkEncoding(synthetic(900, 600), { format: "fractal", effort: 0, quality: 20 }),

  "VQ does not depend on the number of threads": () =>
    checkEncoding(synthetic(900, 600), { format: "vq", effort: 0, codewords: 4, quality: 50 }),
};
