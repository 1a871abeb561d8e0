// What a copy cannot keep of its source's samples and metadata is warned of.
import { gzipSync } from "node:zlib";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, decodePlanes, encode, MemoryBudget, optimize, probe, thumbnail } from "../../dist/index.js";
import { drawn, maxError, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const picture = () => {
  const { data, width, height, channels } = synthetic(16, 12, 3);
  return sharp(data, { raw: { width, height, channels } });
};

describe("signed samples", () => {
  const [width, height] = [24, 16];
  const data = Int32Array.from({ length: width * height }, (_, at) => 40 * (at % width) - 500);
  const planes = [{ width, height, depth: 16, signed: true, dx: 1, dy: 1, data }];
  const window = [0, 1000];
  const jp2 = async () => (await encode({ planes }, { lossless: true })).bytes;
  const tiff = () => {
    const fields = [256, width, 257, height, 258, 16, 262, 1, 273, 110, 278, height, 279, 2 * data.length, 339, 2];
    const entries = fields.flatMap((value, at) => (at % 2 ? [value, 0] : [value, 3, 1, 0]));
    return new Uint8Array(Uint16Array.of(0x4949, 42, 8, 0, 8, ...entries, 0, 0, ...data).buffer);
  };

  test.each([
    ["a lossy copy", async () => encode(await jp2(), { format: "htj2k" })],
    ["optimize", async () => optimize(await jp2(), { quality: 60 })],
    ["a thumbnail", async () => thumbnail(await jp2(), { format: "jpeg2000", lossless: true })],
    ["a copy of a TIFF", () => encode(tiff(), { format: "htj2k", lossless: true, layout: "zoom" })],
  ])("stay signed in %s", async (_, copy) => {
    const { bytes, warnings } = await copy();
    expect([(await probe(bytes)).signed, warnings]).toEqual([true, []]);
    const [shown, expected] = [await decode(bytes, { window }), await decode(tiff(), { window })];
    expect(maxError(shown.data, expected.data)).toBeLessThan(10);
  });

  test("are unsigned after a window, and with a warning in a PNG", async () => {
    expect((await probe((await encode(tiff(), { format: "jpeg2000", window })).bytes)).signed).toBeUndefined();
    expect((await encode(tiff(), { format: "png" })).warnings.join()).toMatch(/no signed samples.*32768/);
  });

  test("are exact in the planes of a TIFF", async () => {
    expect((await decodePlanes(tiff())).planes).toEqual(planes);
  });

  test("as planes say which options do not apply to them", async () => {
    await expect(encode({ planes }, { window })).rejects.toMatchObject(failure("invalid-option", /window/));
    await expect(encode({ planes }, { targetScore: 80 })).rejects.toMatchObject(
      failure("invalid-option", /^targetScore/),
    );
    expect((await encode({ planes }, { depth: 8 })).warnings.join()).toMatch(/keep their depth/);
  });
});

test.each(["tiff", "jpeg"])("a lossless copy of a CMYK %s warns that it is RGB", async (format) => {
  const source = await picture().toColourspace("cmyk").toFormat(format, { compression: "lzw" }).toBuffer();
  expect((await encode(source, { format: "jpeg2000", lossless: true })).warnings.join()).toMatch(/turned into/);
});

describe("a GIF", () => {
  const withBlock = async (name) => {
    const gif = await picture().gif().toBuffer();
    const at = 13 + (3 << ((gif[10] & 7) + 1));
    return Buffer.concat([gif.subarray(0, at), Buffer.from(`!\xff\x0b${name}\x03abc\0`, "latin1"), gif.subarray(at)]);
  };

  test("with a profile warns that it is not applied, unless optimize keeps it", async () => {
    const gif = await withBlock("ICCRGBG1012");
    for (const { warnings } of [await decode(gif), await thumbnail(gif, { format: "webp", anim: true })])
      expect(warnings.join()).toMatch(/GIF's colour profile/);
    expect((await optimize(gif, { colors: 4 })).warnings).toEqual([]);
  });

  test("with XMP warns where that is asked for and lost", async () => {
    const gif = await withBlock("XMP DataXMP");
    for (const call of [thumbnail, optimize]) {
      expect((await call(gif, { metadata: "copyright" })).warnings.join()).toMatch(/GIF's XMP/);
      expect((await call(gif)).warnings).toEqual([]);
    }
    expect((await optimize(gif, { metadata: "keep", colors: 4 })).warnings).toEqual([]);
  });
});

test("an .svgz is refused by name, with the way out", () =>
  expect(probe(gzipSync("<svg/>"))).rejects.toMatchObject(failure("unsupported-format", /\.svgz.*gunzip/)));

test("a score warns of deep samples that use little of their range, whose detail it cannot see", async () => {
  const ramp = (step) => drawn(64, 48, 1, (x, y) => step * (x + 4 * y), 16);
  const warningsOf = async (image) => (await encode(image, { format: "htj2k", targetScore: 80 })).warnings;
  expect(await warningsOf(ramp(8))).toEqual([expect.stringMatching(/little of their range.*Give quality/)]);
  expect(await warningsOf(ramp(250))).toEqual([]);
});

test("a source that is too heavy to read is not told to ask for a smaller result", async () => {
  const webp = await sharp({ create: { width: 2400, height: 1600, channels: 3, background: "red" } })
    .webp()
    .toBuffer();
  await expect(thumbnail(webp, { width: 40, budget: new MemoryBudget(20 * 2 ** 20) })).rejects.toMatchObject(
    failure("too-large", /may have \d+\. Most of it is for reading this WebP/),
  );
});
