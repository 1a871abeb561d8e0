// The contourlet codec: its format, its rates, its memory and its answer to damage.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { decode, encode, thumbnail } from "../../dist/index.js";
import { edited, failure, takeApart } from "../bwv/files.js";
import { readShared } from "../support/files.js";
import { backends, countDispatches, hasShared } from "../support/needs.js";
import { drawn, fromPnm, maxError, psnr, random, synthetic } from "../support/pictures.js";
import { decodeAsSpecified } from "./specified.js";

const BACKENDS = await backends();
const write = async (image, options) =>
  (await encode(image, { format: "contourlet", backend: "simd", ...options })).bytes;
const depthsOf = (bytes) => [...takeApart(bytes).chunks[0].payload.subarray(6)];

describe("the format", () => {
  test.each([
    [70, 45, 0, {}],
    [70, 45, 2, { quality: 100, directions: [0, 2, 0, 3] }],
    [40, 70, 0, { quality: 100, directions: [3, 0, 1, 5], pyramid: "burt", ladder: "pkva8" }],
    [1601, 3, 0, { quality: 40, directions: [4, 2], pyramid: "5-3", ladder: "pkva6" }],
    [2, 1601, 1, { directions: [0, 0] }],
  ])("is what docs/bwv.md says: %i x %i, halved %i times, %j", async (width, height, z, options) => {
    const bytes = await write(synthetic(width, height, 1), options);
    expect(maxError(decodeAsSpecified(bytes, z), (await decode(bytes, { scale: 2 ** -z })).data)).toBe(0);
  });

  test.each([
    [1, "07c1d4821b70cf21fb3ba9553ba07fb443e9e64908926bc9cc3a91c884b5370b"],
    [0.25, "35aa5c217798325a40fc3db7d4f5406bbca383e6b563765bf98b7c51c2c92414"],
  ])("keeps a stored file's pixels at scale %f on every engine", async (scale, hash) => {
    const bytes = readFileSync(new URL("../fixtures/contourlet-mixed.bwv", import.meta.url));
    for (const backend of BACKENDS) {
      const { data } = await decode(bytes, { scale, backend });
      expect(createHash("sha256").update(data).digest("hex")).toBe(hash);
    }
  });
});

test.each([
  [1, 1, 4],
  [50, 1, 2],
  [93, 67, 1],
])(
  "%i x %i with %i channels goes through every back end",
  async (width, height, channels) => {
    const image = synthetic(width, height, channels);
    const expected = await write(image);
    const { data } = await decode(expected);
    expect(psnr(image.data, data)).toBeGreaterThan(30);
    for (const backend of BACKENDS) {
      const written = await countDispatches(() => encode(image, { format: "contourlet", backend }));
      const read = await countDispatches(() => decode(expected, { backend }));
      for (const { result, dispatches } of [written, read])
        expect([result.backend, dispatches > 0]).toEqual([backend, backend === "webgpu"]);
      expect(maxError(read.result.data, data)).toBe(0);
      expect(Math.abs(written.result.bytes.length / expected.length - 1)).toBeLessThan(0.01);
    }
  },
  30000,
);

test("quality raises the size and the PSNR, even of black and white noise", async () => {
  const next = random(5);
  for (const image of [synthetic(96, 80), drawn(48, 48, 1, () => 255 * Math.round(next()))]) {
    let last = { size: 0, dB: 0 };
    for (const quality of [1, 30, 85, 100]) {
      const bytes = await write(image, { quality });
      const now = { size: bytes.length, dB: psnr(image.data, (await decode(bytes)).data) };
      expect([now.size > last.size, now.dB > last.dB]).toEqual([true, true]);
      last = now;
    }
    expect(last.dB).toBeGreaterThan(45);
  }
});

test.each([4, 9])("effort %i holds targetBytes, and says when it cannot", async (effort) => {
  const image = synthetic(120, 90);
  for (const targetBytes of [300, 2500]) {
    const { length } = await write(image, { targetBytes, effort });
    expect([length <= targetBytes, length > 0.9 * targetBytes]).toEqual([true, true]);
  }
  const { code, message } = await failure(write(image, { targetBytes: 40, effort }));
  expect(code).toBe("invalid-option");
  const smallest = Number(/has (\d+) bytes/.exec(message)[1]);
  expect((await write(image, { targetBytes: smallest, effort })).length).toBeLessThanOrEqual(smallest);
});

test("a busy border does not ring on the opposite one", async () => {
  const busy = (x, y) => (x < 100 ? 128 + 100 * Math.sin(1.7 * x + 0.9 * y) : 200);
  for (const turned of [false, true]) {
    const image = drawn(256, 256, 1, (x, y) => (turned ? busy(y, x) : busy(x, y)));
    const { data } = await decode(await write(image, { quality: 30 }));
    const border = data.filter((_, at) => (turned ? at >> 8 : at & 255) >= 252);
    expect(Math.max(...border.map((sample) => Math.abs(sample - 200)))).toBeLessThan(6);
  }
});

test("each scale of a tiled picture is the picture, smaller", async () => {
  const shade = (x, y, channel) => 128 + 90 * Math.sin(x / 400 + channel) * Math.cos(y / 300);
  const bytes = await write(drawn(1700, 70, 3, shade), { quality: 94 });
  for (const factor of [1, 2, 8, 32]) {
    const { width, height, data } = await decode(bytes, { scale: 1 / factor });
    expect([width, height]).toEqual([Math.ceil(1700 / factor), Math.ceil(70 / factor)]);
    const expected = drawn(width, height, 3, (x, y, channel) => shade(x * factor, y * factor, channel));
    expect(psnr(expected.data, data)).toBeGreaterThan(34);
  }
});

describe("memory", () => {
  test("stays within what is stated", async () => {
    const next = random(1);
    const image = drawn(1600, 60, 3, () => 256 * next());
    const bytes = await write(image);
    for (const job of [
      (limits) => write(image, { limits, quality: 100 }),
      (limits) => write(image, { limits, bpp: 4, effort: 5 }),
      (limits) => write(synthetic(3, 3), { limits, directions: [5, 1, 5], ladder: "pkva6" }),
      (limits) => decode(bytes, { limits }),
      (limits) => decode(bytes, { limits, scale: 1 / 32 }),
    ]) {
      const stated = Number(/needs (\d+) bytes/.exec((await failure(job({ memoryBytes: 60_000 }))).message)[1]);
      expect(await failure(job({ memoryBytes: stated }))).toBeUndefined();
    }
  }, 30000);

  test("of a 12-megapixel thumbnail fits a Worker's budget at any size", async () => {
    const flat = { width: 4048, height: 3036, channels: 3, depth: 8, data: new Uint8Array(3 * 4048 * 3036) };
    const limits = { memoryBytes: 80 * 2 ** 20 };
    const bytes = await write(flat);
    for (const width of [320, 2000]) expect(await thumbnail(bytes, { width, limits })).toMatchObject({ width });
  }, 30000);
});

describe("damage behind sound checksums", () => {
  test("gives pixels or corrupt-input, alike on both engines", async () => {
    const file = await write(synthetic(37, 29, 1), { directions: [0, 2, 3] });
    const next = random(9);
    const outcomes = new Set();
    for (let round = 0; round < 200; round++) {
      const bytes = edited(file, ({ chunks }) => {
        const { payload } = chunks[Number(round % 4 > 0)];
        payload[Math.floor(next() ** 2 * payload.length)] = 256 * next() ** 3;
      });
      const outcome = (backend) =>
        decode(bytes, { backend, scale: round % 2 ? 1 : 0.5 }).then(
          ({ data }) => Buffer.from(data).toString("hex"),
          ({ code }) => code,
        );
      const found = await outcome("simd");
      expect(await outcome("reference")).toBe(found);
      outcomes.add(found.length > 100 ? "pixels" : found);
    }
    expect(outcomes).toEqual(new Set(["pixels", "corrupt-input"]));
  }, 30000);

  test("cannot buy minutes of padding with a thin picture", async () => {
    const thin = edited(await write(synthetic(9, 9, 1)), ({ header, chunks }) => {
      header.set([0, 0, 16, 0, 1, 0, 0, 0], 9);
      chunks[0].payload = Uint8Array.of(128, 16, 0, 0, 0, 8, 5, 0, 0, 0, 0, 0, 0, 0);
    });
    expect(await failure(decode(thin))).toMatchObject({ code: "too-large", message: expect.stringMatching(/padded/) });
  });
});

describe.runIf(hasShared())("on the corpus", () => {
  const barbara = () => fromPnm(readShared("corpus/classic/barbara.pgm"));

  test("Barbara at 0.25 bpp has 29.5 dB", async () => {
    const bytes = await write(barbara(), { bpp: 0.25, directions: [0, 0, 0, 0, 4] });
    expect(bytes.length).toBeLessThanOrEqual(8192);
    expect(psnr(barbara().data, (await decode(bytes)).data)).toBeGreaterThan(29.5);
  });

  test("high effort takes directions for her stripes at a low rate, and wavelets at a high one", async () => {
    expect(depthsOf(await write(barbara(), { bpp: 0.25, effort: 7 }))).toEqual([0, 0, 0, 0, 4]);
    expect(depthsOf(await write(barbara(), { quality: 90, effort: 7 }))).toEqual([0, 0, 0, 0, 0]);
  });
});
