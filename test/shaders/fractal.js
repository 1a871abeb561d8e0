// shaders/fractal against the WebAssembly search.
import assert from "node:assert/strict";
import { encode } from "../../dist/index.js";
import { fractalSearch } from "../../dist/transforms/fractal.js";
import { drawn, random, synthetic } from "../support/pictures.js";

/** Black and white squares give the largest sums and many ties; the noise beside them gives none. */
function extremes(width, height) {
  const next = random(3);
  return drawn(width, height, 1, (x, y) => (x < 40 ? 255 * (((x >> 3) ^ (y >> 3)) & 1) : 256 * next()));
}

async function agree(run) {
  const [{ backend, ...gpu }, { backend: _, ...cpu }] = [await run("webgpu"), await run("reference")];
  assert.equal(backend, "webgpu");
  assert.deepEqual(gpu, cpu);
}

export const cases = {
  "fractal: writes the same file with the classified search": () =>
    agree((backend) => encode(synthetic(45, 35, 3), { format: "fractal", quality: 98, effort: 0, backend })),
};

for (const [rangeSize, isometries] of [
  [4, 1],
  [8, 8],
  [16, 8],
]) {
  cases[`fractal: full search of ranges of ${rangeSize}`] = () =>
    agree((backend) =>
      fractalSearch(extremes(70, 45), { rangeSize, isometries, domainStep: 2, search: "full", backend }),
    );
}
