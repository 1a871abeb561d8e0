import { describe, expect, test } from "vitest";
import { partitionOf } from "../../dist/codecs/fractal/inspect.js";
import { decode, encode } from "../../dist/index.js";
import { fractalSearch } from "../../dist/transforms/fractal.js";
import { failure } from "../bwv/files.js";
import { cases } from "../shaders/fractal.js";
import { hasGpu } from "../support/needs.js";
import { drawn, psnr, random, synthetic } from "../support/pictures.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const square = (side, sample) =>
  Array.from({ length: side * side }, (_, at) => sample(at % side, Math.floor(at / side)));

function centred(block) {
  const mean = sum(block) / block.length;
  return block.map((sample) => sample - mean);
}

function domainOf({ width, data }, left, top, side, isometry) {
  return centred(
    square(side, (x, y) => {
      const [across, down] = isometry & 4 ? [y, x] : [x, y];
      const at =
        (top + 2 * (isometry & 2 ? side - 1 - down : down)) * width +
        left +
        2 * (isometry & 1 ? side - 1 - across : across);
      return (data[at] + data[at + 1] + data[at + width] + data[at + width + 1] + 2) >> 2;
    }),
  );
}

const errorOf = (range, domain, scale) => sum(range.map((sample, at) => (sample - scale * domain[at]) ** 2));

/** Checks that each map leaves the error that it states, and returns the ranges less their means. */
function checkMaps(grid, maps) {
  const side = maps.rangeSize;
  return Array.from(maps.error, (error, index) => {
    const [left, top] = [(index % maps.width) * side, Math.floor(index / maps.width) * side];
    const range = centred(square(side, (x, y) => grid.data[(top + y) * grid.width + left + x]));
    const domain = domainOf(grid, maps.domainX[index], maps.domainY[index], side, maps.isometry[index]);
    expect(Math.abs(errorOf(range, domain, maps.scale[index]) - error)).toBeLessThan(
      0.1 + errorOf(range, domain, 0) / 10000,
    );
    return range;
  });
}

describe.each(["reference", "simd"])("fractalSearch on %s", (backend) => {
  test.each([
    [4, 3, 1],
    [8, 5, 8],
    [16, 7, 8],
  ])(
    "finds the least error of all maps: ranges of %i, step %i, %i isometries",
    async (rangeSize, domainStep, isometries) => {
      const next = random(rangeSize);
      const grid = drawn(48, 48, 1, (x, y) => (x < 20 ? 255 * (((x >> 3) ^ (y >> 3)) & 1) : 100 + 2 * y + 50 * next()));
      const maps = await fractalSearch(grid, { rangeSize, domainStep, isometries, search: "full", backend });
      const count = Math.floor((48 - 2 * rangeSize) / domainStep) + 1;
      const domains = square(count, (x, y) =>
        Array.from({ length: isometries }, (_, turn) =>
          domainOf(grid, x * domainStep, y * domainStep, rangeSize, turn),
        ),
      ).flat();
      for (const [index, range] of checkMaps(grid, maps).entries()) {
        const own = errorOf(range, range, 0);
        let least = own;
        for (const domain of domains) {
          const [cross, energy] = [sum(range.map((sample, at) => sample * domain[at])), errorOf(domain, domain, 0)];
          for (let scale = -1.5; scale <= 1.5; scale += 1 / 8)
            least = Math.min(least, own - 2 * scale * cross + scale * scale * energy);
        }
        expect(Math.abs(maps.error[index] - least)).toBeLessThan(0.1 + own / 10000);
      }
    },
  );
});

test("the classified search comes close to the full one", async () => {
  const grid = synthetic(160, 128, 1);
  const [classified, full] = [await fractalSearch(grid, { effort: 2 }), await fractalSearch(grid, { search: "full" })];
  checkMaps(grid, classified);
  expect(sum(classified.error)).toBeGreaterThan(sum(full.error));
  expect(sum(classified.error)).toBeLessThan(1.3 * sum(full.error));
});

test("maps are sound across tiles and across batches of domains", async () => {
  const grid = synthetic(560, 96, 1);
  checkMaps(grid, await fractalSearch(grid, { rangeSize: 16, domainStep: 1, effort: 0 }));
});

describe("decoding at a scale", () => {
  const scene = (scale, channels) => {
    const level = (x, y, channel) =>
      128 + 50 * Math.sin(x / 11 + channel) * Math.cos(y / 9) + 50 * Math.tanh((x - 2 * y) / 3);
    return drawn(Math.ceil(140 * scale), Math.ceil(100 * scale), channels, (x, y, channel) =>
      Math.round(level((x + 0.5) / scale, (y + 0.5) / scale, channel)),
    );
  };

  test.each([{}, { quality: 100 }, { rangeSize: 4, domainStep: 3 }])(
    "draws the same scene with %j",
    async (options) => {
      const { bytes } = await encode(scene(1, 4), { format: "fractal", ...options });
      for (const scale of [1 / 4, 1 / 2, 0.75, 2, 3, 4]) {
        const [expected, found] = [scene(scale, 4), await decode(bytes, { scale })];
        expect([found.width, found.height]).toEqual([expected.width, expected.height]);
        expect(psnr(expected.data, found.data)).toBeGreaterThan(28);
      }
    },
  );

  test("enlarges better than repeating pixels does", async () => {
    const { bytes } = await encode(scene(1, 1), { format: "fractal", rangeSize: 4 });
    const [{ data }, expected] = [await decode(bytes), scene(4, 1)];
    const repeated = drawn(560, 400, 1, (x, y) => data[(y >> 2) * 140 + (x >> 2)]);
    expect(psnr(expected.data, (await decode(bytes, { scale: 4 })).data)).toBeGreaterThan(
      psnr(expected.data, repeated.data) + 1,
    );
  });
});

test("the partition covers the picture once, with small ranges at the edge", async () => {
  const image = drawn(600, 40, 1, (x, y) => (x > 300 + y ? 220 : 30));
  const squares = await partitionOf((await encode(image, { format: "fractal" })).bytes);
  const covered = new Uint8Array(600 * 40);
  for (const { x, y, size } of squares)
    square(size, (across, down) => x + across < 600 && y + down < 40 && covered[(y + down) * 600 + x + across]++);
  expect(new Set(covered)).toEqual(new Set([1]));
  const busy = squares.filter(({ size, domain }) => size < 16 || domain);
  expect(busy.length).toBeGreaterThan(0);
  expect(busy.every(({ x }) => x >= 288 && x < 352)).toBe(true);
});

test("a full search past the CPU limit is refused before it starts, naming the option", async () => {
  const stages = [];
  const options = { format: "fractal", limits: { cpuMs: 2000 }, onProgress: ({ stage }) => stages.push(stage) };
  const image = drawn(512, 512, 1, () => 0);
  const error = await failure(encode(image, { ...options, search: "full", domainStep: 1 }));
  expect(error).toMatchObject({ code: "too-large", message: expect.stringContaining('search to "classified"') });
  expect(stages).toEqual([]);
  expect(await failure(encode(image, options))).toBeUndefined();
});

test("a full search shows progress and stops when cancelled", async () => {
  const controller = new AbortController();
  const fractions = [];
  const onProgress = ({ stage, fraction }) =>
    stage === "search" && fractions.push(fraction) === 3 && controller.abort("stop");
  const options = {
    format: "fractal",
    search: "full",
    domainStep: 1,
    backend: "simd",
    signal: controller.signal,
    onProgress,
  };
  expect(await failure(encode(synthetic(512, 512, 1), options))).toBe("stop");
  expect(fractions[2]).toBeGreaterThan(fractions[0]);
  expect(fractions.at(-1)).toBeLessThan(0.5);
});

describe.runIf(await hasGpu())("shaders", () => {
  for (const [name, check] of Object.entries(cases)) test(name, check, 60000);
});
