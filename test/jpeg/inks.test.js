import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { drawn, fromPnm, maxError, pixelAt, psnr } from "../support/pictures.js";
import { magick, vips } from "../support/tools.js";

const FLAGS = ["--embedded", "--input-profile", "cmyk", "--intent", "relative", "--black-point-compensation"];
const byVips = async (bytes) => fromPnm(await vips("icc_transform", bytes, "out.ppm", "srgb", ...FLAGS));

describe.runIf(hasTools("vips", "convert"))("CMYK looks like print", () => {
  test("on a chart of saturated ink mixes", async () => {
    // A block for each mix of four levels of four inks.
    const levels = [0, 100, 190, 255];
    const chart = drawn(128, 128, 4, (x, y, ink) => levels[(((y >> 3) * 16 + (x >> 3)) >> (2 * ink)) & 3]);
    const header = "P7\nWIDTH 128\nHEIGHT 128\nDEPTH 4\nMAXVAL 255\nTUPLTYPE CMYK\nENDHDR\n";
    const bytes = magick(Buffer.concat([Buffer.from(header), chart.data]), "-quality", "100", "jpg:-");
    const [ours, theirs] = [await decode(bytes), await byVips(bytes)];
    expect(psnr(ours.data, theirs.data)).toBeGreaterThan(36);
    expect(maxError(ours.data, theirs.data)).toBeLessThan(32);
    expect(pixelAt(ours, 0, 0)).toEqual([255, 255, 255]);
    expect(psnr((await decode(bytes, { raw: true })).data, theirs.data)).toBeLessThan(22);
  });

  test.runIf(hasShared()).each(["cmyk.jpg", "ycck.jpg", "ycck-photoshop.jpg"])("in %s", async (name) => {
    const bytes = readShared(`corpus/jpeg/${name}`);
    expect(psnr((await decode(bytes)).data, (await byVips(bytes)).data)).toBeGreaterThan(36);
  });

  test.runIf(hasShared())("by the file's own profile, where it has one", async () => {
    const bytes = await sharp(readShared("corpus/jpeg/baseline-444.jpg"))
      .withIccProfile("cmyk")
      .toColourspace("cmyk")
      .jpeg({ quality: 95 })
      .toBuffer();
    const ours = await decode(bytes);
    expect(psnr(ours.data, (await byVips(bytes)).data)).toBeGreaterThan(42);
    expect(ours.warnings).toEqual([]);
    expect(ours.metadata?.icc).toBeUndefined();
  });
});
