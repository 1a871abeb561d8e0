import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { dct, idct } from "../../dist/transforms/dct.js";
import { readShared, sharedPath } from "../support/files.js";
import { hasGpu, hasShared } from "../support/needs.js";
import { fromPnm, maxError, psnr, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const VARIANTS = [
  ...["reference", "simd"].flatMap((backend) => ["matrix", "fast"].map((variant) => ({ variant, backend }))),
  ...((await hasGpu()) ? ["block", "macroblock", "packed"].map((variant) => ({ variant, backend: "webgpu" })) : []),
];

/** NVIDIA's quantiser, from the goldens' text. */
function paperSteps() {
  const rows = readFileSync(sharedPath("golden/dct/README.md"), "utf8").match(/^ {4}(\d\d ){7}\d\d$/gm);
  return rows.flatMap((row) => row.trim().split(" ").map(Number));
}

describe.each(VARIANTS)("$variant on $backend", (choice) => {
  const isPacked = choice.variant === "packed";

  test.runIf(hasShared())("gives the paper's PSNR on Barbara", async () => {
    const barbara = fromPnm(readShared("corpus/classic/barbara.pgm"));
    const options = { ...choice, steps: paperSteps(), levelShift: 128 };
    const { data, backend } = await idct(await dct(barbara, options), options);
    const decibels = psnr(Uint8ClampedArray.from(data), barbara.data);
    expect(backend).toBe(choice.backend);
    if (isPacked) expect(decibels).toBeGreaterThan(32.74);
    else expect(Math.abs(decibels - 32.777)).toBeLessThan(0.001);
  });

  test.runIf(hasShared())("gives the worked blocks", async () => {
    const golden = JSON.parse(readFileSync(sharedPath("golden/dct/blocks.json"), "utf8"));
    expect(golden.blocks).toHaveLength(3);
    for (const block of golden.blocks) {
      const grid = { width: 8, height: 8, data: block.pixels.flat() };
      expect(maxError((await dct(grid, { ...choice, levelShift: 128 })).data, block.dct.flat())).toBeLessThan(
        isPacked ? 0.6 : 1e-3,
      );
      const quantized = await dct(grid, { ...choice, levelShift: 128, steps: paperSteps() });
      expect(maxError(quantized.data, block.quantised.flat())).toBe(0);
    }
  });

  test("pads any size, and crops it back", async () => {
    const samples = synthetic(75, 35, 1);
    const coefficients = await dct(samples, choice);
    expect([coefficients.width, coefficients.height]).toEqual([80, 40]);
    expect(maxError((await idct(coefficients, choice)).data, samples.data)).toBeLessThanOrEqual(isPacked ? 1 : 1e-3);
  });
});

test("bad arrays and options are refused", async () => {
  await expect(dct({ width: 2, height: 2, data: [1, 2, 3] })).rejects.toMatchObject(
    failure("invalid-option", /4 values/),
  );
  await expect(dct({ width: 1, height: 1, data: [Number.NaN] })).rejects.toMatchObject(
    failure("invalid-option", /finite/),
  );
  await expect(idct(synthetic(9, 8, 1))).rejects.toMatchObject(failure("invalid-option", /multiples of 8/));
  await expect(dct(synthetic(8, 8, 1), { variant: "packed", backend: "simd" })).rejects.toMatchObject(
    failure("invalid-option", /does not run/),
  );
});
