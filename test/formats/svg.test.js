// SVG, against librsvg through sharp.

import { once } from "node:events";
import { createServer } from "node:http";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import "../../dist/formats/svg.js";
import { compare, decode, encode, probe, thumbnail, thumbnailSize } from "../../dist/index.js";
import { ROOT, readShared } from "../support/files.js";
import { MIB, measuredBytes, statedBytes } from "../support/memory.js";
import { hasShared } from "../support/needs.js";
import { chunked, drawn, pixelAt } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const svg = (attributes, body, prolog = "") =>
  Buffer.from(`${prolog}<svg xmlns="http://www.w3.org/2000/svg" ${attributes}>${body}</svg>`);
const SHAPES = '<rect width="50%" height="100%" fill="#c00"/><circle cx="18" cy="6" r="5" fill="blue" opacity=".5"/>';
const icon = svg('viewBox="0 0 24 12"', SHAPES);

test("it is drawn at the size asked for, not enlarged from its own", async () => {
  const { bytes, width, height, warnings } = await thumbnail(chunked(icon, 9), { width: 600 });
  expect([width, height, warnings, thumbnailSize(await probe(icon), { width: 600 })]).toEqual([
    600,
    300,
    [],
    { width, height },
  ]);
  expect(
    (
      await compare(
        bytes,
        await sharp(icon, { density: 72 * 25 })
          .png()
          .toBuffer(),
      )
    ).psnr,
  ).toBeGreaterThan(40);
  const image = await decode(bytes);
  expect([pixelAt(image, 299, 9), pixelAt(image, 300, 9)[3], pixelAt(image, 450, 150)]).toEqual([
    [204, 0, 0, 255],
    0,
    [0, 0, 255, 128],
  ]);
});

test("cropping, squeezing, scale and region keep their places", async () => {
  const covered = await decode(
    (await thumbnail(icon, { width: 100, height: 100, fit: "cover", gravity: "right" })).bytes,
  );
  expect([pixelAt(covered, 1, 1)[3], pixelAt(covered, 50, 50)]).toEqual([0, [0, 0, 255, 128]]);
  const squeezed = await decode((await thumbnail(icon, { width: 20, height: 90, fit: "squeeze" })).bytes);
  expect([pixelAt(squeezed, 9, 89)[3], pixelAt(squeezed, 10, 89)[3]]).toEqual([255, 0]);
  const part = await decode(icon, { scale: 8, region: [11, 0, 2, 1] });
  expect([part.width, pixelAt(part, 7, 7)[3], pixelAt(part, 8, 7)[3]]).toEqual([16, 255, 0]);
});

test.each([
  ['width="100%" height="100%" viewBox="0,0,40,30"', "", [40, 30]],
  ["width='1in' viewBox='0 0 2 1'", "\ufeff<?xml version='1.0'?>\n<!-- <svg width='1'> -->", [96, 48]],
  [
    'width="10mm"\nheight="12pt"',
    '<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY a "b">]>',
    [38, 16],
  ],
  ["", "", [300, 150]],
])("the size of <svg %s> is found, and nothing is cut off", async (attributes, prolog, size) => {
  const image = await decode(svg(attributes, '<rect width="100%" height="100%" fill="lime"/>', prolog));
  expect([image.width, image.height, pixelAt(image, size[0] - 1, size[1] - 1)]).toEqual([...size, [0, 255, 0, 255]]);
});

test.each(["serif", "Arial, sans-serif", "NoSuchFont"])("text in %s is drawn", async (family) => {
  const { data, warnings } = await decode(
    svg('width="80" height="30"', `<text y="20" font-family="${family}">Größe</text>`),
  );
  expect([data.filter((level, at) => at % 4 === 3 && level > 128).length > 60, warnings]).toEqual([true, []]);
});

test("it fetches nothing and reads no file, and says what it left out", async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${requests++}`)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const images = [`http://127.0.0.1:${server.address().port}/a.png`, `${ROOT}samples/photo.jpg`].map(
    (href) => `<image width="9" height="9" href="${href}"/>`,
  );
  const { data, warnings } = await decode(svg('width="9" height="9"', `${images}<text y="-9">日本</text>`));
  expect([requests, Math.max(...data), warnings]).toEqual([
    0,
    0,
    [expect.stringMatching(/never loaded/), expect.stringMatching(/lacks/)],
  ]);
});

test("a picture inside it is drawn, and its memory is stated", async () => {
  const { bytes } = await encode(
    drawn(2000, 1500, 3, (_, __, channel) => 99 * channel),
    { format: "png" },
  );
  const file = svg(
    'width="8" height="6"',
    `<image width="8" height="6" href="data:image/png;base64,${Buffer.from(bytes).toString("base64")}"/>`,
  );
  expect(pixelAt(await decode(file), 4, 3)).toEqual([0, 99, 198, 255]);
  await expect(decode(file, { limits: { memoryBytes: 16 * MIB } })).rejects.toMatchObject(
    failure("too-large", /needs \d+/),
  );
});

test("a blur stays within its stated need", async () => {
  const file = svg(
    'viewBox="0 0 24 12"',
    `<filter id="f"><feGaussianBlur stdDeviation="1"/></filter><g filter="url(#f)">${SHAPES}</g>`,
  );
  const work = (common) => thumbnail(file, { width: 1200, format: "pnm", ...common });
  const stated = await statedBytes(work);
  expect(await measuredBytes(work, stated)).toBeLessThan(stated + MIB);
});

test("a billion copies are refused before they are made, and bad XML is corrupt", async () => {
  const levels = Array.from(
    { length: 9 },
    (_, level) => `<g id="g${level + 1}">${`<use href="#g${level}"/>`.repeat(10)}</g>`,
  );
  await expect(decode(svg('width="9" height="9"', `<rect id="g0"/>${levels}`))).rejects.toMatchObject(
    failure("too-large"),
  );
  await expect(decode(icon.subarray(0, 90))).rejects.toMatchObject(failure("corrupt-input", /cannot be drawn/));
  expect((await decode(icon)).width).toBe(24);
});

test.runIf(hasShared())("the corpus's logo is as sharp draws it", async () => {
  const logo = readShared("corpus/graphics/logo.svg");
  const flat = async (bytes) => sharp(bytes).flatten({ background: "white" }).resize(150).png().toBuffer();
  expect((await compare(await flat((await encode(logo)).bytes), await flat(logo))).psnr).toBeGreaterThan(20);
});

test.each([
  ["", [560, 460]],
  ['width="100%" height="100%"', [560, 460]],
  ['width="700" height="50%"', [700, 460]],
  ['style="max-width: 9px; width: 600px; height: 500PX"', [600, 500]],
])("<svg %s> with no viewBox shows all that it draws", async (attributes, size) => {
  const file = svg(attributes, '<rect x="450" y="350" width="100" height="100" stroke="red" stroke-width="20"/>');
  const [image, info] = [await decode(file), await probe(file)];
  expect([image.width, image.height, info.width, info.height]).toEqual([...size, ...size]);
  expect(pixelAt(image, 559, 459)).toEqual([255, 0, 0, 255]);
});

const BAND = '<rect width="1000" height="10" fill="red"/>';
test.each([
  ["within each other", `<g opacity=".8"><g opacity=".5">${BAND}</g></g>`, 102],
  ["in viewports", `<svg width="1000" height="9"><svg width="1000" height="8">${BAND}</svg></svg>`, 255],
  ["far from it", `${BAND}<g opacity=".5"><rect width="9" height="9"/></g>`, 255],
  ["off the page", `${BAND}<g opacity=".5"><rect y="-900" width="9" height="9"/></g>`, 255],
])("a small part of a drawing is right with layers %s", async (_, body, alpha) => {
  const part = await decode(svg('width="1000" height="10"', body), { region: [900, 0, 10, 10] });
  expect([part.width, pixelAt(part, 0, 0), pixelAt(part, 9, 7)]).toEqual([10, ...Array(2).fill([255, 0, 0, alpha])]);
});

test.each([
  ['opacity=".5"', "", [255, 0, 0, 128]],
  ['class="a"', "<style>.a { opacity: .5 } g rect { fill: blue }</style>", [255, 0, 0, 128]],
  ["", "<style>svg { opacity: .5 }</style>", [255, 0, 0, 128]],
  ['transform="translate(3)"', "", [255, 0, 0, 255]],
  ['style="background: #00f; background-color: var(--a); opacity: 0"', "", [0, 0, 255, 255]],
])("the root's own effects apply once: %s%s", async (attributes, style, pixel) => {
  const file = svg(`width="8" height="8" ${attributes}`, `${style}<rect width="8" height="8" fill="red"/>`);
  expect(pixelAt(await decode(file), 4, 4)).toEqual(pixel);
});

test("a size that is no whole number leaves no clear margin", async () => {
  const file = svg('viewBox="0 0 10.4 7.6"', '<rect width="10.4" height="7.6"/>');
  const image = await decode((await thumbnail(file, { width: 100 })).bytes, { depth: 8 });
  expect(pixelAt(image, 50, 0)).toEqual([0, 0, 0, 255]);
});

test("text that is not UTF-8 is warned of", async () => {
  const file = (prolog) => svg('width="30" height="30"', '<text y="20">ö</text>', prolog);
  const latin = Buffer.from(`${file('<?xml version="1.0" encoding="ISO-8859-1"?>')}`, "latin1");
  expect((await decode(latin)).warnings).toEqual([expect.stringMatching(/Save it as UTF-8/)]);
  expect((await decode(file(""))).warnings).toEqual([]);
});

const holding = (type, bytes) =>
  svg('width="8" height="8"', `<image width="8" height="8" href="data:${type};base64,${bytes.toString("base64")}"/>`);
const green = () => sharp({ create: { width: 8, height: 8, channels: 3, background: "lime" } });

test.each(["application/octet-stream", "image/jpeg"])("a PNG inside it that is called %s is drawn", async (type) =>
  expect(pixelAt(await decode(holding(type, await green().png().toBuffer())), 4, 4)).toEqual([0, 255, 0, 255]),
);

test("what the renderer passes over in silence is warned of", async () => {
  for (const [file, warning] of [
    [holding("image/jpeg", await green().toColourspace("cmyk").jpeg().toBuffer()), /CMYK/],
    [svg('width="8" height="8"', '<rect width="8" height="8" style="fill: var(--a)"/>'), /CSS/],
    [svg('width="8" height="8"', '<rect width="8" height="8" fill="rgb(9 9 9 / 50%)"/>'), /CSS/],
    [svg('width="8" height="8"', "<text>&#x65e5;</text>"), /lacks/],
  ])
    expect((await decode(file)).warnings).toEqual([expect.stringMatching(warning)]);
});
