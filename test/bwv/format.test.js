// The format stays what docs/bwv.md says, and stored files keep their pixels.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { decode, encode } from "../../dist/index.js";
import { maxError, synthetic } from "../support/pictures.js";
import { decodeAsSpecified } from "./specified.js";

const fixture = (name) => new Uint8Array(readFileSync(new URL(`../fixtures/${name}`, import.meta.url)));
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

test.each([
  [131, 77, 4, { format: "vq", quality: 93 }],
  [60, 50, 3, { format: "vq", quality: 100, blockSize: 2 }],
  [90, 70, 1, { format: "vq", blockSize: 8, codewords: 50 }],
  [20, 20, 3, { format: "vq", quality: 1 }],
  [531, 37, 4, { format: "fractal" }],
  [60, 50, 3, { format: "fractal", quality: 100 }],
  [90, 70, 2, { format: "fractal", rangeSize: 4, domainStep: 1, isometries: 1, search: "full" }],
])("a decoder written from the specification agrees: %i x %i x %i, %j", async (width, height, channels, options) => {
  const { bytes } = await encode(synthetic(width, height, channels), options);
  expect(maxError(decodeAsSpecified(bytes), (await decode(bytes)).data)).toBe(0);
});

test.each([
  ["vq-stages.bwv", 1, "b74891c37522e3f08bb0c7abab9a2cd0127f8139607b6671b932d8e9fdd26253"],
  ["vq-shared.bwv", 1, "b93e1f63c887073363f54eecf7e34167b781fcf9ebbc11735388e00b8acf64e1"],
  ["fractal-quadtree.bwv", 1, "4fe4c699bd09efa579997f0395e25caf03a55107b3ca509079954e728a67a2c0"],
  ["fractal-quadtree.bwv", 0.25, "6b35c6fd2c122035c1ddfe8e915a383590c6bcbdf2539fd6bfeb8d054e14aa41"],
  ["fractal-quadtree.bwv", 2, "deb28925280ace02c16e8b1cadbe96ca82df65cb55a8c63da1d03277b2b4905d"],
])("%s at scale %f keeps its pixels", async (name, scale, hash) => {
  const [bytes, codebook] = [fixture(name), fixture("vq-codebook.bwc")];
  for (const backend of ["simd", "reference"])
    expect(sha256((await decode(bytes, { scale, codebook, backend })).data)).toBe(hash);
  if (scale === 1) expect(sha256(decodeAsSpecified(bytes, codebook))).toBe(hash);
});
