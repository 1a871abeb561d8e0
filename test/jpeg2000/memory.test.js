import { describe, expect, test } from "vitest";
import { open } from "../../dist/codecs/jpeg2000/reader.js";
import { writer } from "../../dist/codecs/jpeg2000/writer.js";
import { runJob } from "../../dist/core/job.js";
import { eachStrip, imageRows, shapeOf } from "../../dist/core/rows.js";
import { encode } from "../../dist/index.js";
import { Input } from "../../dist/io/input.js";
import { memoryBytes } from "../../dist/memory/need.js";
import { listShared, readShared } from "../support/files.js";
import { hasShared } from "../support/needs.js";
import { drawn, random, synthetic } from "../support/pictures.js";

function measureReading(bytes, wanted, region) {
  return runJob({ backend: "simd" }, async (job) => {
    const reader = await open(new Input(bytes, job), job, { purpose: "decode" });
    const request = { scale: reader.nativeScale(wanted), region, partial: false, raw: true };
    const bound = memoryBytes(reader.need(request));
    await eachStrip(await reader.rows(request), () => {});
    return { bound, peak: job.arena.peak };
  });
}

test.runIf(hasShared())("the reader's working set holds for the corpus", async () => {
  for (const path of listShared("corpus/jpeg2000", /(p\d_\d\d|file[39]|_b\d+|tiles)\.j..$/).filter(
    (name) => !/p0_05|p1_03/.test(name),
  )) {
    for (const [scale, region] of [[1], [1 / 4], [1, { x: 0, y: 0, width: 1, height: 1 }]]) {
      const { bound, peak } = await measureReading(readShared(path), scale, region);
      expect(peak, path).toBeLessThanOrEqual(bound);
    }
  }
});

test("decoding streams: a picture ten times as tall needs little more memory", async () => {
  const peakAt = async (height) => {
    const { bytes } = await encode(
      drawn(1024, height, 1, (x, y) => (x + y) & 255),
      { format: "htj2k" },
    );
    return (await measureReading(bytes, 1)).peak;
  };
  expect(await peakAt(5120)).toBeLessThan(1.5 * (await peakAt(512)));
});

describe.each(["jpeg2000", "htj2k"])("the working set of writing %s", (format) => {
  const next = random(9);
  const pictures = [
    synthetic(300, 200),
    drawn(260, 260, 3, () => (next() < 0.5 ? 0 : 255)),
    drawn(300, 130, 1, () => next() * 65536, 16),
    synthetic(1, 1),
  ];

  test.each([
    { lossless: true },
    { lossless: true, tile: 16, layers: 3 },
    { quality: 100 },
    { quality: 20, levels: 0 },
    { targetBytes: 9000 },
  ])("holds for %o", async (given) => {
    for (const image of pictures) {
      const options = { format, quality: 85, effort: 4, metadata: {}, ...given };
      await runJob({ backend: "simd" }, async (job) => {
        const { next: nextStrip } = imageRows(image, job.arena);
        const before = job.arena.peak;
        await writer.write({ ...shapeOf(image), next: nextStrip }, options, job);
        expect(job.arena.peak - before).toBeLessThanOrEqual(memoryBytes(writer.need(shapeOf(image), options)));
      });
    }
  });
});
