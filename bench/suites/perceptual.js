// SSIMULACRA 2: every golden score on every engine, its time beside a JPEG decode, and how closely targetScore lands.
import { findGpu } from "../../dist/backends/webgpu/device.js";
import { compare, decode, encode } from "../../dist/index.js";
import { listShared, readShared } from "../../test/support/files.js";
import { goldenRows, pairOf } from "../../test/support/scores.js";
import { corpus, race, table } from "../harness.js";

const SIMD = { backend: "simd", threads: 1 };
const FORMATS = ["jpeg", "webp", "avif", "jpeg2000", "htj2k", "vq", "fractal", "contourlet"];

const photos = listShared("corpus/kodak", /(03|13|19)\.png$/);
if (photos.length === 0) {
  console.log("No corpus: skipping the perceptual metric.");
  process.exit(0);
}

const file = corpus("camera/12mp.jpg");
const original = await decode(file);
const other = await decode((await encode(original, { quality: 75 })).bytes);
const times = await race(
  {
    decode: () => decode(file, SIMD),
    compare: () => compare(original, other, SIMD),
    "compare, perceptual": () => compare(original, other, { ...SIMD, perceptual: true }),
  },
  { rounds: 3, warmUps: 1 },
);
table(
  "12 MP on one SIMD thread",
  Object.entries(times).map(([job, ms]) => ({ job, ms, decodes: ms / times.decode })),
);

const landings = [];
for (const format of FORMATS) {
  const excesses = [];
  let [attempts, unreached] = [0, 0];
  const onProgress = ({ stage, fraction }) => {
    if (stage === "compare" && fraction === 0) attempts++;
  };
  for (const path of photos) {
    const image = await decode(readShared(path), { scale: 1 / 2 });
    for (const targetScore of [50, 70, 85]) {
      const { bytes, warnings } = await encode(image, { format, targetScore, onProgress, ...SIMD });
      if (warnings.length > 0) unreached++;
      else excesses.push((await compare(image, bytes, { perceptual: true })).ssimulacra2 - targetScore);
    }
  }
  const [least, most] = [Math.min(...excesses), Math.max(...excesses)];
  landings.push({ format, least, most, unreached, attempts: attempts / (excesses.length + unreached) });
}
table("Points above a targetScore of 50, 70 and 85", landings);

const gpu = await findGpu();
const errors = { reference: 0, simd: 0, ...(gpu && { webgpu: 0 }) };
for (const row of goldenRows("scores")) {
  const pair = pairOf(row);
  for (const backend of Object.keys(errors)) {
    // A software adapter takes minutes for the largest pair.
    if (backend === "webgpu" && gpu.info.software && row.width > 1000 && !process.env.BLOCKWAVE_BENCH_SOFTWARE)
      continue;
    const { ssimulacra2 } = await compare(...pair, { backend, perceptual: true });
    errors[backend] = Math.max(errors[backend], Math.abs(ssimulacra2 - row.fir64));
  }
}
table("The largest error in the golden scores", [errors]);
