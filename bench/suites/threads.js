// All cores against one, by the wall clock: one 12 MP picture, 64 thumbnails at once, and the event loop meanwhile.
import { availableParallelism, cpus } from "node:os";
import { pool } from "../../dist/backends/threads/pool.js";
import { decode, encode, thumbnail } from "../../dist/index.js";
import { corpus, race, table } from "../harness.js";

const photo = corpus("camera/12mp.jpg");
const image = await decode(photo, { threads: 1 });
const [ONE, ALL] = [{ backend: "simd", threads: 1 }, { backend: "simd" }];
const WRITES = {
  "JPEG 2000, lossless": { format: "jpeg2000", lossless: true },
  "JPEG 2000": { format: "jpeg2000" },
  "HTJ2K, lossless": { format: "htj2k", lossless: true },
  HTJ2K: { format: "htj2k" },
  Contourlet: { format: "contourlet" },
  Fractal: { format: "fractal" },
  VQ: { format: "vq" },
  "JPEG, effort 7": { effort: 7 },
  JPEG: {},
  WebP: { format: "webp", effort: 0 },
};
const SHARED_READS = ["jpeg2000", "htj2k", "contourlet"];

/** The longest time between two ticks of a 1 ms timer while `job` runs. */
async function longestStall(job) {
  let [last, longest] = [performance.now(), 0];
  const tick = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  await job();
  tick();
  clearInterval(timer);
  return longest;
}

/** A job of over a second on one thread is timed there once, as it warms up within its first moments. */
async function measure(job, run) {
  const { first } = await race({ first: () => run(ONE) }, { rounds: 1, warmUps: 0, clock: "wall" });
  const { one } =
    first > 2000 ? { one: first } : await race({ one: () => run(ONE) }, { rounds: 1, warmUps: 0, clock: "wall" });
  const { parts } = pool.counts;
  const { all } = await race({ all: () => run(ALL) }, { rounds: 5, warmUps: 5, clock: "wall" });
  const partsEach = Math.round((pool.counts.parts - parts) / 10);
  return {
    job,
    "one thread, ms": one,
    "all, ms": all,
    times: one / all,
    parts: partsEach,
    "longest stall, ms": await longestStall(() => run(ALL)),
  };
}

const rows = [];
const only = new RegExp(process.env.BLOCKWAVE_BENCH_ONLY ?? "");
for (const [name, options] of Object.entries(WRITES).filter(([name]) => only.test(name))) {
  rows.push(await measure(`${name}: encode`, (common) => encode(image, { ...options, ...common })));
  if (!SHARED_READS.includes(options.format)) continue;
  const { bytes } = await encode(image, { ...options, ...ALL });
  rows.push(await measure(`${name}: decode`, (common) => decode(bytes, common)));
}
table(`One 12 MP picture on ${availableParallelism()} cores of ${cpus()[0].model}`, rows);

const sharp = await import("sharp").then(
  (module) => module.default,
  () => undefined,
);
const atOnce = (call) => () => Promise.all(Array.from({ length: 64 }, call));
const ours = (common) => atOnce(() => thumbnail(photo, { width: 320, ...common }));
const { one } = await race({ one: ours(ONE) }, { rounds: 1, warmUps: 0, clock: "wall" });
const peers = sharp && { sharp: atOnce(() => sharp(photo).resize(320).jpeg({ quality: 85 }).toBuffer()) };
const times = await race({ all: ours(ALL), ...peers }, { rounds: 5, warmUps: 1, clock: "wall" });
table(`64 thumbnails of 12 MP at once, with ${process.env.UV_THREADPOOL_SIZE ?? 4} threads in libuv's pool`, [
  {
    "one thread, ms": one,
    "all, ms": times.all,
    "sharp, ms": times.sharp,
    "longest stall, ms": await longestStall(ours(ALL)),
  },
]);
