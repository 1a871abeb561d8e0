// Thumbnails of very large photos. Each runs in a new process, whose WebAssembly memory is then its peak. Needs jpegtran.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { runJob } from "../../dist/core/job.js";
import { makeThumbnail } from "../../dist/pipeline/thumbnail.js";
import { ROOT, run } from "../../test/support/files.js";
import { chunked } from "../../test/support/pictures.js";
import { corpus, race, table } from "../harness.js";
import { sharp } from "../peers.js";

const FOLDER = `${ROOT}/build/bench`;
const MIB = 2 ** 20;

/** The 12 MP photo side by side with itself, so that the large files are as dense in detail as a real one. */
function tiled(across, down) {
  const input = Buffer.from(corpus("camera/12mp.jpg"));
  return sharp(new Array(across * down).fill(input), { join: { across } }).removeAlpha();
}
const progressive = async (pipeline) =>
  run("jpegtran", ["-progressive"], { input: await pipeline.jpeg({ quality: 90 }).toBuffer() });
const JOBS = [
  ["48 MP baseline JPEG", 320, () => tiled(2, 2).jpeg({ quality: 90 }).toBuffer()],
  ["48 MP progressive JPEG", 320, () => progressive(tiled(2, 2))],
  ["48 MP PNG", 320, () => tiled(2, 2).png({ adaptiveFiltering: true, compressionLevel: 3 }).toBuffer()],
  [
    "24 MP progressive JPEG",
    1600,
    async () =>
      progressive(
        sharp(await tiled(2, 2).jpeg({ quality: 95 }).toBuffer()).extract({
          left: 0,
          top: 0,
          width: 6000,
          height: 4000,
        }),
      ),
  ],
];

async function measure(path, width) {
  const bytes = readFileSync(path);
  let peak;
  const ours = () =>
    runJob({ backend: "simd", threads: 1 }, async (job) => {
      await makeThumbnail(chunked(bytes, 65536), { width }, job);
      peak = job.arena.peak;
    });
  const ms = await race(
    { ours, sharp: () => sharp(bytes).resize(width).jpeg({ quality: 85 }).toBuffer() },
    { rounds: 3, warmUps: 1 },
  );
  return {
    "WASM MiB": heapStatus().size / MIB,
    "job's peak, MiB": peak / MIB,
    ms: ms.ours,
    "sharp, ms": ms.sharp,
    "of sharp's time": ms.ours / ms.sharp,
  };
}

if (process.argv[2]) console.log(JSON.stringify(await measure(process.argv[2], Number(process.argv[3]))));
else {
  mkdirSync(FOLDER, { recursive: true });
  const rows = [];
  for (const [source, width, make] of JOBS) {
    const path = `${FOLDER}/${source.replaceAll(" ", "-")}`;
    if (!existsSync(path)) writeFileSync(path, await make());
    rows.push({ source, width, ...JSON.parse(run(process.execPath, [fileURLToPath(import.meta.url), path, width])) });
  }
  table("Thumbnails of large photos, streamed in", rows);
}
