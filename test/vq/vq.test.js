import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { codebookPicture } from "../../dist/codecs/vq/inspect.js";
import { trainCodebookFile } from "../../dist/codecs/vq/train.js";
import { compare, decode, encode, probe } from "../../dist/index.js";
import { quantize, trainCodebook } from "../../dist/transforms/vq.js";
import { failure } from "../bwv/files.js";
import { cases } from "../shaders/vq.js";
import { hasGpu } from "../support/needs.js";
import { drawn, psnr, random, synthetic } from "../support/pictures.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The blocks of a grey picture, repeating its last column and row. */
function blocksOf({ width, height, data }, side) {
  const columns = Math.ceil(width / side);
  return Array.from({ length: columns * Math.ceil(height / side) }, (_, block) =>
    Array.from({ length: side * side }, (_, at) => {
      const x = Math.min(width - 1, (block % columns) * side + (at % side));
      return data[Math.min(height - 1, Math.floor(block / columns) * side + Math.floor(at / side)) * width + x];
    }),
  );
}

describe.each(["reference", "simd"])("quantize on %s", (backend) => {
  test.each([2, 4, 8].flatMap((side) => [false, true].map((means) => [side, means])))(
    "finds the first nearest word by the definition: blocks of %i, means %s",
    async (side, blockMeans) => {
      const next = random(side);
      const size = side * side;
      const grid = drawn(43, 27, 1, () => (next() < 0.4 ? 255 * Math.round(next()) : 256 * next()));
      const data = new Int16Array(300 * size).map(() => 254 * next() - 127);
      data.copyWithin(150 * size, 0, 100 * size);
      const blocks = blocksOf(grid, side);
      const mean = Math.round(sum(blocks.flat()) / (blocks.length * size));
      const expected = blocks.map((block) => {
        const errors = Array.from({ length: 300 }, (_, word) => {
          const level = (at) => data[word * size + at];
          const gaps = block.map(
            (sample, at) => sample - (blockMeans ? level(at) : Math.min(255, Math.max(0, mean + level(at)))),
          );
          return sum(gaps.map((gap) => gap * gap)) - (blockMeans ? sum(gaps) ** 2 / size : 0);
        });
        return errors.indexOf(Math.min(...errors));
      });
      const found = await quantize(grid, { width: size, height: 300, data }, { blockMeans, backend });
      expect({ mean: found.mean, indices: [...found.data] }).toEqual({ mean, indices: expected });
      if (blockMeans)
        expect(blocks.every((block, at) => Math.abs(found.means[at] - sum(block) / size) <= 0.5)).toBe(true);
    },
  );
});

describe("training", () => {
  test("gives the same codebook on both engines, and leaves no word unused", async () => {
    const grid = synthetic(128, 96, 1);
    const book = await trainCodebook(grid, { codewords: 100, backend: "simd" });
    expect(book).toMatchObject({ width: 16, height: 100 });
    expect((await trainCodebook(grid, { codewords: 100, backend: "reference" })).data).toEqual(book.data);
    expect(new Set((await quantize(grid, book)).data).size).toBe(100);
  });

  test("codes a picture exactly if it has no more blocks than codewords", async () => {
    const next = random(4);
    const tiles = Uint8Array.from({ length: 11 * 16 }, () => 256 * next());
    const image = drawn(64, 64, 1, (x, y) => tiles[16 * (((x >> 2) * (y >> 2)) % 11) + 4 * (y & 3) + (x & 3)]);
    const { bytes } = await encode(image, { format: "vq", blockSize: 4, codewords: 16 });
    expect((await decode(bytes)).data).toEqual(image.data);
  });

  test("holds no more memory for many pictures than for a few", async () => {
    const used = [];
    async function* pictures() {
      for (let seed = 0; seed < 30; seed++) {
        yield synthetic(64, 64, 3, { seed });
        used.push(heapStatus().used);
      }
    }
    await trainCodebookFile(pictures(), { codewords: 4 });
    expect(used).toEqual(Array(30).fill(used[0]));
  });

  test("names what is wrong with its input", async () => {
    const grid = synthetic(8, 8, 1);
    for (const [call, message] of [
      [() => trainCodebookFile([]), /at least one picture/],
      [() => trainCodebookFile(7), /iterable/],
      [() => trainCodebook(grid, { blockSize: 3 }), /blockSize/],
      [() => trainCodebook({ width: 1, height: 1, data: [300] }), /0 to 255/],
      [() => quantize(grid, { width: 5, height: 1, data: [1, 2, 3, 4, 5] }), /4, 16 or 64/],
    ])
      expect(await failure(call())).toMatchObject({ code: "invalid-option", message: expect.stringMatching(message) });
  });
});

describe.each([false, true])("a shared codebook, block means %s", async (blockMeans) => {
  const train = (seed) =>
    trainCodebookFile([synthetic(96, 96, 3, { seed }), synthetic(64, 64, 1, { depth: 12 })], {
      codewords: 64,
      blockMeans,
    });
  const [codebook, other] = [await train(2), await train(3)];
  const image = synthetic(90, 70, 3);
  const { bytes } = await encode(image, { format: "vq", codebook });

  test("makes a smaller file, which decodes with it", async () => {
    expect(bytes.length).toBeLessThan((await encode(image, { format: "vq", codewords: 64, blockMeans })).bytes.length);
    expect(psnr(image.data, (await decode(bytes, { codebook })).data)).toBeGreaterThan(27);
    expect(await probe(bytes)).toMatchObject({ format: "vq", width: 90 });
    expect(await codebookPicture(bytes, codebook)).toMatchObject({ width: 41, height: 41, channels: 1 });
  });

  test("works with a size", async () => {
    const sized = await encode(image, { format: "vq", codebook, targetBytes: 1200 });
    expect(sized.bytes.length).toBeLessThanOrEqual(1200);
    expect(psnr(image.data, (await decode(sized.bytes, { codebook })).data)).toBeGreaterThan(29);
  });

  test("is asked for by its hash if it is missing or wrong", async () => {
    const message = expect.stringContaining(createHash("sha256").update(codebook).digest("hex").slice(0, 16));
    expect(await failure(decode(bytes))).toMatchObject({ code: "invalid-option", message });
    expect(await failure(decode(bytes, { codebook: other }))).toMatchObject({ code: "invalid-option", message });
  });

  test("is refused if it is damaged, foreign or at odds with the options", async () => {
    const codeOf = async (options) => (await failure(encode(image, { format: "vq", codebook, ...options })))?.code;
    expect(await codeOf({ codebook: codebook.subarray(0, 100) })).toBe("corrupt-input");
    expect(await codeOf({ codebook: codebook.map((byte, at) => byte ^ (at === 50)) })).toBe("corrupt-input");
    expect(await codeOf({ codebook: bytes })).toBe("invalid-option");
    expect(await codeOf({ blockSize: 8 })).toBe("invalid-option");
  });
});

test.each([2, 4, 8])("blocks of %i round-trip in every mode", async (blockSize) => {
  const image = synthetic(70, 50, 1);
  for (const options of [
    { codewords: 4096 },
    { codewords: 32, blockMeans: true },
    { quality: 95 },
    { quality: 95, blockMeans: false },
  ]) {
    const { bytes } = await encode(image, { format: "vq", blockSize, ...options });
    const { data } = await decode(bytes);
    expect(data).toEqual((await decode(bytes, { backend: "reference" })).data);
    expect(psnr(image.data, data)).toBeGreaterThan(32);
  }
});

test("a search past the CPU limit is refused, naming the option", async () => {
  const error = await failure(encode(synthetic(256, 256, 1), { format: "vq", codewords: 4096, limits: { cpuMs: 5 } }));
  expect(error).toMatchObject({ code: "too-large", message: expect.stringContaining("codewords") });
});

describe.runIf(await hasGpu())("shaders", () => {
  for (const [name, check] of Object.entries(cases)) test(name, check, 60000);
});

test("a picture of one block gets a codeword", async () => {
  const data = Uint8Array.from({ length: 16 }, (_, at) => 80 * (at % 4));
  const image = { width: 4, height: 4, channels: 1, depth: 8, data };
  expect((await compare(image, (await encode(image, { format: "vq" })).bytes)).psnr).toBeGreaterThan(35);
});

test("blocks that are like no shared word still reach a high quality", async () => {
  const ramp = drawn(64, 64, 1, (x, y) => (x * x + y * y) >> 5);
  const codebook = await trainCodebookFile([ramp], { codewords: 8, blockMeans: true });
  const noise = random(1);
  const grain = drawn(64, 64, 1, (x, y) => 108 + 40 * ((x + y) & 1) + Math.round(6 * noise()));
  const { bytes } = await encode(grain, { format: "vq", codebook, quality: 100 });
  expect(psnr(grain.data, (await decode(bytes, { codebook })).data)).toBeGreaterThan(42);
});
