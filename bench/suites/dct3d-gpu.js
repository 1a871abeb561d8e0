// 1080p video through the 3D DCT method from host to host, in frames a second: on all the cores, and with
// the transform on the GPU. The clip is a pan over a photo, as Y4M. Then the bare `dct3`.
import { Buffer } from "node:buffer";
import { decode, dispose, encode } from "../../dist/index.js";
import { dct3 } from "../../dist/transforms/index.js";
import { maxError } from "../../test/support/pictures.js";
import { corpus, gpuTimes, race, realGpu, table } from "../harness.js";

const ENGINES = { auto: {}, webgpu: { backend: "webgpu" } };
const LIMITS = { inputBytes: Infinity, pixels: Infinity };
const PAN = { x: 3, y: 1 };

async function panOver(photo, width, height, count) {
  function* frames() {
    for (let time = 0; time < count; time++) {
      const data = new Uint8Array(3 * width * height);
      for (let y = 0; y < height; y++) {
        const start = 3 * ((photo.height / 3 + y + PAN.y * time) * photo.width + PAN.x * time);
        data.set(photo.data.subarray(start, start + 3 * width), 3 * y * width);
      }
      yield { width, height, channels: 3, depth: 8, data, durationMs: 40 };
    }
  }
  return (await encode({ frames: frames() }, { format: "y4m", limits: LIMITS, threads: 1 })).bytes;
}

const gpu = await realGpu();
if (gpu) {
  console.log(`${gpu.info.name}, through ${gpu.info.runtime}`);
  const [width, height, count] = gpu.info.software ? [96, 64, 16] : [1920, 1080, 192];
  const clip = await panOver(await decode(corpus("camera/12mp.jpg"), { backend: "simd" }), width, height, count);
  const convert = (source, format, options) => encode(source, { format, limits: LIMITS, ...options });
  const { bytes: file } = await convert(clip, "dct3d", { backend: "simd" });
  const { bytes: samples } = await convert(file, "y4m");
  const [rows, stages] = [[], []];
  for (const [engine, options] of Object.entries(ENGINES)) {
    const row = { engine };
    for (const [way, source, format, expected] of [
      ["encode", clip, "dct3d", file],
      ["decode", file, "y4m", samples],
    ]) {
      const agrees = Buffer.compare((await convert(source, format, options)).bytes, expected) === 0;
      if (!agrees) process.exitCode = 1;
      const run = () => convert(source, format, { ...options, sink: () => undefined });
      const { ms } = await race({ ms: run }, { rounds: 2, warmUps: 0, clock: "wall" });
      Object.assign(row, { [`${way}, frames a second`]: (1000 * count) / ms, [`${way} agrees`]: agrees });
      if (engine === "webgpu")
        stages.push({ way, "whole clip": ms, ...(await gpuTimes(gpu, run, { rounds: 1, warmUps: 0 })).kernels });
    }
    rows.push(row);
  }
  table(
    `${count} frames of ${width} x ${height} at quality 85, ${((8 * file.length) / (count * width * height)).toFixed(2)} bits a pixel`,
    rows,
  );
  table("On the GPU, ms", stages);

  const volume = { width, height, frames: 8, data: clip.subarray(0, 8 * width * height) };
  const [onGpu, onSimd] = ["webgpu", "simd"].map((backend) => () => dct3(volume, { backend }));
  const error = maxError((await onGpu()).data, (await onSimd()).data);
  const { host, kernel } = await gpuTimes(gpu, onGpu, { rounds: 1, warmUps: 0 });
  table("dct3 of eight frames, ms", [
    { ...(await race({ simd: onSimd }, { rounds: 1, warmUps: 0 })), host, kernel, error },
  ]);
  await dispose();
}
