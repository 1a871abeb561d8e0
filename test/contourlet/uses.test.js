// Padding and checks of the bare transform, denoising and fusion.
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { contourlet, denoise, fuse, icontourlet } from "../../dist/transforms/index.js";
import { readShared } from "../support/files.js";
import { hasShared } from "../support/needs.js";
import { drawn, fromPnm, maxError, psnr, random, synthetic, viaSharp } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const gridOf = ({ width, height, data }) => ({ width, height, data });
const channelOf = ({ data, channels }, channel) => data.filter((_, at) => at % channels === channel);

function gaussian(seed) {
  const next = random(seed);
  return () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next());
}

describe("the transform", () => {
  test.each([
    [1, 1, {}],
    [2, 2, { directions: [1] }],
    [301, 7, { directions: [5, 0, 2], pyramid: "burt" }],
    [5, 403, { directions: [1, 4], pyramid: "5-3", ladder: "pkva6" }],
    [333, 290, { directions: [0, 3, 5], ladder: "pkva8" }],
  ])("of %i x %i with %j is the same on both engines, and inverts", async (width, height, options) => {
    const next = random(width);
    const grid = { width, height, data: Float64Array.from({ length: width * height }, () => 2000 * next() - 1000) };
    const [fast, plain] = await Promise.all(
      ["simd", "reference"].map((backend) => contourlet(grid, { ...options, backend })),
    );
    for (const [index, { data }] of fast.scales.flat().entries())
      expect(maxError(data, plain.scales.flat()[index].data)).toBeLessThan(0.01);
    const back = await icontourlet(fast, { backend: "simd" });
    expect([back.width, back.height]).toEqual([width, height]);
    expect(maxError(back.data, grid.data)).toBeLessThan(0.01);
  });

  test.each([
    ["no scales", ({ lowpass }) => ({ lowpass }), {}, /must be \{ lowpass, scales \}/],
    ["five subbands", (all) => ({ ...all, scales: [all.scales[0].slice(3)] }), {}, /has 5 subbands/],
    [
      "subbands out of order",
      (all) => ({ ...all, scales: [all.scales[0].toReversed()] }),
      {},
      /\[0\]\[0\] must be 8 x 4/,
    ],
    ["a size too large", (all) => ({ ...all, width: 17 }), {}, /holds 16 x 16/],
    ["an odd lowpass", (all) => ({ ...all, lowpass: { width: 1, height: 1, data: [0] } }), {}, /multiples of 2/],
    ["other depths", (all) => all, { directions: [2] }, /those of \[3\]/],
  ])("refuses to invert %s", async (_, change, options, words) => {
    const pyramid = await contourlet(gridOf(synthetic(16, 16, 1)), { directions: [3] });
    await expect(icontourlet(change(pyramid), options)).rejects.toMatchObject(failure("invalid-option", words));
  });
});

describe("denoise", () => {
  test.each([
    [2, 8],
    [3, 12],
    [4, 16],
  ])("cleans %i channels of %i bits, and keeps alpha", async (channels, depth) => {
    const [noise, peak] = [gaussian(depth), 2 ** depth - 1];
    const shade = (x, y, channel) => peak * (0.5 + 0.25 * Math.sin(x / 9 + channel) * Math.cos(y / 7));
    const clean = drawn(90, 70, channels, shade, depth);
    const noisy = drawn(90, 70, channels, (...place) => shade(...place) + 0.04 * peak * noise(), depth);
    const result = await denoise(noisy, { backend: "simd" });
    expect(result).toMatchObject({ width: 90, height: 70, channels, depth, backend: "simd" });
    expect(result.sigma / (0.04 * peak)).toBeCloseTo(1, 1);
    const quality = (image) => psnr(channelOf(clean, 0), channelOf(image, 0), peak);
    expect(quality(result)).toBeGreaterThan(quality(noisy) + 8);
    if (channels % 2 === 0) expect(channelOf(result, channels - 1)).toEqual(channelOf(noisy, channels - 1));
  });

  test.each([
    [1, 1],
    [41, 23],
  ])("changes nothing in %i x %i with a sigma of 0", async (width, height) => {
    const image = synthetic(width, height, 3);
    expect((await denoise(image, { sigma: 0, spins: 3 })).data).toEqual(image.data);
  });

  test.each([
    [9, 7, [4, 1]],
    [300, 280, [1]],
  ])("of %i x %i with depths %j stays within the memory that it states", async (width, height, directions) => {
    const run = (memoryBytes) =>
      denoise(synthetic(width, height, 1), { directions, spins: 1, limits: { memoryBytes } });
    const stated = Number(/needs (\d+) bytes/.exec((await run(1000).catch((error) => error)).message)[1]);
    expect(await run(stated)).toMatchObject({ width, height });
  });

  test.runIf(hasShared())("brings Barbara from 22.1 to 30 dB without being told sigma", async () => {
    const [{ width, height, data }, noise] = [fromPnm(readShared("corpus/classic/barbara.pgm")), gaussian(1)];
    const noisy = Float32Array.from(data, (sample) => sample + 20 * noise());
    expect(psnr(data, noisy)).toBeCloseTo(22.1, 1);
    expect(psnr(data, (await denoise({ width, height, data: noisy }, { backend: "simd" })).data)).toBeGreaterThan(30);
  });
});

describe("fuse", () => {
  test.runIf(hasShared())("gains 15 dB on a photo blurred on one half or the other", async () => {
    const photo = await viaSharp(readShared("corpus/kodak/kodim05.png"));
    const { width, height, data } = photo;
    const blurred = await sharp(data, { raw: { width, height, channels: 3 } })
      .blur(3)
      .raw()
      .toBuffer();
    const halves = [true, false].map((isLeft) => ({
      ...photo,
      data: data.map((sample, at) => ((at / 3) % width < width / 2 === isLeft ? blurred[at] : sample)),
    }));
    const best = Math.max(...halves.map((half) => psnr(data, half.data)));
    expect(psnr(data, (await fuse(...halves, { backend: "simd" })).data)).toBeGreaterThan(best + 15);
  });

  test("of a picture with itself is that picture, in the richer kind", async () => {
    const grey = synthetic(30, 21, 2);
    const deep = drawn(30, 21, 3, (x, y) => 257 * grey.data[2 * (30 * y + x)], 16);
    const result = await fuse(grey, deep);
    expect(result).toMatchObject({ channels: 4, depth: 16 });
    expect(maxError(channelOf(result, 1), channelOf(deep, 1))).toBeLessThanOrEqual(1);
    expect([...channelOf(result, 3)]).toEqual([...channelOf(grey, 1)].map((alpha) => 257 * alpha));
  });

  test.each([
    [synthetic(9, 8), /8 x 8 and 9 x 8/],
    [gridOf(synthetic(8, 8, 1)), /not some of each/],
    [undefined, /second picture must be/],
    [{ width: 8, height: 8, data: new Float32Array(64).fill(Number.NaN) }, /finite/],
    [{ width: 8, height: 8, data: Array(64).fill(1e300) }, /32-bit float/],
    [{ width: 8, height: 8, data: new BigInt64Array(64) }, /32-bit float/],
  ])("refuses an unlike partner %#", (other, words) =>
    expect(fuse(synthetic(8, 8), other)).rejects.toMatchObject(failure("invalid-option", words)),
  );
});
