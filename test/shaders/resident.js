// Transforms on the caller's own device and buffers.
import assert from "node:assert/strict";
import { findGpu, gpuOn } from "../../dist/backends/webgpu/device.js";
import * as transforms from "../../dist/transforms/index.js";
import { outcomeOf } from "../support/gpu.js";
import { maxError, synthetic } from "../support/pictures.js";

const [MAP_READ, COPY_SRC, COPY_DST, STORAGE] = [1, 4, 8, 128];
let own;

/** Not the library's device. */
async function ownDevice() {
  const { provider } = await findGpu();
  own ??= await (await (provider?.gpu ?? navigator.gpu).requestAdapter()).requestDevice();
  return own;
}

function put(device, { data, ...extent }, Type = Float32Array, usage = STORAGE) {
  const buffer = device.createBuffer({ size: 4 * data.length, usage: usage | COPY_DST });
  device.queue.writeBuffer(buffer, 0, Type.from(data));
  return { ...extent, buffer };
}

async function get(device, { width, height, frames = 1, buffer }, Type = Float32Array) {
  const size = 4 * width * height * frames;
  const staging = device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  const commands = device.createCommandEncoder();
  commands.copyBufferToBuffer(buffer, 0, staging, 0, size);
  device.queue.submit([commands.finish()]);
  await staging.mapAsync(MAP_READ);
  const values = new Type(staging.getMappedRange().slice(0));
  staging.destroy();
  return values;
}

const plane = (width, height, seed) => ({ width, height, data: synthetic(width, height, 1, { seed }).data });
const arraysOf = (result) => (result.scales ? [result.lowpass, ...result.scales.flat()] : [result]);

const there = (name, grid, options, Type) => async () => {
  const device = await ownDevice();
  const [forward, inverse] = [name, `i${name}`].map((key) => ({ ...transforms })[key]);
  const expected = arraysOf(await forward(grid, { ...options, backend: "simd" }));
  const before = { ...gpuOn(device).busBytes };
  const result = await forward(put(device, grid, Type), { ...options, device, output: "gpu" });
  const back = await inverse(result, { device, output: "gpu" });
  const { up, down } = gpuOn(device).busBytes;
  assert.ok(down === before.down && up - before.up < grid.data.length, "The arrays crossed the bus.");
  assert.equal(arraysOf(result).length, expected.length);
  for (const [index, array] of arraysOf(result).entries())
    assert.ok(maxError(await get(device, array, Type), expected[index].data) < 0.01);
  assert.ok(maxError(await get(device, back, Type), grid.data) < 0.02);
  assert.ok(maxError((await inverse(result, { device })).data, grid.data) < 0.02);
};

export const cases = {
  dct: there("dct", plane(45, 19), { levelShift: 128 }),
  dct3: there("dct3", { ...plane(21, 110), height: 11, frames: 10 }, { levelShift: 128 }),
  "dwt 9/7": there("dwt", plane(75, 41), { wavelet: "9-7", levels: 3 }),
  "dwt 5/3": there("dwt", plane(75, 41), { wavelet: "5-3", levels: 2 }, Int32Array),
  contourlet: there("contourlet", plane(70, 64), { directions: [1, 2] }),

  async "the methods that decide on the host take buffers too"() {
    const device = await ownDevice();
    const [a, b] = [plane(32, 32, 1), plane(32, 32, 2)];
    const options = { spins: 1, directions: [1] };
    const fused = await transforms.fuse(put(device, a, Float32Array, COPY_SRC), b, {
      ...options,
      device,
      output: "gpu",
    });
    assert.ok(
      maxError(await get(device, fused), (await transforms.fuse(a, b, { ...options, backend: "webgpu" })).data) < 0.01,
    );
    const codebook = await transforms.trainCodebook(a, { codewords: 8 });
    const [gpu, cpu] = [
      await transforms.quantize(put(device, a), codebook, { device }),
      await transforms.quantize(a, codebook),
    ];
    assert.deepEqual(gpu.data, cpu.data);
  },

  async "codebooks, indices and fractal maps can stay on the device"() {
    const [device, grid] = [await ownDevice(), plane(32, 24, 1)];
    const staying = { device, output: "gpu" };
    async function checkSame(gpu, cpu, ...names) {
      for (const name of names) {
        const buffer = gpu[name === "data" ? "buffer" : name];
        assert.deepEqual(await get(device, { ...gpu, buffer }), Float32Array.from(cpu[name]), name);
      }
    }
    const training = { codewords: 8, blockMeans: true };
    const there = await transforms.trainCodebook(grid, { ...training, ...staying });
    const here = await transforms.trainCodebook(grid, training);
    await checkSame(there, here, "data");
    await checkSame(
      await transforms.quantize(grid, there, staying),
      await transforms.quantize(grid, here),
      "data",
      "means",
    );
    const maps = await transforms.fractalSearch(grid, { search: "full" });
    await checkSame(
      await transforms.fractalSearch(grid, { search: "full", ...staying }),
      maps,
      "domainX",
      "isometry",
      "scale",
    );
  },

  async "a wrong buffer is refused by name, and spoils nothing"() {
    const device = await ownDevice();
    const grid = put(device, plane(16, 16));
    for (const [given, options, message] of [
      [grid, {}, /Give the device that made it/],
      [{ ...grid, height: 17 }, { device }, /must have 1088 bytes/],
      [put(device, plane(16, 16), Float32Array, 0), { device }, /STORAGE or COPY_SRC/],
      [plane(16, 16), { output: "gpu" }, /Give device too/],
    ])
      assert.match((await outcomeOf(transforms.dct(given, options))).message, message);
    assert.equal((await transforms.dct(grid, { device })).data.length, 256);
  },
};
