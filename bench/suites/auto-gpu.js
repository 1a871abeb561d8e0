// How close backend "auto" comes to the faster of SIMD and the GPU, warm, for each codec's encoder.
// An argument limits the number of sizes. Run `blockwave tune` first to measure it with a profile.
import { encode } from "../../dist/index.js";
import { METHODS, testPicture } from "../../dist/tuning/timing.js";
import { race, realGpu, table } from "../harness.js";

const SIZES = [
  [64, 64],
  [256, 256],
  [1024, 768],
  [4000, 3000],
  [8000, 6000],
];
/** Once the GPU wins by this factor on a job this long, SIMD is not run at larger sizes. */
const SETTLED = { factor: 2, ms: 150 };

/** Jobs up to this long are repeated. */
const QUICK_MS = 150;

/** The median of a few warm runs, or the time of a single long one. */
async function measure(image, format, backend) {
  let ran;
  const job = async () => ({ backend: ran } = await encode(image, { format, backend }));
  const time = async (rounds) => (await race({ job }, { clock: "wall", rounds, warmUps: 0 })).job;
  const first = await time(1);
  const ms = first > 4 * QUICK_MS ? first : await time(Math.min(25, Math.ceil(QUICK_MS / first) + 2));
  return { ms, ran };
}

const gpu = await realGpu();
if (gpu) {
  console.log(`${gpu.info.name}, through ${gpu.info.runtime}`);
  const settled = new Set();
  for (const [width, height] of SIZES.slice(0, Number(process.argv[2] ?? SIZES.length))) {
    const image = testPicture(width, height);
    const rows = [];
    for (const format of METHODS) {
      const simd = settled.has(format) ? undefined : (await measure(image, format, "simd")).ms;
      const webgpu = (await measure(image, format, "webgpu")).ms;
      const { ms: auto, ran: picked } = await measure(image, format, "auto");
      // Auto does the same work as the back end that it picks, so its loss is in the choice alone.
      rows.push({
        format,
        simd,
        webgpu,
        auto,
        picked,
        "its choice over the best": { simd, webgpu }[picked] / Math.min(simd ?? Infinity, webgpu),
      });
      if (simd > SETTLED.ms && simd > SETTLED.factor * webgpu) settled.add(format);
    }
    table(`Encoding ${width} x ${height}, ms`, rows);
  }
}
