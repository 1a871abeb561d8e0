// The JPEG 2000 shaders against WebAssembly, on small inputs.
import assert from "node:assert/strict";
import { cellsFor } from "../../dist/codecs/jpeg2000/gpu/wavelet.js";
import { decode, encode } from "../../dist/index.js";
import { dwt, idwt } from "../../dist/transforms/dwt.js";
import { drawn, maxError, psnr, random, synthetic } from "../support/pictures.js";

const onBoth = async (work) => [await work("simd"), await work("webgpu")];
const next = random(3);

async function checkWavelet(wavelet, tolerance) {
  for (const [width, height, x, y] of [
    [131, 45, 0, 0],
    [30, 21, 3, 5],
    [1, 7, 1, 2],
    [6, 1, 2, 1],
    [2, 2, 1, 1],
  ]) {
    const grid = synthetic(width, height, 1);
    const [cpu, gpu] = await onBoth((backend) => dwt(grid, { wavelet, levels: 2, origin: { x, y }, backend }));
    const bandsOf = ({ lowpass, scales }) => [lowpass, ...scales.flat()].flatMap(({ data }) => [...data]);
    assert.ok(maxError(bandsOf(gpu), bandsOf(cpu)) <= tolerance, `analysis of ${width} x ${height}`);
    assert.ok(
      maxError((await idwt(cpu, { backend: "webgpu" })).data, grid.data) <= tolerance,
      `synthesis of ${width} x ${height}`,
    );
  }
}

async function checkLossless(format, pictures) {
  for (const [image, options] of pictures) {
    const [cpu, gpu] = await onBoth((backend) =>
      encode(image, { format, lossless: true, levels: 1, ...options, backend }),
    );
    assert.equal(gpu.backend, "webgpu");
    assert.deepEqual(gpu.bytes, cpu.bytes);
  }
}

async function checkLossy(format) {
  const image = synthetic(70, 50);
  for (const levels of [0, 2]) {
    const [cpu, gpu] = await onBoth((backend) => encode(image, { format, quality: 92, levels, backend }));
    const [expected, actual] = [await decode(cpu.bytes), await decode(gpu.bytes, { backend: "webgpu" })];
    assert.ok(Math.abs(psnr(actual.data, image.data) - psnr(expected.data, image.data)) < 0.05);
    assert.ok(Math.abs(gpu.bytes.length / cpu.bytes.length - 1) < 0.01);
  }
}

export const cases = {
  "5/3 equals SIMD": () => checkWavelet("5-3", 0),
  "9/7 is within float accuracy of SIMD": () => checkWavelet("9-7", 1e-3),
  "lossless HTJ2K has the bytes of SIMD": () =>
    checkLossless("htj2k", [
      [synthetic(75, 67, 4)],
      [drawn(67, 66, 3, () => (next() < 0.5 ? 0 : 65535), 16), { levels: 0 }],
      [drawn(130, 64, 1, (x) => (x < 64 && next() < 0.02 ? 255 : 128)), { levels: 0 }],
      [synthetic(40, 35, 1), { tile: 33 }],
    ]),
  "lossless JPEG 2000 has the bytes of SIMD": () => checkLossless("jpeg2000", [[synthetic(75, 37)]]),
  "lossy HTJ2K matches SIMD": () => checkLossy("htj2k"),
  "lossy JPEG 2000 matches SIMD": () => checkLossy("jpeg2000"),
  "a scaled region decodes as on SIMD": async () => {
    const { bytes } = await encode(synthetic(160, 150, 1), { format: "htj2k", lossless: true, levels: 3, tile: 101 });
    const [cpu, gpu] = await onBoth((backend) => decode(bytes, { scale: 1 / 2, region: [60, 70, 80, 60], backend }));
    assert.deepEqual(gpu.data, cpu.data);
  },
  "cells of a large picture cover it and fit a binding": async () => {
    const cells = cellsFor({ x0: 0, y0: 0, x1: 8000, y1: 6000 }, 2048, 128, 2 ** 23);
    assert.equal(
      cells.reduce((sum, { x0, y0, x1, y1 }) => sum + (x1 - x0) * (y1 - y0), 0),
      48e6,
    );
    assert.ok(
      cells.every(({ x0, y0, x1, y1 }) => (x1 - x0 + 256) * (y1 - y0 + 256) <= 2 ** 23 && (x0 | y0) % 2048 === 0),
    );
  },
};
