// HEIC and AVIF, against libheif's and libavif's tools and sharp.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import "../../dist/formats/heic.js";
import { compare, decode, decodeFrames, encode, probe, thumbnail } from "../../dist/index.js";
import { inTempFolder, listShared, ROOT, readShared, run } from "../support/files.js";
import { MIB, measuredBytes, statedBytes } from "../support/memory.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, maxError, psnr, ranged, rgbaOf, synthetic, viaSharp } from "../support/pictures.js";
import { exiftool, failure } from "../support/tools.js";

const asStored = { colorSpace: "source", depth: 8 };
const toRgba = (pipeline) => pipeline.toColourspace("srgb").ensureAlpha();
const ourRgba = async (bytes, options) => {
  const image = await decode(bytes, { ...asStored, ...options });
  return {
    ...image,
    data: await toRgba(sharp(image.data, { raw: image }))
      .raw()
      .toBuffer(),
  };
};

/** Each picture that a tool writes, as RGBA, with no profile applied. */
const byTool = (tool, bytes, ...args) =>
  inTempFolder(async (cwd) => {
    writeFileSync(`${cwd}/in`, bytes);
    run(tool, [...args, "in", "out.png"], { cwd });
    const files = readdirSync(cwd)
      .filter((name) => name.startsWith("out"))
      .sort()
      .map((name) => readFileSync(`${cwd}/${name}`));
    return Promise.all(
      files.map((file) =>
        toRgba(sharp(file, { ignoreIcc: true }))
          .raw()
          .toBuffer(),
      ),
    );
  });

describe.runIf(hasShared() && hasTools("heif-convert", "avifdec"))("the corpus", () => {
  test.each(listShared("corpus/heic", /^(?!.*(200MP|IMG_|arrow)).*\.hei[cf]$/i))(
    "%s is as heif-convert has it",
    async (path) => {
      const bytes = readShared(path);
      const [expected, { frames }] = [await byTool("heif-convert", bytes), await probe(bytes)];
      expect(frames).toBe(expected.length);
      // The main picture comes first here, and in the file's order there.
      for (let page = 0; page < frames; page++) {
        const { data } = await ourRgba(bytes, { page });
        expect(
          Math.min(...expected.filter(({ length }) => length === data.length).map((one) => maxError(data, one))),
        ).toBeLessThanOrEqual(2);
      }
    },
  );

  test.each(listShared("corpus/avif", /^(?!.*(rot|hato|red-at|mono)).*\.avif$/))(
    "%s is as avifdec has it",
    async (path) => {
      const bytes = readShared(path);
      const [{ data }, [expected]] = [
        await ourRgba(bytes),
        await byTool("avifdec", bytes, "--no-strict", "--depth", "8"),
      ];
      // That old release misses alpha that belongs to tiles.
      const compared = (rgba) => (path.includes("nogrid") ? rgba.filter((_, at) => at % 4 < 3) : rgba);
      expect(psnr(compared(data), compared(expected))).toBeGreaterThan(43);
    },
  );

  test.each(listShared("corpus/avif", /rot|hato|red-at/))(
    "%s is turned, cropped and coloured as sharp has it",
    async (path) => {
      const bytes = readShared(path);
      const [ours, expected] = [await decode(chunked(bytes, 5000)), await viaSharp(bytes)];
      expect([ours.width, ours.height, ours.channels, ours.warnings]).toEqual([
        expected.width,
        expected.height,
        expected.channels,
        [],
      ]);
      expect(psnr(ours.data, expected.data)).toBeGreaterThan(38);
    },
  );

  // Through JPEG, as heif-convert takes long to write a 12 MP PNG.
  test.each(["arrow.heic", "IMG_2927.HEIC"])("the grid %s is as heif-convert has it", async (name) => {
    const bytes = readShared(`corpus/heic/${name}`);
    const expected = await inTempFolder((cwd) => {
      writeFileSync(`${cwd}/in`, bytes);
      run("heif-convert", ["-q", "100", "in", "out.jpg"], { cwd });
      return sharp(`${cwd}/out.jpg`, { ignoreIcc: true }).raw().toBuffer();
    });
    expect(psnr((await decode(bytes, asStored)).data, expected)).toBeGreaterThan(42);
  });

  // avifdec and sharp leave grey in its limited range, where browsers do not.
  test("grey of limited range is stretched", async () => {
    const bytes = readShared("corpus/avif/fox.profile0.8bpc.yuv420.monochrome.avif");
    const [{ data }, [stored]] = [await ourRgba(bytes), await byTool("avifdec", bytes)];
    const stretched = Uint8ClampedArray.from(stored, (level, at) =>
      at % 4 === 3 ? level : ((level - 16) * 255) / 219,
    );
    expect(maxError(data, stretched)).toBeLessThanOrEqual(1);
  });

  test("alpha that belongs to tiles is there", async () => {
    const { channels, data } = await decode(readShared("corpus/avif/color_grid_alpha_nogrid.avif"));
    expect([channels, new Set(data.filter((_, at) => at % 4 === 3)).size > 1]).toEqual([4, true]);
  });

  test("HDR is tone-mapped, and a sequence warns of its other frames", async () => {
    const hdr = readShared("corpus/avif/cosmos1650_yuv444_10bpc_p3pq.avif");
    expect(psnr((await decode(hdr)).data, (await decode(hdr, asStored)).data)).toBeLessThan(25);
    const sequence = Buffer.from(readShared("corpus/avif/colors-animated-8bpc.avif"));
    const first = await decode(sequence);
    expect([(await probe(sequence)).frames, first.warnings]).toEqual([5, [expect.stringMatching(/only the first/)]]);
    for await (const { warnings } of decodeFrames(sequence)) expect(warnings).toEqual(first.warnings);
    // Without its items, only the track has that frame.
    sequence.write("free", sequence.indexOf("meta"));
    expect((await decode(sequence)).data).toEqual(first.data);
  });

  test("a region reads only its tiles, and equals that part of the whole", async () => {
    const bytes = readShared("corpus/heic/IMG_2927.HEIC");
    const [source, wider] = [ranged(bytes), await decode(bytes, { region: [400, 900, 700, 300] })];
    const part = await decode(source, { region: [500, 1000, 40, 50] });
    expect(part.data).toEqual(
      drawn(40, 50, 3, (x, y, channel) => wider.data[((y + 100) * 700 + x + 100) * 3 + channel]).data,
    );
    expect(source.bytesRead).toBeLessThan(bytes.length / 4);
  });

  test("the embedded thumbnail serves where it is large enough, and shows the same", async () => {
    const bytes = readShared("corpus/heic/arrow.heic");
    const [source, options] = [ranged(bytes), { width: 120, format: "png" }];
    const small = await thumbnail(source, options);
    expect([small.width, small.height, source.bytesRead < bytes.length / 8]).toEqual([120, 160, true]);
    const fromTiles = await thumbnail((await thumbnail(bytes, { ...options, width: 480 })).bytes, options);
    expect((await compare(small.bytes, fromTiles.bytes)).psnr).toBeGreaterThan(30);
  });

  test.each(["heic/IMG_2927.HEIC", "avif/fox.profile2.10bpc.yuv422.avif", "avif/sofa_grid1x5_420.avif"])(
    "%s stays within its stated need",
    async (path) => {
      const work = (common) => thumbnail(ranged(readShared(`corpus/${path}`)), { width: 320, ...common });
      const stated = await statedBytes(work);
      expect([(await measuredBytes(work, stated)) < stated + MIB, stated < 60 * MIB]).toEqual([true, true]);
    },
  );

  test("200 MP fit a Worker's budget", async () => {
    const stop = new Error("planned");
    const onProgress = () => {
      throw stop;
    };
    const options = { width: 320, limits: { memoryBytes: 56 * MIB, cpuMs: 20_000 }, onProgress, threads: 1 };
    await expect(thumbnail(readShared("corpus/heic/200MP.heic"), options)).rejects.toBe(stop);
  });

  test.each(["heic/RGBA_8__128x128.heif", "avif/kodim03_yuv420_8bpc.avif"])(
    "%s cut or damaged is corrupt, and the next job is sound",
    async (path) => {
      const bytes = readShared(`corpus/${path}`);
      const { data } = await decode(bytes);
      for (let length = 40; length < bytes.length; length += Math.ceil(bytes.length / 23))
        await expect(decode(bytes.subarray(0, length)), `at ${length}`).rejects.toMatchObject(failure("corrupt-input"));
      const damaged = bytes.slice().fill(255, Buffer.from(bytes).indexOf("mdat") + 4);
      await expect(decode(damaged)).rejects.toMatchObject(failure("corrupt-input", /cannot be decoded/));
      expect((await decode(damaged, { partial: true })).incomplete).toBe(true);
      expect(Buffer.compare((await decode(bytes)).data, data)).toBe(0);
    },
  );

  test("HEIC that is not switched on says how to switch it on", () => {
    const program = `import { decode } from "blockwave"; import { readFileSync } from "node:fs";
      console.log(await decode(readFileSync(0)).catch(({ code, message }) => code + message));`;
    const output = run(process.execPath, ["--input-type=module", "-e", program], {
      cwd: ROOT,
      input: readShared("corpus/heic/zPug_3.heic"),
    });
    expect(`${output}`).toMatch(/^unsupported-format.*HEIC.*npm install libheif-js.*blockwave\/heic/);
  });
});

test.runIf(hasTools("avifenc"))("the tiles of an opaque AVIF grid leave their neighbours alone", async () => {
  const image = synthetic(128, 64, 3);
  const { bytes } = await encode(image, { format: "png" });
  const grid = await inTempFolder(async (cwd) => {
    writeFileSync(`${cwd}/in.png`, bytes);
    run("avifenc", ["--speed", "10", "--lossless", "--grid", "2x1", "in.png", "out.avif"], { cwd });
    return readFileSync(`${cwd}/out.avif`);
  });
  expect(maxError((await decode(grid)).data, image.data)).toBe(0);
  const region = [50, 3, 31, 9];
  expect((await decode(grid, { region })).data).toEqual((await decode(bytes, { region })).data);
});

test.runIf(hasTools("heif-enc"))(
  "a thumbnail that is not marked premultiplied as its picture is goes unused",
  async () => {
    const { bytes } = await encode(
      drawn(128, 128, 4, (x, y, channel) => [60, 20 + (x >> 2), 20 + (y >> 2), 120][channel]),
      { format: "png" },
    );
    const heic = await inTempFolder(async (cwd) => {
      writeFileSync(`${cwd}/in.png`, bytes);
      run("heif-enc", ["--premultiplied-alpha", "--thumb", "64", "in.png", "-o", "out.heic"], { cwd });
      return readFileSync(`${cwd}/out.heic`);
    });
    const [whole, small] = [await decode(heic), await decode(heic, { scale: 1 / 8 })];
    expect(maxError(small.data.subarray(0, 4), whole.data.subarray(0, 4))).toBeLessThan(5);
  },
);

describe("writing AVIF", () => {
  test.each([3, 4])("%i channels come back in sharp, and exactly if lossless", async (channels) => {
    const image = synthetic(67, 45, channels);
    expect(
      psnr((await viaSharp((await encode(image, { format: "avif", quality: 95 })).bytes)).data, image.data),
    ).toBeGreaterThan(38);
    const { bytes } = await encode(image, { format: "avif", lossless: true });
    expect([
      maxError((await viaSharp(bytes)).data, image.data),
      maxError(rgbaOf(await decode(bytes)), rgbaOf(image)),
    ]).toEqual([0, 0]);
  });

  test.runIf(hasTools("exiftool", "avifdec"))("the profile, EXIF and XMP are kept beside alpha", async () => {
    const image = synthetic(40, 30, 4);
    const source = exiftool(
      await sharp(image.data, { raw: image }).withIccProfile("p3").png().toBuffer(),
      "-EXIF:Artist=A",
      "-XMP:Title=T",
    );
    const { bytes, warnings } = await encode(source, { format: "avif", metadata: "keep", lossless: true });
    expect([`${exiftool(bytes, "-s3", "-Artist", "-Title", "-ProfileDescription")}`, warnings]).toEqual([
      "A\nT\nsP3C\n",
      [],
    ]);
    expect(maxError((await byTool("avifdec", bytes))[0], (await decode(source, asStored)).data)).toBe(0);
    expect((await decode(bytes)).data).toEqual((await decode(source)).data);
  });

  test.each([2, 3, 4, 5, 6, 7, 8])("an orientation of %i that is kept turns it, and its alpha", async (orientation) => {
    const image = synthetic(6, 4, 4);
    const source = await sharp(image.data, { raw: image }).withMetadata({ orientation }).png().toBuffer();
    const { bytes } = await encode(source, { format: "avif", lossless: true, autoOrient: false, metadata: "keep" });
    const upright = await sharp(source).rotate().raw().toBuffer();
    expect([
      maxError((await viaSharp(bytes)).data, upright),
      maxError((await decode(bytes, { colorSpace: "source" })).data, upright),
    ]).toEqual([0, 0]);
  });

  test.runIf(hasShared()).each([50, 85])("quality %i looks about like JPEG's, in fewer bytes", async (quality) => {
    const photo = await decode(readShared("corpus/kodak/kodim21.png"), { region: [200, 100, 384, 256] });
    const [avif, jpeg] = [
      (await encode(photo, { format: "avif", quality })).bytes,
      await sharp(photo.data, { raw: photo }).jpeg({ quality }).toBuffer(),
    ];
    expect(Math.abs((await compare(photo, avif)).ssim - (await compare(photo, jpeg)).ssim)).toBeLessThan(0.015);
    expect(avif.length).toBeLessThan(0.85 * jpeg.length);
  });
});
