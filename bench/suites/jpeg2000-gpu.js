// The wavelet against a copy kernel, Wang's table at its five sizes, and HTJ2K encoding in shaders.

import { Buffer } from "node:buffer";
import { GpuTask } from "../../dist/backends/webgpu/task.js";
import { analyzeOnGpu } from "../../dist/codecs/jpeg2000/gpu/wavelet.js";
import { decode, dispose, encode } from "../../dist/index.js";
import { copy } from "../../dist/shaders/common/copy.js";
import { dwt } from "../../dist/transforms/dwt.js";
import { drawn } from "../../test/support/pictures.js";
import { corpus, gpuTimes, race, realGpu, table } from "../harness.js";

/** The paper prints the first as 640*48. With each, its CPU and GPU milliseconds. */
const PAPER = [
  [640, 480, 47, 13.896],
  [1280, 860, 328, 34.671],
  [2592, 1944, 904, 67.708],
  [3460, 2318, 2198, 148.61],
  [5680, 4504, 4977, 327.53],
];
const REPEATS = 10;
const FEW = { rounds: 5, warmUps: 2 };
const shrunk = (side) => (process.env.BLOCKWAVE_BENCH_SOFTWARE ? Math.ceil(side / 32) : side);

async function bandwidth(gpu) {
  const box = { x0: 0, y0: 0, x1: shrunk(5680), y1: shrunk(4504) };
  const bytes = 4 * box.x1 * box.y1;
  const task = new GpuTask(gpu);
  const source = await task.upload(new Int32Array(bytes / 4).map((_, index) => (index * 31) % 251));
  const target = task.buffer(bytes);
  const groups = [Math.ceil(bytes / 16 / 256)];
  const rows = [];
  for (const reversible of [true, false]) {
    const { kernels } = await gpuTimes(gpu, () => {
      for (let repeat = 0; repeat < REPEATS; repeat++) {
        task.dispatch(copy, { source, copied: target }, groups);
        analyzeOnGpu(task, { source, box, levels: 1, reversible, target, offset: 0 });
      }
      return task.flush();
    });
    const rate = (ms) => (2 * bytes * REPEATS) / ms / 1e6;
    rows.push({
      wavelet: reversible ? "5/3" : "9/7",
      ms: kernels.analyze / REPEATS,
      "GB/s": rate(kernels.analyze),
      "copy GB/s": rate(kernels.copy),
      "% of copy": (100 * kernels.copy) / kernels.analyze,
    });
  }
  task.release();
  table(`One level of ${box.x1} x ${box.y1} on ${gpu.info.name} (${gpu.info.runtime})`, rows);
}

async function paperTable(gpu) {
  const rows = [];
  for (const [fullWidth, fullHeight, paperCpu, paperGpu] of PAPER) {
    const [width, height] = [shrunk(fullWidth), shrunk(fullHeight)];
    const grid = { width, height, data: new Float32Array(width * height).map((_, index) => (index * 31) % 251) };
    const on = (backend) => () => dwt(grid, { wavelet: "9-7", levels: 5, backend });
    const cpu = await race({ reference: on("reference"), simd: on("simd") }, { rounds: 3, warmUps: 1, clock: "wall" });
    const { host, kernel } = await gpuTimes(gpu, on("webgpu"), FEW);
    rows.push({
      size: `${width} x ${height}`,
      "reference ms": cpu.reference,
      "SIMD ms": cpu.simd,
      "GPU ms, host to host": host,
      "shaders ms": kernel,
      "speed-up over reference": cpu.reference / host,
      "the paper's": paperCpu / paperGpu,
    });
  }
  table("Five levels of 9/7", rows);
}

async function highThroughput(gpu) {
  const photo = await decode(corpus("camera/12mp.jpg"), { raw: true, backend: "simd" });
  const image = drawn(
    shrunk(3840),
    shrunk(2160),
    3,
    (x, y, channel) => photo.data[(y * photo.width + x) * 3 + channel],
  );
  const rows = [];
  for (const rate of [{ lossless: true }, { quality: 85 }]) {
    const on = (backend) => () => encode(image, { format: "htj2k", ...rate, backend, threads: 1 });
    const [fromCpu, fromGpu] = [await on("simd")(), await on("webgpu")()];
    const { simd } = await race({ simd: on("simd") }, { ...FEW, clock: "wall" });
    const { host, kernel, kernels } = await gpuTimes(gpu, on("webgpu"), { rounds: 21, warmUps: 10 });
    rows.push({
      job: rate.lossless ? "lossless" : "quality 85",
      bytes: fromGpu.bytes.length,
      "same as SIMD": Buffer.compare(fromCpu.bytes, fromGpu.bytes) === 0,
      "SIMD ms": simd,
      "GPU ms, host to host": host,
      "shaders ms": kernel,
      "block coder ms": kernels.encodeBlocks,
    });
  }
  table(`HTJ2K encoding of ${image.width} x ${image.height} RGB`, rows);
}

const gpu = await realGpu();
const parts = { bandwidth, highThroughput, paperTable };
// Arguments pick parts by name.
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts))
  if (gpu) await parts[name](gpu);
await dispose();
