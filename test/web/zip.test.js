import { expect, test } from "vitest";
import { zipOf } from "../../src/web/worker/zip.ts";

const fileOf = (size) => ({ path: "a.bmp", blob: { size, arrayBuffer: async () => new ArrayBuffer(0) } });

test.each([
  [2, 2 ** 31],
  [2 ** 16, 1],
])("a zip of %i files of %i bytes is refused, as its fields would wrap", (count, size) =>
  expect(zipOf(Array(count).fill(fileOf(size)), () => {})).rejects.toThrow(/Open fewer/),
);
