// No output has an author or a location by default, and `keep` loses none.
import { readFileSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { CODECS } from "../../dist/codecs/index.js";
import "../../dist/formats/heic.js";
import "../../dist/formats/svg.js";
import { decode, encode, optimize, probe, thumbnail } from "../../dist/index.js";
import { appOver, bytesOf } from "../edge/support.js";
import { inTempFolder, listShared, readShared, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { synthetic } from "../support/pictures.js";
import { exiftool, failure } from "../support/tools.js";
import { findSecrets, PLANTED_FILES, packBox, packPngChunk, SECRET } from "./planted.js";

const toText = (bytes) => Buffer.from(bytes).toString("latin1");
const decodePixels = async (file) => (await decode(file, { raw: true })).data;

describe.runIf(hasTools("exiftool"))("planted metadata", () => {
  test.each(Object.keys(PLANTED_FILES))("no path lets it out of a %s", async (name) => {
    const file = await PLANTED_FILES[name]();
    expect(findSecrets(file)).not.toEqual([]);
    const stripped = await optimize(file, { effort: 0 });
    expect(await decodePixels(stripped.bytes)).toEqual(await decodePixels(file));
    expect(stripped.bytes.length).toBeLessThan(file.length);
    expect(`${run("exiftool", ["-GPSLatitude", "-"], { input: stripped.bytes, statuses: [0, 1] })}`).not.toMatch(/GPS/);

    const app = appOver({ file });
    const outputs = [stripped, await optimize(file), await optimize(file, { quality: 40, metadata: "copyright" })];
    outputs.push(await encode(file, { format: "png" }), await thumbnail(file, { format: "source" }));
    for (const path of [
      "/image/format=source/file",
      "/image/format=auto,quality=100/file",
      "/v1/optimize",
      "/v1/decode",
    ]) {
      const response = await app.request(path, path.startsWith("/v1") ? { method: "POST", body: file } : {});
      expect(response.status, path).toBe(200);
      outputs.push({ bytes: await bytesOf(response) });
    }
    expect(outputs.flatMap(({ bytes }) => findSecrets(bytes))).toEqual([]);
  });

  test("the planted files cover every format's optimizer", async () => {
    const loadOptimizers = (codecs) => Promise.all(codecs.map((codec) => codec.optimizer()));
    const formats = await Promise.all(
      Object.values(PLANTED_FILES).map(async (create) => (await probe(await create())).format),
    );
    const covered = new Set(await loadOptimizers(CODECS.filter(({ name }) => formats.includes(name))));
    expect(covered.size).toBe(new Set(await loadOptimizers(CODECS)).size);
  });

  test.each(["jpeg", "png", "webp", "lossless webp", "gif", "jp2", "j2k"])(
    "keep with a quality encodes a %s again, and retains all of it",
    async (name) => {
      const file = await PLANTED_FILES[name]();
      const [lossless, lossy] = [
        await optimize(file, { metadata: "keep" }),
        await optimize(file, { metadata: "keep", quality: 30 }),
      ];
      expect([findSecrets(lossless.bytes), findSecrets(lossy.bytes)]).toEqual([findSecrets(file), findSecrets(file)]);
      expect(lossy.bytes.length).toBeLessThan(0.8 * lossless.bytes.length);
      expect([lossy.warnings, (await decode(lossy.bytes)).warnings]).toEqual([[], []]);
      if (name === "j2k" || name === "jp2") return;
      await expect(sharp(lossy.bytes, { failOn: "warning" }).raw().toBuffer()).resolves.toBeDefined();
    },
  );

  test("a truncated WebP is stripped too", async () => {
    const file = await PLANTED_FILES.webp();
    const { bytes } = await optimize(file.subarray(0, file.indexOf(`${SECRET}-chunk`) + 8));
    expect([findSecrets(bytes), await decodePixels(bytes)]).toEqual([[], await decodePixels(file)]);
  });

  test("a stripped SVG looks the same in librsvg", async () => {
    const file = await PLANTED_FILES.svg();
    const render = (svg) => sharp(svg).raw().toBuffer();
    expect(await render((await optimize(file)).bytes)).toEqual(await render(file));
  });
});

test("an SVG whose embedded data cannot be stripped is refused", () => {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><image href="data:,${SECRET}"/></svg>`;
  return expect(optimize(Buffer.from(svg))).rejects.toMatchObject(failure("unsupported-format", /data: URL/));
});

test("an SVG keeps only its rights under the policy copyright", async () => {
  const fields = `<dc:creator>${SECRET}</dc:creator><dc:rights>A notice</dc:rights>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">${fields}</metadata></svg>`;
  const { bytes } = await optimize(Buffer.from(svg), { metadata: "copyright" });
  expect([findSecrets(bytes), toText(bytes).includes("A notice")]).toEqual([[], true]);
});

test.runIf(hasTools("pngcheck", "exiftool"))(
  "keep converts a PNG's bKGD and sBIT to its new sample format",
  async () => {
    const image = { ...synthetic(64, 64), data: synthetic(64, 64).data.map((level) => level & 0x80) };
    const plain = Buffer.from((await encode(image, { format: "png", effort: 0 })).bytes);
    const chunks = [packPngChunk("sBIT", [5, 6, 5]), packPngChunk("bKGD", [0, 128, 0, 0, 0, 128])];
    const { bytes } = await optimize(Buffer.concat([plain.subarray(0, 33), ...chunks, plain.subarray(33)]), {
      metadata: "keep",
    });
    run("pngcheck", [], { input: bytes });
    const { isPalette } = await sharp(bytes).metadata();
    expect([isPalette, `${exiftool(bytes, "-s3", "-SignificantBits")}`.trim()]).toEqual([true, "5 6 5"]);
    const index = Number(`${exiftool(bytes, "-s3", "-BackgroundColor")}`);
    expect([...exiftool(bytes, "-b", "-Palette").subarray(3 * index, 3 * index + 3)].join(" ")).toBe("128 0 128");
  },
);

test.runIf(hasTools("avifenc", "avifdec"))("an animated AVIF loses its movie's metadata, and keeps its frames", () =>
  inTempFolder(async (cwd) => {
    for (const seed of [1, 2])
      writeFileSync(`${cwd}/${seed}.png`, (await encode(synthetic(64, 48, 4, { seed }), { format: "png" })).bytes);
    writeFileSync(`${cwd}/a.xmp`, `<x:xmpmeta xmlns:x="adobe:ns:meta/">${SECRET}</x:xmpmeta>`);
    run("avifenc", ["-s", "10", "--xmp", "a.xmp", "1.png", "2.png", "in.avif"], { cwd });
    const file = Buffer.concat([readFileSync(`${cwd}/in.avif`), packBox("udta", SECRET)]);
    const { bytes } = await optimize(file);
    writeFileSync(`${cwd}/out.avif`, bytes);
    const describeFrames = (name) => `${run("avifdec", ["--info", name], { cwd })}`.match(/Decoded frame.*|Alpha.*/g);
    expect([findSecrets(bytes), describeFrames("out.avif")]).toEqual([[], describeFrames("in.avif")]);
    expect(describeFrames("out.avif").length).toBeGreaterThan(2);
  }),
);

describe.runIf(hasShared())("real files", () => {
  test.each([
    ["tiff", /\.tiff?$/],
    ["bmp", /\.bmp$/],
    ["heic", /^(?!.*(200MP|IMG_|arrow)).*\.hei[cf]$/],
    ["avif", /^(?!.*(fox|hato|cosmos)).*\.avif$/],
    ["animation", /\.(gif|webp|a?png)$/],
    ["jpeg2000/conformance", /file[1-9]\.jp2$|p0_0[1-3]/],
  ])("stripping changes no pixel of corpus/%s, and adds no byte", async (directory, pattern) => {
    let fileCount = 0;
    for (const path of listShared(`corpus/${directory}`, pattern)) {
      const file = readShared(path);
      const expected = await decode(file).catch(() => undefined);
      if (!expected) continue;
      const { bytes } = await optimize(file, { effort: 0 });
      expect([(await decode(bytes)).data, bytes.length <= file.length], path).toEqual([expected.data, true]);
      fileCount++;
    }
    expect(fileCount).toBeGreaterThan(4);
  });

  test("a deep AVIF is not encoded again in 8 bits", async () => {
    const file = readShared("ordinary/no-colr-pq.avif");
    expect(await optimize(file, { metadata: "keep", quality: 5 })).toMatchObject({
      bytes: file,
      diagnostics: [{ code: "option-ignored" }],
    });
  });

  test("a HEIC's motion clip loses its location", async () => {
    const file = readShared("ordinary/motion-photo.heic");
    const hasLocation = (bytes) => toText(bytes).includes("+12.3456+065.4321");
    expect([hasLocation(file), hasLocation((await optimize(file)).bytes)]).toEqual([true, false]);
  });

  test.runIf(hasTools("exiftool"))("format=source strips an SVG and the JPEG inside it", async () => {
    const svg = readShared("ordinary/svg/location.svg");
    const output = await (await appOver({ svg }).request("/image/format=source/svg")).text();
    const readGps = (text) => `${exiftool(Buffer.from(/base64,([^"]+)/.exec(text)[1], "base64"), "-GPS:all")}`;
    expect([readGps(toText(svg)), readGps(output)]).toEqual([expect.stringContaining("GPS"), ""]);
    expect(output).not.toMatch(/home|creator|inkscape/);
  });

  test
    .runIf(hasTools("exiftool"))
    .each(["ordinary/motion-photo.jpg", "ordinary/gain-map.jpg", "corpus/camera/gain-map.jpg"])(
    "the XMP of a resized %s refers to no attachment",
    async (path) => {
      const pattern = /MicroVideo|MotionPhoto|hdrgm|Container|Item:/;
      const { bytes } = await thumbnail(readShared(path), { width: 40, metadata: "keep" });
      const [before, after] = [readShared(path), bytes].map((file) => `${exiftool(file, "-b", "-XMP")}`);
      expect([pattern.test(before), pattern.test(after), after.includes("</rdf:RDF>")]).toEqual([true, false, true]);
    },
  );
});

describe("an SVG", () => {
  const wrap = (content, prolog = "") =>
    Buffer.from(`${prolog}<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">${content}</svg>`);
  const stripToText = async (svg) => `${Buffer.from((await optimize(svg)).bytes)}`;
  const inner = `<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1 1'><desc>${SECRET}</desc><circle id='c' r='1'/></svg>`;

  test.each([
    wrap(`<image href="../../home/${SECRET}/a.png"/><image href="C:\\Users\\${SECRET}\\a.png"/>`),
    wrap("", `<?xml-stylesheet href="file:///home/${SECRET}/a.css" title="${SECRET}"?>`),
    wrap(`<style>@import "file:///home/${SECRET}/a.css";</style>`),
    wrap(`<style>@import url(data:text/css;base64,${btoa(`/* ${SECRET} */`)});</style>`),
    wrap(`<style><![CDATA[a { filter: url('data:image/svg+xml,${inner.replaceAll("'", "\\'")}#c') }]]></style>`),
  ])("%# has no local path or nested description left", async (svg) =>
    expect([findSecrets(svg), findSecrets(Buffer.from(await stripToText(svg)))]).toEqual([[SECRET], []]),
  );

  test.each([
    wrap('<path d="M0 9h20" style="stroke:red;stroke-dasharray:5/**/2"/>'),
    wrap('<style>g:empty+rect{fill:red}</style><g> </g><rect width="9" height="9"/>'),
    wrap('<text y="15">a&gap;b</text>', '<!DOCTYPE svg [<!ENTITY gap "&#160;">]>'),
    wrap(`<image width="20" height="20" href="data:image/svg+xml,${inner.replaceAll("<", "%3C")}"/>`),
  ])("%# looks the same in librsvg", async (svg) => {
    const render = (file) => sharp(file).raw().toBuffer();
    expect(await render(Buffer.from(await stripToText(svg)))).toEqual(await render(svg));
  });

  test("keeps its links to a site's pages", async () =>
    expect(await stripToText(wrap('<a href="/users/42"/><a href="/home/"/>'))).toContain(
      '"/users/42"/><a href="/home/"',
    ));
});
