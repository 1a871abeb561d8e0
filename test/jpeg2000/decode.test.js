import { describe, expect, test } from "vitest";
import { decode, decodePlanes, encode, probe } from "../../dist/index.js";
import { listShared, readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, maxError, random, synthetic } from "../support/pictures.js";
import { codestreamOf, compress, expand, fromPgx, openJpegPlanes } from "./support.js";

const conformance = (name) => readShared(`corpus/jpeg2000/conformance/${name}`);
const FILES = listShared("corpus/jpeg2000", /\.(j2k|j2c|jp2|jph)$/);
/** OpenJPEG's peak error against the reference images, where it is not 0. */
const PEER_ERRORS = { p0_06: 367, p1_06: 1 };
/** Files on the 9/7 path that have no reference image, and so may round differently from OpenJPEG. */
const IRREVERSIBLE = /p0_04|p0_05|p1_0[2-5]|97/;

function crop({ width, channels = 1, data }, { x, y, width: across, height: down }) {
  const rows = Array.from({ length: down }, (_, row) => ((y + row) * width + x) * channels);
  return rows.flatMap((start) => [...data.subarray(start, start + across * channels)]);
}

describe.runIf(hasShared() && hasTools("opj_decompress"))("the corpus", () => {
  // OpenJPEG turns the subsampled sYCC of file3 into RGB even from a bare codestream; it is tested as pixels below.
  test.each(FILES.filter((path) => !path.includes("file3")))("%s", async (path) => {
    const bytes = readShared(path);
    const [, profile, number] = /(?:p|ds)(\d)_(?:h._)?(\d\d)/.exec(path) ?? [];
    const references = listShared("corpus/jpeg2000/reference", new RegExp(`c1p${profile}_${number}_`));
    const expected =
      references.length > 0
        ? references.map((file) => fromPgx(readShared(file)))
        : await openJpegPlanes(codestreamOf(bytes));
    const tolerance = PEER_ERRORS[`p${profile}_${number}`] ?? (IRREVERSIBLE.test(path) ? 1 : 0);
    for (const backend of bytes.length < 50_000 ? ["simd", "reference"] : ["simd"]) {
      const { planes, warnings } = await decodePlanes(bytes, { backend });
      expect(warnings).toEqual([]);
      expected.forEach(({ data, ...facts }, index) => {
        expect(planes[index]).toMatchObject(facts);
        expect(maxError(planes[index].data, data)).toBeLessThanOrEqual(tolerance);
      });
    }
  });

  test.each([
    ["file2.jp2", "sYCC in reverse order", 1],
    ["file3.jp2", "sYCC 4:2:0", 1],
    ["file9.jp2", "a palette", 0],
  ])("%s has %s", async (name, _, tolerance) => {
    const [ours, theirs] = [await decode(conformance(name)), await expand("opj_decompress", conformance(name))];
    expect(maxError(ours.data, theirs.data)).toBeLessThanOrEqual(tolerance);
  });

  test("a profile is handed on", async () => {
    const { metadata } = await decode(conformance("file8.jp2"), { raw: true, scale: 1 / 8 });
    expect(Buffer.from(metadata.icc).toString("latin1", 16, 20)).toBe("GRAY");
  });

  test("signed samples stay signed as planes, and move up as pixels", async () => {
    const bytes = readShared("ordinary/signed-16-bit.j2k");
    const [expected] = await openJpegPlanes(bytes);
    expect((await decodePlanes(bytes)).planes[0]).toMatchObject(expected);
    expect(
      maxError(
        (await decode(bytes, { raw: true })).data,
        expected.data.map((sample) => sample + 32768),
      ),
    ).toBe(0);
  });

  test.each([
    ["p0_01.j2k", 3],
    ["p0_03.j2k", 1],
    ["p0_10.j2k", 2],
    ["p1_01.j2k", 2],
    ["p1_05.j2k", 3],
    ["p1_04.j2k", 2],
  ])("%s shrinks by %i levels as in OpenJPEG", async (name, levels) => {
    const { planes } = await decodePlanes(conformance(name), { scale: 0.5 ** levels });
    const expected = await openJpegPlanes(conformance(name), "-r", `${levels}`);
    for (const [index, { data }] of expected.entries())
      expect(maxError(planes[index].data, data)).toBeLessThanOrEqual(IRREVERSIBLE.test(name) ? 1 : 0);
  });

  test.each(["p0_02.j2k", "p0_03.j2k", "p0_06.j2k", "p0_10.j2k", "p1_01.j2k", "p1_06.j2k", "p1_07.j2k"])(
    "regions of %s are parts of the whole",
    async (name) => {
      const whole = await decode(conformance(name), { raw: true });
      const { width, height } = whole;
      for (const region of [
        { x: 0, y: 0, width: 1, height: 1 },
        { x: width - 1, y: height - 1, width: 1, height: 1 },
        { x: (width >> 1) - 1, y: (height >> 1) - 3, width: width >> 2, height: height >> 1 },
      ])
        expect([...(await decode(conformance(name), { raw: true, region })).data]).toEqual(crop(whole, region));
    },
  );

  test("the HT goldens give their samples", async () => {
    const { blocks } = JSON.parse(Buffer.from(readShared("golden/htj2k/blocks.json")));
    for (const { file, samples, bitDepth } of blocks) {
      for (const backend of ["simd", "reference"]) {
        const { planes } = await decodePlanes(readShared(`golden/htj2k/${file}`), { backend });
        expect([...planes[0].data].map((sample) => sample - 2 ** (bitDepth - 1))).toEqual(samples);
      }
    }
  });

  test("probe names the format and the container", async () => {
    expect(await probe(conformance("file9.jp2"))).toMatchObject({
      format: "jpeg2000",
      mime: "image/jp2",
      channels: 3,
      depth: 8,
    });
    expect(await probe(conformance("p0_01.j2k"))).toMatchObject({ mime: "image/j2c", width: 128, height: 128 });
    expect(await probe(readShared("corpus/jpeg2000/ht/source-53.j2c"))).toMatchObject({
      format: "htj2k",
      mime: "image/jphc",
    });
  });
});

describe.runIf(hasTools("opj_compress"))("OpenJPEG's lossless files", () => {
  const image = synthetic(97, 75);
  test.each([
    ...["LRCP", "RLCP", "RPCL", "PCRL", "CPRL"].map(
      (order) => `-p ${order} -c [32,32],[16,16] -n 3 -r 20,5,1 -t 50,41 -d 3,5 -T 1,2`,
    ),
    ...[1, 2, 4, 8, 16, 32, 63].map((style) => `-M ${style} -r 10,3,1`),
    "-SOP -EPH -TP R -t 40,40 -n 3",
    "-b 4,1024",
    "-b 1024,4",
    "-n 1",
  ])("%s", async (flags) => {
    const { data } = await decode(await compress("opj_compress", image, flags.split(" ")));
    expect(maxError(data, image.data)).toBe(0);
  });
});

describe.runIf(hasTools("opj_compress", "opj_decompress"))("a wrong segmentation symbol", () => {
  test("is passed over where OpenJPEG's rate control cut it short", async () => {
    const bytes = await compress("opj_compress", synthetic(64, 64, 1, { seed: 280 }), "-M 32 -r 4 -b 4,4".split(" "));
    expect(maxError((await decode(bytes)).data, (await openJpegPlanes(bytes))[0].data)).toBe(0);
  });

  test("is damage anywhere else", async () => {
    const bytes = await compress("opj_compress", synthetic(64, 64, 1), "-M 32 -r 4 -n 1".split(" "));
    bytes[bytes.length - 500] ^= 16;
    await expect(decode(bytes)).rejects.toMatchObject({
      code: "corrupt-input",
      message: expect.stringContaining("code-block"),
    });
  });
});

test.each([
  [12, "CMYK"],
  [20, "e-sRGB"],
])("colour space %i is refused as %s, except as planes", async (space, name) => {
  const file = Buffer.from((await encode(synthetic(8, 8), { format: "jpeg2000" })).bytes);
  file.writeUInt32BE(space, file.indexOf("colr") + 7);
  await expect(decode(file)).rejects.toMatchObject({
    code: "unsupported-format",
    message: expect.stringContaining(name),
  });
  expect((await decodePlanes(file)).planes).toHaveLength(3);
});

test.runIf(hasTools("ojph_compress")).each(["{4,1024}", "{1024,4}", "{32,16}"])(
  "OpenJPH's blocks of %s",
  async (size) => {
    const image = size === "{4,1024}" ? synthetic(9, 1100, 1, { depth: 16 }) : synthetic(1100, 21, 1, { depth: 16 });
    const bytes = await compress("ojph_compress", image, [
      "-reversible",
      "true",
      "-num_decomps",
      "0",
      "-block_size",
      size,
    ]);
    for (const backend of ["simd", "reference"])
      expect(maxError((await decode(bytes, { raw: true, backend })).data, image.data)).toBe(0);
  },
);

describe.each(["jpeg2000", "htj2k"])("%s", (format) => {
  const image = synthetic(300, 290);

  test("a stream in small chunks gives the same pixels", async () => {
    const { bytes } = await encode(synthetic(40, 30), { format, lossless: true });
    for (const size of [1, 7, 500]) expect((await decode(chunked(bytes, size))).data).toEqual(synthetic(40, 30).data);
  });

  test.each([{ lossless: true }, { quality: 90 }, { quality: 90, tile: 101 }])(
    "a scaled region of %o is part of the whole",
    async (options) => {
      const { bytes } = await encode(image, { format, ...options });
      for (const scale of [1, 1 / 2, 1 / 4]) {
        const region = { x: 132, y: 124, width: 100, height: 140 };
        const scaled = Object.fromEntries(Object.entries(region).map(([name, value]) => [name, value * scale]));
        expect(
          maxError((await decode(bytes, { scale, region })).data, crop(await decode(bytes, { scale }), scaled)),
        ).toBe(0);
      }
    },
  );
});

test.each([
  ["only HL", (x) => x],
  ["only LH", (_, y) => y],
  ["only HH", (x, y) => x + y],
  ["no detail", () => 0],
])("rows of code-blocks with %s come back exactly after busy ones", async (_, phase) => {
  const busy = synthetic(41, 100, 1).data;
  const image = drawn(41, 400, 1, (x, y) => busy[41 * y + x] ?? 100 + 40 * (phase(x, y) & 1));
  for (const tile of [undefined, 39]) {
    const { bytes } = await encode(image, { format: "htj2k", lossless: true, tile });
    for (const backend of ["simd", "reference"])
      expect(maxError((await decode(bytes, { backend })).data, image.data)).toBe(0);
  }
});

test("a scale or region never touches the code-blocks that it does not need", async () => {
  const { bytes } = await encode(synthetic(300, 290, 1), { format: "htj2k", lossless: true });
  // The last block is the bottom right one of the finest level. This gives it an impossible suffix length.
  const damaged = bytes.slice().fill(0xfe, -4, -2).fill(0xff, -3, -2);
  await expect(decode(damaged)).rejects.toMatchObject({
    code: "corrupt-input",
    message: expect.stringContaining("code-block"),
  });
  for (const options of [{ scale: 1 / 2 }, { region: [0, 0, 200, 290] }])
    expect(maxError((await decode(damaged, options)).data, (await decode(bytes, options)).data)).toBe(0);
});

// SIMD has one loop for magnitudes of up to 9 bits with their sign, and another for more.
test.runIf(hasTools("ojph_compress")).each([1, 2, 7, 8, 9, 10, 11, 15])(
  "OpenJPH's HT blocks of %i-bit noise, dense and sparse, are exact",
  async (bits) => {
    const next = random(bits);
    const noise = (_, y) => 2 ** 15 + (next() < y / 32 ? Math.round((next() - 0.5) * 2 ** bits) : 0);
    const image = drawn(61, 48, 1, noise, 16);
    const bytes = await compress("ojph_compress", image, ["-reversible", "true", "-num_decomps", "0"]);
    for (const backend of ["simd", "reference"])
      expect(maxError((await decodePlanes(bytes, { backend })).planes[0].data, image.data), backend).toBe(0);
  },
);

test.each([6, 7, 8, 9])("HT blocks that end at bit-plane %i are the same in SIMD", async (plane) => {
  const next = random(plane);
  const image = drawn(32, 32, 1, () => 2 ** 15 + Math.round((next() - 0.5) * 2 ** 9), 16);
  const { bytes } = await encode(image, { format: "htj2k", lossless: true, levels: 0, container: false });
  // A larger exponent in QCD moves every block's last plane up.
  bytes[Buffer.from(bytes).indexOf("ff5c", "hex") + 5] += plane << 3;
  const [simd, reference] = await Promise.all(["simd", "reference"].map((backend) => decodePlanes(bytes, { backend })));
  expect(maxError(simd.planes[0].data, image.data)).toBeGreaterThan(2 ** 13);
  expect(maxError(simd.planes[0].data, reference.planes[0].data)).toBe(0);
});
