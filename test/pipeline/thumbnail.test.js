import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, encode, thumbnail } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { drawn, fromPnm, maxError, pixelAt, psnr, random, synthetic, viaSharp } from "../support/pictures.js";
import { failure, magick } from "../support/tools.js";

const pixels = async (picture, options) => decode((await thumbnail(picture, { format: "pnm", ...options })).bytes);
const png = async (image) => (await encode(image, { format: "png" })).bytes;
const wide = synthetic(400, 200);

describe("size", () => {
  test.each([
    [{}, 400, 200],
    [{ width: 100 }, 100, 50],
    [{ height: 33 }, 66, 33],
    [{ width: 1 }, 1, 1],
    [{ width: 800 }, 400, 200],
    [{ width: 100, height: 100 }, 100, 50],
    [{ width: 100, dpr: 2 }, 200, 100],
    [{ width: 800, fit: "contain" }, 800, 400],
    [{ width: 300, height: 300, fit: "cover" }, 300, 300],
    [{ width: 300, height: 300, fit: "crop" }, 300, 200],
    [{ width: 100, height: 100, fit: "crop" }, 100, 100],
    [{ width: 100, height: 100, fit: "pad" }, 100, 100],
    [{ width: 7, height: 300, fit: "squeeze" }, 7, 300],
    [{ width: 100, rotate: 90 }, 100, 200],
    [{ trim: [10, 20, 30, 40] }, 340, 160],
    [{ trim: { left: 5, width: 50 }, dpr: 2 }, 100, 200],
  ])("%j is %i x %i", async (options, width, height) => {
    expect(await thumbnail(wide, options)).toMatchObject({ width, height, format: "jpeg", mime: "image/jpeg" });
    expect(await pixels(wide, options)).toMatchObject({ width, height });
  });

  test("every width of a JPEG shows the same picture as a full decode does", async () => {
    const smooth = drawn(333, 211, 3, (x, y, channel) => 128 + 100 * Math.sin(x / 40 + channel) * Math.cos(y / 30));
    const { bytes } = await encode(smooth, { quality: 95 });
    for (let width = 1; width <= 333; width += width < 70 ? 1 : 13) {
      const [direct, viaFull] = [await pixels(bytes, { width }), await pixels(smooth, { width })];
      expect(direct.height).toBe(Math.max(1, Math.round((211 * width) / 333)));
      expect(psnr(direct.data, viaFull.data), `at ${width}`).toBeGreaterThan(40);
    }
  });

  test("a huge result is refused", () =>
    expect(thumbnail(wide, { width: 128000, fit: "contain" })).rejects.toMatchObject(
      failure("too-large", /128000 x 64000/),
    ));
  test("trimming everything is refused", () =>
    expect(thumbnail(wide, { trim: [100, 0, 100, 0] })).rejects.toMatchObject(failure("invalid-option", /trim/)));
});

describe.runIf(hasTools("convert"))("geometry beside ImageMagick", () => {
  test.each([
    [1, 57, 31],
    [2, 399, 20],
    [3, 9, 5],
    [4, 130, 77],
    [3, 700, 333],
  ])("Lanczos of %i channels to %i x %i", async (channels, width, height) => {
    const image = synthetic(400, 200, channels);
    const theirs = await decode(
      magick(await png(image), "-filter", "Lanczos", "-resize", `${width}x${height}!`, "-depth", "8", "pam:-"),
    );
    const ours = await pixels(image, { width, height, fit: "squeeze" });
    expect(psnr(ours.data, theirs.data)).toBeGreaterThan(47);
    expect(
      maxError((await pixels(image, { width, height, fit: "squeeze", backend: "reference" })).data, ours.data),
    ).toBeLessThanOrEqual(1);
  });

  test.runIf(hasShared()).each([1, 2, 3, 4, 5, 6, 7, 8])(
    "orientation %i, then trim, flip, rotate and a crop",
    async (orientation) => {
      const bytes = readShared(`corpus/jpeg/orientation-${orientation}.jpg`);
      expect(
        psnr(
          (await decode(bytes, { colorSpace: "source" })).data,
          fromPnm(magick(bytes, "-auto-orient", "ppm:-")).data,
        ),
      ).toBeGreaterThan(50);
      const steps =
        "-auto-orient +repage -crop 400x270+40+10 +repage -flop -rotate 90 -crop 270x100+0+300 +repage ppm:-";
      const options = {
        trim: [10, 10, 20, 40],
        flip: "h",
        rotate: 90,
        width: 270,
        height: 100,
        fit: "cover",
        gravity: "bottom",
        colorSpace: "source",
      };
      expect(
        psnr((await pixels(bytes, options)).data, fromPnm(magick(bytes, ...steps.split(" "))).data),
      ).toBeGreaterThan(50);
      const region = await decode(bytes, { region: [33, 71, 100, 50], colorSpace: "source" });
      expect(
        psnr(region.data, fromPnm(magick(bytes, "-auto-orient", "+repage", "-crop", "100x50+33+71", "ppm:-")).data),
      ).toBeGreaterThan(50);
    },
  );
});

describe("gravity", () => {
  const ramp = drawn(200, 50, 1, (x) => x);
  test.each([
    ["left", 0],
    ["center", 75],
    ["right", 150],
    [{ x: 0.25, y: 0.5 }, 25],
  ])("%j starts at column %i", async (gravity, first) => {
    expect((await pixels(ramp, { width: 50, height: 50, fit: "cover", gravity })).data[0]).toBe(first);
  });

  test("auto keeps the detail", async () => {
    const noise = random(1);
    const { data } = await pixels(
      drawn(200, 50, 1, (x) => (x >= 120 && x < 170 ? 100 + 100 * noise() : 0)),
      { width: 50, height: 50, fit: "cover", gravity: "auto" },
    );
    expect(data.filter((level) => level >= 100).length).toBeGreaterThan(48 * 50);
  });
});

describe("background", () => {
  const clear = drawn(20, 10, 2, () => 0);
  test("alpha gives PNG, and is flattened on white where the format has none", async () => {
    expect((await thumbnail(clear)).format).toBe("png");
    expect(pixelAt(await decode((await thumbnail(clear, { format: "jpeg" })).bytes), 3, 3)).toEqual([255]);
  });

  test.each([
    ["red", [255, 0, 0]],
    ["#369", [51, 102, 153]],
    ["hsl(120 100% 50%)", [0, 255, 0]],
    ["rgb(1,2,3)", [1, 2, 3]],
    ["transparent", [0, 0]],
  ])("%s pads and fills", async (background, pixel) => {
    const padded = await pixels(clear, { width: 20, height: 20, fit: "pad", background });
    expect([pixelAt(padded, 0, 0), pixelAt(padded, 10, 10), pixelAt(padded, 19, 19)]).toEqual([pixel, pixel, pixel]);
  });
});

describe("effects", () => {
  const flat = drawn(8, 8, 3, (_x, _y, channel) => [64, 128, 192][channel]);
  test.each([
    [{ brightness: 0.5 }, [32, 64, 96]],
    [{ contrast: 2 }, [0, 128, 255]],
    [{ gamma: 2 }, [128, 181, 221]],
    [{ saturation: 0 }, [119, 119, 119]],
    [{ brightness: 0, sharpen: 5, blur: 100 }, [64, 128, 192]],
  ])("%j", async (options, pixel) =>
    expect(maxError(pixelAt(await pixels(flat, options), 4, 4), pixel)).toBeLessThanOrEqual(1),
  );

  test.each([3, 24])("blur %i is a Gaussian of half that deviation", async (blur) => {
    const theirs = await viaSharp(await png(wide), (pipeline) =>
      pipeline.blur({ sigma: blur / 2, minAmplitude: 0.01, precision: "float" }),
    );
    expect(psnr((await pixels(wide, { blur })).data, theirs.data)).toBeGreaterThan(40);
  });

  test("sharpen overshoots at an edge", async () => {
    const { data } = await pixels(
      drawn(8, 1, 1, (x) => (x < 4 ? 100 : 180)),
      { sharpen: 1 },
    );
    expect([...data]).toEqual([100, 100, 100, 90, 190, 180, 180, 180]);
  });
});

test.runIf(hasShared())("a 12 MP thumbnail is closer to a full decode and Lanczos than sharp's", async () => {
  const bytes = readShared("corpus/camera/12mp.jpg");
  const { width, height, data } = await viaSharp(bytes);
  const exact = await sharp(data, { raw: { width, height, channels: 3 } })
    .resize(320)
    .raw()
    .toBuffer();
  const theirs = await viaSharp(bytes, (pipeline) => pipeline.resize(320));
  expect(psnr((await pixels(bytes, { width: 320 })).data, exact)).toBeGreaterThan(psnr(theirs.data, exact));
});

test.each(["jpeg", "jpeg2000", "htj2k", "vq", "fractal", "contourlet"])(
  "shrinking inside %s does not move the picture",
  async (format) => {
    const waves = drawn(517, 389, 1, (x, y) => 128 + 60 * Math.sin(x / 25) + 60 * Math.sin(y / 20));
    const { bytes } = await encode(waves, { format, quality: 98 });
    expect(psnr((await pixels(bytes, { width: 40 })).data, (await pixels(waves, { width: 40 })).data)).toBeGreaterThan(
      42,
    );
  },
);
