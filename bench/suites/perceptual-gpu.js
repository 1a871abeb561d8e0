// SSIMULACRA 2 and JPEG's trellis and scans on the GPU, from host to host, beside one SIMD thread.
import { compare, decode, dispose, encode } from "../../dist/index.js";
import { corpus, gpuTimes, race, realGpu, table } from "../harness.js";

const gpu = await realGpu();
if (gpu) {
  console.log(`${gpu.info.name}, through ${gpu.info.runtime}`);
  const rounds = gpu.info.software ? { rounds: 1, warmUps: 0 } : { rounds: 7, warmUps: 3 };
  const original = await decode(corpus("camera/12mp.jpg"), { scale: gpu.info.software ? 1 / 16 : 1, backend: "simd" });
  const other = await decode((await encode(original, { quality: 75, backend: "simd" })).bytes, { backend: "simd" });
  const jpeg = (options) => (engine) => encode(original, { quality: 80, ...options, ...engine });
  const jobs = {
    "compare, perceptual": (engine) => compare(original, other, { perceptual: true, ...engine }),
    "effort 5": jpeg({ effort: 5 }),
    "effort 7": jpeg({ effort: 7 }),
    "effort 7, 4:4:4, quality 95": jpeg({ effort: 7, subsampling: "444", quality: 95 }),
    "effort 4, progressive": jpeg({ progressive: true }),
  };
  const [rows, stages] = [[], []];
  for (const [job, run] of Object.entries(jobs)) {
    const [onGpu, onSimd] = [() => run({ backend: "webgpu" }), () => run({ backend: "simd", threads: 1 })];
    const [theirs, ours] = [await onSimd(), await onGpu()];
    const agrees = ours.bytes
      ? ours.bytes.length === theirs.bytes.length && ours.bytes.every((byte, at) => byte === theirs.bytes[at])
      : Math.abs(ours.ssimulacra2 - theirs.ssimulacra2) < 0.01;
    if (!agrees) process.exitCode = 1;
    const { simd } = await race({ simd: onSimd }, { rounds: 2, warmUps: 0, clock: "wall" });
    const { host, kernel, kernels } = await gpuTimes(gpu, onGpu, rounds);
    rows.push({ job, agrees, "SIMD, ms": simd, "GPU, ms": host, "of that in shaders": kernel, gain: simd / host });
    stages.push({ job, ...kernels });
  }
  table(`${original.width} x ${original.height}`, rows);
  table("Each shader, ms", stages);
  await dispose();
}
