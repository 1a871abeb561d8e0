// PNM, BMP, GIF and WebP.
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, encode, probe } from "../../dist/index.js";
import { listShared, readShared, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import {
  chunked,
  drawn,
  fromPam,
  fromPnm,
  maxError,
  psnr,
  rgbaOf,
  synthetic,
  toPnm,
  viaSharp,
} from "../support/pictures.js";
import { failure, magick } from "../support/tools.js";

const text = (content) => Buffer.from(content, "latin1");
const bySharp = ({ width, height, channels, data }) => sharp(data, { raw: { width, height, channels } });

describe("PNM", () => {
  test.each([
    ["P1\n# no spaces\n3 2\n101\n0 1 0", [0, 255, 0, 255, 0, 255]],
    ["P4 3 2\n\xa0\x40", [0, 255, 0, 255, 0, 255]],
    ["P2 3 1 100 0 50 100", [0, 128, 255]],
    ["P3\n1 1\n65535\n0 32896 # grey\n65535\n", [0, 128, 255]],
    ["P5 2 1 255\n\n ", [10, 32]],
    ["P5\r\n2 1\r\n255\r\nAB", [65, 66]],
    ["P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 1\nTUPLTYPE BLACKANDWHITE_ALPHA\nENDHDR\n\x01\x00", [255, 0]],
  ])("reads %j", async (file, samples) => expect([...(await decode(chunked(text(file), 2))).data]).toEqual(samples));

  test.each([
    ["P5 0 1 255\n", /width/],
    ["P5 1 1 70000\n", /largest value/],
    ["P2 2 1 15 3 16", /above the largest/],
    ["P2 2 1 15 3 x", /include "x"/],
    ["P6 2 1 255\nabc", /ends early/],
    ["P7\nWIDTH 1\nENDHDR\n", /lacks/],
  ])("names the fault of %j", (file, words) =>
    expect(decode(text(file))).rejects.toMatchObject(failure("corrupt-input", words)),
  );

  test.runIf(hasTools("pnmtoplainpnm", "pamtopam")).each([8, 12, 16])(
    "agrees with Netpbm at %i bits",
    async (depth) => {
      const image = synthetic(13, 7, 3, { depth });
      for (const file of [toPnm(image), run("pnmtoplainpnm", [], { input: toPnm(image) })])
        expect(await decode(file, { raw: true })).toMatchObject(image);
      const withAlpha = synthetic(5, 4, 4, { depth });
      expect(fromPam(run("pamtopam", [], { input: (await encode(withAlpha, { format: "pnm" })).bytes }))).toEqual(
        withAlpha,
      );
      expect(fromPnm((await encode(image, { format: "pnm" })).bytes)).toEqual(image);
    },
  );
});

describe.runIf(hasTools("convert"))("BMP", () => {
  test.runIf(hasShared()).each(listShared("corpus/bmp", /\.bmp$/))("reads %s as ImageMagick does", async (path) => {
    const bytes = readShared(path);
    const theirs = fromPnm(magick(bytes, "-alpha", "off", "-type", "truecolor", "-depth", "8", "ppm:-"));
    expect(maxError(rgbaOf(await decode(chunked(bytes, 999))), rgbaOf(theirs))).toBeLessThanOrEqual(
      path.includes("rgb16") ? 1 : 0,
    );
    await expect(decode(bytes.subarray(0, bytes.length - 200))).rejects.toMatchObject(
      failure("corrupt-input", /ends early/),
    );
  });

  test.each([1, 2, 3, 4])("writes %i channels", async (channels) => {
    const image = synthetic(13, 7, channels);
    const { bytes } = await encode(image, { format: "bmp" });
    expect(magick(bytes, "-depth", "8", "rgba:-")).toEqual(rgbaOf(image));
    expect(rgbaOf(await decode(bytes))).toEqual(rgbaOf(image));
  });
});

describe.runIf(hasTools("convert"))("GIF", () => {
  const photo = toPnm(synthetic(203, 151));

  test.each([
    [[]],
    [["-interlace", "GIF"]],
    [["-colors", "2"]],
    [["-fuzz", "20%", "-transparent", "gray40"]],
    [["-page", "220x160+9+5", "-fuzz", "9%", "-transparent", "gray40"]],
  ])("reads one made with %j as sharp does", async (args) => {
    const bytes = magick(photo, ...args, "gif:-");
    expect(maxError(rgbaOf(await decode(chunked(bytes, 333))), rgbaOf(await viaSharp(bytes)))).toBe(0);
    await expect(decode(bytes.subarray(0, bytes.length - 100))).rejects.toMatchObject(
      failure("corrupt-input", /ends early/),
    );
  });

  test("gives the first frame and counts the rest", async () => {
    const bytes = magick(photo, "(", "+clone", "-negate", ")", "(", "+clone", "-flip", ")", "gif:-");
    expect(await probe(bytes)).toMatchObject({ format: "gif", frames: 3 });
    expect(maxError(rgbaOf(await decode(bytes)), rgbaOf(await viaSharp(bytes)))).toBe(0);
  });
});

describe("WebP", () => {
  test.each([
    [3, {}],
    [4, {}],
    [3, { lossless: true }],
    [4, { lossless: true }],
  ])("reads %i channels with %j as sharp does", async (channels, options) => {
    const bytes = await bySharp(synthetic(61, 43, channels))
      .webp(options)
      .toBuffer();
    expect(await decode(Buffer.concat([bytes, text("trailer")]))).toMatchObject(await viaSharp(bytes));
    await expect(decode(bytes.subarray(0, -20))).rejects.toMatchObject(failure("corrupt-input", /ends early/));
  });

  test.runIf(hasTools("convert"))("gives an animation's first frame", async () => {
    const gif = magick(toPnm(synthetic(40, 30)), "(", "+clone", "-negate", ")", "gif:-");
    const bytes = await sharp(gif, { animated: true }).webp().toBuffer();
    expect(await probe(bytes)).toMatchObject({ format: "webp", frames: 2, width: 40, height: 30 });
    expect(maxError(rgbaOf(await decode(bytes)), rgbaOf(await viaSharp(bytes)))).toBe(0);
  });

  test("writes what sharp reads", async () => {
    const image = synthetic(120, 90);
    expect(psnr((await viaSharp((await encode(image, { format: "webp" })).bytes)).data, image.data)).toBeGreaterThan(
      34,
    );
    expect((await encode(image, { format: "webp", targetBytes: 900 })).bytes.length).toBeLessThanOrEqual(900);
    const hidden = drawn(20, 20, 4, (x, y, channel) => (channel === 3 ? (x % 2) * 200 : x * y));
    expect(await viaSharp((await encode(hidden, { format: "webp", lossless: true })).bytes)).toEqual(hidden);
  });
});
