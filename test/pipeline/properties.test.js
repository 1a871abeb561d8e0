// Seeded properties over sizes, options and chunk boundaries.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { OUTPUT_FORMATS } from "../../dist/codecs/index.js";
import { decode, encode, thumbnail } from "../../dist/index.js";
import { chunked, drawn, maxError, psnr, random, synthetic } from "../support/pictures.js";

const holds = (numRuns, ...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 2026, numRuns });
const side = fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 90 }));
const channelCount = fc.integer({ min: 1, max: 4 });
const smooth = fc
  .tuple(side, side, channelCount, fc.nat(99))
  .map(([width, height, channels, seed]) => synthetic(width, height, channels, { seed }));
const extreme = (depths) =>
  fc
    .tuple(side, side, channelCount, fc.constantFrom(...depths), fc.nat(99))
    .map(([width, height, channels, depth, seed]) => {
      const next = random(seed);
      return drawn(
        width,
        height,
        channels,
        () => Math.min(2 ** depth - 1, Math.max(0, Math.floor((3 * next() - 1) * 2 ** depth))),
        depth,
      );
    });
const lossy = fc.constantFrom("jpeg", "jpeg2000", "htj2k", "vq", "fractal", "contourlet", "webp");

test("lossless formats give every sample back, whatever the chunks", () =>
  holds(
    120,
    extreme([8, 16]),
    fc.constantFrom("png", "pnm", "jpeg2000", "htj2k"),
    fc.integer({ min: 16, max: 999 }),
    async (image, format, size) => {
      const { bytes } = await encode(image, { format, lossless: true });
      const copy = await decode(chunked(bytes, size), { raw: true });
      expect([copy.width, copy.channels, copy.depth, maxError(copy.data, image.data)]).toEqual([
        image.width,
        image.channels,
        image.depth,
        0,
      ]);
    },
  ));

test("lossy formats keep the size and the look, and their twins agree", () =>
  holds(
    100,
    smooth.filter(({ channels }) => channels % 2),
    lossy,
    fc.integer({ min: 60, max: 100 }),
    fc.integer({ min: 0, max: 9 }),
    async (image, format, quality, effort) => {
      const scores = [];
      for (const backend of ["simd", "reference"]) {
        const { bytes } = await encode(image, { format, quality, effort, backend });
        const copy = await decode(chunked(bytes, 61), { backend });
        expect(copy).toMatchObject({ width: image.width, height: image.height });
        const samples = copy.channels > image.channels ? copy.data.filter((_, at) => at % 3 === 0) : copy.data;
        scores.push(Math.min(60, psnr(samples, image.data)));
      }
      // A few pixels are not worth many bytes to a coder that weighs the two.
      expect(scores[0]).toBeGreaterThan(image.width * image.height < 256 ? 15 : 24);
      expect(Math.abs(scores[0] - scores[1])).toBeLessThan(0.05);
    },
  ));

test("targetBytes is never exceeded", () =>
  holds(
    120,
    fc.oneof(smooth, extreme([8])),
    lossy,
    fc.integer({ min: 1, max: 4000 }),
    async (image, format, targetBytes) => {
      const outcome = await encode(image, { format, targetBytes }).catch((error) => error);
      if (outcome.bytes) expect(outcome.bytes.length).toBeLessThanOrEqual(targetBytes);
      else
        expect([outcome.code, Number(outcome.message.match(/has (\d+) bytes/)[1]) > targetBytes]).toEqual([
          "invalid-option",
          true,
        ]);
    },
  ));

test("the pixel kernels' twins agree on any thumbnail", () => {
  const options = fc.record(
    {
      width: side,
      height: side,
      fit: fc.constantFrom("contain", "cover", "crop", "pad", "squeeze"),
      rotate: fc.constantFrom(90, 180, 270),
      flip: fc.constantFrom("h", "v"),
      background: fc.constant("teal"),
      gamma: fc.constant(1.2),
    },
    { requiredKeys: [] },
  );
  return holds(150, smooth, options, async (image, given) => {
    const [fast, plain] = await Promise.all(
      ["simd", "reference"].map(async (backend) =>
        decode((await thumbnail(image, { ...given, format: "pnm", backend })).bytes),
      ),
    );
    expect(maxError(fast.data, plain.data)).toBeLessThanOrEqual(2);
  });
});

test("a region is that part of the whole picture", () =>
  holds(
    80,
    smooth,
    fc.constantFrom(...OUTPUT_FORMATS),
    fc.array(fc.nat(999), { minLength: 4, maxLength: 4 }),
    async (image, format, [a, b, c, d]) => {
      const { bytes } = await encode(image, { format });
      const [x, y] = [a % image.width, b % image.height];
      const region = { x, y, width: 1 + (c % (image.width - x)), height: 1 + (d % (image.height - y)) };
      const [whole, part] = [await decode(bytes), await decode(bytes, { region })];
      const expected = drawn(
        region.width,
        region.height,
        whole.channels,
        (column, row, channel) => whole.data[((y + row) * whole.width + x + column) * whole.channels + channel],
      );
      expect(maxError(part.data, expected.data)).toBe(0);
    },
  ));

test("memory is flat over 10,000 good and bad jobs", async () => {
  const files = await Promise.all(
    OUTPUT_FORMATS.map(async (format) => (await encode(synthetic(24, 16), { format })).bytes),
  );
  const next = random(1);
  const readings = [];
  let failures = 0;
  for (let job = 0; job < 10_000; job++) {
    const file = files[job % files.length];
    await thumbnail(next() < 0.5 ? file : file.subarray(0, (next() * file.length) / 2), {
      width: 8,
      format: "pnm",
    }).catch(() => failures++);
    if (job !== 999 && job !== 9999) continue;
    // Dead buffers are freed in the background after a collection, and the next one waits for that.
    globalThis.gc();
    globalThis.gc();
    readings.push({ ...heapStatus(), held: process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers });
  }
  const [early, late] = readings;
  expect([late.size, late.used, failures > 4500 && failures < 5500]).toEqual([early.size, 0, true]);
  expect(late.held - early.held).toBeLessThan(4 * 2 ** 20);
});
