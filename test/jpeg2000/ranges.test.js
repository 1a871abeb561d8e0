import { describe, expect, test } from "vitest";
import { decode, decodePlanes, dispose, encode, MemoryBudget, probe, thumbnail } from "../../dist/index.js";
import { indexesBytes } from "../../dist/memory/indexes.js";
import { listShared, readShared } from "../support/files.js";
import { hasGpu, hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, maxError, random, ranged, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";
import { compress } from "./support.js";

const next = random(5);
const noisy = (width, height, channels) => drawn(width, height, channels, (x, y) => ((x + y) >> 3) + 40 * next());
const versioned = (bytes) => Object.assign(ranged(bytes), { version: crypto.randomUUID() });
const HERE = { threads: 1, backend: "simd" };

/** The reads of one call, whose pixels must be those that the whole file gives. */
async function readsOf(source, bytes, options) {
  const { reads, bytesRead } = source;
  const [ours, whole] = [await decode(source, { ...HERE, ...options }), await decode(bytes, { ...HERE, ...options })];
  expect([ours.width, ours.height, ours.warnings]).toEqual([whole.width, whole.height, whole.warnings]);
  expect(maxError(ours.data, whole.data)).toBe(0);
  return { reads: source.reads - reads, share: (source.bytesRead - bytesRead) / bytes.length };
}

describe.runIf(hasTools("opj_compress"))("OpenJPEG's files", () => {
  const image = noisy(520, 420, 3);
  const cases = ["LRCP", "RLCP", "RPCL", "PCRL", "CPRL"].flatMap((order, index) => [
    `-p ${order} -t 256,256 -PLT -TLM -TP ${"LRRCC"[index]}`,
    `-p ${order} -t 256,256 -TP ${"RLRRC"[index]} -SOP -EPH`,
    `-p ${order} ${index % 2 ? "-PLT" : "-d 33,7"}`,
  ]);

  test.each(cases)("%s gives the same pixels by ranges and as a stream", async (flags) => {
    const precincts = ["-c", "[64,64]", "-b", "16,16", "-n", "4", "-r", "40,8"];
    const bytes = await compress("opj_compress", image, [...precincts, ...flags.split(" ")]);
    const source = versioned(bytes);
    const corner = { region: [300, 300, 60, 50] };
    for (const options of [corner, { scale: 1 / 4 }, { region: [200, 180, 233, 111], scale: 1 / 2 }]) {
      await readsOf(source, bytes, options);
      await readsOf(chunked(bytes, 5000), bytes, options);
    }
    expect((await readsOf(source, bytes, corner)).share).toBeLessThan(0.3);
  });

  test("of a plain file, a region takes only its code-blocks, and a scale only the start", async () => {
    const bytes = await compress("opj_compress", noisy(1100, 1100, 1), ["-b", "32,32"]);
    expect((await readsOf(ranged(bytes), bytes, { region: [500, 500, 64, 64] })).share).toBeLessThan(0.25);
    expect((await readsOf(ranged(bytes), bytes, { scale: 1 / 4 })).share).toBeLessThan(0.08);
  });

  test("long packet headers are read again with more bytes", async () => {
    const bytes = await compress("opj_compress", noisy(800, 800, 1), ["-b", "16,16", "-M", "4", "-n", "2"]);
    await readsOf(ranged(bytes), bytes, { region: [700, 700, 64, 64] });
  });
});

test.runIf(hasShared())("the conformance files give the same planes by ranges and as streams", async () => {
  for (const path of listShared("corpus/jpeg2000", /(p\d_\d\d|_b\d+|tiles)\.j..$/)) {
    const bytes = readShared(path);
    const { width, height } = await probe(bytes);
    const options = { ...HERE, region: [width >> 1, height >> 1, 1 + (width >> 4), 1 + (height >> 4)] };
    const whole = await decodePlanes(bytes, options);
    for (const source of [ranged(bytes), chunked(bytes, 9999)])
      expect(JSON.stringify(await decodePlanes(source, options)), path).toBe(JSON.stringify(whole));
  }
});

describe("a file with the zoom layout", async () => {
  const options = { format: "htj2k", lossless: true, layout: "zoom", tile: 128, precinct: 32, levels: 5 };
  const { bytes } = await encode(noisy(2048, 1024, 1), { ...options, container: false });
  const tile = { region: [1024, 512, 64, 64] };
  const placeOf = (hex, from = 0) => Buffer.from(bytes).indexOf(hex, from, "hex");

  test("takes few reads at every level, whether or not its tiles were read before", async () => {
    const source = versioned(bytes);
    await probe(source);
    for (const factor of [1, 2, 4, 8, 16, 1]) {
      const region = [1024, 0, 64 * factor, 64 * factor];
      const { reads, share } = await readsOf(source, bytes, { region, scale: 1 / factor });
      expect(reads).toBeLessThanOrEqual(8);
      expect(share).toBeLessThan(0.03);
    }
  });

  test("its index is kept by version, within a share of the budget", async () => {
    await dispose();
    const offsets = [];
    const logged = (version) => ({
      size: bytes.length,
      version,
      read: (at, count) => ranged(bytes).read(offsets[offsets.push(at) - 1], count),
    });
    const startsAgain = async (version, more) => {
      await decode(logged(version), { ...HERE, ...tile, ...more });
      return offsets.splice(0).includes(0);
    };
    const seen = [];
    for (const version of ["a", "a", "b", undefined, undefined]) seen.push(await startsAgain(version));
    expect(seen).toEqual([true, false, true, true, true]);
    const budget = new MemoryBudget(2 ** 21);
    for (let count = 0; count < 12; count++) await startsAgain(`${count}`, { budget });
    expect(indexesBytes()).toBeGreaterThan(2 ** 16);
    expect(indexesBytes()).toBeLessThanOrEqual(2 ** 17);
    expect([await startsAgain("11", { budget }), await startsAgain("0", { budget })]).toEqual([false, true]);
  });

  test("a source whose version changes midway is an error", async () => {
    const source = versioned(bytes);
    const { read } = source;
    source.read = (at, count) => {
      if (at > 0) source.version = "new";
      return read(at, count);
    };
    await expect(decode(source, tile)).rejects.toMatchObject(failure("io", /changed/));
  });

  test.each([
    ["a length in TLM", "TLM", (file) => file[placeOf("ff55") + 11]++],
    ["a tile in TLM", "TLM", (file) => file.writeUInt16BE(1, placeOf("ff55") + 6)],
    ["a length in PLT", "PLT", (file) => file[placeOf("ff58", placeOf("ff90000a")) + 5]++],
    [
      "two lengths in PLT, whose sum is right",
      "PLT",
      (file) => {
        const fourth = placeOf("ff90000a0000", placeOf("0506ff58") - 700);
        const list = placeOf("ff58", placeOf("0506ff58", fourth));
        file[list + 6]++;
        file[list + 8]--;
      },
    ],
  ])("a lie about %s is corrupt-input", async (_, name, change) => {
    const file = Buffer.from(bytes);
    change(file);
    const corner = { region: [0, 0, 8, 8] };
    await expect(decode(ranged(file), corner)).rejects.toMatchObject(failure("corrupt-input", new RegExp(name)));
    await decode(file, corner);
  });

  test("a cut is corrupt-input only for a region that it touches", async () => {
    for (const index of [true, false]) {
      const whole = (await encode(noisy(256, 256, 1), { ...options, index })).bytes;
      const far = { region: [200, 200, 56, 56] };
      for (const length of [900, 5000, whole.length - 9000, whole.length - 500]) {
        const cut = whole.subarray(0, length);
        await expect(decode(ranged(cut), far)).rejects.toMatchObject(failure("corrupt-input", /ends early/));
        const [ours, usual] = await Promise.all(
          [ranged(cut), cut].map((one) => decode(one, { ...far, partial: true })),
        );
        expect([ours.incomplete, maxError(ours.data, usual.data)]).toEqual([true, 0]);
      }
      await readsOf(ranged(whole.subarray(0, -500)), whole, { region: [0, 0, 50, 50] });
    }
  });

  test("limits count only what is decoded and read, unless that is the whole picture", async () => {
    const limits = { pixels: 100_000, inputBytes: 150_000 };
    await decode(new Blob([bytes]), { ...tile, limits });
    await decodePlanes(ranged(bytes), { ...tile, limits });
    await thumbnail(ranged(bytes), { width: 100, limits });
    for (const [source, given, name] of [
      [ranged(bytes), { limits: { pixels: 100_000 } }, /limits.pixels/],
      [ranged(bytes), { limits: { inputBytes: 150_000 } }, /limits.inputBytes/],
      [ranged(bytes), { scale: 1 / 2, limits: { inputBytes: 150_000 } }, /would read.*limits.inputBytes/],
      [bytes, { ...tile, limits: { pixels: 100_000 } }, /limits.pixels/],
      [chunked(bytes, 9999), { ...tile, limits: { pixels: 100_000 } }, /limits.pixels/],
    ]) {
      for (const read of typeof source.getReader === "function" ? [decode] : [decode, decodePlanes])
        await expect(read(source, given)).rejects.toMatchObject(failure("too-large", name));
    }
  });

  test("a stream is not gathered, and is left after the last tile that is needed", async () => {
    const plain = (await encode(noisy(512, 8192, 1), { format: "htj2k", lossless: true, tile: 128 })).bytes;
    const small = { ...HERE, width: 16, format: "pnm", limits: { memoryBytes: plain.length / 2 } };
    expect((await thumbnail(chunked(plain, 9999), small)).bytes).toEqual((await thumbnail(plain, small)).bytes);
    let taken = 0;
    async function* counted() {
      for (; taken < plain.length; taken += 9999) yield plain.subarray(taken, taken + 9999);
    }
    await decode(counted(), { ...HERE, region: [0, 0, 200, 200] });
    expect(taken).toBeLessThan(plain.length / 20);
  });

  test("many calls at once share a small budget", async () => {
    const [source, budget] = [versioned(bytes), new MemoryBudget(6 * 2 ** 20)];
    const regions = Array.from({ length: 24 }, (_, index) => [(index % 8) * 250, (index >> 3) * 300, 250, 300]);
    const tiles = await Promise.all(regions.map((region) => decode(source, { region, budget })));
    for (const [index, region] of regions.entries())
      expect(maxError(tiles[index].data, (await decode(bytes, { ...HERE, region })).data)).toBe(0);
  });

  test.runIf(await hasGpu())("the GPU decodes from ranges too", async () => {
    const small = (await encode(synthetic(200, 150), { ...options, tile: 64, levels: 3 })).bytes;
    const given = { region: [50, 40, 100, 90], scale: 1 / 2 };
    const onGpu = await decode(ranged(small), { ...given, backend: "webgpu" });
    expect([onGpu.backend, maxError(onGpu.data, (await decode(small, given)).data)]).toEqual(["webgpu", 0]);
  });
});
