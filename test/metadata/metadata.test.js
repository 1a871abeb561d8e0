// Metadata, as ExifTool writes and reads it.
import { readFileSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, encode, optimize, probe, thumbnail } from "../../dist/index.js";
import { ordinary } from "../color/support.js";
import { inTempFolder, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, pixelAt, random, synthetic } from "../support/pictures.js";
import { exiftool, magick } from "../support/tools.js";

const tags = (bytes, ...flags) => JSON.parse(exiftool(bytes, "-json", "-n", ...flags))[0];
const count = (bytes, part) => Buffer.from(bytes).toString("latin1").split(part).length - 1;
const JPEG_START = "\xff\xd8\xff";
const keep = { metadata: "keep" };
const plain = async (format) => (await encode(synthetic(64, 32), { format })).bytes;

describe.runIf(hasShared() && hasTools("exiftool", "convert"))("metadata", () => {
  test.each(["jpeg", "webp"])("keep has no preview in a %s, and its sizes are right", async (format) => {
    const source = exiftool(
      ordinary("exif-preview.jpg"),
      "-XMP-exif:ExifImageWidth=64",
      "-XMP:ThumbnailImage=secret",
      "-Artist=A",
    );
    const { bytes } = await thumbnail(source, { trim: [0, 32, 0, 0], format, ...keep });
    const found = tags(bytes, "-G1", "-a");
    expect(found).toMatchObject({ "ExifIFD:ExifImageWidth": 32, "XMP-exif:ExifImageWidth": 32, "IFD0:Artist": "A" });
    expect(Object.keys(found).filter((name) => /Thumbnail|IFD1/.test(name))).toEqual([]);
    expect(count(bytes, JPEG_START)).toBe(format === "jpeg" ? 1 : 0);
  });

  test("nor one that hides in another tag, as a maker's does", async () => {
    const { exif } = (await decode(exiftool(await plain("jpeg"), `-Artist=${"x".repeat(900)}`))).metadata;
    exif.set((await encode(synthetic(8, 8))).bytes, Buffer.from(exif).indexOf("xxx"));
    expect(count((await encode({ ...synthetic(8, 8), metadata: { exif } }, keep)).bytes, JPEG_START)).toBe(1);
  });

  test.each([
    ["jpeg", "-EXIF:Copyright"],
    ["jpeg", "-IPTC:CopyrightNotice"],
    ["jpeg", "-XMP:Rights"],
    ["png", "-IPTC:CopyrightNotice"],
    ["png", "-PNG:Copyright"],
    ["jpeg2000", "-IPTC:CopyrightNotice"],
  ])("copyright keeps the notice of a %s from %s, and nothing else", async (format, tag) => {
    const source = exiftool(await plain(format), `${tag}=© Zoë & <Co>`, "-XMP:City=Hull", "-IPTC:City=Hull");
    const found = tags((await thumbnail(source, { metadata: "copyright" })).bytes);
    expect([found.Copyright, found.City]).toEqual(["© Zoë & <Co>", undefined]);
  });

  test.each(["jpeg", "png", "jpeg2000"])("keep keeps IPTC in a %s", async (format) => {
    const { bytes, warnings } = await encode(ordinary("iptc-copyright.jpg"), { format, ...keep });
    expect([tags(bytes).CopyrightNotice, warnings]).toEqual(["Example notice", []]);
  });

  test("a format with no place for IPTC warns, and keeps the notice in EXIF", async () => {
    const { bytes, warnings } = await encode(ordinary("iptc-copyright.jpg"), { format: "webp", ...keep });
    expect([tags(bytes).Copyright, warnings]).toEqual(["Example notice", [expect.stringMatching(/IPTC/)]]);
  });

  test("keep keeps JP2's XML boxes, or warns", async () => {
    const xml = "<scan><page>7</page></scan>";
    const source = await inTempFolder(async (cwd) => {
      writeFileSync(`${cwd}/a.jp2`, await plain("jpeg2000"));
      run("exiftool", [`-XML=${xml}`, "a.jp2"], { cwd });
      return readFileSync(`${cwd}/a.jp2`);
    });
    expect(tags((await encode(source, { format: "htj2k", ...keep })).bytes).ScanPage).toBe(7);
    expect(count((await encode(source, { format: "htj2k" })).bytes, xml)).toBe(0);
    expect((await encode(source, keep)).warnings).toEqual([expect.stringMatching(/XML/)]);
  });

  test.each([
    ["jpeg", { XResolution: 300, ResolutionUnit: 1 }],
    ["png", { PixelsPerUnitX: 11811 }],
    ["bmp", { PixelsPerMeterX: 11811 }],
    ["webp", { XResolution: 300, ResolutionUnit: 2 }],
    ["jpeg2000", { CaptureXResolution: expect.closeTo(118.11, 1), CaptureXResolutionUnit: 2 }],
  ])("keep keeps the density in a %s", async (format, wanted) => {
    const { bytes, warnings } = await encode(ordinary("300dpi.jpg"), { format, ...keep });
    expect([tags(bytes), warnings, (await probe(bytes)).density]).toMatchObject([wanted, [], 300]);
    expect((await probe((await encode(bytes, { format })).bytes)).density).toBeUndefined();
    expect((await probe((await encode(bytes, { format, density: 96, ...keep })).bytes)).density).toBe(96);
  });

  test("a density is warned of where it cannot be kept, and a given one is the only one", async () => {
    expect((await encode(ordinary("300dpi.jpg"), { format: "pnm", ...keep })).warnings).toEqual([
      expect.stringMatching(/density/),
    ]);
    const source = exiftool(ordinary("300dpi.jpg"), "-EXIF:XResolution=300", "-XMP:XResolution=300", "-Artist=A");
    expect(tags((await encode(source, { density: 150, ...keep })).bytes, "-G", "-a")).toMatchObject({
      "JFIF:XResolution": 150,
      "EXIF:XResolution": 150,
      "XMP:XResolution": 150,
      "EXIF:Artist": "A",
    });
  });

  describe("a PNG's orientation", () => {
    const ranged = (bytes) => ({ size: bytes.length, read: async (at, length) => bytes.subarray(at, at + length) });

    test("is found after the pixels", async () => {
      const image = await decode(ordinary("exif-after-pixels.png"));
      expect([image.width, pixelAt(image, 16, 8)[0] > 200, pixelAt(image, 16, 56)[2] > 200]).toEqual([32, true, true]);
    });

    test("is warned of where a stream gives it too late", async () => {
      const { width, warnings } = await decode(chunked(ordinary("exif-after-pixels.png"), 50));
      expect([width, warnings]).toEqual([64, [expect.stringMatching(/not turned upright/)]]);
    });

    test("is found where ImageMagick puts it, in a long file that is read by ranges", async () => {
      const noise = random(1);
      const jpeg = (await encode(drawn(300, 200, 3, () => 256 * noise()))).bytes;
      const png = Buffer.from(magick(exiftool(jpeg, "-n", "-Orientation=6"), "png:-"));
      expect(png.indexOf("eXIf") > 1e5 || png.includes("Raw profile type exif")).toBe(true);
      for (const source of [png, ranged(png)])
        expect(await probe(source)).toMatchObject({ width: 200, orientation: 6 });
    });

    test("is found in a text chunk", async () => {
      const { exif } = (await decode(exiftool(await plain("jpeg"), "-n", "-Orientation=8"), { raw: true })).metadata;
      const hex = Buffer.concat([Buffer.from("Exif\0\0"), exif]).toString("hex");
      const text = `Raw profile type exif\0\nexif\n${hex.length / 2}\n${hex}\n`;
      const png = Buffer.from(await plain("png"));
      const chunk = Buffer.from(`....tEXt${text}....`, "latin1");
      chunk.writeUInt32BE(text.length);
      chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
      const file = Buffer.concat([png.subarray(0, 33), chunk, png.subarray(33)]);
      expect([tags(file).Orientation, (await probe(file)).orientation]).toEqual([8, 8]);
      expect((await probe(exiftool(png, "-n", "-XMP:Orientation=6"))).orientation).toBe(6);
    });
  });
});

describe.runIf(hasTools("exiftool", "convert"))("what lies elsewhere", () => {
  test("a TIFF's notice among Photoshop's resources is kept, and optimize warns that it has no room for it", async () => {
    const tiff = magick(exiftool(await plain("jpeg"), "-IPTC:Keywords=kw", "-IPTC:CopyrightNotice=Mine"), "tiff:-");
    expect(tags((await encode(tiff, { format: "jpeg", metadata: "copyright" })).bytes).Copyright).toBe("Mine");
    expect((await optimize(tiff, { metadata: "copyright" })).warnings).toEqual([expect.stringMatching(/notice/)]);
  });

  test("a TIFF that ends within its profile warns", async () => {
    const { data, ...raw } = synthetic(8, 8);
    const tiff = await sharp(data, { raw }).withIccProfile("p3").tiff({ compression: "none" }).toBuffer();
    expect((await decode(tiff.subarray(0, -200))).warnings).toEqual([expect.stringMatching(/profile is damaged/)]);
  });

  test("a JPEG's extended XMP is warned of, and no longer referred to", async () => {
    const { bytes, warnings } = await encode(
      exiftool(await plain("jpeg"), `-XMP:Description=${"a".repeat(70_000)}`),
      keep,
    );
    expect([count(bytes, "HasExtendedXMP"), warnings]).toEqual([0, [expect.stringMatching(/extended XMP/)]]);
  });
});
