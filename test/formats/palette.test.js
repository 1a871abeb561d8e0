// The palette quantiser, against pngquant and sharp.
import { describe, expect, test } from "vitest";
import { compare, encode } from "../../dist/index.js";
import { readShared, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { drawn, maxError, psnr, rgbaOf, synthetic, viaSharp } from "../support/pictures.js";

const COLOR_TYPE_AT = 25;
const INDEXED = 3;
const seenBySharp = (bytes) => viaSharp(bytes, (pipeline) => pipeline.toColorspace("srgb").ensureAlpha());
const colorsOf = ({ data }) => new Set(new Uint32Array(Uint8Array.from(data).buffer)).size;

test.each([
  ["png", 2],
  ["png", 16],
  ["png", 256],
  ["gif", 7],
])("%s keeps to %i colours", async (format, colors) => {
  const count = colorsOf(await seenBySharp((await encode(synthetic(160, 120), { format, colors })).bytes));
  expect([count <= colors, count > colors / 2]).toEqual([true, true]);
});

test.each(["png", "gif"])("%s loses nothing of a picture whose colours fit", async (format) => {
  const image = drawn(90, 70, 3, (x, y, channel) => (((x >> 2) * 7 + (y >> 3)) % 200) + 20 * channel);
  const { bytes } = await encode(image, { format, colors: 256 });
  expect(maxError((await seenBySharp(bytes)).data, rgbaOf(image))).toBe(0);
});

test("a palette keeps soft transparency, and what is clear or opaque stays so", async () => {
  const alphaAt = (x) => Math.max(0, Math.min(255, 3 * x - 100));
  const image = drawn(160, 120, 4, (x, y, channel) => (channel === 3 ? alphaAt(x) : (y * (channel + 1)) % 256));
  const { bytes } = await encode(image, { format: "png", colors: 256 });
  const [got, wanted] = [await seenBySharp(bytes), image].map(({ data }) => data.filter((_, at) => at % 4 === 3));
  expect(bytes[COLOR_TYPE_AT]).toBe(INDEXED);
  expect(psnr(got, wanted)).toBeGreaterThan(25);
  expect(got.filter((alpha, at) => wanted[at] % 255 === 0 && alpha !== wanted[at]).length).toBe(0);
});

describe.runIf(hasShared())("the corpus", () => {
  test("a palette PNG stays one, with its pixels, and does not grow", async () => {
    const source = readShared("ordinary/palette.png");
    const { bytes } = await encode(source, { format: "png" });
    expect([bytes[COLOR_TYPE_AT], (await compare(source, bytes)).maxError]).toEqual([INDEXED, 0]);
    expect(bytes.length).toBeLessThanOrEqual(source.length);
  });

  test.runIf(hasTools("pngquant")).each(["kodak/kodim23.png", "graphics/screenshot.png"])(
    "%s is about as good and as small as pngquant's",
    async (path) => {
      const source = readShared(`corpus/${path}`);
      const { bytes } = await encode(source, { format: "png", colors: 256 });
      const theirs = run("pngquant", ["256", "-"], { input: source });
      expect((await compare(source, bytes)).psnr).toBeGreaterThan(
        Math.min(55, (await compare(source, theirs)).psnr - 0.5),
      );
      expect(bytes.length).toBeLessThan(1.1 * theirs.length);
    },
  );
});
