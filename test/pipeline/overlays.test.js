// The options that frame, draw on and repeat a thumbnail, against sharp where it has them.
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import {
  compare,
  decode,
  decodeFrames,
  encode,
  probe,
  thumbnail,
  thumbnailSize,
  thumbnails,
} from "../../dist/index.js";
import { expectWithinStatement } from "../support/memory.js";
import { chunked, drawn, maxError, pixelAt, psnr, ranged, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const asPng = async (image) => (await encode(image, { format: "png" })).bytes;
const pixelsOf = async (picture, options) => decode((await thumbnail(picture, { format: "png", ...options })).bytes);
const base = await asPng(synthetic(300, 400));
const logo = await asPng(drawn(40, 30, 4, (x, y, channel) => [6 * x, 8 * y, 90, 255 - 4 * x][channel]));

describe("draw", () => {
  test.each([
    [
      { left: 7, top: 9 },
      { left: 7, top: 9 },
    ],
    [
      { right: 5, bottom: 6 },
      { left: 255, top: 364 },
    ],
    [{}, { left: 130, top: 185 }],
    [
      { left: -10, top: -20 },
      { left: -10, top: -20 },
    ],
    [
      { right: -10, bottom: -20 },
      { left: 270, top: 390 },
    ],
    [
      { left: 0, top: 0, repeat: true },
      { tile: true, gravity: "northwest" },
    ],
  ])("%j is sharp's %j", async (placing, theirs) => {
    const expected = await sharp(base)
      .composite([{ input: logo, ...theirs }])
      .removeAlpha()
      .raw()
      .toBuffer();
    expect(
      maxError((await pixelsOf(base, { draw: [{ image: chunked(logo, 99), ...placing }] })).data, expected),
    ).toBeLessThanOrEqual(1);
  });

  const red = drawn(10, 10, 3, (_, __, channel) => (channel === 0 ? 255 : 0));
  const black = drawn(100, 50, 1, () => 0);

  test("sizes, fades and repeats an overlay, in colour on a grey picture", async () => {
    const result = await pixelsOf(black, {
      draw: [{ image: red, width: 0.2, height: "10p", fit: "squeeze", top: 0, repeat: "x", opacity: 0.5 }],
    });
    expect([pixelAt(result, 0, 4), pixelAt(result, 99, 0), pixelAt(result, 50, 5)]).toEqual([
      [128, 0, 0],
      [128, 0, 0],
      [0, 0, 0],
    ]);
  });

  test("gives a clear picture the overlay's alpha, at any depth", async () => {
    const { bytes } = await thumbnail(
      drawn(20, 20, 4, () => 0, 16),
      { format: "png", depth: 16, draw: [{ image: red, opacity: 0.5 }] },
    );
    const result = await decode(bytes, { depth: "source" });
    expect([pixelAt(result, 10, 10), pixelAt(result, 0, 0)[3]]).toEqual([[65535, 0, 0, 32768], 0]);
  });

  test("draws on every frame", async () => {
    const frames = [0, 99].map((level) => drawn(30, 30, 3, () => level));
    const { bytes } = await thumbnail({ frames }, { format: "png", draw: [{ image: chunked(await asPng(red), 20) }] });
    const seen = [];
    for await (const frame of decodeFrames(bytes)) seen.push([pixelAt(frame, 15, 15)[0], pixelAt(frame, 0, 0)[0]]);
    expect(seen).toEqual([
      [255, 0],
      [255, 99],
    ]);
  });

  test("runs in strips, under one reservation that holds", async () => {
    const large = (await encode(synthetic(1200, 1200))).bytes;
    const plans = [];
    const job = (options) =>
      thumbnail(large, { effort: 0, quality: 5, draw: [{ image: large, opacity: 0.5 }], ...options });
    await job({ onPlan: (plan) => plans.push(plan) });
    expect(plans).toEqual([
      { memoryBytes: expect.toSatisfy((bytes) => bytes < 2 * 1200 * 1200 * 3), cpuMs: expect.any(Number) },
    ]);
    await expectWithinStatement(job);
  });

  test("a bad overlay is named", async () => {
    await expect(thumbnail(base, { draw: [{ image: logo }, { image: logo.subarray(0, 60) }] })).rejects.toMatchObject(
      failure("corrupt-input"),
    );
    await expect(thumbnail(base, { draw: [{ image: logo }, { image: Uint8Array.of(1) }] })).rejects.toMatchObject(
      failure("unsupported-format", /^Overlay 2/),
    );
    await expect(thumbnail(base, { draw: [{ image: logo, left: 1, right: 1 }] })).rejects.toMatchObject(
      failure("invalid-option", /left and right/),
    );
  });
});

describe("trim: border", () => {
  const inside = (x, y) => x >= 11 && x < 70 && y >= 5 && y < 33;
  const framed = drawn(90, 50, 3, (x, y, channel) => (inside(x, y) ? 20 * channel + x : 250 - ((x + y) % 3)));

  test("cuts what sharp cuts, from a stream too", async () => {
    const file = await asPng(framed);
    const expected = await sharp(file).trim().raw().toBuffer();
    for (const source of [file, chunked(file, 99), ranged(file)])
      expect(Buffer.from((await pixelsOf(source, { trim: "border" })).data)).toEqual(expected);
  });

  test.each([
    [{ keep: 8 }, [75, 41]],
    [{ tolerance: 0 }, [90, 50]],
    [{ color: "blue" }, [90, 50]],
    [{ tolerance: 255 }, [90, 50]],
  ])("with %j leaves %j", async (settings, [width, height]) =>
    expect(await thumbnail(framed, { trim: { mode: "border", ...settings } })).toMatchObject({ width, height }),
  );

  test("leaves what shows in any frame, and goes by alpha alone where that is clear", async () => {
    const frames = [10, 30].map((left) =>
      drawn(50, 9, 4, (x, _, channel) => (channel < 3 ? 5 * x : 255 * Number(x === left))),
    );
    expect(await thumbnail({ frames }, { trim: "border", format: "gif" })).toMatchObject({ width: 21, height: 9 });
  });
});

test("a border is sharp's extend, and thumbnailSize knows of it and of region", async () => {
  const options = { region: [10, 20, 100, 50], border: { color: "#336699", width: 3, left: "10p" } };
  const expected = await sharp(base)
    .extract({ left: 10, top: 20, width: 100, height: 50 })
    .extend({ top: 3, right: 3, bottom: 3, left: 10, background: "#336699" })
    .raw()
    .toBuffer();
  expect(Buffer.from((await pixelsOf(base, options)).data)).toEqual(expected);
  expect(thumbnailSize(await probe(base), options)).toEqual({ width: 113, height: 56 });
});

test("a Gaussian mask adds what the blur takes, above its threshold", async () => {
  const [source, blurred] = [await decode(base), await pixelsOf(base, { blur: 3 })];
  const expected = source.data.map((sample, at) => {
    const detail = sample - blurred.data[at];
    return Math.max(0, Math.min(255, sample + (Math.abs(detail) < 3 ? 0 : 2 * detail)));
  });
  expect(
    maxError(
      (await pixelsOf(base, { sharpen: { mode: "gaussian", amount: 2, sigma: 1.5, threshold: 3 } })).data,
      expected,
    ),
  ).toBe(0);
  expect(maxError(expected, source.data)).toBeGreaterThan(9);
});

describe("thumbnails", () => {
  test("reads a still once, and gives each width what thumbnail does", async () => {
    const { bytes } = await encode(synthetic(1000, 798));
    const [source, widths, options] = [ranged(bytes), [100, 400, 50], { format: "png", rotate: 180 }];
    const results = await thumbnails(source, { widths, ...options });
    expect(source.bytesRead).toBeLessThan(1.2 * bytes.length);
    for (const [index, width] of widths.entries()) {
      const [got, alone] = [await decode(results[index].bytes), await pixelsOf(bytes, { width, ...options })];
      expect([got.width, got.height, psnr(got.data, alone.data) > 38]).toEqual([alone.width, alone.height, true]);
    }
  });

  test("keeps an animation, from a stream", async () => {
    const { bytes } = await encode({ frames: [1, 2].map((seed) => synthetic(40, 20, 3, { seed })) }, { format: "gif" });
    const results = await thumbnails(chunked(bytes, 200), { widths: [10, 20], format: "source" });
    expect(await Promise.all(results.map(({ bytes }) => probe(bytes)))).toMatchObject(
      [10, 20].map((width) => ({ format: "gif", width, frames: 2 })),
    );
  });
});

test("format: source keeps a lossless WebP lossless, and names a format that it cannot write", async () => {
  const webp = await sharp(base).webp({ lossless: true }).toBuffer();
  expect(
    maxError((await decode((await encode(webp, { format: "source" })).bytes)).data, (await decode(base)).data),
  ).toBe(0);
  await expect(encode(await sharp(base).tiff().toBuffer(), { format: "source" })).rejects.toMatchObject(
    failure("unsupported-format", /TIFF/),
  );
});

test.each([
  ["a graphic", drawn(500, 400, 4, (x, y) => 255 * ((x >> 5) % 2) + (y % 2 === 0 && x % 32 === 0 ? 1 : 0))],
  ["a transparent photo", synthetic(500, 400, 4)],
])("format: auto stays within what it states for %s", async (_, picture) => {
  const file = await asPng(picture);
  const job = (options) => thumbnail(file, { format: "auto", accept: ["webp"], width: 300, ...options });
  await expectWithinStatement(job);
});

test.each(["gif", "png", "webp"])("an animated %s warns as an overlay, and in compare", async (format) => {
  const frames = [0, 255].map((level) => drawn(8, 8, 3, () => level));
  const { bytes } = await encode({ frames }, { format });
  const { warnings } = await thumbnail(base, { draw: [{ image: bytes }] });
  expect(warnings).toEqual([expect.stringMatching(/overlay has more frames/)]);
  expect((await compare(frames[0], bytes)).warnings).toEqual([expect.stringMatching(/second picture has more frames/)]);
  expect(await compare(bytes, bytes, { page: 1 })).not.toHaveProperty("warnings");
});
