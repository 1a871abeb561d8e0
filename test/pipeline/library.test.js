// What every call shares: options, sources, limits, cancelling, memory and fallback.
import { describe, expect, test } from "vitest";
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { findGpu } from "../../dist/backends/webgpu/device.js";
import { Job } from "../../dist/core/job.js";
import { compare, decode, decodePlanes, dispose, encode, probe, thumbnail } from "../../dist/index.js";
import { countDispatches, hasGpu } from "../support/needs.js";
import { chunked, drawn, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const image = synthetic(200, 120);
const jpeg = (await encode(image)).bytes;

test.each([
  [{ qualty: 80 }, /Did you mean quality/],
  [{ quality: 101 }, /quality must be a whole number from 1 to 100, not 101/],
  [{ quality: "80" }, /not "80"/],
  [{ quality: 80, bpp: 1 }, /exclude each other/],
  [{ format: "tiff" }, /format must be one of/],
  [{ format: "png", progressive: true }, /applies to jpeg/],
  [{ format: "jpeg", lossless: true }, /not to jpeg/],
  [{ blockSize: 4, codewords: 16 }, /applies to vq. Give format/],
  [{ w: 10, width: 20 }, /given twice/],
  [{ limits: { pixel: 1 } }, /limits must be/],
  [{ background: "no such colour" }, /CSS colour/],
  ["fast", /must be an object/],
])("options %j are refused", (options, words) =>
  expect(thumbnail(jpeg, options)).rejects.toMatchObject(failure("invalid-option", words)),
);

test.each([
  ["a path", "photo.jpg", /must be a file's bytes/],
  ["too few samples", { ...image, data: image.data.subarray(1) }, /72000 samples/],
  ["bytes for 16 bits", { ...image, depth: 16 }, /Uint16Array/],
  ["samples above the depth", { ...image, depth: 4 }, /outside the 0 to 15/],
  ["no planes", { planes: [] }, /at least one/],
])("%s as a picture is refused", (_, picture, words) =>
  expect(encode(picture)).rejects.toMatchObject(failure("invalid-option", words)),
);

test("every kind of source gives one picture, and is left as it was", async () => {
  const copy = jpeg.slice();
  const expected = await decode(jpeg);
  for (const source of [Buffer.from(jpeg), jpeg.slice().buffer, new Blob([jpeg]), chunked(jpeg, 100)])
    expect(await decode(source)).toEqual(expected);
  expect(jpeg).toEqual(copy);
});

test("ImageData and planes are taken", async () => {
  const rgba = synthetic(9, 5, 4);
  const { bytes } = await encode({ width: 9, height: 5, data: new Uint8ClampedArray(rgba.data) }, { format: "png" });
  expect(await decode((await encode(await decodePlanes(bytes), { format: "pnm" })).bytes)).toMatchObject(rgba);
});

test("probe reads only the header", async () => {
  const info = {
    format: "jpeg",
    mime: "image/jpeg",
    width: 200,
    height: 120,
    channels: 3,
    depth: 8,
    hasAlpha: false,
    frames: 1,
    orientation: 1,
    diagnostics: [],
  };
  expect(await probe(jpeg.subarray(0, 700))).toEqual(info);
});

test("compare gives the textbook figures", async () => {
  expect(await compare(jpeg, jpeg)).toEqual({ psnr: Infinity, ssim: 1, maxError: 0, diagnostics: [] });
  const { psnr, ssim, maxError } = await compare(
    drawn(30, 20, 1, () => 100),
    drawn(30, 20, 3, () => 110),
  );
  expect([psnr, maxError]).toEqual([10 * Math.log10(255 ** 2 / 100), 10]);
  expect(ssim).toBeCloseTo((2 * 100 * 110 + 2.55 ** 2) / (100 ** 2 + 110 ** 2 + 2.55 ** 2), 4);
  // Stripes of ±20 against flat grey differ only in variance.
  const stripes = await compare(
    drawn(40, 40, 1, (x) => (x % 2 ? 80 : 120)),
    drawn(40, 40, 1, () => 100),
  );
  expect(stripes.ssim).toBeCloseTo(7.65 ** 2 / (400 + 7.65 ** 2), 3);
  await expect(compare(image, synthetic(3, 3))).rejects.toMatchObject(failure("invalid-option", /200 x 120 and 3 x 3/));
});

test.each(["pixels", "inputBytes", "memoryBytes"])("limits.%s is held", async (name) => {
  for (const source of [jpeg, chunked(jpeg, 500)]) {
    await expect(decode(source, { limits: { [name]: 2000 } })).rejects.toMatchObject(
      failure("too-large", new RegExp(`limits.${name}`)),
    );
  }
});

describe("cancelling", () => {
  test("rejects with the reason and frees the job's memory", async () => {
    const controller = new AbortController();
    const reason = new Error("changed my mind");
    await expect(encode(image, { signal: controller.signal, onProgress: () => controller.abort(reason) })).rejects.toBe(
      reason,
    );
    expect(heapStatus().used).toBe(0);
  });

  test("ends a wait for a stalled stream, and cancels the stream", async () => {
    let cancelled = false;
    const stalled = new ReadableStream({
      start: (stream) => stream.enqueue(jpeg.slice(0, 900)),
      cancel: () => {
        cancelled = true;
      },
    });
    await expect(decode(stalled, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ name: "TimeoutError" });
    expect(cancelled).toBe(true);
  });
});

test("an error of the caller's own comes back as it is", async () => {
  const mine = new Error("my progress bar broke");
  const onProgress = () => {
    throw mine;
  };
  await expect(decode(jpeg, { onProgress })).rejects.toBe(mine);
});

test("a stream that fails is an io error", () =>
  expect(decode(new ReadableStream({ pull: (stream) => stream.error(new Error("disk gone")) }))).rejects.toMatchObject(
    failure("io", /disk gone/),
  ));

test("interleaved good and bad jobs do not touch each other", async () => {
  const widths = [10, 50, 90, 130];
  const alone = [];
  for (const width of widths) alone.push((await thumbnail(jpeg, { width })).bytes);
  const bad = widths.map(() => decode(chunked(jpeg.subarray(0, 2000), 64)).catch((error) => error.code));
  const together = await Promise.all(widths.map((width) => thumbnail(chunked(jpeg, 64), { width })));
  expect(together.map(({ bytes }) => bytes)).toEqual(alone);
  expect(await Promise.all(bad)).toEqual(widths.map(() => "corrupt-input"));
});

describe.runIf(await hasGpu())("the GPU", () => {
  test("runs what is asked of it, and a job with no shader says simd", async () => {
    for (const work of [
      () => encode(image, { backend: "webgpu" }),
      () => thumbnail(image, { backend: "webgpu", width: 9, format: "png" }),
    ]) {
      const { result, dispatches } = await countDispatches(work);
      expect([result.backend, dispatches > 0]).toEqual(["webgpu", true]);
    }
    expect((await encode(image, { backend: "webgpu", format: "png" })).backend).toBe("simd");
  });

  test("is not picked by auto when it is software", async () => {
    const { info } = await findGpu();
    const gpu = await new Job({}).gpuFor({ kernel: "any", simdMs: 1e6, transferBytes: 0 });
    expect(gpu === undefined).toBe(info.software);
  });

  test("when lost midway, fails a job that named it, and auto goes on in WebAssembly", async () => {
    const large = synthetic(1200, 900);
    const expected = await encode(large, { backend: "simd" });
    for (const backend of ["webgpu", "auto"]) {
      const gpu = await findGpu();
      gpu.info.software = false;
      const job = encode(large, { backend, onProgress: () => gpu.device.destroy() });
      if (backend === "webgpu") await expect(job).rejects.toMatchObject(failure("backend-unavailable", /GPU failed/));
      else
        expect(await job).toMatchObject({
          backend: "simd",
          bytes: expected.bytes,
          warnings: [expect.stringMatching(/GPU failed/)],
        });
      await dispose();
    }
    expect((await encode(image, { backend: "webgpu" })).bytes).toEqual(jpeg);
  });
});

test("Cloudflare's short names work in code", async () =>
  expect(await thumbnail(jpeg, { w: 30, h: 30, fit: "cover", g: "left", f: "webp", q: 50 })).toEqual(
    await thumbnail(jpeg, { width: 30, height: 30, fit: "cover", gravity: "left", format: "webp", quality: 50 }),
  ));

test.each(["webp", "bmp"])("lossless %s warns that it drops bits", async (format) => {
  const { warnings } = await encode(synthetic(8, 8, 3, { depth: 16 }), { format, lossless: true });
  expect(warnings).toEqual([expect.stringMatching(/keeps 8 of 16 bits/)]);
});

test.each(["png", "pnm", "bmp", "webp"])("progress in writing %s reaches its end", async (format) => {
  const reports = [];
  await encode(jpeg, { format, onProgress: (progress) => reports.push(progress) });
  expect(reports.at(-1)).toEqual({ stage: "encode", fraction: 1 });
});

test("planes at a scale that the file lacks are refused, naming the least that it has", async () => {
  await expect(decodePlanes(jpeg, { scale: 1 / 16 })).rejects.toMatchObject(
    failure("invalid-option", /from 1\/8 to 1/),
  );
});
