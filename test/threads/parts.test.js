// One picture on many threads.
import { beforeEach, describe, expect, test, vi } from "vitest";
import { pool } from "../../dist/backends/threads/pool.js";
import { decode, encode, MemoryBudget } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { statedBytes } from "../support/memory.js";
import { hasShared, hasTools } from "../support/needs.js";
import { psnr, synthetic } from "../support/pictures.js";
import { counted, warm } from "../support/pool.js";
import { djpeg, failure } from "../support/tools.js";
import { movingSquare, toY4m } from "../support/video.js";
import { withCores } from "./support.js";

withCores(4);
beforeEach(warm);

const image = synthetic(1100, 803);

/** `run` gives the same on one thread, on two and on four, and helpers really do parts of it. */
async function expectSame(run, key) {
  const alone = await counted(() => run({ backend: "simd", threads: 1 }));
  expect([alone.jobs, alone.parts]).toEqual([0, 0]);
  for (const threads of [2, 4]) {
    const { result, parts } = await counted(() => run({ backend: "simd", threads }));
    expect(parts, `parts on ${threads} threads`).toBeGreaterThan(1);
    expect(Buffer.from(result[key].buffer).equals(Buffer.from(alone.result[key].buffer))).toBe(true);
    expect(result.warnings).toEqual(alone.result.warnings);
  }
  return alone.result;
}

describe("the bytes never depend on the number of threads", () => {
  test.each([
    { format: "jpeg2000" },
    { format: "jpeg2000", tile: 333, layers: 2, levels: 2, bpp: 0.5 },
    { format: "htj2k", lossless: true },
    { format: "htj2k", tile: 600 },
    { format: "jpeg2000", tile: 200, levels: 1, lossless: true },
    { format: "contourlet" },
  ])("writing and reading %j", async (options) => {
    const { bytes } = await expectSame((common) => encode(image, { ...options, ...common }), "bytes");
    await expectSame((common) => decode(bytes, common), "data");
  });

  test.each([
    { format: "fractal", effort: 0 },
    { format: "vq", effort: 1 },
  ])("writing %j", (options) => expectSame((common) => encode(image, { ...options, ...common }), "bytes"));

  test("writing and reading a clip of the 3D DCT, in two slices and two groups", async () => {
    const { header, frames } = movingSquare(1000, 540, 1);
    const clip = toY4m({
      header,
      frames: Array.from({ length: 9 }, (_, time) => frames[0].map((level) => level + time)),
    });
    const { bytes } = await expectSame((common) => encode(clip, { format: "dct3d", ...common }), "bytes");
    await expectSame((common) => encode(bytes, { format: "y4m", ...common }), "bytes");
    await expectSame(
      (common) => encode(toY4m(movingSquare(300, 200, 17)), { format: "dct3d", bpp: 0.3, ...common }),
      "bytes",
    );
  });

  test("writing VQ with its chroma on helpers of their own", async () => {
    const run = (threads) => encode(image, { format: "vq", effort: 1, backend: "simd", threads });
    pool.cores = () => 7;
    await warm();
    const lend = vi.spyOn(pool, "lend");
    const [alone, shared] = [await run(1), await run(7).finally(() => (pool.cores = () => 4))];
    expect(Buffer.from(shared.bytes).equals(alone.bytes)).toBe(true);
    expect(lend.mock.calls[0][0], "the first helpers hired").toBe(2);
    lend.mockRestore();
  });

  test
    .runIf(hasTools("djpeg"))
    .each([{ effort: 7 }, { progressive: true, subsampling: "422" }, { effort: 0, bpp: 1, subsampling: "444" }])(
    "writing a JPEG in bands with %j, which libjpeg reads",
    async (options) => {
      const large = synthetic(1603, 1101);
      const file = (await encode(large, { format: "pnm" })).bytes;
      const { bytes } = await expectSame(
        (common) => encode(common.threads === 2 ? file : large, { ...options, ...common }),
        "bytes",
      );
      expect(psnr(djpeg(bytes).data, large.data)).toBeGreaterThan(34);
    },
  );

  test("from a streamed file of 16 bits with alpha, to a region of it", async () => {
    const source = (await encode(synthetic(1030, 900, 2, { depth: 16 }), { format: "pnm" })).bytes;
    const { bytes } = await expectSame(
      (common) => encode(new Blob([source]), { format: "htj2k", lossless: true, ...common }),
      "bytes",
    );
    await expectSame((common) => decode(bytes, { raw: true, region: [101, 7, 900, 800], ...common }), "data");
  });

  test.runIf(hasShared()).each(["p1_03.j2k", "p0_05.j2k"])("reading %s, which is subsampled", (name) =>
    expectSame((common) => decode(readShared(`corpus/jpeg2000/conformance/${name}`), common), "data"),
  );
});

test("damage that a helper finds is the job's own error, or its warning", async () => {
  const bytes = (await encode(image, { format: "htj2k", lossless: true })).bytes.fill(255, 500_000, 520_000);
  await expect(decode(bytes)).rejects.toMatchObject(failure("corrupt-input"));
  expect(await expectSame((common) => decode(bytes, { partial: true, ...common }), "data")).toMatchObject({
    incomplete: true,
  });
});

test("helpers' memory counts against the limit and the budget, and a job does without those that do not fit", async () => {
  const run = (common) => encode(image, { format: "contourlet", backend: "simd", ...common });
  const stated = await statedBytes(run);
  expect((await counted(() => run({ limits: { memoryBytes: stated + 1e5 } }))).parts).toBe(0);
  const budget = new MemoryBudget(10 * stated);
  let most = 0;
  const onProgress = () => {
    most = Math.max(most, budget.status.reservedBytes);
  };
  expect((await counted(() => run({ budget, onProgress }))).parts).toBeGreaterThan(1);
  expect([most > 2 * stated, budget.status.reservedBytes]).toEqual([true, 0]);
});

test("a helper that dies fails its job, and the next job is sound", async () => {
  const lend = pool.lend.bind(pool);
  pool.lend = async (...wish) => {
    pool.lend = lend;
    const hands = await lend(...wish);
    setTimeout(() => hands[0].thread.stop());
    return hands;
  };
  const run = () => encode(image, { format: "fractal", backend: "simd" });
  await expect(run()).rejects.toMatchObject(failure("internal", /thread of this job ended/));
  expect((await run()).width).toBe(1100);
});
