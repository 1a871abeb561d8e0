import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { decode, decodePlanes, encode } from "../../dist/index.js";
import { listShared, readShared } from "../support/files.js";
import { countDispatches, hasGpu, hasShared, hasTools } from "../support/needs.js";
import { drawn, maxError, psnr, random, synthetic, viaSharp } from "../support/pictures.js";
import { compress, expand, openJpegPlanes } from "./support.js";

const PEERS = { jpeg2000: "opj_decompress", htj2k: "ojph_expand" };
const hasPeers = hasTools("opj_decompress", "opj_compress", "ojph_expand", "ojph_compress");
const next = random(5);
const extremes = (width, height, channels, depth) =>
  drawn(width, height, channels, () => (next() < 0.5 ? 0 : 2 ** depth - 1), depth);

const PICTURES = {
  colour: [synthetic(201, 133)],
  "16-bit colour noise": [extremes(70, 67, 3, 16)],
  "12-bit grey in odd tiles": [synthetic(70, 90, 1, { depth: 12 }), { tile: 33 }],
  "one pixel": [synthetic(1, 1)],
  "no levels": [extremes(130, 66, 1, 8), { levels: 0 }],
  "a bare flat codestream": [drawn(80, 80, 1, () => 128), { container: false }],
};

describe.each(["jpeg2000", "htj2k"])("%s", (format) => {
  test.runIf(hasPeers).each(Object.keys(PICTURES))("%s comes back from the peer", async (name) => {
    const [image, options] = PICTURES[name];
    const { bytes } = await encode(image, { format, lossless: true, backend: "simd", ...options });
    expect(
      maxError((await encode(image, { format, lossless: true, backend: "reference", ...options })).bytes, bytes),
    ).toBe(0);
    expect(maxError((await expand(PEERS[format], bytes, image.channels)).data, image.data)).toBe(0);
    expect(maxError((await decode(bytes, { raw: true })).data, image.data)).toBe(0);

    const lossy = (await encode(image, { format, quality: 95, ...options })).bytes;
    const ours = await decode(lossy, { raw: true });
    expect(psnr(ours.data, image.data, 2 ** image.depth - 1)).toBeGreaterThan(36);
    expect(maxError((await expand(PEERS[format], lossy, image.channels)).data, ours.data)).toBeLessThanOrEqual(
      2 ** Math.max(0, image.depth - 13),
    );
  });

  test("alpha, low depths and many levels round-trip", async () => {
    for (const [image, levels] of [
      [synthetic(40, 30, 2), 2],
      [synthetic(40, 30, 4, { depth: 16 }), 32],
      [extremes(65, 65, 3, 1), 6],
    ]) {
      const { bytes } = await encode(image, { format, lossless: true, levels });
      expect(await decode(bytes, { raw: true })).toMatchObject(image);
    }
    const { bytes } = await encode(synthetic(40, 30), { format, levels: 32, quality: 95 });
    expect(psnr((await decode(bytes)).data, synthetic(40, 30).data)).toBeGreaterThan(36);
  });

  test.runIf(hasPeers).each([8, 16, 32])("%i levels are cut to what the peer reads", async (levels) => {
    const image = synthetic(70, 50);
    const { bytes, warnings } = await encode(image, { format, lossless: true, levels });
    expect(warnings).toEqual([expect.stringContaining("6 wavelet levels")]);
    expect(maxError((await expand(PEERS[format], bytes)).data, image.data)).toBe(0);
  });

  test.runIf(hasPeers)("planes keep their sizes, depths and signs", async () => {
    const plane = (width, height, depth, signed, dx, dy) => {
      const data = Int32Array.from(
        synthetic(width, height, 1, { depth }).data,
        (sample) => sample - (signed ? 2 ** (depth - 1) : 0),
      );
      return { width, height, depth, signed, dx, dy, data };
    };
    const planes = [plane(71, 45, 16, true, 1, 1), plane(24, 23, 5, false, 3, 2)];
    const { bytes } = await encode({ planes }, { format, lossless: true, tile: 32, levels: 2, container: false });
    expect((await decodePlanes(bytes)).planes).toEqual(planes);
    expect((await openJpegPlanes(bytes)).map(({ data }) => data)).toEqual(planes.map(({ data }) => data));
    const misfit = [planes[0], plane(30, 23, 5, false, 3, 2)];
    await expect(encode({ planes: misfit }, { format })).rejects.toMatchObject({ code: "invalid-option" });
  });

  test("targetBytes is a close ceiling on the whole file", async () => {
    for (const options of [{}, { tile: 64 }, { layers: 4 }]) {
      for (const targetBytes of [1500, 4001, 20000]) {
        const { bytes } = await encode(synthetic(201, 133), { format, targetBytes, ...options });
        expect(bytes.length).toBeLessThanOrEqual(targetBytes);
        expect(bytes.length).toBeGreaterThan(0.97 * targetBytes);
      }
    }
    await expect(encode(synthetic(64, 64), { format, targetBytes: 100 })).rejects.toMatchObject({
      code: "invalid-option",
      message: expect.stringContaining("smallest"),
    });
  });

  test.runIf(hasShared())("metadata and the profile are kept", async () => {
    const source = readShared("corpus/camera/display-p3.jpg");
    const { metadata } = await decode(source, { raw: true });
    const { bytes } = await encode(source, { format, colorSpace: "source", autoOrient: false, metadata: "keep" });
    expect((await decode(bytes, { raw: true })).metadata).toMatchObject({
      icc: metadata.icc,
      exif: expect.any(Uint8Array),
    });
  });

  test("the GPU writes the same zoom layout", async ({ skip }) => {
    if (!(await hasGpu())) skip();
    const options = { format, lossless: true, layout: "zoom", tile: 80, codeBlock: 32, levels: 1 };
    const write = (backend) => encode(synthetic(90, 70), { ...options, backend });
    expect(await write("webgpu")).toMatchObject({ backend: "webgpu", bytes: (await write("simd")).bytes });
  });

  test("webgpu dispatches in both directions", async ({ skip }) => {
    skip(!(await hasGpu()));
    const written = await countDispatches(() =>
      encode(synthetic(20, 20), { format, lossless: true, levels: 1, backend: "webgpu" }),
    );
    const read = await countDispatches(() => decode(written.result.bytes, { backend: "webgpu" }));
    expect([written.dispatches, read.dispatches]).toEqual([format === "htj2k" ? 7 : 6, format === "htj2k" ? 7 : 3]);
    expect([written.result.backend, read.result.backend]).toEqual(["webgpu", "webgpu"]);
  });

  test("a stored file still opens", async () => {
    const { data } = await decode(
      readFileSync(new URL(`../fixtures/waves.${format === "htj2k" ? "jph" : "jp2"}`, import.meta.url)),
    );
    expect(createHash("sha256").update(data).digest("hex")).toBe(
      "7aa7948fc7997f20a10202885b02c772856097334c7b59f2830894227fea7994",
    );
  });
});

test.runIf(hasPeers)("each layer adds detail, and the last of a lossless file is exact", async () => {
  const image = synthetic(150, 100, 1);
  const { bytes } = await encode(image, { format: "jpeg2000", lossless: true, layers: 4 });
  const qualities = [];
  for (const layers of ["1", "2", "3", "4"])
    qualities.push(psnr((await openJpegPlanes(bytes, "-l", layers))[0].data, image.data));
  expect(qualities.map((quality, index) => quality > (qualities[index - 1] ?? 30) + 1)).toEqual([
    true,
    true,
    true,
    true,
  ]);
  expect(qualities[3]).toBe(Number.POSITIVE_INFINITY);
});

test.runIf(hasPeers)("a size is as well spent as by OpenJPEG where HT blocks foretell it badly", async () => {
  const image = drawn(350, 250, 3, (x, y, channel) => 128 + 100 * Math.sin(x / 90 + channel) * Math.cos(y / 70));
  const theirs = await compress("opj_compress", image, ["-I", "-n", "1", "-r", "24"]);
  const options = { format: "jpeg2000", levels: 0, container: false, targetBytes: theirs.length };
  const quality = async (bytes) => psnr((await decode(bytes)).data, image.data);
  expect(await quality((await encode(image, options)).bytes)).toBeGreaterThan((await quality(theirs)) - 0.1);
});

// bench/suites/jpeg2000-rate.js has all twelve photos.
describe.runIf(hasShared() && hasPeers).each(listShared("corpus/kodak", /(03|13)\.png$/))("%s", (path) => {
  const qualityOf = async (bytes, image) => psnr((await decode(bytes)).data, image.data);

  test.each([
    [0.25, "0.12"],
    [0.5, "0.07"],
    [1, "0.04"],
    [2, "0.02"],
  ])("at %f bpp is within 0.1 dB of the peers", async (bpp, step) => {
    const image = await viaSharp(readShared(path));
    const part1 = (await encode(image, { format: "jpeg2000", bpp })).bytes;
    expect(8 * part1.length).toBeLessThanOrEqual(bpp * image.width * image.height);
    const openJpeg = await compress("opj_compress", image, ["-I", "-r", `${24 / bpp}`]);
    expect(await qualityOf(part1, image)).toBeGreaterThan((await qualityOf(openJpeg, image)) - 0.1);
    const openJph = await compress("ojph_compress", image, ["-qstep", step]);
    const part15 = (await encode(image, { format: "htj2k", targetBytes: openJph.length })).bytes;
    expect(part15.length).toBeLessThanOrEqual(openJph.length);
    expect(await qualityOf(part15, image)).toBeGreaterThan((await qualityOf(openJph, image)) - 0.1);
  });

  test("lossless is at most 0.5% larger than the peers'", async () => {
    const image = await viaSharp(readShared(path));
    const peers = {
      jpeg2000: await compress("opj_compress", image),
      htj2k: await compress("ojph_compress", image, ["-reversible", "true"]),
    };
    for (const [format, bytes] of Object.entries(peers))
      expect((await encode(image, { format, lossless: true })).bytes.length).toBeLessThan(1.005 * bytes.length);
  });

  test.each([50, 85])("quality %i has about the error of a JPEG", async (quality) => {
    const image = await viaSharp(readShared(path));
    const [jpeg, ...ours] = await Promise.all(
      ["jpeg", "jpeg2000", "htj2k"].map(async (format) =>
        qualityOf((await encode(image, { format, quality })).bytes, image),
      ),
    );
    for (const decibels of ours) expect(Math.abs(decibels - jpeg)).toBeLessThan(3);
  });
});

describe("a lossless copy of a file", () => {
  const plane = (width, height, depth, signed, dx) => {
    const data = Int32Array.from({ length: width * height }, (_, at) => ((at * 37) % 200) - (signed ? 100 : 0));
    return { width, height, depth, signed, dx, dy: dx, data };
  };

  test.each([
    ["signed", [plane(20, 12, 16, true, 1)]],
    ["subsampled", [plane(21, 12, 8, false, 1), plane(11, 6, 8, false, 2), plane(11, 6, 8, false, 2)]],
    ["unequally deep", [plane(20, 12, 12, false, 1), plane(20, 12, 8, false, 1)]],
    ["five", Array.from({ length: 5 }, () => plane(20, 12, 8, false, 1))],
  ])("keeps %s components, or warns", async (_, planes) => {
    const { bytes } = await encode({ planes }, { lossless: true });
    const copy = await encode(bytes, { format: "htj2k", lossless: true });
    expect(await decodePlanes(copy.bytes)).toMatchObject({ planes });
    expect((await decode(copy.bytes)).data).toEqual((await decode(bytes)).data);
    expect((await encode(bytes, { format: "png", lossless: true })).warnings.join()).toMatch(/turned into pixels/);
  });

  test.each([
    ["sYCC", 3, "colr", 10, 18],
    ["premultiplied alpha", 2, "cdef", 15, 2],
  ])("warns that %s is converted", async (_, channels, box, offset, value) => {
    const file = Buffer.from((await encode(synthetic(8, 8, channels), { format: "jpeg2000" })).bytes);
    file[file.indexOf(box) + offset] = value;
    expect((await encode(file, { format: "jpeg2000", lossless: true })).warnings.join()).toMatch(/turned into pixels/);
  });
});
