import { describe, expect, test } from "vitest";
import { decode, decodePlanes, probe } from "../../dist/index.js";
import { listShared, readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, maxError, psnr, synthetic } from "../support/pictures.js";
import { cjpeg, djpeg, failure } from "../support/tools.js";

const BEYOND_DJPEG = /12bit|x12_|dnl|lossless_|\/ls\//;
const corpus = (name) => readShared(`corpus/jpeg/${name}`);
const raw = { raw: true, backend: "simd" };

describe.runIf(hasShared() && hasTools("djpeg"))("the corpus", () => {
  test.each(listShared("corpus/jpeg", /\.jpg$/).filter((path) => !BEYOND_DJPEG.test(path)))(
    "%s is as djpeg has it",
    async (path) => {
      const bytes = readShared(path);
      const [ours, theirs] = [await decode(bytes, raw), djpeg(bytes, [], [0, 2])];
      expect([ours.width, ours.height, ours.channels]).toEqual([theirs.width, theirs.height, theirs.channels]);
      expect(psnr(ours.data, theirs.data)).toBeGreaterThan(50);
      expect(ours.warnings).toHaveLength(path.includes("mjpeg") ? 1 : 0);
      expect(maxError((await decode(chunked(bytes, bytes.length < 2000 ? 1 : 251), raw)).data, ours.data)).toBe(0);
      for (const scale of [1, 1 / 2, 1 / 4, 1 / 8]) {
        const [fast, plain] = [
          await decode(bytes, { ...raw, scale }),
          await decode(bytes, { raw: true, backend: "reference", scale }),
        ];
        expect(maxError(fast.data, plain.data)).toBe(0);
        if (ours.width > 100)
          expect(psnr(fast.data, djpeg(bytes, ["-scale", `1/${1 / scale}`], [0, 2]).data)).toBeGreaterThan(33);
      }
    },
  );

  test.each(["8mp.jpg", "12mp.jpg", "gain-map.jpg"])("%s, in chunks that end anywhere", async (name) => {
    const bytes = readShared(`corpus/camera/${name}`);
    const ours = await decode(chunked(bytes, 65521), raw);
    expect(psnr(ours.data, djpeg(bytes).data)).toBeGreaterThan(50);
    expect(ours.warnings).toEqual([]);
  });

  test.each(listShared("corpus/jpeg", /dnl\.jpg$/))("%s takes its height from DNL", async (path) => {
    const expected = djpeg(corpus("suite/baseline/32x32x8_grayscale.jpg"));
    expect(psnr((await decode(chunked(readShared(path), 100))).data, expected.data)).toBeGreaterThan(50);
    expect(await probe(readShared(path))).toMatchObject({ width: 32, height: 32 });
  });

  test.each(listShared("corpus/jpeg/suite", /x12_/))("%s is its 8-bit namesake at 12 bits", async (path) => {
    const eightBits = djpeg(corpus(`suite/baseline/${path.split("/").at(-1).replace("x12_", "x8_")}`));
    expect(psnr((await decode(readShared(path))).data, eightBits.data)).toBeGreaterThan(45);
    expect(await decode(readShared(path), raw)).toMatchObject({ depth: 12, data: expect.any(Uint16Array) });
  });

  test.each([
    ["suite/lossless_arithmetic/32x32x8_grayscale.jpg", /lossless arithmetic/],
    ["suite/ls/32x32x8_grayscale.jpg", /JPEG-LS/],
  ])("%s is refused by name", (name, words) =>
    expect(decode(corpus(name))).rejects.toMatchObject(failure("unsupported-format", words)),
  );

  test.each([1, 1 / 2, 1 / 8])("progressive scans give what a baseline file gives at scale %f", async (scale) => {
    const [progressive, baseline] = await Promise.all(
      ["progressive-420.jpg", "baseline-420.jpg"].map((name) => decode(corpus(name), { scale })),
    );
    expect(maxError(progressive.data, baseline.data)).toBe(0);
  });

  test("planes keep their own sizes", async () => {
    const { planes } = await decodePlanes(corpus("baseline-420.jpg"));
    expect(planes.map(({ width, height, dx, dy }) => [width, height, dx, dy])).toEqual([
      [301, 203, 1, 1],
      [151, 102, 2, 2],
      [151, 102, 2, 2],
    ]);
    expect(maxError(planes[0].data, djpeg(corpus("baseline-420.jpg"), ["-grayscale"]).data)).toBeLessThanOrEqual(1);
  });
});

describe.runIf(hasTools("cjpeg", "djpeg"))("damage", () => {
  const picture = synthetic(64, 48);
  const markerAt = (bytes, marker) => bytes.findIndex((byte, at) => byte === 0xff && bytes[at + 1] === marker);

  test.each([[[]], [["-progressive"]], [["-restart", "1"]], [["-arithmetic"]]])(
    "a file made with %j is corrupt wherever it is cut",
    async (args) => {
      const bytes = cjpeg(picture, ...args);
      const pixelsStart = markerAt(bytes, 0xda) + 14;
      // The last MCU of an arithmetic scan may end with its data at any length.
      for (let length = 2; length < bytes.length - (args[0] === "-arithmetic" ? 80 : 4); length += 3) {
        await expect(decode(bytes.subarray(0, length)), `at ${length}`).rejects.toMatchObject(
          failure("corrupt-input", /ends early/),
        );
        if (length < pixelsStart) continue;
        expect(await decode(bytes.subarray(0, length), { partial: true })).toMatchObject({
          width: 64,
          warnings: expect.arrayContaining([expect.stringMatching(/missing/)]),
        });
      }
    },
  );

  test.each([[[]], [["-progressive"]]])(
    "a file made with %j needs no end marker, and may have bytes after it",
    async (args) => {
      const bytes = cjpeg(picture, ...args);
      const { data } = await decode(bytes);
      expect((await decode(bytes.subarray(0, -2))).data).toEqual(data);
      expect(await decode(Buffer.concat([bytes, bytes, Buffer.from("trailer")]))).toMatchObject({ data, warnings: [] });
    },
  );

  test("a lost restart interval leaves the later ones in place", async () => {
    const bytes = cjpeg(picture, "-restart", "1", "-sample", "1x1");
    const gap = Buffer.concat([bytes.subarray(0, markerAt(bytes, 0xd1)), bytes.subarray(markerAt(bytes, 0xd2))]);
    await expect(decode(gap)).rejects.toMatchObject(failure("corrupt-input"));
    const lastRows = 3 * 64 * 24;
    expect((await decode(gap, { partial: true })).data.slice(lastRows)).toEqual(
      (await decode(bytes)).data.slice(lastRows),
    );
  });

  test.each([
    ["an over-full Huffman table", 0xc4, 5, [3, 0, 3], /more codes/],
    ["a sampling factor of 0", 0xc0, 11, [0], /sampled 0 x 0/],
    ["a width of 0", 0xc0, 7, [0, 0], /width is 0/],
    ["a missing quantisation table", 0xc0, 12, [3], /table 3 is missing/],
    ["a scan of an unknown component", 0xda, 5, [9], /component 9/],
    ["a missing Huffman table", 0xda, 6, [0x33], /table 3 is missing/],
  ])("%s is named", async (_, marker, offset, patch, words) => {
    const bytes = cjpeg(picture);
    bytes.set(patch, markerAt(bytes, marker) + offset);
    await expect(decode(bytes)).rejects.toMatchObject(failure("corrupt-input", words));
  });

  test("scans are limited", () =>
    expect(decode(cjpeg(picture, "-progressive"), { limits: { scans: 4 } })).rejects.toMatchObject(
      failure("too-large", /limits.scans/),
    ));
});
