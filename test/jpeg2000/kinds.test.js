// Files that are not plain grey or RGB.
import { describe, expect, test } from "vitest";
import { decode, decodePlanes, encode, probe, thumbnail } from "../../dist/index.js";
import { expectNear, ordinary, shown } from "../color/support.js";
import { listShared, readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { drawn, maxError, pixelAt, psnr, synthetic } from "../support/pictures.js";
import { expand } from "./support.js";

const lossless = async (picture) => (await encode(picture, { format: "jpeg2000", lossless: true })).bytes;
const planesOf = (values) =>
  values.map((value) => ({ width: 8, height: 8, depth: 8, data: new Int32Array(64).fill(value) }));

async function inSpace(space, picture) {
  const file = Buffer.from(await lossless(picture));
  file.writeUInt32BE(space, file.indexOf("colr") + 7);
  // Four components are otherwise three colours and alpha.
  if (space === 12 && file.includes("cdef")) file.write("free", file.indexOf("cdef"));
  return file;
}

/** Of a thumbnail, against that of the fully decoded picture. */
async function thumbnailPsnr(file, divisor) {
  const whole = await decode(file);
  const options = { width: Math.ceil(whole.width / divisor), format: "png" };
  const [direct, resized] = await Promise.all(
    [file, whole].map(async (one) => decode((await thumbnail(one, options)).bytes)),
  );
  return psnr(direct.data, resized.data);
}

describe("a thumbnail matches a full decode and resize", () => {
  test.runIf(hasShared())("for the whole corpus", async () => {
    for (const path of listShared("corpus/jpeg2000", /\.(j2k|j2c|jp2|jph)$/))
      expect.soft(await thumbnailPsnr(readShared(path), 8), path).toBeGreaterThan(30);
  });

  test.each([
    ["a 1-bit scan", () => drawn(256, 256, 1, (x, y) => +(x % 16 !== 5 && y % 16 !== 7), 1)],
    ["white on transparent black", () => drawn(256, 256, 2, (x, y) => (Math.hypot(x - 128, y - 128) < 77 ? 255 : 0))],
  ])("for %s", async (_, make) => expect(await thumbnailPsnr(await lossless(make()), 8)).toBe(Infinity));

  test("where every component is subsampled", async () => {
    const plane = {
      width: 128,
      height: 128,
      depth: 8,
      dx: 4,
      dy: 4,
      data: Int32Array.from(synthetic(128, 128, 1).data),
    };
    expect(await thumbnailPsnr(await lossless({ planes: [plane] }), 16)).toBeGreaterThan(40);
  });
});

describe.runIf(hasShared())("ordinary files", () => {
  test.each([
    ["palette.jp2", [128, 128, 128]],
    ["mislabelled-420.jp2", [200, 100, 50]],
  ])("%s", async (name, color) => expectNear((await shown(ordinary(name))).middle, color));

  test("a tile with no samples may be left out", async () => {
    const { planes, warnings } = await decodePlanes(ordinary("empty-tile.j2k"));
    expect([planes[0].width, [...planes[0].data], warnings]).toEqual([
      9,
      Array.from({ length: 72 }, (_, at) => 100 + at),
      [],
    ]);
    expect((await decode(ordinary("empty-tile.j2k"))).warnings).toEqual([]);
  });

  test("passes below the last bit-plane are passed over", async () => {
    const { left, right, warnings } = await shown(ordinary("extra-passes.j2k"));
    expect([left, right, warnings]).toEqual([[96], [160], [expect.stringMatching(/more passes/)]]);
  });

  test("CMYK", async () => {
    const [red, green, blue] = (await shown(ordinary("cmyk.jp2"))).middle;
    expect([red > 200, green < 60, blue < 60]).toEqual([true, true, true]);
  });

  test.each(["jpeg2000", "htj2k"])("quality in %s goes by the range that deep samples use", async (format) => {
    const [plane] = (await decodePlanes(ordinary("narrow-range.j2k"))).planes;
    const errorOf = async (picture, { data }) => {
      const again = await decode((await encode(picture, { format })).bytes, { raw: true });
      return Math.sqrt(data.reduce((sum, value, at) => sum + (again.data[at] - 32768 - value) ** 2, 0) / data.length);
    };
    const padded = { ...plane, data: plane.data.map((value, at) => (at < 2000 ? -32768 : value)) };
    expect(await errorOf(ordinary("narrow-range.j2k"), plane)).toBeLessThan(40);
    for (const one of [plane, padded]) expect(await errorOf({ planes: [one] }, one)).toBeLessThan(40);
  });
});

test("a deep picture that cannot be held goes by its nominal range, with a warning", async () => {
  const file = (await encode(synthetic(1000, 4000, 1, { depth: 16 }), { format: "pnm" })).bytes;
  const { warnings } = await encode(file, { format: "htj2k", limits: { memoryBytes: 16e6 } });
  expect(warnings).toEqual([expect.stringMatching(/depth can hold/)]);
});

test("CMYK keeps its alpha, and its inks as planes", async () => {
  const file = await inSpace(12, { planes: planesOf([0, 255, 255, 0, 77]) });
  expect(pixelAt(await decode(file, { raw: true }), 3, 3)).toEqual([255, 0, 0, 77]);
  expect(pixelAt(await decode(file), 3, 3)[3]).toBe(77);
  expect((await decodePlanes(file)).planes).toHaveLength(5);
});

test.runIf(hasTools("opj_decompress"))("CIELab gives OpenJPEG's colours", async () => {
  const file = await inSpace(
    14,
    drawn(64, 64, 3, (x, y, channel) => [40 + 3 * x, 100 + y, 70 + ((x * y) % 60)][channel]),
  );
  const theirs = await expand("opj_decompress", file);
  expect(
    maxError(
      (await decode(file)).data,
      theirs.data.map((sample) => Math.round(sample / 257)),
    ),
  ).toBeLessThan(5);
});

test("ROMM's middle grey is lighter in sRGB", async () =>
  expectNear(
    pixelAt(await decode(await inSpace(21, { planes: planesOf([128, 128, 128]) })), 0, 0),
    [146, 146, 146],
    1,
  ));

test("probe tells of sign, levels and tiles", async () => {
  const planes = [{ width: 64, height: 64, depth: 12, signed: true, data: new Int32Array(4096) }];
  const { bytes } = await encode({ planes }, { tile: 32, levels: 2 });
  expect(await probe(bytes)).toMatchObject({ signed: true, levels: 2, tile: { width: 32, height: 32 } });
});
