// Ordinary files that trip other tools, colour profiles and metadata.
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, decodePlanes, encode, probe, thumbnail } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { fromPnm, maxError, psnr, synthetic, toPnm } from "../support/pictures.js";
import { exiftool, failure, magick, vips } from "../support/tools.js";

const ordinary = (name) => readShared(`ordinary/${name}`);
const tags = (bytes) => JSON.parse(exiftool(bytes, "-json", "-n"))[0];

describe.runIf(hasShared())("ordinary inputs", () => {
  test("zeroed scan fields give the picture and a warning", async () => {
    const { data } = await decode(readShared("corpus/jpeg/baseline-420.jpg"));
    const ours = await decode(ordinary("zeroed-scan-fields.jpg"));
    expect([maxError(ours.data, data), ours.warnings.length]).toEqual([0, 1]);
  });

  test("a cut-off file is corrupt unless partial", async () => {
    await expect(thumbnail(ordinary("cut-off.jpg"), { width: 30 })).rejects.toMatchObject(
      failure("corrupt-input", /ends early/),
    );
    expect((await decode(ordinary("cut-off.jpg"), { partial: true })).warnings).toEqual([
      expect.stringMatching(/ends early/),
    ]);
  });

  test.each([3, 17, 50, 101])("white on transparent black has no fringe at %i px", async (width) => {
    const { data, channels } = await decode(
      (await thumbnail(ordinary("white-on-transparent-black.png"), { width })).bytes,
    );
    expect(data.filter((level, at) => at % channels === 0 && data[at + channels - 1] > 0 && level < 255)).toHaveLength(
      0,
    );
    const flat = await decode(
      (await thumbnail(ordinary("white-on-transparent-black.png"), { width, format: "jpeg" })).bytes,
    );
    expect(flat.data.every((level) => level === 255)).toBe(true);
  });

  test("the size comes from the source, not from the shrunk decode", async () => {
    expect(await thumbnail(ordinary("500x399.jpg"), { width: 100 })).toMatchObject({ width: 100, height: 80 });
  });

  test.each([{ format: "png" }, { format: "jpeg2000", lossless: true }])(
    "16-bit grey stays so with %j",
    async (options) => {
      const { data } = await decode(ordinary("grey-16-bit.png"), { raw: true });
      expect(await decode((await encode(ordinary("grey-16-bit.png"), options)).bytes, { raw: true })).toMatchObject({
        channels: 1,
        depth: 16,
        data,
      });
    },
  );

  test("signed samples stay signed", async () => {
    const [plane] = (await decodePlanes(ordinary("signed-16-bit.j2k"))).planes;
    expect([plane.signed, plane.data.some((sample) => sample < 0)]).toEqual([true, true]);
  });

  test("a bomb is refused from its header", async () => {
    await expect(thumbnail(ordinary("20000x20000.png").subarray(0, 100))).rejects.toMatchObject(
      failure("too-large", /20000 x 20000 PNG/),
    );
    expect(await probe(ordinary("20000x20000.png"))).toMatchObject({ width: 20000, height: 20000 });
  });

  test("a typed PGM", async () =>
    expect([...(await decode(ordinary("typed.pgm"))).data]).toEqual([0, 85, 170, 255, 255, 170, 85, 0]));
});

describe.runIf(hasShared() && hasTools("vips", "convert"))("colour profiles", () => {
  const byVips = async (bytes) => fromPnm(await vips("icc_transform", bytes, "out.ppm", "srgb", "--embedded"));
  const withProfile = async (icc, format = "png") =>
    (await encode({ ...synthetic(64, 48), metadata: { icc } }, { format, colorSpace: "source" })).bytes;
  const profileOf = async (path) => (await decode(readShared(path), { raw: true, scale: 1 / 8 })).metadata.icc;

  test.each(["ordinary/display-p3.jpg", "corpus/jpeg/icc-adobe-rgb-1998.jpg"])(
    "%s is converted as libvips does",
    async (path) => {
      const [ours, theirs] = [await decode(readShared(path)), await byVips(readShared(path))];
      expect(psnr(ours.data, theirs.data)).toBeGreaterThan(47);
      expect(psnr((await decode(readShared(path), { colorSpace: "source" })).data, theirs.data)).toBeLessThan(42);
      expect(maxError((await decode(readShared(path), { backend: "reference" })).data, ours.data)).toBe(0);
      expect(ours.metadata?.icc).toBeUndefined();
      expect((await sharp((await thumbnail(readShared(path))).bytes).metadata()).icc).toBeUndefined();
    },
  );

  test("ProPhoto, split over segments", async () => {
    // Adobe RGB's profile with ROMM's colourants, and padding that takes it past one segment.
    const icc = Buffer.concat([await profileOf("corpus/jpeg/icc-adobe-rgb-1998.jpg"), Buffer.alloc(150000)]);
    icc.writeUInt32BE(icc.length, 0);
    for (const [tag, colorant] of Object.entries({
      rXYZ: [0.7977, 0.288, 0],
      gXYZ: [0.1352, 0.7119, 0],
      bXYZ: [0.0313, 0.0001, 0.8249],
    })) {
      for (const [axis, value] of colorant.entries())
        icc.writeInt32BE(Math.round(value * 65536), icc.readUInt32BE(icc.indexOf(tag) + 4) + 8 + 4 * axis);
    }
    const bytes = await withProfile(icc, "jpeg");
    expect(Buffer.compare((await sharp(bytes).metadata()).icc, icc)).toBe(0);
    expect(psnr((await decode(bytes)).data, (await byVips(bytes)).data)).toBeGreaterThan(42);
  });

  test.each(["png", "webp", "bmp"])("lossless %s keeps the samples and the profile", async (format) => {
    const source = await decode(ordinary("display-p3.jpg"), { colorSpace: "source" });
    const copy = await decode((await encode(ordinary("display-p3.jpg"), { format, lossless: true })).bytes, {
      raw: true,
    });
    expect([maxError(copy.data, source.data), copy.metadata.icc]).toEqual([0, source.metadata.icc]);
  });
});

describe.runIf(hasShared() && hasTools("exiftool"))("metadata", () => {
  const credited = () =>
    exiftool(ordinary("portrait-with-location.jpg"), "-EXIF:Copyright=A. Nonprofit", "-XMP:Title=Parrots");

  test.each(["jpeg", "png", "webp"])("in %s follows the option", async (format) => {
    const source = credited();
    const [none, copyright, keep] = await Promise.all(
      [undefined, "copyright", "keep"].map(async (metadata) =>
        tags((await thumbnail(source, { format, metadata })).bytes),
      ),
    );
    expect([none.ImageWidth, none.ImageHeight, none.Orientation, none.GPSLatitude, none.Copyright]).toEqual([
      288,
      203,
      undefined,
      undefined,
      undefined,
    ]);
    expect([copyright.Copyright, copyright.GPSLatitude, copyright.Title]).toEqual([
      "A. Nonprofit",
      undefined,
      undefined,
    ]);
    expect(keep).toMatchObject({ Orientation: 1, Title: "Parrots", GPSLatitude: tags(source).GPSLatitude });
  });

  test.each(["pnm", "bmp"])("that %s cannot carry gives a warning", async (format) => {
    const warningsOf = async (metadata) => (await thumbnail(credited(), { format, metadata })).warnings;
    expect(await warningsOf("keep")).toEqual([expect.stringContaining("EXIF"), expect.stringContaining("XMP")]);
    expect(await warningsOf("none")).toEqual([]);
  });
});

describe("other formats are refused by name", () => {
  test.each([
    ["JPEG XL", () => Buffer.of(0xff, 0x0a, 0, 0)],
    ["an icon \\(ICO\\)", () => Buffer.of(0, 0, 1, 0, 1, 0, 16, 16)],
    ["a Photoshop document \\(PSD\\)", () => Buffer.from("8BPS\0\x01")],
    ["PDF", () => Buffer.from("%PDF-1.7\n")],
    ["empty", () => Buffer.alloc(0)],
  ])("%s", async (name, make) =>
    expect(decode(await make())).rejects.toMatchObject(failure("unsupported-format", new RegExp(`is ${name}\\.`))),
  );
});

test.runIf(hasTools("convert")).each(["png", "gif", "bmp", "ppm"])(
  "bytes after the end of a %s are ignored",
  async (format) => {
    const bytes = magick(toPnm(synthetic(30, 20)), `${format}:-`);
    expect(await decode(Buffer.concat([bytes, Buffer.alloc(999, 0xff)]))).toEqual(await decode(bytes));
  },
);
