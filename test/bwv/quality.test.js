// What the codecs reach on the corpus, in whole-file bytes.
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, encode } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { hasShared } from "../support/needs.js";
import { fromPnm, psnr, viaSharp } from "../support/pictures.js";

const PAPER = { rangeSize: 8, domainStep: 2, isometries: 1, search: "full" };

/** The PSNR of libjpeg's smallest file of at least `size` bytes. */
async function jpegPsnr({ width, height, data }, size) {
  const at = (quality) =>
    sharp(data, { raw: { width, height, channels: 3 } })
      .jpeg({ quality })
      .toBuffer();
  let [low, high] = [1, 100];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((await at(middle)).length >= size) high = middle;
    else low = middle + 1;
  }
  return psnr(data, (await viaSharp(await at(low))).data);
}

describe.runIf(hasShared())("quality", () => {
  test.each([
    ["barbara", { format: "vq", blockSize: 4, codewords: 256 }, 19500, 27.9],
    ["barbara", { format: "vq", bpp: 0.5 }, 16384, 30.5],
    ["peppers", { format: "fractal", ...PAPER }, 14300, 31.5],
    ["peppers", { format: "fractal", bpp: 0.5 }, 16384, 34.4],
  ])(
    "%s with %j fits %i bytes at %f dB",
    async (name, options, size, dB) => {
      const image = fromPnm(readShared(`corpus/classic/${name}.pgm`));
      const { bytes } = await encode(image, { ...options, backend: "simd" });
      expect(bytes.length).toBeLessThanOrEqual(size);
      expect(psnr(image.data, (await decode(bytes)).data)).toBeGreaterThanOrEqual(dB);
    },
    30000,
  );

  test.each(["05", "23"])(
    "kodim%s at 1 bpp is within 1 dB of libjpeg, or better",
    async (number) => {
      const photo = await viaSharp(readShared(`corpus/kodak/kodim${number}.png`));
      const floor = (await jpegPsnr(photo, (photo.width * photo.height) / 8)) - 1;
      for (const format of ["vq", "fractal"]) {
        const { bytes } = await encode(photo, { format, bpp: 1, backend: "simd" });
        expect(psnr(photo.data, (await decode(bytes)).data)).toBeGreaterThan(floor);
      }
    },
    30000,
  );
});
