// What a user would miss is kept, or warned of.
import { describe, expect, test } from "vitest";
import { compare, decode, decodePlanes, encode, probe, thumbnail } from "../../dist/index.js";
import { THUMBNAIL_OPTIONS } from "../../dist/options/schema.js";
import { readShared } from "../support/files.js";
import { hasShared } from "../support/needs.js";
import { drawn, pixelAt, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const only = (words) => [expect.stringMatching(words)];
const opaque = drawn(20, 10, 4, (_x, _y, channel) => (channel === 3 ? 255 : 90));
const pierced = { ...opaque, data: opaque.data.with(opaque.data.length - 1, 0) };

test.each([encode, thumbnail])("dropped transparency warns if it was in use, in call %#", async (call) => {
  expect((await call(pierced, { format: "jpeg" })).warnings).toEqual(only(/no transparency/));
  expect((await call(opaque, { format: "jpeg" })).warnings).toEqual([]);
  expect((await call(pierced, { format: "png" })).warnings).toEqual([]);
});

test("a background is a way of asking for that", async () =>
  expect((await thumbnail(pierced, { format: "jpeg", background: "white" })).warnings).toEqual([]));

test("a cut to 8 bits warns unless it was asked for", async () => {
  const deep = await encode(synthetic(8, 8, 3, { depth: 16 }), { format: "png" });
  expect(deep.warnings).toEqual([]);
  for (const call of [decode, encode, thumbnail]) {
    expect((await call(deep.bytes)).warnings).toEqual(only(/16 bits.*cut to 8/));
    for (const asked of [{ depth: 8 }, { window: [30000, 20000] }])
      expect((await call(deep.bytes, asked)).warnings).toEqual([]);
  }
  const kept = await thumbnail(deep.bytes, { format: "png", depth: "source", width: 4 });
  expect([kept.warnings, (await probe(kept.bytes)).depth]).toEqual([[], 16]);
});

test("progressive warns on a picture that becomes a PNG", async () => {
  expect((await thumbnail(pierced, { progressive: true })).warnings).toEqual(only(/PNG.*progressive/));
  expect((await thumbnail(synthetic(8, 8), { progressive: true })).warnings).toEqual([]);
});

test("padding is transparent round a transparent picture, and white where it cannot be", async () => {
  const corner = async (picture, options) => {
    const { bytes, warnings } = await thumbnail(picture, { width: 40, height: 40, fit: "pad", ...options });
    return [pixelAt(await decode(bytes), 0, 0), warnings];
  };
  expect(await corner(pierced)).toEqual([[0, 0, 0, 0], []]);
  expect((await corner(pierced, { format: "webp" }))[0][3]).toBe(0);
  expect(await corner(opaque, { format: "jpeg" })).toEqual([[255, 255, 255], []]);
  expect(await corner(synthetic(20, 10), { format: "png" })).toEqual([[255, 255, 255], []]);
  expect(await corner(pierced, { background: "red", format: "png" })).toEqual([[255, 0, 0], []]);
});

describe("compare", () => {
  const withLast = (...pixel) => ({ ...opaque, data: Uint8Array.of(...opaque.data.subarray(0, -4), ...pixel) });

  test("ignores the colour under a fully transparent pixel, and no other", async () => {
    expect(await compare(withLast(1, 2, 3, 0), withLast(200, 9, 99, 0))).toEqual({
      psnr: Infinity,
      ssim: 1,
      maxError: 0,
      diagnostics: [],
    });
    expect((await compare(withLast(1, 2, 3, 0), withLast(200, 9, 99, 2))).maxError).toBe(2);
    expect((await compare(withLast(1, 2, 3, 1), withLast(200, 9, 99, 1))).maxError).toBe(199);
  });

  test.runIf(hasShared())("scores a good WebP of a cut-out as good", async () => {
    const file = readShared("corpus/graphics/cut-out.png");
    expect((await compare(file, (await encode(file, { format: "webp" })).bytes)).psnr).toBeGreaterThan(35);
  });
});

describe("window", () => {
  const plane = (values, signed) => ({
    width: values.length,
    height: 1,
    depth: 16,
    signed,
    data: Int32Array.from(values),
  });
  const windowed = async (values, signed, window) => {
    const { bytes } = await encode({ planes: [plane(values, signed)] }, { lossless: true });
    return [...(await decode(bytes, { window })).data];
  };

  // The examples of DICOM PS3.3, C.11.2.1.2.1.
  test("is DICOM's linear function", async () => {
    expect(await windowed([0, 1024, 4095, 5000], false, [2048, 4096])).toEqual([0, 64, 255, 255]);
    expect(await windowed([2047, 2048], false, [2048, 1])).toEqual([0, 255]);
    expect(await windowed([-1000, -50, -25, 49, 50], true, [0, 100])).toEqual([0, 0, 64, 255, 255]);
    expect(await windowed([-1, 0], true, [0, 1])).toEqual([0, 255]);
  });

  test("is read from text, and refused where it makes no sense", async () => {
    expect(["40-400", "-600-1500", "-0.5,2"].map(THUMBNAIL_OPTIONS.window.fromText)).toEqual([
      [40, 400],
      [-600, 1500],
      [-0.5, 2],
    ]);
    const { bytes } = await encode(synthetic(4, 4, 1));
    await expect(decode(bytes, { window: [40, 0] })).rejects.toMatchObject(failure("invalid-option", /window/));
    await expect(decodePlanes(bytes, { window: [40, 9] })).rejects.toMatchObject(failure("invalid-option", /window/));
  });
});
