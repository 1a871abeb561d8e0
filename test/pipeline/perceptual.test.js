import { describe, expect, test } from "vitest";
import { compare } from "../../dist/index.js";
import { hasShared, hasTools } from "../support/needs.js";
import { drawn, synthetic } from "../support/pictures.js";
import { goldenRows, pairOf } from "../support/scores.js";
import { failure } from "../support/tools.js";

const score = async (a, b, options) => (await compare(a, b, { perceptual: true, ...options })).ssimulacra2;

describe.runIf(hasShared() && hasTools("pngtopam", "cjpeg"))("the golden scores", () => {
  // The slow engines take small pairs, here and in test/shaders, and the others in the benchmark `perceptual`.
  test.each(hasShared() ? goldenRows("scores") : [])("$name", async (row) => {
    const pair = pairOf(row);
    for (const backend of row.width * row.height < 70_000 ? ["reference", "simd"] : ["simd"]) {
      const error = Math.abs((await score(...pair, { backend })) - row.fir64);
      expect(error, backend).toBeLessThan(0.001);
    }
  });
});

test("the score is added on request, and changes no other figure", async () => {
  const [a, b] = [1, 2].map((seed) => synthetic(40, 30, 4, { seed }));
  const { ssimulacra2, ...rest } = await compare(a, b, { perceptual: true });
  expect(ssimulacra2).toBeLessThan(100);
  expect(await compare(a, b)).toStrictEqual(rest);
});

test("alpha that only the second picture has shows middle grey", async () => {
  const original = synthetic(32, 32);
  const holed = drawn(32, 32, 4, (x, y, c) => (c < 3 ? original.data[3 * (32 * y + x) + c] : x < 8 ? 0 : 255));
  const greyed = drawn(32, 32, 3, (x, y, c) => (x < 8 ? 32768 : 257 * original.data[3 * (32 * y + x) + c]), 16);
  expect(await score(original, holed)).toBeCloseTo(await score(original, greyed), 1);
});

test("memory follows the width alone", async () => {
  const tall = synthetic(256, 4000, 1);
  expect(await score(tall, tall, { limits: { memoryBytes: 1.5e6 }, backend: "simd" })).toBe(100);
});

test("a picture under 8 x 8 has no score", () =>
  expect(score(synthetic(7, 30), synthetic(7, 30))).rejects.toMatchObject(failure("invalid-option", /8 x 8/)));
