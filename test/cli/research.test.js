// What a researcher takes away: coefficients, codebooks, and the papers' tables.
import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { compare } from "../../dist/index.js";
import * as transforms from "../../dist/transforms/index.js";
import { run, sharedPath } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { maxError, psnr, synthetic, toPnm } from "../support/pictures.js";
import { failure } from "../support/tools.js";
import { movingSquare, toY4m } from "../support/video.js";
import { onLavapipe, test } from "./support.js";

const plane = (width, height, seed) => ({ width, height, data: synthetic(width, height, 1, { seed }).data });
const LOAD = "import json, sys, numpy; print(json.dumps({k: v.tolist() for k, v in numpy.load(sys.argv[1]).items()}))";

test.runIf(hasTools("python3"))("NumPy reads the coefficients, of deep samples too", async ({ cli }) => {
  const loaded = (line) => {
    expect(cli(`transform ${line} -o out.npz`).errors).not.toMatch(/blockwave: /);
    return JSON.parse(run("/usr/bin/python3", ["-c", LOAD, `${cli.cwd}/out.npz`]));
  };
  const deep = synthetic(21, 13, 1, { depth: 16 });
  writeFileSync(`${cli.cwd}/deep.pgm`, toPnm(deep));
  const grid = { width: 21, height: 13, data: Int32Array.from(deep.data, (sample) => sample - 32768) };
  const { scales } = await transforms.dwt(grid, { wavelet: "5-3", levels: 2 });
  const wavelets = loaded("dwt deep.pgm --wavelet 5-3 --levels 2");
  expect(wavelets).toMatchObject({ wavelet: "5-3", levelShift: 32768 });
  expect(wavelets.scale1_band2.flat()).toEqual([...scales[1][2].data]);
  expect(wavelets.scale1_band2[0]).toHaveLength(scales[1][2].width);
  expect(loaded("dct deep.pgm").coefficients.flat()).toEqual([...(await transforms.dct(grid)).data]);
  expect(loaded("contourlet deep.pgm --directions 2")).toMatchObject({
    scale0_band3: expect.any(Array),
    source: [21, 13],
  });
  writeFileSync(`${cli.cwd}/clip.y4m`, toY4m(movingSquare(24, 16, 11)));
  const { coefficients, source } = loaded("dct3 clip.y4m");
  expect([coefficients.length, coefficients[0].length, coefficients[0][0].length, ...source]).toEqual([
    16, 16, 24, 24, 16, 11,
  ]);
});

test("a codebook goes to a file and back, and info reads it", async ({ cli }) => {
  const codebook = await transforms.trainCodebook(plane(64, 64), { blockSize: 4, codewords: 16 });
  const file = transforms.codebookToFile(codebook);
  expect(codebook).toMatchObject(transforms.codebookFromFile(file));
  expect(() => transforms.codebookFromFile(file.subarray(0, 40))).toThrow(/codebook/);
  writeFileSync(`${cli.cwd}/a.book`, file);
  expect(cli("info a.book --json").json()).toMatchObject({ format: "codebook", blockSize: 4, codewords: 16 });
  expect(cli("encode a.jpg -o a.bwv --format vq --codebook a.book").status).toBe(0);
});

test.runIf(hasShared())("bench --paper dct gives the paper's PSNR on Barbara", ({ cli, skip }) => {
  const { tables } = onLavapipe(
    cli,
    skip,
  )(`bench --paper dct ${sharedPath("corpus/classic/barbara.pgm")} --json`).json();
  expect(tables[1].rows[0][4]).toBe(32.777073);
  expect(tables[1].rows).toHaveLength(5);
  for (const [method, , , ours, printed] of tables[1].rows)
    expect(ours, method).toBeCloseTo(printed, method === "GPU3" ? 1 : 3);
});

test("bench --paper needs no picture, and names the papers", ({ cli }) => {
  expect(cli("bench --paper fractal").text).toMatch(/^simd +\d/m);
  expect(cli("bench --paper jpeg").errors).toMatch(/dct.*contourlet/);
});

test("idct undoes what dct was given, and compare takes the arrays", async () => {
  const grid = plane(45, 19);
  const back = await transforms.idct(await transforms.dct(grid, { levelShift: 128, steps: new Array(64).fill(8) }));
  const measured = await compare(grid, back);
  expect(measured.psnr).toBeGreaterThan(38);
  expect(measured.psnr).toBeCloseTo(psnr(grid.data, back.data), 6);
  expect(measured.maxError).toBeCloseTo(maxError(grid.data, back.data), 6);
  await expect(compare(grid, plane(19, 45))).rejects.toMatchObject(failure("invalid-option"));
});

test("fuse takes the sharp part of each of three pictures", async () => {
  const whole = {
    width: 96,
    height: 96,
    data: Float32Array.from({ length: 96 * 96 }, (_, at) => 128 + 60 * Math.sin(at * 1.9)),
  };
  const thirds = [0, 1, 2].map((third) => ({
    ...whole,
    data: whole.data.map((value, at) => (Math.floor(at / 3072) === third ? value : 128)),
  }));
  const [two, three] = [await transforms.fuse(thirds[0], thirds[1]), await transforms.fuse(thirds)];
  expect(psnr(three.data, whole.data)).toBeGreaterThan(psnr(two.data, whole.data) + 10);
  expect((await transforms.fuse(...thirds, {})).data).toEqual(three.data);
});
