// `optimize`, against jpegtran, optipng and decoders that are not ours.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect } from "vitest";
import { blockwave } from "../../dist/edge/index.js";
import "../../dist/formats/heic.js";
import { compare, decode, encode, optimize, probe } from "../../dist/index.js";
import { test } from "../cli/support.js";
import { listShared, readShared, run } from "../support/files.js";
import { expectWithinStatement } from "../support/memory.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, synthetic } from "../support/pictures.js";
import { exiftool, failure, magick } from "../support/tools.js";

const bySharp = ({ data, ...raw }) =>
  sharp(data, { raw: { width: raw.width, height: raw.height, channels: raw.channels } });
/** Every frame as 16-bit RGBA. sharp would widen 8 bits by a shift, which is not the same level. */
async function shown(bytes) {
  const isDeep = (await sharp(bytes).metadata()).depth === "ushort";
  const { data, info } = await sharp(bytes, { animated: true, ignoreIcc: true })
    .toColourspace(isDeep ? "rgb16" : "srgb")
    .ensureAlpha()
    .raw({ depth: "ushort" })
    .toBuffer({ resolveWithObject: true });
  const samples = new Uint16Array(data.buffer, data.byteOffset, 4 * info.width * info.height);
  return Buffer.from(samples.map((sample) => (isDeep ? sample : 257 * sample)).buffer);
}

test.runIf(hasShared() && hasTools("djpeg", "jpegtran"))(
  "every JPEG keeps its pixels, in no more bytes than jpegtran's",
  async () => {
    const ORIENTATION_BYTES = 36;
    let count = 0;
    for (const path of listShared("corpus/jpeg", /\.jpg$/)) {
      const file = readShared(path);
      const pixels = run("djpeg", [], { input: file, statuses: [0, 1, 2] });
      if (pixels.length === 0) continue;
      const { bytes } = await optimize(file);
      const [before, after] = [await probe(file), await probe(bytes)];
      const most =
        run("jpegtran", ["-copy", "icc", "-optimize", "-progressive"], { input: file, statuses: [0, 2] }).length +
        (before.orientation > 1 ? ORIENTATION_BYTES : 0);
      expect(
        [run("djpeg", [], { input: bytes, statuses: [0, 2] }).equals(pixels), after.orientation, after.hasProfile],
        path,
      ).toEqual([true, before.orientation, before.hasProfile]);
      expect(bytes.length, path).toBeLessThanOrEqual(Math.min(most, file.length));
      count++;
    }
    expect(count).toBeGreaterThan(35);
  },
);

test.runIf(hasShared() && hasTools("optipng")).for(["png", "graphics"])(
  "corpus/%s stays exact, within 3% of optipng",
  async (folder, { cli: { cwd } }) => {
    const paths = listShared(`corpus/${folder}`, /(^|\/)[^x/][^/]*\.png$/).filter((path) => !path.includes("cut-out"));
    let total = 0;
    for (const [index, path] of paths.entries()) {
      const file = readShared(path);
      const { bytes } = await optimize(file);
      expect((await shown(bytes)).equals(await shown(file)), path).toBe(true);
      writeFileSync(`${cwd}/${index}.png`, file);
      total += bytes.length;
    }
    run("optipng", ["-quiet", "-o2", "-strip", "all", ...paths.map((_, index) => `${index}.png`)], { cwd });
    expect(total).toBeLessThan(
      1.03 * paths.reduce((sum, _, index) => sum + readFileSync(`${cwd}/${index}.png`).length, 0),
    );
  },
);

test.each([
  ["two greys in RGBA", drawn(64, 64, 4, (x, y, channel) => (channel === 3 || (x * y) % 7 > 3 ? 255 : 0)), [1, 0]],
  ["a few colours", drawn(64, 64, 3, (x, y, channel) => ((x * y + channel) % 5) * 50), [4, 3]],
  [
    "8 bits in 16",
    { ...synthetic(64, 64), depth: 16, data: Uint16Array.from(synthetic(64, 64).data, (level) => 257 * level) },
    [8, 2],
  ],
  ["one clear colour", drawn(64, 64, 4, (x, y, channel) => (x < 9 ? 0 : [4 * x, 4 * y, 1, 255][channel])), [8, 2]],
])("a PNG of %s gets the fewest bits", async (_, picture, depthAndType) => {
  const file = (await encode(picture, { format: "png", effort: 0 })).bytes;
  const { bytes } = await optimize(chunked(file, 500));
  expect([[...bytes.subarray(24, 26)], (await shown(bytes)).equals(await shown(file))]).toEqual([depthAndType, true]);
});

test.runIf(hasTools("convert")).each([
  ["gif", { interFrameMaxError: 0, effort: 1, progressive: true }],
  ["webp", { lossless: true, effort: 0, quality: 1 }],
])("an animated %s is written again, with its frames and their times", async (format, settings) => {
  const pages = drawn(60, 120, 3, (x, y, channel) =>
    x > y / 4 && x < y / 4 + 6 ? 255 : ((x * (y % 40) * (channel + 1)) % 4) * 60,
  );
  const raw = { width: 60, height: 120, channels: 3, pageHeight: 40 };
  const made = await sharp(pages.data, { raw })
    .toFormat(format, { ...settings, delay: [30, 50, 70], loop: 3 })
    .toBuffer();
  // Whole frames, as simple tools write them.
  const file = format === "gif" ? magick(made, "-coalesce", "gif:-") : made;
  const { bytes, sourceBytes } = await optimize(file);
  expect([bytes.length < sourceBytes, (await shown(bytes)).equals(await shown(file))]).toEqual([true, true]);
  expect(await sharp(bytes).metadata()).toMatchObject({ delay: [30, 50, 70], loop: 3 });
});

describe.runIf(hasTools("exiftool"))("metadata", () => {
  const tags = {
    IFD0: { Copyright: "A notice", Make: "Secret maker" },
    IFD3: { GPSLatitudeRef: "N", GPSLatitude: "51/1 30/1 0/1" },
  };
  const tagged = () => bySharp(synthetic(48, 32)).withMetadata({ orientation: 6 }).withExifMerge(tags);
  const ours = async (format) =>
    (await encode(await tagged().jpeg().toBuffer(), { format, metadata: "keep", autoOrient: false })).bytes;
  const withExiftool = async (bytes) =>
    exiftool(bytes, "-Copyright=A notice", "-Make=Secret maker", "-GPSLatitude=51", "-o", "-");
  const makers = {
    ...Object.fromEntries(
      ["jpeg", "png", "webp", "avif"].map((format) => [format, () => tagged().toFormat(format).toBuffer()]),
    ),
    tiff: async () => withExiftool(await tagged().tiff().toBuffer()),
    jpeg2000: () => ours("jpeg2000"),
    vq: () => ours("vq"),
  };

  test.each(Object.keys(makers))("goes from a %s by the usual policy, and it stays upright", async (format) => {
    const file = await makers[format]();
    const [pixels, found] = [await decode(file), []];
    for (const metadata of ["none", "copyright", "keep"]) {
      const result = await optimize(file, { metadata });
      const text = Buffer.from(result.bytes).toString("latin1");
      const hasPlace = format === "vq" ? text.includes("Secret") : `${exiftool(result.bytes, "-GPSLatitude")}` !== "";
      found.push([text.includes("A notice"), text.includes("Secret maker"), hasPlace]);
      expect(result).toMatchObject({ format, width: pixels.width, height: pixels.height, warnings: [] });
      expect([
        result.bytes.length <= file.length,
        Buffer.compare((await decode(result.bytes)).data, pixels.data),
      ]).toEqual([true, 0]);
    }
    expect(found).toEqual([
      [false, false, false],
      [true, false, false],
      [true, true, true],
    ]);
  });
});

describe.runIf(hasShared())("ordinary files", () => {
  test.each([
    "adobe-rgb-by-exif.jpg",
    "display-p3.jpg",
    "cicp-p3.png",
    "exif-after-pixels.png",
    "portrait-with-location.jpg",
    "linear-gamma.png",
  ])("%s looks as it did", async (name) => {
    const file = readShared(`ordinary/${name}`);
    expect((await compare(file, (await optimize(file)).bytes)).maxError).toBe(0);
  });

  test("a cut file is refused", () =>
    expect(optimize(readShared("ordinary/cut-off.jpg"))).rejects.toMatchObject(failure("corrupt-input")));
});

test.each([
  ["jpeg", { quality: 50 }],
  ["jpeg", { targetScore: 60 }],
  ["webp", { quality: 50 }],
  ["png", { colors: 16 }],
  ["png", { quality: 50 }],
  ["gif", { colors: 8 }],
])("a %s with %j loses detail, and is smaller for it", async (format, options) => {
  const file = await bySharp(synthetic(96, 64))
    .toFormat(format, format === "png" ? {} : { quality: 98 })
    .toBuffer();
  const [exact, lossy] = [await optimize(file), await optimize(file, options)];
  expect([
    lossy.format,
    lossy.bytes.length < 0.8 * exact.bytes.length,
    (await compare(file, lossy.bytes)).psnr > 18,
  ]).toEqual([format, true, true]);
});

test("a quality above the file's own gives the lossless result", async () => {
  const file = await bySharp(synthetic(96, 64)).jpeg({ quality: 30 }).toBuffer();
  expect((await optimize(file, { quality: 100 })).bytes).toEqual((await optimize(file)).bytes);
});

test.each(["jpeg", "png", "gif"])("a %s stays within what the job states", async (format) => {
  const file = await bySharp(synthetic(400, 300)).toFormat(format, { effort: 1 }).toBuffer();
  const job = (options) => optimize(file, { effort: 1, ...options });
  await expect(job({ limits: { memoryBytes: 400 * 300 } })).rejects.toMatchObject(failure("too-large"));
  await expectWithinStatement(job);
});

test("the command keeps names and trees, reports each file and the batch, and can work in place", async ({ cli }) => {
  mkdirSync(`${cli.cwd}/in/deep`, { recursive: true });
  const files = {
    "in/Photo.JPEG": await bySharp(synthetic(96, 64)).jpeg().toBuffer(),
    "in/deep/b.png": await bySharp(synthetic(96, 64)).png().toBuffer(),
  };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(`${cli.cwd}/${name}`, bytes);
  const { status, text } = cli("optimize in -o out");
  const sizes = [Object.values(files), ["out/Photo.JPEG", "out/deep/b.png"].map(cli.read)].map(
    ([a, b]) => a.length + b.length,
  );
  expect([status, text.trim().split("\n").at(-1)]).toEqual([
    0,
    expect.stringContaining(`2 files: ${sizes[0]} to ${sizes[1]} bytes`),
  ]);
  expect(cli("optimize in -o in --overwrite --metadata none --json").json()).toMatchObject([
    { sourceBytes: files["in/Photo.JPEG"].length },
    {},
  ]);
  expect(cli.read("in/deep/b.png")).toEqual(cli.read("out/deep/b.png"));
  expect(cli("optimize a.jpg -o b.png")).toMatchObject({ status: 2, errors: expect.stringMatching(/is a JPEG/) });
});

test("--widths names each result, and --draw reads its overlay", async ({ cli }) => {
  writeFileSync(
    `${cli.cwd}/mark.png`,
    (
      await encode(
        drawn(9, 9, 1, () => 255),
        { format: "png" },
      )
    ).bytes,
  );
  expect(cli("thumbnail a.jpg -o out --widths 30-60 --format png --draw (image=mark.png,top=0,left=0)").status).toBe(0);
  const results = await Promise.all([30, 60].map((width) => decode(cli.read(`out/a-${width}.png`))));
  expect(results.map(({ width, data }) => [width, data[0]])).toEqual([
    [30, 255],
    [60, 255],
  ]);
});

test("POST /v1/optimize gives the library's bytes, and the source's size", async () => {
  const file = await bySharp(synthetic(96, 64)).png().toBuffer();
  const response = await blockwave({ log() {}, allowAnonymous: true }).request("/v1/optimize?colors=16", {
    method: "POST",
    body: file,
  });
  expect(response.headers.get("Blockwave-Source-Bytes")).toBe(`${file.length}`);
  expect(new Uint8Array(await response.arrayBuffer())).toEqual((await optimize(file, { colors: 16 })).bytes);
});

test.each([{}, { colors: 2 }, { metadata: "keep", colors: 2 }])(
  "a GIF that is written again keeps its profile, with %o",
  async (options) => {
    const frames = [0, 1, 2].map(() => drawn(32, 32, 3, (x, y) => (x * y * 8) % 256));
    const [first, ...others] = await Promise.all(
      frames.map(async (frame) => Buffer.from((await encode(frame, { format: "gif" })).bytes)),
    );
    // Whole frames that change nothing, so that there is something to save.
    const again = others.map((one) => one.subarray(one.indexOf("\x21\xf9\x04", 0, "latin1"), -1));
    const extras = Buffer.from("\x21\xff\x0bICCRGBG1012\x07profile\0\x21\xfe\x04note\0", "latin1");
    const file = Buffer.concat([first.subarray(0, -1), extras, ...again, first.subarray(-1)]);
    const bytes = Buffer.from((await optimize(file, options)).bytes);
    expect(bytes.length).toBeLessThan(file.length / 2);
    expect([bytes.includes("profile"), bytes.includes("note")]).toEqual([true, options.metadata === "keep"]);
    expect((await sharp(bytes).metadata()).pages).toBe(3);
  },
);

test("a file is not replaced by one that falls short of the score", async () => {
  const { bytes } = await encode(synthetic(64, 64), { format: "webp", lossless: true });
  const result = await optimize(bytes, { targetScore: 99 });
  expect([(await compare(bytes, result.bytes)).maxError, result.warnings]).toEqual([0, []]);
});

test("keep retains the trailer of a JPEG that is encoded at a lower quality", async () => {
  const video = Buffer.alloc(5000, "video");
  const file = Buffer.concat([(await encode(synthetic(32, 32), { quality: 99 })).bytes, video]);
  const { bytes, warnings } = await optimize(file, { quality: 50, metadata: "keep" });
  expect([Buffer.from(bytes).includes(video), warnings]).toEqual([true, []]);
  expect(bytes.length).toBeLessThan((await optimize(file, { metadata: "keep" })).bytes.length);
});

describe("a file that is cut off is refused or warned of", () => {
  const picture = () => bySharp(synthetic(64, 48, 3));
  const own = async (options) => (await encode(synthetic(64, 48, 3), options)).bytes;
  // libtiff puts the directory last, where a cut would take it.
  const tiff = (compression) => {
    const fields = [256, 8, 257, 8, 258, 8, 259, compression, 262, 1, 273, 110, 278, 8, 279, 72];
    const entries = fields.flatMap((value, at) => (at % 2 ? [value, 0] : [value, 3, 1, 0]));
    const rows = Array.from({ length: 8 * 9 }, (_, at) => (at % 9 ? at : 7));
    return Buffer.concat([
      Buffer.from(Uint16Array.of(0x4949, 42, 8, 0, 8, ...entries, 0, 0).buffer),
      Buffer.from(rows),
    ]);
  };
  test.each([
    ["AVIF", () => own({ format: "avif" })],
    ["WebP", () => picture().webp().toBuffer()],
    ["JPEG 2000", () => own({ format: "jpeg2000", lossless: true })],
    ["a bare codestream", () => own({ format: "htj2k", lossless: true, container: false })],
    ["TIFF", () => tiff(1)],
    ["TIFF with PackBits", () => tiff(32773)],
  ])("%s", async (_, make) => {
    const whole = await make();
    expect((await optimize(whole)).warnings).toEqual([]);
    for (const metadata of ["none", "keep"]) {
      const { warnings } = await optimize(whole.subarray(0, -20), { metadata });
      expect(warnings.join()).toMatch(/is cut off/);
    }
  });
});
