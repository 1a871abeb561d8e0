// The job of Erra on a GPU, 64 million pairs of 4x4 blocks, and larger searches.
import { Buffer } from "node:buffer";
import { dispose, encode } from "../../dist/index.js";
import { fractalSearch } from "../../dist/transforms/fractal.js";
import { drawn, fromPnm } from "../../test/support/pictures.js";
import { corpus, gpuTimes, race, realGpu, table } from "../harness.js";

const peppers = fromPnm(corpus("classic/peppers.pgm"));
const sampleAt = (x, y) => peppers.data[y * 512 + x];
const halved = drawn(
  256,
  256,
  1,
  (x, y) =>
    (sampleAt(2 * x, 2 * y) +
      sampleAt(2 * x + 1, 2 * y) +
      sampleAt(2 * x, 2 * y + 1) +
      sampleAt(2 * x + 1, 2 * y + 1) +
      2) >>
    2,
);
const ONCE = { rounds: 1, warmUps: 1, clock: "wall" };
/** The reference takes too long for more. */
const MAX_REFERENCE_PAIRS = 1e8;

async function fullSearch(gpu, picture, rangeSize, isometries) {
  const options = { rangeSize, isometries, domainStep: 2, search: "full", threads: 1 };
  const pairs = (picture.width / rangeSize) ** 2 * isometries * (picture.width / 2 - rangeSize + 1) ** 2;
  const files = {};
  const whole = (backend) => async () => {
    files[backend] = (await encode(picture, { format: "fractal", ...options, backend })).bytes;
  };
  // A GPU slows its clock while it idles, hence the warm-ups.
  const rounds = 11;
  const search = await gpuTimes(gpu, () => fractalSearch(picture, { ...options, backend: "webgpu" }), {
    rounds,
    warmUps: 20,
  });
  const cpu = pairs > MAX_REFERENCE_PAIRS ? {} : { reference: whole("reference") };
  const { webgpu } = await race({ webgpu: whole("webgpu") }, { ...ONCE, rounds });
  const times = await race({ simd: whole("simd"), ...cpu }, { ...ONCE, warmUps: 0 });
  return {
    job: `${picture.width}x${picture.height}, ${rangeSize}x${rangeSize}, ${isometries} isometries`,
    "million pairs": Math.round(pairs / 1e6),
    "GPU kernels": search.kernel,
    "billion pairs a second": pairs / search.kernel / 1e6,
    "whole, GPU": webgpu,
    "whole, SIMD": times.simd,
    "whole, reference": times.reference,
    "same file": Buffer.from(files.webgpu).equals(files.simd) ? "yes" : "no",
  };
}

const gpu = await realGpu();
if (gpu) {
  console.log(`\n${gpu.info.name}, ${gpu.info.runtime}`);
  table("Full search with domainStep 2 (ms)", [
    await fullSearch(gpu, halved, 4, 1),
    await fullSearch(gpu, peppers, 8, 1),
    await fullSearch(gpu, halved, 4, 8),
  ]);
  const rows = [];
  for (const effort of [4, 7]) {
    const whole = (backend) => () => encode(peppers, { format: "fractal", effort, backend, threads: 1 });
    const { host, kernel } = await gpuTimes(gpu, whole("webgpu"), { rounds: 3, warmUps: 1 });
    rows.push({
      effort,
      "GPU kernels": kernel,
      "whole, GPU": host,
      "whole, SIMD": (await race({ simd: whole("simd") }, ONCE)).simd,
    });
  }
  table("Classified search of peppers with a quadtree (ms)", rows);
}
await dispose();
