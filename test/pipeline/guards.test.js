// diagnostics, failOnWarning, allowedFormats and timeoutMs.
import { readFileSync } from "node:fs";
import sharp from "sharp";
import { afterAll, describe, expect, test } from "vitest";
import { createSlowSvgs } from "../../bench/slow-svgs.js";
import { pool } from "../../dist/backends/threads/pool.js";
import "../../dist/formats/heic.js";
import "../../dist/formats/svg.js";
import { compare, decode, decodeFrames, dispose, encode, optimize, probe, thumbnail } from "../../dist/index.js";
import { listShared, ROOT, readShared } from "../support/files.js";
import { hasShared } from "../support/needs.js";
import { synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const encodeImage = async (format, seed = 1) => (await encode(synthetic(64, 48, 3, { seed }), { format })).bytes;
const jpeg = await encodeImage("jpeg");
const frames = [1, 2, 3].map((seed) => synthetic(32, 32, 3, { seed }));
const gif = (await encode({ frames }, { format: "gif" })).bytes;
const slowSvgs = createSlowSvgs(1);
/** It would take about an hour. */
const endlessSvg = Buffer.from(`${Buffer.from(slowSvgs.morphology)}`.replace('radius="7"', 'radius="400"'));
const wrapSvg = (content) =>
  Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">${content}</svg>`);
afterAll(dispose);

describe("diagnostics", () => {
  test("have a code and data, and warnings has their messages", async () => {
    const { diagnostics, warnings } = await encode(synthetic(16, 16, 4), { format: "jpeg" });
    expect(diagnostics).toEqual([{ code: "alpha-dropped", message: warnings[0], data: { label: "JPEG" } }]);
    expect([(await probe(jpeg)).diagnostics, (await decode(jpeg)).diagnostics]).toEqual([[], []]);
    expect((await compare(gif, gif)).diagnostics.map(({ data }) => data.input)).toEqual(["a", "b"]);
  });

  test("docs/diagnostics.md lists every code", () => {
    const declarations = readFileSync(`${ROOT}/dist/diagnostics.d.ts`, "utf8");
    const codes = [...declarations.matchAll(/^ {4}"([\w-]+)":/gm)].map(([, code]) => code);
    const page = readFileSync(`${ROOT}/docs/diagnostics.md`, "utf8");
    expect([codes.length > 20, codes.filter((code) => !page.includes(`| \`${code}\` |`))]).toEqual([true, []]);
  });

  test("failOnWarning rejects with them, also from a pool thread", async () => {
    const expected = (code) => ({ code: "warning", data: { reason: "warning", diagnostics: [{ code }] } });
    await expect(decode(gif, { failOnWarning: true })).rejects.toMatchObject(expected("frames-dropped"));
    await expect(
      decodeFrames(jpeg.subarray(0, -99), { partial: true, failOnWarning: true }).next(),
    ).rejects.toMatchObject(expected("pixels-missing"));
    const jobCount = pool.counts.jobs;
    const options = { width: 8, format: "jpeg", failOnWarning: true, timeoutMs: 60_000 };
    await expect(thumbnail(slowSvgs.morphology, options)).rejects.toMatchObject(expected("alpha-dropped"));
    expect(pool.counts.jobs).toBe(jobCount + 1);
    expect((await decode(jpeg, { failOnWarning: true })).warnings).toEqual([]);
  });
});

describe("allowedFormats", () => {
  const refusal = (format) => ({ code: "unsupported-format", data: { reason: "format-not-allowed", format } });

  test("applies to every call, before the header is parsed", async () => {
    const options = { allowedFormats: ["png"] };
    for (const call of [decode, encode, thumbnail, optimize, probe])
      await expect(call(jpeg.subarray(0, 20), options)).rejects.toMatchObject(refusal("jpeg"));
    const png = await encodeImage("png");
    await expect(compare(png, jpeg, options)).rejects.toMatchObject(refusal("jpeg"));
    await expect(thumbnail(png, { ...options, draw: [{ image: jpeg }] })).rejects.toMatchObject(
      failure("unsupported-format"),
    );
  });

  test("tells apart formats that share a signature", async () => {
    const [jp2, jph] = [await encodeImage("jpeg2000"), await encodeImage("htj2k")];
    await expect(decode(jph, { allowedFormats: ["jpeg2000"] })).rejects.toMatchObject(refusal("htj2k"));
    expect((await decode(jp2, { allowedFormats: ["jpeg2000"] })).width).toBe(64);
  });

  test("covers an SVG's images, but neither a TIFF's compression nor the job's own output", async () => {
    for (const scheme of ["data:", " DATA:", "&#100;ata:"]) {
      const svg = wrapSvg(`<image href="${scheme}image/jpeg;base64,${jpeg.toBase64()}"/>`);
      await expect(decode(svg, { allowedFormats: ["svg"] })).rejects.toMatchObject(refusal("jpeg"));
      expect((await decode(svg, { allowedFormats: ["svg", "jpeg"] })).width).toBe(9);
    }
    const tiff = await sharp(jpeg).tiff({ compression: "jpeg" }).toBuffer();
    expect((await encode(tiff, { allowedFormats: ["tiff"], format: "webp", targetScore: 50 })).format).toBe("webp");
  });
});

describe("timeoutMs", () => {
  test("ends a job that waits for its source", () =>
    expect(decode(new ReadableStream(), { timeoutMs: 1 })).rejects.toMatchObject(
      failure("timeout", /timeoutMs, which is 1\./),
    ));

  test.each([{}, { threads: 1 }])("stops third-party code with %j, and the next job works", async (options) => {
    await expect(thumbnail(endlessSvg, { ...options, timeoutMs: 500 })).rejects.toMatchObject(failure("timeout"));
    expect((await thumbnail(slowSvgs.morphology, { ...options, width: 8, timeoutMs: 60_000 })).width).toBe(8);
  });

  test("onPlan is told once, though the job moves to a thread before it has a plan", async () => {
    const plans = [];
    await thumbnail(slowSvgs.morphology, { width: 8, timeoutMs: 60_000, onPlan: (plan) => plans.push(plan) });
    expect(plans).toHaveLength(1);
  });

  test("short jobs finish while endless ones occupy every core", async () => {
    const controller = new AbortController();
    const startedCount = pool.counts.jobs + pool.cores();
    const endless = Array.from({ length: pool.cores() }, () =>
      thumbnail(endlessSvg, { signal: controller.signal }).catch(() => "aborted"),
    );
    await expect.poll(() => pool.counts.jobs, { timeout: 60_000 }).toBe(startedCount);
    const { width } = await thumbnail(slowSvgs.morphology, { width: 8, timeoutMs: 100_000 });
    controller.abort();
    expect([width, new Set(await Promise.all(endless))]).toEqual([8, new Set(["aborted"])]);
  });
});

describe("an SVG's estimate", () => {
  const limits = { cpuMs: 20_000, memoryBytes: 2 ** 31 };
  const rejectPlan = ({ cpuMs }) => Promise.reject(cpuMs);
  const estimateMs = (svg, width) =>
    thumbnail(svg, { width, format: "pnm", onPlan: rejectPlan }).catch((cpuMs) => cpuMs);

  // bench/suites/svg.js measures each of these at 0.5 to 3 s.
  test.each(Object.keys(slowSvgs).filter((name) => !/smooth|style|copies|small|text/.test(name)))(
    "of %s is over half a second at 1000 px, and far less at 50",
    async (name) => {
      const [largeMs, smallMs] = [await estimateMs(slowSvgs[name], 1000), await estimateMs(slowSvgs[name], 50)];
      expect([largeMs > 500, largeMs < 10_000, smallMs < 0.9 * largeMs], `${largeMs}, ${smallMs}`).toEqual([
        true,
        true,
        true,
      ]);
    },
  );

  test.each([
    ["morphology", 40],
    ["line chart", 100],
    ["translucent circles", 170],
    ["markers", 100],
    ["text spans", 40],
    ["style backtracking", 40],
    ["image copies", 40],
  ])("refuses %s at %i times the load", (name, load) =>
    expect(thumbnail(createSlowSvgs(load, [name])[name], { limits })).rejects.toMatchObject({
      code: "too-large",
      data: { limit: "cpuMs" },
    }),
  );

  test.each([
    '<rect id="R&amp;D &lt;&quot;" width="9" height="9"/>',
    '<filter id="f"><feOffset result="a&amp;b"/></filter><rect width="9" height="9" filter="url(#f)"/>',
  ])("accepts markup characters in the values of %s", async (content) => {
    const { data } = await decode(wrapSvg(content), { limits });
    expect([...data.subarray(0, 4)]).toEqual([0, 0, 0, 255]);
  });

  test("does not hold an image's data once for each use", async () => {
    const png = (await encode(synthetic(128, 128, 3), { format: "png" })).bytes;
    const image = `<image id="a" width="1" height="1" href="data:image/png;base64,${png.toBase64()}"/>`;
    const svg = wrapSvg(image + '<use href="#a" x="99"/>'.repeat(Math.ceil(2 ** 24 / png.length)));
    expect((await decode(svg, { limits: { ...limits, memoryBytes: 96 * 2 ** 20 } })).width).toBe(9);
  });

  test("counts a filter by its region, not by the canvas", async () => {
    const filter = '<filter id="f"><feGaussianBlur stdDeviation=".01"/></filter>';
    const svg = wrapSvg(filter + '<rect width=".1" height=".1" filter="url(#f)"/>'.repeat(200));
    expect(await estimateMs(svg, 1000)).toBeLessThan(1000);
  });
});

test("WebP keeps an animation's frames by default", async () => {
  const countFrames = async (options) =>
    (await sharp((await thumbnail(gif, { format: "webp", ...options })).bytes).metadata()).pages ?? 1;
  expect([await countFrames({}), await countFrames({ anim: false })]).toEqual([3, 1]);
});

describe.runIf(hasShared())("no output depends on an earlier job", () => {
  test("matrix-10.avif is refused, also after an AVIF of its size", async () => {
    const file = readShared("ordinary/matrix-10.avif");
    const { width, height } = await probe(file);
    await decode((await encode(synthetic(width, height), { format: "avif", effort: 0 })).bytes, { threads: 1 });
    await expect(decode(file, { threads: 1 })).rejects.toMatchObject(
      failure("unsupported-format", /matrix coefficients/),
    );
  });

  test("a HEIC with corrupt or missing data gives the same pixels each time", async () => {
    const files = listShared("corpus/heic", /(29x100|444)\.heif$/).map(readShared);
    for (const file of files) {
      const cut = Math.floor(0.7 * file.length);
      for (const corrupted of [file.subarray(0, -50), file.slice().fill(0, cut)]) {
        const outputs = [];
        for (const earlier of files) {
          await decode(earlier, { threads: 1 });
          outputs.push((await decode(corrupted, { partial: true, threads: 1 })).data);
        }
        expect(outputs).toEqual(files.map(() => outputs[0]));
      }
    }
  });
});
