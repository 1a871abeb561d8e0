import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { profileOfCodePoints } from "../../dist/color/code-points.js";
import { concat } from "../../dist/core/bytes.js";
import { decode, encode, probe } from "../../dist/index.js";
import { inTempFolder, ROOT, run } from "../support/files.js";
import { hasTools } from "../support/needs.js";
import { drawn, maxError, random, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";
import { codestreamOf, expand } from "./support.js";

const image = synthetic(330, 200);
const structureOf = async (bytes) => (await probe(bytes, { structure: true })).structure;
const validated = (bytes) =>
  inTempFolder((folder) => {
    writeFileSync(`${folder}/in.jp2`, bytes);
    return `${run("jpylyzer", [`${folder}/in.jp2`])}`;
  });

const LAYOUTS = [
  { layout: "zoom" },
  { layout: "zoom", tile: 64, precinct: [64, 32], levels: 3, layers: 4 },
  ...["LRCP", "RLCP", "PCRL", "CPRL"].map((progression, index) => ({
    progression,
    tile: 128,
    levels: 3,
    layers: 2,
    precinct: 64,
    codeBlock: 4 << index,
    tileParts: true,
    index: true,
  })),
];

describe.runIf(hasTools("opj_decompress", "ojph_expand", "jpylyzer")).each(LAYOUTS)("%o", (layout) => {
  test("OpenJPEG and jpylyzer accept Part 1", async () => {
    const { bytes } = await encode(image, { format: "jpeg2000", lossless: true, ...layout });
    expect(maxError((await expand("opj_decompress", bytes)).data, image.data)).toBe(0);
    const report = await validated(bytes);
    expect(report).toMatch(/<isValid format="jp2">True/);
    expect(report).toContain(`<order>${layout.progression ?? "RPCL"}</order>`);
    expect(report).toContain(`<codeBlockWidth>${layout.codeBlock ?? (layout.precinct ? 16 : 64)}<`);
    expect(report).toMatch(/<tlm\b.*<pltCount>1</s);
    const lossy = (await encode(image, { format: "jpeg2000", targetBytes: 20_000, ...layout })).bytes;
    expect(lossy.length).toBeLessThanOrEqual(20_000);
    expect(maxError((await expand("opj_decompress", lossy)).data, (await decode(lossy)).data)).toBeLessThanOrEqual(1);
  });

  test("OpenJPH and OpenJPEG accept HTJ2K", async () => {
    const { bytes } = await encode(image, { format: "htj2k", lossless: true, ...layout });
    for (const tool of ["ojph_expand", "opj_decompress"])
      expect(maxError((await expand(tool, codestreamOf(bytes))).data, image.data)).toBe(0);
  });
});

test("the zoom layout keeps the profile and the density, and probe shows it", async () => {
  const icc = profileOfCodePoints({ primaries: 12, transfer: 13 }, false);
  const master = { ...synthetic(1100, 64), metadata: { icc, density: { x: 400, y: 400 } } };
  const { bytes, warnings } = await encode(master, { format: "jpeg2000", layout: "zoom", layers: 3 });
  expect(warnings).toEqual([]);
  expect((await decode(bytes, { raw: true, scale: 1 / 8 })).metadata).toEqual(master.metadata);
  expect(await structureOf(bytes)).toEqual({
    wavelet: "9-7",
    progression: "RPCL",
    layers: 3,
    codeBlock: { width: 64, height: 64 },
    precincts: new Array(6).fill({ width: 256, height: 256 }),
    tiles: 2,
    tileParts: 6,
    index: ["TLM", "PLT"],
  });
  const plain = (await encode(image, { format: "htj2k", layout: "zoom", index: false, tileParts: false })).bytes;
  expect(await structureOf(plain)).toMatchObject({ tileParts: 1, index: [] });
  await expect(encode(image, { format: "htj2k", precinct: 100 })).rejects.toMatchObject(
    failure("invalid-option", /power of two/),
  );
});

test.each([
  { format: "htj2k", lossless: true, layout: "zoom", tile: 150 },
  { format: "jpeg2000", layers: 2, quality: 60 },
])("with a sink, %o needs no memory for its coded bytes", async (options) => {
  const next = random(1);
  const tall = drawn(256, 9000, 1, () => 256 * next());
  const tight = { ...options, threads: 1, limits: { memoryBytes: 6_000_000 } };
  await expect(encode(tall, tight)).rejects.toMatchObject(failure("too-large"));
  const pieces = [];
  const { warnings } = await encode(tall, {
    ...tight,
    sink: (piece) => pieces.push(piece),
  });
  expect([warnings, pieces.length > 1]).toEqual([[], true]);
  expect(Buffer.compare(concat(pieces), (await encode(tall, options)).bytes)).toBe(0);
});

test("the command line converts a folder of masters, through a disk where they are large", () =>
  inTempFolder(async (cwd) => {
    const next = random(1);
    const tall = drawn(256, 9000, 1, () => 256 * next());
    mkdirSync(`${cwd}/masters`);
    await sharp(tall.data, { raw: tall })
      .toColourspace("b-w")
      .tiff({ compression: "none", xres: 400 / 25.4, yres: 400 / 25.4 })
      .toFile(`${cwd}/masters/a.tif`);
    const cli = (line) => `${run("node", [`${ROOT}/dist/bin/blockwave.js`, ...line.split(" ")], { cwd })}`;
    cli("encode masters -o access --format htj2k --lossless --layout zoom --limits.memory-bytes 7e6");
    expect(maxError((await decode(readFileSync(`${cwd}/access/a.jph`))).data, tall.data)).toBe(0);
    expect(cli("info access/a.jph")).toMatch(/tile +256 x 1024.*progression +RPCL.*index +TLM, PLT/s);
    expect(JSON.parse(cli("info access/a.jph --json")).density).toBeCloseTo(400);
    cli("decode access/a.jph -o part.png --region 0-0-99-99 --limits.pixels 20000");
  }));
