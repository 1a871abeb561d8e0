// Every way in which a file says what its colours mean.
import { crc32 } from "node:zlib";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, encode, probe, thumbnail } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { hasShared } from "../support/needs.js";
import { drawn, maxError, pixelAt, psnr, random, synthetic, viaSharp } from "../support/pictures.js";
import { failure } from "../support/tools.js";
import { expectNear, ordinary, shown } from "./support.js";

/** A PNG with one more chunk after its header. */
async function withChunk(image, type, body) {
  const png = Buffer.from((await encode(image, { format: "png" })).bytes);
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), Buffer.from(body), Buffer.alloc(4)]);
  chunk.writeUInt32BE(body.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return Buffer.concat([png.subarray(0, 33), chunk, png.subarray(33)]);
}

const flat = (color, depth = 8) => drawn(4, 4, color.length, (_x, _y, channel) => color[channel], depth);
const byCodePoints = async (color, points, depth) =>
  pixelAt(await decode(await withChunk(flat(color, depth), "cICP", points)), 1, 1);

describe.runIf(hasShared())("ordinary files", () => {
  test.each([
    ["adobe-rgb-by-exif.jpg", [0, 161, 73]],
    ["table-profile.jpg", [0, 161, 73]],
    ["cicp-p3.png", [216, 69, 50]],
  ])("%s is converted, or keeps its meaning in a copy", async (name, color) => {
    const file = ordinary(name);
    const { middle, warnings } = await shown(file);
    expectNear(middle, color);
    expect([warnings, (await probe(file)).hasProfile]).toEqual([[], true]);
    // Kept EXIF must not have the converted colours converted again.
    expectNear((await shown((await thumbnail(file, { metadata: "keep", quality: 98 })).bytes)).middle, color);
    for (const format of ["png", "webp"]) {
      const { bytes } = await encode(file, { format, lossless: true });
      expectNear((await shown(bytes)).middle, color);
      expectNear(pixelAt(await viaSharp(bytes), 9, 9), color);
    }
  });

  test("a table profile is not copied", async () =>
    expect((await thumbnail(ordinary("table-profile.jpg"), { width: 32 })).bytes.length).toBeLessThan(1000));

  test("a profile that makes no sense is ignored, with a warning", async () => {
    const { middle, warnings } = await shown(ordinary("singular-profile.jpg"));
    expectNear(middle, [200, 100, 50]);
    expect(warnings).toEqual([expect.stringMatching(/profile.*ignored/)]);
  });

  test("PQ is tone-mapped, and a PNG copy keeps its cICP", async () => {
    const { left, right } = await shown(ordinary("cicp-pq.png"));
    expect([left[0] >= 185, Math.max(...left) - Math.min(...left) < 2]).toEqual([true, true]);
    expect([right[0] > 185, right[1] < 10, right[2] < 10]).toEqual([true, true, true]);
    const copy = Buffer.from((await encode(ordinary("cicp-pq.png"), { format: "png" })).bytes);
    expect([...copy.subarray(copy.indexOf("cICP") + 4).subarray(0, 4)]).toEqual([9, 16, 0, 1]);
  });

  test("gAMA is not applied: far from sRGB it warns, and a PNG copy keeps it", async () => {
    const file = ordinary("linear-gamma.png");
    expect((await shown(file)).warnings).toEqual([expect.stringMatching(/gAMA.*not applied/)]);
    expect((await encode(file, { format: "webp", lossless: true })).warnings).toHaveLength(1);
    expect((await decode((await encode(file, { format: "png" })).bytes)).metadata.gamma).toBe(1);
    expect((await decode(await withChunk(flat([9]), "gAMA", [0, 0, 0xb1, 0x8f]))).warnings).toEqual([]);
  });

  test("rich black is black", async () =>
    expect(Math.max(...(await shown(ordinary("rich-black.jpg"))).right)).toBeLessThan(20));

  test("linear keeps the brightness of fine lines, even where a decoder could shrink", async () => {
    const jpeg = (await encode(ordinary("fine-lines.png"), { quality: 100 })).bytes;
    for (const file of [ordinary("fine-lines.png"), jpeg]) {
      expectNear([(await shown(file)).middle[0]], [128]);
      expectNear([(await shown(file, { linear: true })).middle[0]], [188]);
    }
  });

  test("108 megapixels are within the default limits", async () =>
    expectNear([(await shown(ordinary("108mp.jpg"))).middle[0]], [128]));
});

describe.runIf(hasShared())("a profile made of tables", async () => {
  const { icc } = hasShared() ? (await decode(ordinary("table-profile.jpg"), { raw: true })).metadata : {};
  const noise = random(3);
  const tagged = async (image, profile = icc) =>
    (await encode({ ...image, metadata: { icc: profile } }, { format: "png" })).bytes;

  test("gives sharp's colours all over the cube", async () => {
    const bytes = await tagged(drawn(64, 64, 3, () => 256 * noise()));
    const theirs = await viaSharp(bytes);
    expect(psnr((await decode(bytes)).data, theirs.data)).toBeGreaterThan(48);
  });

  test("keeps alpha, and 16 bits", async () => {
    const image = drawn(8, 8, 4, () => 65536 * noise(), 16);
    const deep = await decode(await tagged(image), { depth: 16 });
    const alphaOf = ({ data }) => data.filter((_, at) => at % 4 === 3);
    expect(alphaOf(deep)).toEqual(alphaOf(image));
    const shallow = await decode(await tagged(image), { depth: 8 });
    expect(
      maxError(
        deep.data.map((sample) => Math.round(sample / 257)),
        shallow.data,
      ),
    ).toBe(0);
  });

  test("is ignored with a warning if it is cut short, and counts against the job's memory", async () => {
    const image = synthetic(8, 8);
    expect(await decode(await tagged(image, icc.subarray(0, 2000)))).toMatchObject({
      data: image.data,
      warnings: [expect.stringMatching(/ignored/)],
    });
    await expect(decode(await tagged(image), { limits: { memoryBytes: 8e6 } })).rejects.toMatchObject(
      failure("too-large"),
    );
  });
});

describe("code points", () => {
  test("Display P3 gives the colours of sharp's own P3 profile", async () => {
    const { width, height, data } = synthetic(32, 32);
    const p3 = await sharp(data, { raw: { width, height, channels: 3 } })
      .withIccProfile("p3")
      .png()
      .toBuffer();
    const { metadata: _, ...samples } = await decode(p3, { raw: true });
    expect(maxError((await decode(await withChunk(samples, "cICP", [12, 13, 0, 1]))).data, data)).toBeLessThan(3);
  });

  // BT.2087 gives BT.709's red in BT.2020 as 0.6274, 0.0691 and 0.0164.
  test("Rec. 2020's primaries", async () =>
    expectNear(
      await byCodePoints(
        [0.6274, 0.0691, 0.0164].map((light) => Math.round(65535 * light)),
        [9, 8, 0, 1],
        16,
      ),
      [255, 0, 0],
      1,
    ));

  // BT.2408's table 1: an 18% grey card is 26 cd/m², at 38% in both; white is 203 cd/m², at 58% in PQ and 75% in HLG.
  test.each([
    ["PQ", 16, 0.58],
    ["HLG", 18, 0.75],
  ])("%s leaves a grey card as it is, and has room above white", async (_, transfer, white) => {
    const grey = async (level, channels = 3) =>
      (await byCodePoints(new Array(channels).fill(Math.round(65535 * level)), [9, transfer, 0, 1], 16))[0];
    expectNear([await grey(0), await grey(0.38), await grey(0.38, 1), await grey(1)], [0, 100, 100, 255], 1);
    expectNear([await grey(white)], [229], 2);
  });

  test("narrow range is stretched", async () =>
    expectNear(await byCodePoints([16, 235, 126], [1, 13, 0, 0]), [0, 255, 128], 1));

  test("sRGB's own change nothing, and unknown ones warn", async () => {
    const image = synthetic(8, 8);
    expect(await decode(await withChunk(image, "cICP", [1, 13, 0, 1]))).toMatchObject({
      data: image.data,
      warnings: [],
    });
    expect((await decode(await withChunk(image, "cICP", [77, 13, 0, 1]))).warnings).toEqual([
      expect.stringMatching(/77/),
    ]);
  });
});

test.runIf(hasShared())("a real profile is not taken for nonsense", async () => {
  for (const path of [
    "camera/display-p3.jpg",
    "camera/12mp.jpg",
    "jpeg2000/conformance/file5.jp2",
    "jpeg2000/conformance/file8.jp2",
  ])
    expect((await decode(readShared(`corpus/${path}`), { scale: 1 / 8, depth: 8 })).warnings).toEqual([]);
});
