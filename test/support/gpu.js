// For the cases of test/shaders.
import { findGpu } from "../../dist/backends/webgpu/device.js";

/** The result of `work` on the GPU, and on SIMD. The first has the bytes that crossed the bus, as `bus`. */
export async function onBoth(work) {
  const { busBytes } = await findGpu();
  const before = { ...busBytes };
  const gpu = await work("webgpu");
  const bus = { up: busBytes.up - before.up, down: busBytes.down - before.down };
  return [{ ...gpu, bus }, await work("simd")];
}

export const outcomeOf = (promise) => promise.catch(({ code, message }) => ({ code, message }));

/** Runs `work` with tiles of at most `pixels`, so that small pictures go in bands as huge ones do. */
export async function inBands(pixels, work) {
  const gpu = await findGpu();
  const { tilePixels } = gpu;
  gpu.tilePixels = pixels;
  try {
    return await work();
  } finally {
    gpu.tilePixels = tilePixels;
  }
}

/** On a real GPU the cases take larger inputs, and more of them, since only there can a race show. */
export const isHardware = async () => !(await findGpu()).info.software;
