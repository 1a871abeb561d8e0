// shaders/contourlet against the WebAssembly reference.
import assert from "node:assert/strict";
import { decode, encode } from "../../dist/index.js";
import { contourlet, denoise, fuse, icontourlet } from "../../dist/transforms/index.js";
import { maxError, synthetic } from "../support/pictures.js";

const picture = synthetic(77, 45, 1);
const grid = { width: picture.width, height: picture.height, data: picture.data };

async function agree(run, tolerance, samplesOf = ({ data }) => data) {
  const [gpu, cpu] = [await run("webgpu"), await run("reference")];
  assert.equal(gpu.backend, "webgpu");
  const error = maxError(samplesOf(gpu), samplesOf(cpu));
  assert.ok(error <= tolerance, `the engines differ by ${error}`);
}

export const cases = {
  "contourlet: denoises alike": () =>
    agree((backend) => denoise(grid, { sigma: 9, spins: 2, directions: [0, 2], backend }), 0.01),
  "contourlet: fuses alike": () => {
    const dim = { ...grid, data: grid.data.map((value, at) => (at < 1700 ? value >> 1 : value)).reverse() };
    return agree((backend) => fuse(grid, dim, { spins: 1, directions: [2], backend }), 0.01);
  },
};

for (const options of [
  { directions: [0, 1, 5] },
  { directions: [3, 2], pyramid: "burt", ladder: "pkva6" },
  { directions: [0, 4], pyramid: "5-3", ladder: "pkva8" },
]) {
  const name = options.directions.join("-");
  cases[`contourlet: forward and inverse ${name}`] = async () => {
    const all = ({ lowpass, scales }) => [lowpass, ...scales.flat()].flatMap(({ data }) => [...data]);
    await agree((backend) => contourlet(grid, { ...options, backend }), 0.01, all);
    const pyramid = await contourlet(grid, { ...options, backend: "simd" });
    await agree((backend) => icontourlet(pyramid, { backend }), 0.01);
  };
  cases[`contourlet: decodes ${name} to the same pixels`] = async () => {
    const { bytes } = await encode(picture, { format: "contourlet", ...options, backend: "simd" });
    await agree((backend) => decode(bytes, { backend }), 0);
  };
}
