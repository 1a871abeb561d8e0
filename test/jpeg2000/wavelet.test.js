import { describe, expect, test } from "vitest";
import { dwt, idwt } from "../../dist/transforms/dwt.js";
import { readShared } from "../support/files.js";
import { backends, countDispatches, hasShared } from "../support/needs.js";
import { maxError, random } from "../support/pictures.js";

const BACKENDS = await backends();

function noise(width, height, peak) {
  const next = random(width * 100 + height);
  return {
    width,
    height,
    data: Int32Array.from({ length: width * height }, () => Math.round((2 * next() - 1) * peak)),
  };
}

/** LL at the top left, then each scale's HL to its right, LH below and HH in the corner. */
function mallat({ lowpass, scales }, width, height) {
  const data = new Float64Array(width * height);
  const paste = (band, left, top) => {
    for (let y = 0; y < band.height; y++)
      data.set(band.data.subarray(y * band.width, (y + 1) * band.width), (top + y) * width + left);
  };
  paste(lowpass, 0, 0);
  for (const [across, down, diagonal] of scales) {
    paste(across, down.width, 0);
    paste(down, 0, across.height);
    paste(diagonal, down.width, across.height);
  }
  return data;
}

describe.runIf(hasShared()).each(BACKENDS)("the goldens on %s", (backend) => {
  test.each([
    ["5-3", "dwt53", 0],
    ["9-7", "dwt97", 5e-4],
  ])("%s", async (wavelet, file, tolerance) => {
    const { cases } = JSON.parse(Buffer.from(readShared(`golden/dwt/${file}.json`)));
    for (const { rows, cols, levels, input, output } of cases) {
      const pyramid = await dwt({ width: cols, height: rows, data: input }, { wavelet, levels, backend });
      expect(pyramid.backend).toBe(backend);
      expect(maxError(mallat(pyramid, cols, rows), output)).toBeLessThanOrEqual(tolerance);
      expect(maxError((await idwt(pyramid, { backend })).data, input)).toBeLessThanOrEqual(tolerance);
    }
  });
});

test.each(["5-3", "9-7"])("%s on SIMD equals the reference at every small size and origin", async (wavelet) => {
  for (const width of [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33]) {
    for (const height of [1, 2, 3, 6, 19]) {
      for (const origin of [
        { x: 0, y: 0 },
        { x: 1, y: 6 },
        { x: 2, y: 3 },
        { x: 7, y: 7 },
      ]) {
        const grid = noise(width, height, wavelet === "5-3" ? 2 ** 22 : 128);
        const [plain, fast] = await Promise.all(
          ["reference", "simd"].map((backend) => dwt(grid, { wavelet, levels: 3, origin, backend })),
        );
        expect(mallat(fast, width, height)).toEqual(mallat(plain, width, height));
        for (const backend of ["reference", "simd"])
          expect(maxError((await idwt(plain, { backend })).data, grid.data)).toBeLessThanOrEqual(
            wavelet === "5-3" ? 0 : 1e-3,
          );
      }
    }
  }
});

test("an odd origin starts with a highpass sample", async () => {
  const { lowpass, scales } = await dwt(
    { width: 3, height: 1, data: [10, 4, 20] },
    { wavelet: "5-3", levels: 1, origin: { x: 1, y: 0 } },
  );
  expect([...scales[0][0].data]).toEqual([6, 16]);
  expect([...lowpass.data]).toEqual([10]);
});

test.runIf(BACKENDS.includes("webgpu"))("webgpu dispatches once for each level", async () => {
  const { dispatches } = await countDispatches(() => dwt(noise(20, 20, 100), { levels: 3, backend: "webgpu" }));
  expect(dispatches).toBe(3);
});

test("wrong calls are invalid-option", async () => {
  const grid = noise(8, 8, 100);
  const pyramid = await dwt(grid, { levels: 2 });
  const calls = [
    () => dwt(grid, { wavelet: "haar" }),
    () => dwt(grid, { origin: { x: -1, y: 0 } }),
    () => dwt({ width: 2, height: 1, data: [0.5, 1] }, { wavelet: "5-3" }),
    () => dwt({ width: 2, height: 1, data: [2 ** 30, 1] }, { wavelet: "5-3" }),
    () => idwt({ ...pyramid, lowpass: grid }),
    () => idwt(pyramid, { levels: 3 }),
    () => idwt(undefined),
  ];
  for (const call of calls) await expect(call()).rejects.toMatchObject({ code: "invalid-option" });
});

test("idwt knows a bare 5-3 pyramid by its integers", async () => {
  const data = Int32Array.from({ length: 256 }, (_, at) => (at * 37) % 251);
  const { lowpass, scales } = await dwt({ width: 16, height: 16, data }, { wavelet: "5-3", levels: 2 });
  expect((await idwt({ lowpass, scales })).data).toEqual(data);
});
