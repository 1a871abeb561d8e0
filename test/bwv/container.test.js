import { beforeAll, describe, expect, test } from "vitest";
import { decode, encode, probe, thumbnail } from "../../dist/index.js";
import { backends, countDispatches } from "../support/needs.js";
import { chunked, drawn, maxError, psnr, random, synthetic } from "../support/pictures.js";
import { edited, failure, putTogether, takeApart } from "./files.js";

const BACKENDS = await backends();
const channelOf = ({ data, channels }, channel) => data.filter((_, at) => at % channels === channel);

describe.each(["vq", "fractal"])("%s in .bwv", (format) => {
  const picture = synthetic(37, 29, 4);
  const write = async (image, options) => (await encode(image, { format, backend: "simd", ...options })).bytes;
  let file;
  beforeAll(async () => {
    file = await write(picture);
  });

  test("has the layout and the checksums of the specification", async () => {
    expect([...file.subarray(0, 6)]).toEqual([0x89, 66, 87, 86, 1, format === "vq" ? 1 : 2]);
    expect(takeApart(file).chunks.map(({ type }) => type)).toEqual([..."MPPPAZ"]);
    expect(putTogether(takeApart(file))).toEqual(file);
    expect(await probe(file.subarray(0, 40))).toMatchObject({
      format,
      width: 37,
      height: 29,
      channels: 4,
      hasAlpha: true,
    });
  });

  test.each([
    [1, 1, 3],
    [1, 50, 1],
    [50, 1, 4],
    [33, 17, 2],
    [301, 203, 3],
  ])(
    "%i x %i with %i channels is the same on every back end",
    async (width, height, channels) => {
      const image = synthetic(width, height, channels);
      const expected = await write(image, { effort: 0 });
      for (const backend of BACKENDS) {
        const { result, dispatches } = await countDispatches(() => encode(image, { format, effort: 0, backend }));
        expect(result.bytes).toEqual(expected);
        expect([result.backend, dispatches > 0]).toEqual([backend, backend === "webgpu"]);
      }
      const [fast, plain] = [await decode(expected), await decode(expected, { backend: "reference" })];
      expect(fast).toMatchObject({ width, height, channels, depth: 8 });
      expect(maxError(fast.data, plain.data)).toBe(0);
      expect(psnr(image.data, fast.data)).toBeGreaterThan(30);
    },
    60000,
  );

  test("quality raises the size and the PSNR", async () => {
    const image = synthetic(96, 80);
    let last = { size: 0, dB: 0 };
    for (const quality of [1, 30, 85, 100]) {
      const bytes = await write(image, { quality });
      const now = { size: bytes.length, dB: psnr(image.data, (await decode(bytes)).data) };
      expect(now.size).toBeGreaterThan(last.size);
      expect(now.dB).toBeGreaterThan(last.dB);
      last = now;
    }
  });

  test.each([1, 100])("keeps black and white noise in range at quality %i", async (quality) => {
    const next = random(5);
    const image = drawn(48, 48, 3, () => 255 * Math.round(next()));
    const bytes = await write(image, { quality });
    const { data } = await decode(bytes);
    expect(data).toEqual((await decode(bytes, { backend: "reference" })).data);
    expect(psnr(image.data, data)).toBeGreaterThan(quality === 100 ? 22 : 5);
  });

  test("never exceeds targetBytes, and says when it cannot be met", async () => {
    const image = synthetic(120, 90);
    for (const targetBytes of [300, 700, 2500, 6000]) {
      const { length } = await write(image, { targetBytes });
      expect(length).toBeLessThanOrEqual(targetBytes);
      expect(length).toBeGreaterThan(0.75 * targetBytes);
    }
    const error = await failure(write(image, { targetBytes: 40 }));
    expect(error.code).toBe("invalid-option");
    const smallest = Number(/has (\d+) bytes/.exec(error.message)[1]);
    expect((await write(image, { targetBytes: smallest })).length).toBeLessThanOrEqual(smallest);
  });

  test("keeps alpha exactly, or says that it could not", async () => {
    expect(channelOf(await decode(file), 3)).toEqual(channelOf(picture, 3));
    const next = random(2);
    const noisy = drawn(64, 64, 2, (x, _, channel) => (channel === 0 ? 4 * x : x < 8 ? 255 * (x & 1) : 256 * next()));
    const { bytes, warnings } = await encode(noisy, { format, targetBytes: 2500 });
    expect(warnings.join()).toMatch(/Alpha was cut/);
    const [before, after] = [channelOf(noisy, 1), channelOf(await decode(bytes), 1)];
    expect(
      before.every((alpha, at) => (alpha % 255 === 0 ? after[at] === alpha : Math.abs(after[at] - alpha) < 44)),
    ).toBe(true);
  });

  test("carries metadata when asked", async () => {
    const xmp = new TextEncoder().encode("<x:xmpmeta/>");
    const tagged = { ...picture, metadata: { xmp } };
    expect((await decode(await write(tagged, { metadata: "keep" }))).metadata).toEqual({ xmp });
    expect((await decode(await write(tagged))).metadata).toBeUndefined();
  });

  test("reads from a stream, and makes thumbnails", async () => {
    expect((await decode(chunked(file, 7))).data).toEqual((await decode(file)).data);
    expect(await thumbnail(file, { width: 9, format: "vq" })).toMatchObject({ width: 9, height: 7 });
  });

  test("is corrupt-input wherever it is cut or altered", async () => {
    const small = await write(synthetic(9, 9, 4));
    for (let at = 4; at < small.length; at++) {
      const altered = small.map((byte, index) => (index === at ? byte ^ (1 << (at & 7)) : byte));
      for (const bytes of [small.subarray(0, at), altered])
        expect((await failure(decode(bytes)))?.code).toBe("corrupt-input");
    }
    expect((await failure(decode(Uint8Array.of(...small, 0)))).code).toBe("corrupt-input");
  });

  test("gives the planes before a cut with partial", async () => {
    const cut = await decode(file.subarray(0, file.length - 20), { partial: true });
    expect(cut.warnings).toHaveLength(1);
    expect(channelOf(cut, 1)).toEqual(channelOf(await decode(file), 1));
    expect(new Set(channelOf(cut, 3))).toEqual(new Set([255]));
  });

  test("survives damage behind sound checksums, alike on both engines", async () => {
    const next = random(9);
    const outcomes = new Set();
    for (let round = 0; round < 300; round++) {
      const bytes = edited(file, ({ chunks }) => {
        const { payload } = chunks[Math.floor(next() * 5)];
        payload[Math.floor(next() ** 3 * payload.length)] = 256 * next() ** 2;
      });
      const outcome = (backend) =>
        decode(bytes, { backend }).then(
          ({ data }) => Buffer.from(data).toString("hex"),
          ({ code }) => code,
        );
      const found = await outcome("simd");
      expect(await outcome("reference")).toBe(found);
      outcomes.add(found.length > 100 ? "pixels" : found);
    }
    expect(outcomes).toEqual(new Set(["pixels", "corrupt-input"]));
  });

  test("refuses a size that its streams cannot fill", async () => {
    const bytes = edited(file, ({ header }) => header.set([0, 8, 0, 0, 0, 8, 0, 0], 9));
    expect((await failure(decode(bytes))).code).toBe("corrupt-input");
  });

  test.each([
    [4, 2, /version 2 of the .bwv container/],
    [5, 77, /method 77/],
    [6, 9, /version 9 of its method/],
  ])("refuses byte %i = %i by name", async (at, value, message) => {
    const error = await failure(decode(edited(file, ({ header }) => header.set([value], at))));
    expect(error).toMatchObject({ code: "unsupported-format", message: expect.stringMatching(message) });
  });

  test("skips unknown optional chunks and refuses required ones", async () => {
    const withChunk = (type) =>
      edited(file, ({ chunks }) => chunks.splice(2, 0, { type, payload: Uint8Array.of(1, 2) }));
    expect((await decode(withChunk("q"))).data).toEqual((await decode(file)).data);
    expect((await failure(decode(withChunk("Q")))).code).toBe("unsupported-format");
  });

  test("fits the memory that it states", async () => {
    const image = synthetic(400, 300, 4);
    const bytes = await write(image);
    for (const job of [
      (limits) => write(image, { limits, effort: 0 }),
      (limits) => write(image, { limits, effort: 0, quality: 100 }),
      (limits) => decode(bytes, { limits }),
      (limits) => decode(bytes, { limits, scale: 2 }),
    ]) {
      const stated = Number(/needs (\d+) bytes/.exec((await failure(job({ memoryBytes: 300_000 }))).message)[1]);
      expect(await failure(job({ memoryBytes: stated }))).toBeUndefined();
    }
  });

  test("reports progress that never goes back, and can be cancelled", async () => {
    const seen = {};
    const onProgress = ({ stage, fraction }) => {
      expect(fraction).toBeGreaterThanOrEqual((seen[stage] ?? 0) - 1e-9);
      seen[stage] = fraction;
    };
    await write(synthetic(96, 80), { bpp: 1, onProgress });
    expect(seen.encode).toBe(1);
    const controller = new AbortController();
    const stop = ({ fraction }) => fraction > 0 && controller.abort("stop");
    expect(await failure(write(synthetic(96, 80), { signal: controller.signal, onProgress: stop }))).toBe("stop");
  });
});
