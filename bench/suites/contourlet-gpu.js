// The series of Mohrekesh, Azizi and Samavi on a GPU (one scale of depth 2), then the codec, denoising and fusion.
import { decode, dispose, encode } from "../../dist/index.js";
import { contourlet, denoise, fuse, icontourlet } from "../../dist/transforms/index.js";
import { drawn, fromPnm, maxError } from "../../test/support/pictures.js";
import { corpus, gpuTimes, race, realGpu, table } from "../harness.js";

const barbara = fromPnm(corpus("classic/barbara.pgm"));
const tiled = (side) => drawn(side, side, 1, (x, y) => barbara.data[(y % 512) * 512 + (x % 512)]);
const MAX_REFERENCE_SIDE = 2048;

/** `samplesOf` picks the part of a result in which the engines are compared. */
async function compareEngines(gpu, job, side, work, samplesOf = ({ data }) => data) {
  // A GPU slows its clock while it idles, hence the warm-ups.
  const many = side <= 1024 && job.endsWith(`x${side}`) && gpu.info.runtime === "dawn";
  const { host, kernel } = await gpuTimes(gpu, () => work("webgpu"), {
    rounds: many ? 41 : 3,
    warmUps: many ? 200 : 1,
  });
  const once = { rounds: side <= 512 ? 3 : 1, warmUps: side <= 512 ? 1 : 0, clock: "wall" };
  const { simd } = await race({ simd: () => work("simd") }, once);
  return {
    job,
    "GPU kernels": kernel,
    "GPU, host to host": host,
    SIMD: simd,
    "auto takes": (await work("auto")).backend,
    "largest difference": maxError(samplesOf(await work("webgpu")), samplesOf(await work("simd"))),
  };
}

const gpu = await realGpu();
if (gpu) {
  console.log(`\n${gpu.info.name}, ${gpu.info.runtime}`);
  const series = [];
  for (const side of [128, 256, 512, 1024, 2048, 4096, 5760]) {
    const picture = tiled(side);
    const work = (backend) => contourlet(picture, { directions: [2], backend });
    const row = await compareEngines(gpu, `${side}x${side}`, side, work, ({ scales }) => scales[0][2].data);
    const reference = side > MAX_REFERENCE_SIDE ? {} : { reference: () => work("reference") };
    series.push({ ...row, ...(await race(reference, { rounds: 1, warmUps: 1, clock: "wall" })) });
  }
  table("Forward transform of bytes, one scale of depth 2 (ms)", series);

  const rows = [];
  for (const side of [512, 1024]) {
    const picture = tiled(side);
    const floats = { width: side, height: side, data: Float32Array.from(picture.data) };
    const pyramid = await contourlet(picture, { backend: "simd" });
    const { bytes } = await encode(picture, { format: "contourlet", backend: "simd" });
    const mirrored = { ...picture, data: picture.data.toReversed() };
    const jobs = {
      "forward of floats, 2": [
        (backend) => contourlet(floats, { directions: [2], backend }),
        (all) => all.lowpass.data,
      ],
      "inverse, 2-3-4": [(backend) => icontourlet(pyramid, { backend })],
      encode: [(backend) => encode(picture, { format: "contourlet", backend }), (file) => [file.bytes.length]],
      decode: [(backend) => decode(bytes, { backend })],
      denoise: [(backend) => denoise(picture, { sigma: 10, backend })],
      fuse: [(backend) => fuse(picture, mirrored, { backend })],
    };
    for (const [name, job] of Object.entries(jobs))
      rows.push(await compareEngines(gpu, `${name}, ${side}`, side, ...job));
  }
  table("Other jobs (ms; for encode, the difference is in bytes of file size)", rows);
}
await dispose();
