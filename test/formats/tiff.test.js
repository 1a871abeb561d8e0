// TIFF, against libtiff's tools, libvips and sharp.
import { readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, decodeFrames, encode, probe, thumbnail } from "../../dist/index.js";
import { inTempFolder, listShared, readShared, run } from "../support/files.js";
import { MIB, measuredBytes, statedBytes } from "../support/memory.js";
import { hasShared, hasTools } from "../support/needs.js";
import {
  chunked,
  drawn,
  fromPnm,
  maxError,
  psnr,
  ranged,
  rgbaOf,
  synthetic,
  toPnm,
  viaSharp,
} from "../support/pictures.js";
import { exiftool, failure, magick, vips } from "../support/tools.js";

const raw = { raw: true };

/** A tool that takes an input and an output file. */
const converted = (tool, bytes, ...args) =>
  inTempFolder((cwd) => {
    writeFileSync(`${cwd}/in.tif`, bytes);
    run(tool, [...args, "in.tif", "out.tif"], { cwd });
    return new Uint8Array(readFileSync(`${cwd}/out.tif`));
  });
const plain = (image, ...args) => magick(toPnm(image), "-compress", "none", ...args, "tiff:-");
const tiffcp = (bytes, args) => converted("tiffcp", bytes, ...args.split(" "));

describe.runIf(hasShared() && hasTools("tiff2rgba", "convert"))("the corpus", () => {
  /** What libtiff rounds or converts in its own way. */
  const TOLERANCE = { jpeg: 3, 16: 1, ladoga: 1, cmyk: 1, strike: 1 };

  test.each(listShared("corpus/tiff", /^(?!.*(f32|int16|orientation))/))("%s is as libtiff shows it", async (path) => {
    const bytes = readShared(path);
    const ours = await decode(bytes, raw);
    // libtiff gives premultiplied colour, so that is compared.
    const theirs = magick(
      await converted("tiff2rgba", bytes, "-c", "none"),
      "-define",
      "tiff:alpha=associated",
      "-delete",
      "1--1",
      "-depth",
      "8",
      "rgba:-",
    );
    const weighted = (data) =>
      data.map((level, at) => (at % 4 === 3 ? level : Math.round((level * data[at | 3]) / 255)));
    const tolerance = Object.entries(TOLERANCE).find(([word]) => path.includes(word))?.[1] ?? 0;
    expect(maxError(weighted(rgbaOf(ours)), weighted(theirs))).toBeLessThanOrEqual(tolerance);
    for (const source of [chunked(bytes, 999), ranged(bytes)])
      expect((await decode(source, raw)).data).toEqual(ours.data);
  });

  test("floats, signed samples and orientation are as sharp has them", async () => {
    const stored = (path, depth) =>
      sharp(readShared(path))
        .toColourspace(depth === "short" ? "grey16" : "scrgb")
        .raw({ depth })
        .toBuffer();
    const floats = await decode(readShared("corpus/tiff/predictor-3-rgb-f32.tif"), raw);
    const levels = new Float32Array(
      new Uint8Array(await stored("corpus/tiff/predictor-3-rgb-f32.tif", "float")).buffer,
    );
    expect(
      maxError(
        floats.data,
        levels.map((level) => Math.min(1, Math.max(0, level)) * 65535),
      ),
    ).toBeLessThan(0.51);

    const signed = readShared("corpus/tiff/int16_zstd.tif");
    const unpacked = await decode(await tiffcp(signed, "-c none"), raw);
    expect([(await probe(signed)).signed, (await decode(signed, raw)).data]).toEqual([true, unpacked.data]);

    const turned = readShared("corpus/tiff/g4_orientation_6.tif");
    const expected = await viaSharp(turned, (pipeline) => pipeline.autoOrient().toColourspace("b-w"));
    expect(await decode(turned)).toMatchObject(expected);
  });

  test("pages come one by one, or by number, and taking only the first warns", async () => {
    const bytes = readShared("corpus/tiff/seq-1c-8b-multipage-adeefdcc.tiff");
    const { pages } = await sharp(bytes).metadata();
    expect((await probe(bytes)).frames).toBe(pages);
    let page = 0;
    for await (const { data } of decodeFrames(bytes)) {
      expect(maxError(data, await sharp(bytes, { page }).toColourspace("b-w").raw().toBuffer())).toBe(0);
      expect(await decode(bytes, { page: page++ })).toMatchObject({ data, warnings: [] });
    }
    expect([page, (await decode(bytes)).warnings]).toEqual([pages, [expect.stringMatching(/only the first/)]]);
    await expect(decode(bytes, { page })).rejects.toMatchObject(failure("invalid-option", /Choose one from 0/));
  });
});

describe.runIf(hasTools("tiffcp", "convert", "vips", "exiftool"))("what libtiff and libvips write", () => {
  const photo = synthetic(301, 203);

  test.each([
    "-c lzw",
    "-c lzw:2 -r 1000",
    "-c zip:2 -t -w 64 -l 48",
    "-c zstd -r 7",
    "-c packbits -B",
    "-c lzw -8 -B -f lsb2msb",
    "-c lzw:2 -p separate",
    "-c zip -p separate -t -w 32 -l 32",
  ])("tiffcp %s gives the samples back, whole and by region", async (args) => {
    for (const image of [
      photo,
      synthetic(70, 50, args.includes("separate") ? 3 : 1, { depth: args.includes("separate") ? 8 : 16 }),
    ]) {
      const bytes = await tiffcp(plain(image), args);
      expect(maxError((await decode(bytes, raw)).data, image.data)).toBe(0);
      const part = drawn(
        33,
        20,
        image.channels,
        (x, y, channel) => image.data[((y + 29) * image.width + x + 31) * image.channels + channel],
        image.depth,
      );
      expect((await decode(ranged(bytes), { ...raw, region: [31, 29, 33, 20] })).data).toEqual(part.data);
    }
  });

  test.each(["g3", "g3:2d", "g3:2d:fill", "g4", "g4 -f lsb2msb -t"])(
    "fax coding %s has every run length",
    async (args) => {
      // Between white rows, each has a white run and a black one of its own length: 0 to 63, and then more by 65.
      const lengthOf = (row) => (row < 64 ? row : 65 * (row - 63));
      const runs = drawn(5400, 210, 1, (x, y) =>
        y % 2 === 0 && x >= lengthOf(y / 2) && x < 2 * lengthOf(y / 2) ? 0 : 255,
      );
      const bytes = await tiffcp(plain(runs, "-monochrome", "-depth", "1"), `-c ${args}`);
      expect(Buffer.compare((await decode(bytes)).data, runs.data)).toBe(0);
    },
  );

  test.each([2, 4, 10, 12, 14])("%i bits a sample keep their depth", async (depth) => {
    const image = synthetic(37, 9, 1, { depth });
    const bytes = plain(image, "-depth", `${depth}`);
    // ImageMagick's own rounding is in the file, so it is read back by that too.
    const [ours, theirs] = [await decode(bytes, raw), fromPnm(magick(bytes, "-depth", "16", "pgm:-"))];
    expect(ours.depth).toBe(depth);
    expect(
      maxError(
        ours.data,
        theirs.data.map((level) => Math.round((level / 65535) * (2 ** depth - 1))),
      ),
    ).toBe(0);
  });

  test.each(["associated", "unassociated"])("%s alpha comes out straight", async (kind) => {
    const image = drawn(40, 30, 4, (x, y, channel) => (channel === 3 ? 130 + 3 * x : 2 * (x + y) + 40 * channel));
    const bytes = magick(
      (await encode(image, { format: "png" })).bytes,
      "-type",
      "TrueColorAlpha",
      "-define",
      `tiff:alpha=${kind}`,
      "tiff:-",
    );
    expect(maxError((await decode(bytes)).data, image.data)).toBeLessThanOrEqual(kind === "associated" ? 2 : 0);
  });

  test.each([
    ["-colorspace Lab", 40],
    ["-colorspace Rec601YCbCr -sampling-factor 1x1", 45],
    ["-depth 32", 60],
    ["-define quantum:format=floating-point -depth 16 -compress zip", 55],
    ["-compress jpeg -quality 98", 38],
  ])("%s looks the same", async (args, least) =>
    expect(psnr((await decode(plain(photo, ...args.split(" ")))).data, photo.data)).toBeGreaterThan(least),
  );

  test.each(["", ",subifd", ",compression=jpeg,Q=89"])(
    "a pyramid%s serves scale from a small part of the file",
    async (extra) => {
      const image = synthetic(1301, 1003);
      const bytes = await vips("copy", toPnm(image), `out.tif[tile,pyramid${extra}]`);
      expect(await probe(bytes)).toMatchObject({ frames: 1, levels: 4, tile: { width: 128, height: 128 } });
      const source = ranged(bytes);
      const [small, expected] = [
        await decode(source, { scale: 1 / 8 }),
        await decode((await encode(image, { format: "pnm" })).bytes, { scale: 1 / 8 }),
      ];
      expect([small.width, small.height, small.warnings]).toEqual([163, 126, []]);
      // At this size, JPEG's halved chroma costs the made-up picture a good deal.
      expect(psnr(small.data, expected.data)).toBeGreaterThan(extra.includes("jpeg") ? 24 : 28);
      expect(source.bytesRead).toBeLessThan(bytes.length / 2);
    },
  );

  test("one long strip streams in little memory", async () => {
    const bytes = await tiffcp(plain(synthetic(2000, 1500)), "-c lzw -r 1500");
    const work = (common) => thumbnail(ranged(bytes), { width: 100, effort: 4, ...common });
    const stated = await statedBytes(work);
    expect([bytes.length > 4 * MIB, stated < 2.5 * MIB]).toEqual([true, true]);
    expect(await measuredBytes(work, stated)).toBeLessThan(stated + MIB);
  });

  test("the profile, the density and the camera's tags are kept", async () => {
    const profiled = await sharp(photo.data, { raw: photo })
      .withIccProfile("p3")
      .tiff({ compression: "lzw", xres: 300 / 25.4, yres: 300 / 25.4 })
      .toBuffer();
    const bytes = exiftool(profiled, "-Copyright=Example notice", "-ISO=200");
    expect(psnr((await decode(bytes)).data, photo.data)).toBeGreaterThan(45);
    const copy = (await encode(bytes, { metadata: "keep" })).bytes;
    expect(`${exiftool(copy, "-s3", "-Copyright", "-ISO", "-JFIF:XResolution")}`).toBe("Example notice\n200\n300\n");
  });

  test("a camera's raw file is refused by name", () =>
    expect(decode(exiftool(plain(photo), "-DNGVersion=1.4.0.0"))).rejects.toMatchObject(
      failure("unsupported-format", /camera's raw file/),
    ));

  test("a cut file is corrupt, and partial gives the rows that are there", async () => {
    const bytes = await tiffcp(plain(photo), "-c lzw -r 1000");
    for (let length = 8; length < bytes.length - 300; length += 4999)
      await expect(decode(bytes.subarray(0, length))).rejects.toMatchObject(failure("corrupt-input"));
    const damaged = bytes.slice().fill(255, bytes.length >> 1, (bytes.length >> 1) + 8);
    await expect(decode(damaged)).rejects.toMatchObject(failure("corrupt-input", /ends early/));
    const { data, incomplete } = await decode(damaged, { partial: true });
    expect([data.subarray(0, 9030), incomplete]).toEqual([photo.data.subarray(0, 9030), true]);
  });
});

test.runIf(hasTools("vips"))(
  "CIELab that libvips calls signed has its colours, and that in floats is refused",
  async () => {
    const png = (
      await encode(
        drawn(4, 4, 3, (_, __, channel) => [200, 100, 50][channel]),
        { format: "png" },
      )
    ).bytes;
    const { data } = await decode(await vips("colourspace", png, "out.tif", "labs"));
    expect(maxError(data.subarray(0, 3), [200, 100, 50])).toBeLessThan(6);
    await expect(decode(await vips("colourspace", png, "out.tif", "lab"))).rejects.toMatchObject(
      failure("unsupported-format", /CIELab in floats/),
    );
  },
);
