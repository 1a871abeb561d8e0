import { describe, expect, test } from "vitest";
import { compare, decode, encode, thumbnail } from "../../dist/index.js";
import { listShared, readShared } from "../support/files.js";
import { backends, hasShared, hasTools } from "../support/needs.js";
import { drawn, psnr, random, synthetic, viaSharp } from "../support/pictures.js";
import { goldenRows } from "../support/scores.js";
import { cjpeg, djpeg, failure } from "../support/tools.js";

const engines = await backends();
const noise = random(1);
const PICTURES = {
  "1x1": synthetic(1, 1),
  "17x9 grey": synthetic(17, 9, 1),
  "301x203": synthetic(301, 203),
  noise: drawn(70, 50, 3, () => (noise() < 0.5 ? 0 : 255)),
};
const isProgressive = (bytes) => Buffer.from(bytes).includes(Buffer.of(0xff, 0xc2, 0));

describe.runIf(hasShared() && hasTools("cjpeg", "djpeg"))("beside cjpeg -optimize", () => {
  test.each(listShared("corpus/kodak", /png$/))(
    "%s is as good and as small, and the same on every back end",
    async (path) => {
      const image = await viaSharp(readShared(path));
      for (const quality of [50, 75, 90]) {
        const { bytes } = await encode(image, { format: "jpeg", quality, backend: "simd" });
        const theirs = cjpeg(image, "-quality", quality, "-optimize");
        expect(psnr(djpeg(bytes).data, image.data)).toBeGreaterThan(psnr(djpeg(theirs).data, image.data) - 0.1);
        expect(bytes.length).toBeLessThan(theirs.length * 1.01);
        // A software GPU takes a second for each, so it gets one quality.
        for (const backend of quality === 75 ? engines : ["reference"]) {
          expect(
            Buffer.compare((await encode(image, { format: "jpeg", quality, backend })).bytes, bytes),
            backend,
          ).toBe(0);
        }
      }
    },
  );

  test("effort 7 is better than cjpeg at the same size", async () => {
    const image = await viaSharp(readShared("corpus/kodak/kodim23.png"));
    const theirs = cjpeg(image, "-quality", 75, "-optimize");
    const { bytes } = await encode(image, { format: "jpeg", targetBytes: theirs.length, effort: 7 });
    expect(psnr(djpeg(bytes).data, image.data)).toBeGreaterThan(psnr(djpeg(theirs).data, image.data) + 0.5);
  });
});

test.runIf(hasShared() && hasTools("djpeg")).each(["kodim07", "kodim19"])(
  "effort 7 scores as jpegli in fewer bytes on %s",
  async (photo) => {
    const image = await viaSharp(readShared(`corpus/kodak/${photo}.png`));
    const peer = goldenRows("peers").find(
      (row) => `${Object.values(row).slice(0, 4)}` === `${photo},full,jpegli-420,78`,
    );
    const { bytes } = await encode(image, {
      targetBytes: Math.floor(0.97 * peer.bytes),
      effort: 7,
      subsampling: "auto",
    });
    expect((await compare(image, djpeg(bytes), { perceptual: true })).ssimulacra2).toBeGreaterThan(Number(peer.fir64));
  },
);

describe.runIf(hasShared())("subsampling auto", () => {
  const choiceFor = async (image, options) => {
    const [auto, whole] = await Promise.all(
      ["auto", "444"].map((subsampling) => encode(image, { ...options, subsampling })),
    );
    return Buffer.compare(auto.bytes, whole.bytes) === 0 ? "444" : "420";
  };

  test("halves a photo's chroma, but not at the top qualities or under a line of red strokes", async () => {
    const photo = await decode(readShared("corpus/kodak/kodim21.png"));
    const isStroke = (x, y) => x > 600 && x < 700 && y > 20 && y < 32 && x % 5 < 2;
    const captioned = drawn(768, 512, 3, (x, y, c) =>
      isStroke(x, y) ? [230, 0, 0][c] : photo.data[3 * (768 * y + x) + c],
    );
    expect(await choiceFor(photo)).toBe("420");
    expect(await choiceFor(photo, { bpp: 1 })).toBe("420");
    expect(await choiceFor(photo, { quality: 99 })).toBe("444");
    expect(await choiceFor((await encode(captioned, { format: "pnm" })).bytes, { quality: 35 })).toBe("444");
  });

  test("gives way where memory is short", async () => {
    const { warnings } = await encode(synthetic(1200, 900), { subsampling: "auto", limits: { memoryBytes: 9e6 } });
    expect(warnings).toEqual([expect.stringMatching(/420 without looking/)]);
  });
});

test("a small thumbnail takes the tuned encoder, unless effort says otherwise or it would not fit", async () => {
  const [small, large] = [PICTURES["301x203"], synthetic(1500, 900, 1)];
  const effortOf = async (image, options) => {
    const { bytes, warnings } = await thumbnail(image, options);
    for (const effort of [4, 5, 7]) {
      const theirs = await encode(image, { effort, progressive: options.progressive });
      if (Buffer.compare(bytes, theirs.bytes) === 0 && warnings.length === 0) return effort;
    }
  };
  expect(await effortOf(small, {})).toBe(5);
  expect(await effortOf(small, { progressive: true })).toBe(7);
  expect(await effortOf(small, { effort: 4 })).toBe(4);
  expect(await effortOf(small, { limits: { cpuMs: 2.5 } })).toBe(4);
  expect(await effortOf(large, {})).toBe(4);
});

describe.runIf(hasTools("djpeg"))("every kind of file", () => {
  const kinds = [
    { effort: 0 },
    { subsampling: "422" },
    { subsampling: 444, progressive: true },
    { effort: 5 },
    { effort: 9, progressive: true },
  ];

  test.each(Object.keys(PICTURES))("of %s is read alike by djpeg and sharp", async (name) => {
    const image = PICTURES[name];
    for (const kind of kinds) {
      for (const quality of [1, 85, 100]) {
        const { bytes } = await encode(image, { format: "jpeg", quality, backend: "simd", ...kind });
        const seen = djpeg(bytes);
        const bySharp = await viaSharp(bytes, (pipeline) =>
          pipeline.toColourspace(image.channels === 1 ? "b-w" : "srgb"),
        );
        expect(psnr(seen.data, bySharp.data)).toBeGreaterThan(45);
        if (name !== "noise" && quality > 1) expect(psnr(seen.data, image.data)).toBeGreaterThan(34);
        expect(isProgressive(bytes)).toBe(kind.progressive === true);
        expect((await encode(image, { format: "jpeg", quality, backend: "reference", ...kind })).bytes).toEqual(bytes);
      }
    }
  });

  test.each([4, 7])("progressive scans at effort %i hold the coefficients of the sequential file", async (effort) => {
    // A flat half makes long runs of empty blocks, and a noisy one many correction bits.
    const image = drawn(1200, 400, 3, (_, y) => (y < 200 ? 90 : 100 + 60 * noise()));
    const [one, many] = await Promise.all(
      [false, true].map((progressive) => encode(image, { quality: 97, effort, progressive })),
    );
    expect(Buffer.compare(djpeg(many.bytes).data, djpeg(one.bytes).data)).toBe(0);
  });
});

test.each([0, 4, 7])("a size is met closely and never passed at effort %i", async (effort) => {
  for (const targetBytes of [2500, 8000, 20000]) {
    const { length } = (await encode(PICTURES["301x203"], { format: "jpeg", targetBytes, effort })).bytes;
    expect(length).toBeLessThanOrEqual(targetBytes);
    expect(length).toBeGreaterThan(targetBytes * 0.9);
  }
  expect((await encode(PICTURES["301x203"], { bpp: 1, effort })).bytes.length).toBeLessThanOrEqual((301 * 203) / 8);
});

test("an impossible size says what the smallest is", () =>
  expect(encode(PICTURES["301x203"], { targetBytes: 100 })).rejects.toMatchObject(
    failure("invalid-option", /smallest JPEG .* \d+ bytes/),
  ));

test("a side that viewers cannot open is refused", () =>
  expect(encode(synthetic(65501, 1, 1), { format: "jpeg" })).rejects.toMatchObject(failure("too-large", /65500/)));

test("a job short of memory takes one pass, and says so", async () => {
  const image = synthetic(1600, 1200);
  const { bytes } = await encode(image, { effort: 0 });
  expect(await encode(image, { limits: { memoryBytes: 7e6 } })).toMatchObject({
    bytes,
    warnings: [expect.stringMatching(/less effort/)],
  });
});
