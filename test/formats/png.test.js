import { describe, expect, test } from "vitest";
import { decode, encode } from "../../dist/index.js";
import { listShared, readShared, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, fromPam, maxError, rgbaOf, synthetic, viaSharp } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const pngtopam = (bytes) => fromPam(run("pngtopam", ["-alphapam"], { input: bytes }));
const raw = { raw: true };

describe.runIf(hasShared() && hasTools("pngtopam", "pngcheck"))("PngSuite", () => {
  test.each(listShared("corpus/png", /\.png$/))("%s is read and written exactly", async (path) => {
    const bytes = readShared(path);
    const ours = await decode(bytes, raw);
    // pngtopam narrows samples to an sBIT chunk's bits and misses the colour key of RGB files, so sharp judges those.
    const isBeyondPngtopam = Buffer.from(bytes).includes("sBIT") || /tb.n2c/.test(path);
    const theirs = isBeyondPngtopam ? await viaSharp(bytes) : pngtopam(bytes);
    expect(maxError(rgbaOf(ours), rgbaOf(theirs))).toBeLessThanOrEqual(isBeyondPngtopam && ours.depth > 8 ? 1 : 0);
    expect((await decode(chunked(bytes, 7), { ...raw, backend: "reference" })).data).toEqual(ours.data);

    const written = (await encode(bytes, { format: "png", autoOrient: false })).bytes;
    run("pngcheck", [], { input: written });
    expect(maxError(rgbaOf(pngtopam(written)), rgbaOf(ours))).toBe(0);
    if (ours.depth > 8) expect((await decode(written, raw)).data).toEqual(ours.data);
    expect((await encode(bytes, { format: "png", autoOrient: false, backend: "reference" })).bytes).toEqual(written);
  });

  test("a photo streams through both ways", async () => {
    const bytes = readShared("corpus/kodak/kodim05.png");
    const expected = await viaSharp(bytes);
    expect(maxError((await decode(chunked(bytes, 10007))).data, expected.data)).toBe(0);
    expect(maxError((await viaSharp((await encode(bytes, { format: "png" })).bytes)).data, expected.data)).toBe(0);
  });
});

describe("damage", async () => {
  const { bytes } = await encode(synthetic(40, 30), { format: "png" });

  test("a file cut anywhere before its last pixel is corrupt", async () => {
    for (let length = 4; length < bytes.length - 24; length += 5) {
      await expect(decode(bytes.subarray(0, length)), `at ${length}`).rejects.toMatchObject(
        failure("corrupt-input", /ends early/),
      );
    }
  });

  test("partial gives the rows that are there", async () => {
    const { data, warnings } = await decode(bytes.subarray(0, bytes.length / 2), { partial: true });
    expect(data.slice(0, 1200)).toEqual(synthetic(40, 30).data.slice(0, 1200));
    expect(warnings).toHaveLength(1);
  });

  test.each([20, 1000])("a changed byte at %i is found", async (at) => {
    await expect(decode(bytes.with(at, bytes[at] ^ 1))).rejects.toMatchObject(failure("corrupt-input"));
  });
});
