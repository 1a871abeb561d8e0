import { describe, expect, test } from "vitest";
import { profileOfCodePoints } from "../../dist/color/code-points.js";
import { compare, decode, decodeFrames, encode, thumbnail } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { MIB, statedBytes } from "../support/memory.js";
import { hasShared } from "../support/needs.js";
import { drawn, maxError, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const score = async (a, b) => (await compare(a, b, { perceptual: true })).ssimulacra2;

describe.runIf(hasShared())("targetScore", () => {
  const photo = () => decode(readShared("corpus/kodak/kodim05.png"), { region: [300, 200, 160, 128] });

  test.each(["jpeg", "webp", "avif", "jpeg2000", "htj2k", "vq", "fractal", "contourlet", "gif", "png"])(
    "is met closely in %s",
    async (format) => {
      const image = await photo();
      for (const targetScore of format === "jpeg" ? [30, 60, 80, 92] : [65]) {
        const { bytes, warnings } = await encode(image, { format, targetScore });
        const excess = (await score(image, bytes)) - targetScore;
        expect(excess).toBeGreaterThanOrEqual(0);
        expect(excess).toBeLessThan(2);
        expect(warnings).toEqual([]);
      }
    },
  );

  test.each([
    ["avif", "graphics/screenshot.png", 85],
    ["gif", "kodak/kodim15.png", 35],
    ["jpeg", "graphics/chart.png", 70],
  ])("is met closely where the score of %s jumps", async (format, path, targetScore) => {
    const { bytes } = await thumbnail(readShared(`corpus/${path}`), { width: 128, height: 128, format: "png" });
    const excess = (await score(bytes, (await encode(bytes, { format, targetScore })).bytes)) - targetScore;
    expect(Math.abs(excess - 1)).toBeLessThanOrEqual(1);
  });

  test("a lower score gives no larger a GIF, where the search meets two colours", async () => {
    const { bytes } = await thumbnail(readShared("corpus/kodak/kodim01.png"), { width: 128, format: "png" });
    const sizeAt = async (targetScore) => (await encode(bytes, { format: "gif", targetScore })).bytes.length;
    expect(await sizeAt(30)).toBeLessThanOrEqual(await sizeAt(35));
  });

  test("holds for a thumbnail with transparency, handed to a sink", async () => {
    const [source, pieces] = [readShared("corpus/graphics/cut-out.png"), []];
    await thumbnail(source, { width: 180, format: "webp", targetScore: 70, sink: (piece) => pieces.push(piece) });
    const exact = await thumbnail(source, { width: 180, format: "png" });
    expect(Math.abs((await score(exact.bytes, Buffer.concat(pieces))) - 71)).toBeLessThan(1);
  });

  test("out of reach gives the best file and a warning, or a lossless PNG", async () => {
    const image = await photo();
    const best = await encode(image, { format: "webp", quality: 100 });
    expect(await encode(image, { format: "webp", targetScore: 99 })).toMatchObject({
      bytes: best.bytes,
      warnings: [expect.stringMatching(/scores \d+.*short of 99/)],
    });
    const { bytes, warnings } = await encode(image, { format: "png", targetScore: 99 });
    expect([maxError((await decode(bytes)).data, image.data), warnings]).toEqual([0, []]);
  });
});

test("a picture too small to score gets the best file", async () =>
  expect((await encode(synthetic(5, 40), { targetScore: 50 })).warnings).toEqual([expect.stringMatching(/no score/)]));

test.each([{ quality: 80 }, { bpp: 1 }, { lossless: true }, { colors: 16 }])("targetScore excludes %o", (other) =>
  expect(encode(synthetic(9, 9), { targetScore: 80, ...other })).rejects.toMatchObject(
    failure("invalid-option", /exclude/),
  ),
);

test.each(["gif", "webp", "dct3d"])("the worst frame of an animated %s has the score", async (format) => {
  // The last frame is the hardest, and the first comes twice.
  const frames = [1, 1, 3].map((scale) =>
    drawn(120, 120, 3, (x, y, c) => 128 + 70 * Math.sin((x * scale) / (9 + c)) * Math.cos(y / 7)),
  );
  const { bytes, warnings } = await encode({ frames: frames.values() }, { format, targetScore: 60 });
  const scores = [];
  for await (const frame of decodeFrames(bytes)) scores.push(await score(frames[scores.length], frame));
  expect([scores.length, warnings]).toEqual([3, []]);
  expect(Math.abs(Math.min(...scores) - 61)).toBeLessThanOrEqual(1);
});

test("a PNG that gets a palette for its score warns of the bits that it loses", async () => {
  const { warnings } = await encode(synthetic(32, 32, 3, { depth: 16 }), { format: "png", targetScore: 50 });
  expect(warnings).toEqual([expect.stringMatching(/16 bits a sample were cut/)]);
});

test("a grey PNG with a profile stays grey, which its profile must be", async () => {
  const image = {
    ...synthetic(64, 64, 1),
    metadata: { icc: profileOfCodePoints({ primaries: 1, transfer: 4 }, true) },
  };
  const { bytes } = await encode(image, { format: "png", targetScore: 50 });
  expect(await decode(bytes)).toMatchObject({ channels: 1, warnings: [] });
});

test("AVIF states the memory of full colour, which its search may come to", async () => {
  const stated = (rate) =>
    statedBytes((common) =>
      encode(
        drawn(600, 600, 3, () => 0),
        { format: "avif", ...rate, ...common },
      ),
    );
  expect(await stated({ targetScore: 40 })).toBeGreaterThan((await stated({ targetScore: 99 })) - MIB);
});
