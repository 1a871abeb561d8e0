import { expect } from "vitest";
import { decode, thumbnail } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { maxError, pixelAt } from "../support/pictures.js";

export const ordinary = (name) => readShared(`ordinary/${name}`);

/** The colours of a 32 px thumbnail at its middle, and at the middles of its halves. */
export async function shown(file, options) {
  const { bytes, warnings } = await thumbnail(file, { width: 32, format: "png", ...options });
  const image = await decode(bytes);
  const [left, middle, right] = [1, 2, 3].map((quarters) =>
    pixelAt(image, (quarters * image.width) >> 2, image.height >> 1),
  );
  return { left, middle, right, warnings, bytes, image };
}

export const expectNear = (color, wanted, tolerance = 3) =>
  expect(maxError(color, wanted), `${color} against ${wanted}`).toBeLessThanOrEqual(tolerance);
