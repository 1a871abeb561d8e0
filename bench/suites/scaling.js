// Time and memory for each megapixel, at one size and at ten times that size.
import { runJob } from "../../dist/core/job.js";
import { decode } from "../../dist/index.js";
import { decodeImage } from "../../dist/pipeline/decode.js";
import { encodePicture } from "../../dist/pipeline/encode.js";
import { openPicture } from "../../dist/pipeline/picture.js";
import { METHODS } from "../../dist/tuning/timing.js";
import { drawn } from "../../test/support/pictures.js";
import { CLOCKS, corpus, table } from "../harness.js";

// The large picture is the small one ten times over, so that both are equally hard.
const small = await decode(corpus("camera/12mp.jpg"), { region: [1400, 1000, 1280, 960] });
const { width, height } = small;
const large = drawn(
  5 * width,
  2 * height,
  3,
  (x, y, channel) => small.data[((y % height) * width + (x % width)) * 3 + channel],
);

function measure(picture, megapixels, work) {
  return runJob({ backend: "simd", threads: 1 }, async (job) => {
    const start = CLOCKS.cpu();
    const { bytes } = await work(await openPicture(picture, job), job);
    return { bytes, ms: (CLOCKS.cpu() - start) / megapixels, memory: job.arena.peak / 1e6 / megapixels };
  });
}

const rows = [];
for (const format of [...METHODS, "png"]) {
  const runs = [];
  // The first run only warms.
  for (const image of [small, small, large]) {
    const megapixels = (image.width * image.height) / 1e6;
    const written = await measure(image, megapixels, (reader, job) => encodePicture(reader, { format }, job));
    runs.push({
      written,
      read: await measure(written.bytes, megapixels, (reader, job) => decodeImage(reader, {}, job)),
    });
  }
  const both = (step, figure) =>
    runs
      .slice(1)
      .map((run) => Number(run[step][figure].toPrecision(3)))
      .join(", ");
  rows.push({
    format,
    "encode, ms": both("written", "ms"),
    "encode, MB": both("written", "memory"),
    "decode, ms": both("read", "ms"),
    "decode, MB": both("read", "memory"),
  });
}
table("For each megapixel, at 1.2 MP and at 12 MP", rows);
