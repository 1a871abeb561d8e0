import { expect, test } from "vitest";
import { dct3, idct3 } from "../../dist/transforms/index.js";
import { backends } from "../support/needs.js";
import { maxError, random } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const next = random(1);
const volume = { width: 11, height: 9, frames: 10, data: Uint8Array.from({ length: 990 }, () => 256 * next()) };
const basis = (frequency, position) =>
  (frequency === 0 ? Math.sqrt(1 / 8) : 1 / 2) * Math.cos(((2 * position + 1) * frequency * Math.PI) / 16);

/** The definition, on the volume with its edges repeated to 16 x 16 x 16. */
const expected = Array.from({ length: 4096 }, (_, at) => {
  const [u, v, w] = [at & 15, (at >> 4) & 15, at >> 8];
  let sum = 0;
  for (let place = 0; place < 512; place++) {
    const [x, y, t] = [place & 7, (place >> 3) & 7, place >> 6];
    const sample =
      volume.data[(Math.min((w & 8) + t, 9) * 9 + Math.min((v & 8) + y, 8)) * 11 + Math.min((u & 8) + x, 10)];
    sum += (sample - 128) * basis(u & 7, x) * basis(v & 7, y) * basis(w & 7, t);
  }
  return sum;
});

test.each(await backends())("on %s it is the triple sum, and its inverse gives the samples back", async (backend) => {
  const cubes = await dct3(volume, { backend, levelShift: 128 });
  expect(cubes).toMatchObject({ width: 16, height: 16, frames: 16, backend });
  expect(maxError(cubes.data, expected)).toBeLessThan(2e-3);
  const back = await idct3(cubes, { backend });
  expect(back).toMatchObject({ width: 11, height: 9, frames: 10, backend });
  expect(maxError(back.data, volume.data)).toBeLessThan(1e-3);
});

test("what is no volume is refused", async () => {
  await expect(dct3({ ...volume, frames: undefined })).rejects.toMatchObject(failure("invalid-option", /frames/));
  await expect(dct3({ ...volume, frames: 9 })).rejects.toMatchObject(failure("invalid-option", /891 values/));
  await expect(idct3(volume)).rejects.toMatchObject(failure("invalid-option", /multiples of 8/));
});
