// Files that come by ranges or in chunks, and results that leave in pieces.
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { OUTPUT_FORMATS } from "../../dist/codecs/index.js";
import { decode, encode, probe, thumbnail, thumbnailSize } from "../../dist/index.js";
import { statedBytes } from "../support/memory.js";
import { ranged, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const image = synthetic(97, 61);

async function* piecesOf(bytes) {
  for (let at = 0; at < bytes.length; at += 100) yield bytes.subarray(at, at + 100);
}

test.each(OUTPUT_FORMATS)("every kind of source gives the same picture of %s", async (format) => {
  const { bytes } = await encode(image, { format, effort: 0 });
  const { data } = await decode(bytes);
  const sized = Object.assign(piecesOf(bytes), { size: bytes.length });
  for (const source of [ranged(bytes), piecesOf(bytes), sized, Readable.from(piecesOf(bytes))])
    expect(Buffer.compare((await decode(source)).data, data)).toBe(0);
});

test("probe reads the start of a WebP alone", async () => {
  const source = ranged((await encode(synthetic(900, 700), { format: "webp", lossless: true, effort: 0 })).bytes);
  expect(await probe(source)).toMatchObject({ format: "webp", width: 900, height: 700 });
  expect(source.bytesRead).toBeLessThan(source.size / 4);
});

test.each([
  ["fails", { size: 500, read: () => Promise.reject(new Error("no disk")) }, failure("io", /no disk/)],
  ["gives too little", { size: 500, read: async () => new Uint8Array(3) }, failure("io", /gave 3 bytes/)],
  ["has no proper size", { size: -1, read: async () => new Uint8Array(3) }, failure("invalid-option", /size/)],
  ["gives text", Readable.from(["text"]), failure("invalid-option", /Uint8Array/)],
])("a source that %s is refused by its cause", (_, source, refusal) =>
  expect(decode(source)).rejects.toMatchObject(refusal),
);

test.each(OUTPUT_FORMATS)("a sink is given the whole file of %s", async (format) => {
  const pieces = [];
  const { bytes } = await encode(image, { format, effort: 0, sink: (piece) => pieces.push(piece) });
  expect(bytes.length).toBe(0);
  expect(Buffer.compare(Buffer.concat(pieces), (await encode(image, { format, effort: 0 })).bytes)).toBe(0);
});

test("a PNG that goes to a sink is never held", async () => {
  const large = synthetic(1500, 1000);
  const sizes = [];
  const run = (common) => encode(large, { format: "png", sink: (piece) => sizes.push(piece.length), ...common });
  await run({});
  expect(Math.max(...sizes)).toBeLessThan(large.data.length / 20);
  expect(await statedBytes(run)).toBeLessThan(large.data.length);
});

test("a sink's error ends the job", async () => {
  const error = new Error("full");
  await expect(encode(image, { format: "png", sink: () => Promise.reject(error) })).rejects.toBe(error);
});

test.each([{ width: 30 }, { height: 200, fit: "contain" }, { width: 20, height: 20, fit: "pad", rotate: 90 }])(
  "thumbnailSize foretells %o",
  async (options) => {
    const { bytes } = await encode(image);
    expect(await thumbnail(bytes, options)).toMatchObject(thumbnailSize(await probe(bytes), options));
  },
);
