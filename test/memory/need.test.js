// Every codec's stated need, against what it takes when it is allowed no more than that.

import { describe, expect, test, vi } from "vitest";
import { OUTPUT_FORMATS } from "../../dist/codecs/index.js";
import { Job } from "../../dist/core/job.js";
import { reserveStep } from "../../dist/core/node.js";
import { compare, decode, decodeFrames, encode, MemoryBudget, probe, thumbnail } from "../../dist/index.js";
import { foreignBytes } from "../../dist/memory/foreign.js";
import { listShared, readShared } from "../support/files.js";
import { freshHeaps, liveJavaScriptBytes, MIB, measuredBytes, statedBytes } from "../support/memory.js";
import { hasShared } from "../support/needs.js";
import { chunked, drawn, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

/** What compiled code, the job's own objects and the last page of a heap come to. */
const NOISE_BYTES = 0.75 * MIB;

async function expectTruthful(run) {
  const stated = await statedBytes(run);
  const measured = await measuredBytes(run, stated);
  expect(measured).toBeLessThanOrEqual(stated + NOISE_BYTES);
  // A need that is far too high refuses jobs that would fit.
  expect(stated).toBeLessThanOrEqual(5 * measured + 4 * MIB);
}

describe.each([3, 4])("with %i channels, the stated need holds", (channels) => {
  const image = synthetic(1000, 750, channels);

  test.each(OUTPUT_FORMATS)("for writing and reading %s", async (format) => {
    const options = { format, effort: 1 };
    let file;
    await expectTruthful(async (common) => {
      file = (await encode(image, { ...options, ...common })).bytes;
    });
    await expectTruthful((common) => thumbnail(chunked(file, 16384), { width: 100, ...common }));
  });

  test("for turning, effects and comparing", async () => {
    await expectTruthful((common) => thumbnail(image, { rotate: 90, blur: 20, gamma: 2, format: "pnm", ...common }));
    await expectTruthful((common) => compare(image, image, common));
  });
});

test.each(["jpeg", "webp", "htj2k", "gif"])("the stated need holds for a score in %s", (format) =>
  expectTruthful((common) => encode(synthetic(500, 400, 4), { format, targetScore: 70, ...common })),
);

describe.each(["jpeg2000", "htj2k"])("with thousands of tiles, the stated need of %s holds", (format) => {
  test.each([{}, { lossless: true }])("for writing with %o", (options) =>
    expectTruthful((common) => encode(synthetic(384, 256), { format, tile: 16, ...options, ...common })),
  );
});

test("the stated need holds for reading a JPEG 2000 of 65,025 tiles", async () => {
  // One empty tile, and then a picture of 255 x 255 like it.
  const grey = drawn(16, 16, 1, () => 128);
  const one = Buffer.from((await encode(grey, { format: "jpeg2000", levels: 0, container: false })).bytes);
  const start = one.indexOf("ff90", 0, "hex");
  for (const at of [8, 12]) one.writeUInt32BE(255 * 16, at);
  const tiles = Array.from({ length: 255 * 255 }, (_, index) => {
    const tile = Buffer.from(one.subarray(start, -2));
    tile.writeUInt16BE(index, 4);
    return tile;
  });
  const file = Buffer.concat([one.subarray(0, start), ...tiles, one.subarray(-2)]);
  await expectTruthful((common) => decode(file, { region: [0, 0, 4080, 64], ...common }));
});

test.runIf(hasShared()).each(["table-profile.jpg", "rich-black.jpg", "cicp-pq.png"])(
  "the stated need holds for the colours of %s",
  (name) => expectTruthful((common) => decode(readShared(`ordinary/${name}`), common)),
);

test("the stated need holds for lossless WebP", () =>
  expectTruthful((common) => encode(synthetic(800, 600), { format: "webp", lossless: true, ...common })));

test.runIf(hasShared()).each(listShared("corpus/animation", /(mixed-disposal.gif|iss634.webp|red-blue.apng)$/))(
  "the stated need holds for the frames of %s",
  (path) =>
    expectTruthful(async (common) => {
      for await (const _ of decodeFrames(chunked(readShared(path), 4096), common));
    }),
);

test("WebP jobs at once share one heap", async () => {
  freshHeaps();
  const [budget, image] = [new MemoryBudget(20 * MIB), synthetic(320, 240)];
  const before = process.memoryUsage().external;
  await Promise.all(Array.from({ length: 10 }, () => encode(image, { format: "webp", budget, threads: 1 })));
  expect(foreignBytes()).toBe(16 * MIB);
  expect(process.memoryUsage().external - before).toBeLessThan(32 * MIB);
});

test("a large transparent WebP is refused with its true need, and advice that works", async () => {
  const image = drawn(2400, 1600, 4, (x) => x);
  const error = await encode(image, { format: "webp", budget: new MemoryBudget(80 * MIB) }).catch((error) => error);
  expect(error).toMatchObject(failure("too-large", /Ask for a smaller result or another format/));
  expect(Number(/needs (\d+) bytes/.exec(error.message)[1])).toBeGreaterThan(166 * MIB);
  const fallback = await thumbnail(image, { accept: ["webp"], effort: 0, budget: new MemoryBudget(80 * MIB) });
  expect(fallback.format).toBe("png");
});

test("an outside codec that passes its estimate stops at the limit, and the next job is sound", async () => {
  const noise = drawn(1200, 900, 3, (x, y, channel) => Math.imul(x * 3 + channel + 1, y * y + 7919) >>> 5);
  const run = (common) => encode(noise, { format: "webp", quality: 100, ...common });
  freshHeaps();
  await expect(run({ limits: { memoryBytes: 26 * MIB }, threads: 1 })).rejects.toMatchObject(
    failure("too-large", /needs about/),
  );
  expect(foreignBytes()).toBe(0);
  expect((await decode((await run({})).bytes)).width).toBe(1200);
});

test.runIf(hasShared())("24 PNGs with 8 MB of metadata each stay within a budget", async () => {
  const [file, budget] = [
    readShared("ordinary/large-metadata.png"),
    new MemoryBudget(40 * MIB, { maxWaitMs: 100_000 }),
  ];
  const before = liveJavaScriptBytes();
  let most = 0;
  const look = () => {
    let hasLooked = false;
    return () => {
      if (!hasLooked) most = Math.max(most, liveJavaScriptBytes() - before);
      hasLooked = true;
    };
  };
  const options = { width: 16, budget, threads: 1 };
  await Promise.all(
    Array.from({ length: 24 }, () => thumbnail(chunked(file, 4096), { ...options, onProgress: look() })),
  );
  expect([most > 4 * MIB, most < 40 * MIB]).toEqual([true, true]);
});

test.each([
  ["q", "corrupt-input"],
  ["x", "too-large"],
])("probe of a streamed .bwv does not hold a huge chunk of type %s", async (type, code) => {
  const { bytes } = await encode(synthetic(8, 8), { format: "vq" });
  const before = liveJavaScriptBytes();
  let most = 0;
  async function* source() {
    // The header, and a chunk that says that it has 2^27 bytes.
    yield Uint8Array.of(...bytes.subarray(0, 21), type.charCodeAt(0), 0x80, 0x80, 0x80, 0x40);
    for (let count = 0; count < 256; count++) yield new Uint8Array(65536);
    most = liveJavaScriptBytes() - before;
  }
  await expect(probe(source(), { budget: new MemoryBudget(2 * MIB) })).rejects.toMatchObject(failure(code));
  expect(most).toBeLessThan(2 * MIB);
});

test.each([
  [100 * MIB, true],
  [10 * MIB, false],
])("with %i bytes, auto stays on the GPU only if that fits", async (memoryBytes, staysThere) => {
  const job = new Job({ limits: { memoryBytes } });
  vi.spyOn(job, "gpuFor").mockResolvedValue({});
  const cost = { kernel: "any", simdMs: 1000, transferBytes: 0 };
  expect(await reserveStep(job, cost, (onGpu) => ({ held: onGpu ? 50 * MIB : MIB }))).toBe(staysThere);
  await job[Symbol.asyncDispose]();
});

describe("time", () => {
  test("refuses a large PNG at the highest effort, within a Worker's limit", () =>
    expect(
      thumbnail(image, { width: 3600, fit: "contain", format: "png", effort: 9, limits: { cpuMs: 20_000 } }),
    ).rejects.toMatchObject(failure("too-large", /Lower effort/)));

  const image = synthetic(640, 480);

  test.each(OUTPUT_FORMATS)("is stated for writing and reading %s, before any work", async (format) => {
    const options = { limits: { cpuMs: 1 }, onProgress: () => expect.unreachable() };
    const refusal = failure("too-large", /ms of CPU time/);
    await expect(encode(image, { format, ...options })).rejects.toMatchObject(refusal);
    await expect(decode((await encode(image, { format, effort: 0 })).bytes, options)).rejects.toMatchObject(refusal);
  });

  test.runIf(hasShared())("is not spent on millions of tiny rows", () =>
    expect(thumbnail(readShared("ordinary/1x5000000.png"))).rejects.toMatchObject(failure("too-large", /limits.rows/)),
  );
});
