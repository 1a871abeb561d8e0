import { renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import sharp from "sharp";
import { afterAll, describe, expect, test } from "vitest";
import { decode, encode, openUrl, probe } from "../../dist/index.js";
import { joined } from "../../dist/io/ranges.js";
import { openFile } from "../../dist/node/index.js";
import { inTempFolder } from "../support/files.js";
import { drawn, maxError, random, ranged } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const next = random(3);
const image = drawn(1024, 768, 1, () => 256 * next());
const { bytes } = await encode(image, { format: "htj2k", lossless: true, layout: "zoom", tile: 256 });
const part = { region: [300, 300, 100, 100], threads: 1 };
const expected = (await decode(bytes, part)).data;
const errorOf = async (source) => maxError((await decode(source, part)).data, expected);

test("near ranges are joined, and far ones only while there are many", () => {
  const spaced = (count, length, step) => Array.from({ length: count }, (_, at) => [at * step, at * step + length]);
  expect(joined(spaced(50, 10, 1000).reverse())).toEqual([[0, 49_010]]);
  expect(joined(spaced(8, 9000, 15_000))).toHaveLength(8);
  expect(joined(spaced(9, 9000, 15_000))).toHaveLength(1);
  expect(joined(spaced(9, 9000, 150_000))).toHaveLength(9);
  expect(joined([[0, 5 * 2 ** 20]])).toHaveLength(3);
});

describe("openUrl", async () => {
  const origin = { sent: 0, etag: '"1"', seen: [] };
  const server = createServer(({ url, headers }, response) => {
    origin.seen.push(headers.authorization);
    if (url === "/missing") return response.writeHead(404).end();
    if (url === "/cut") return response.write("P6", () => response.destroy());
    const [, first, last] = (url === "/ranges" && /(\d+)-(\d+)/.exec(headers.range)) || [];
    const body = first ? bytes.subarray(+first, +last + 1) : bytes;
    origin.sent += body.length;
    response.writeHead(first ? 206 : 200, {
      etag: origin.etag,
      ...(first && { "content-range": `bytes ${first}-${+first + body.length - 1}/${bytes.length}` }),
      ...(url !== "/unsized" && { "content-length": body.length }),
    });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const base = `http://127.0.0.1:${server.address().port}`;
  afterAll(() => server.close().closeAllConnections());

  test("reads a region by ranges, with the caller's headers", async () => {
    expect(await errorOf(await openUrl(`${base}/ranges`, { headers: { authorization: "a" } }))).toBe(0);
    expect(origin.sent).toBeLessThan(bytes.length / 5);
    expect(new Set(origin.seen)).toEqual(new Set(["a"]));
  });

  test.each(["/whole", "/unsized"])("%s ignores Range, and is held to the limits as a whole", async (path) => {
    const source = await openUrl(base + path);
    expect([source.size, await source.read(70_000, 9)]).toEqual([bytes.length, bytes.slice(70_000, 70_009)]);
    expect([await errorOf(source), await errorOf(source)]).toEqual([0, 0]);
    await expect(decode(source, { ...part, limits: { inputBytes: 99_999 } })).rejects.toMatchObject(
      failure("too-large"),
    );
  });

  test.each(["/ranges", "/whole"])("%s fails once the file has changed", async (path) => {
    const source = await openUrl(base + path);
    origin.etag += "+";
    await expect(decode(source, part)).rejects.toMatchObject(failure("io", /changed/));
    expect(await errorOf(await openUrl(base + path))).toBe(0);
  });

  test("names what is wrong", async () => {
    await expect(openUrl(`${base}/missing`)).rejects.toMatchObject(failure("not-found", /missing/));
    await expect(openUrl(`${base}/cut`)).rejects.toMatchObject(failure("upstream-failed", /cut/));
    await expect(openUrl("map.jp2")).rejects.toMatchObject(failure("invalid-option", /whole URL/));
  });
});

test("openFile reads by ranges, and fails once the file is replaced", () =>
  inTempFolder(async (folder) => {
    writeFileSync(`${folder}/a.jph`, bytes);
    const source = await openFile(`${folder}/a.jph`);
    expect(await errorOf(source)).toBe(0);
    writeFileSync(`${folder}/b.jph`, bytes);
    renameSync(`${folder}/b.jph`, `${folder}/a.jph`);
    await expect(decode(source, part)).rejects.toMatchObject(failure("io", /changed/));
    await expect(openFile(`${folder}/b.jph`)).rejects.toMatchObject(failure("not-found"));
    await expect(openFile(folder)).rejects.toMatchObject(failure("invalid-option"));
  }));

test.each(["none", "deflate"])("a pyramidal TIFF with %s takes one read for each row of tiles", async (compression) => {
  const file = await sharp(image.data, { raw: image })
    .toColourspace("b-w")
    .tiff({ compression, tile: true, tileWidth: 64, tileHeight: 64, pyramid: true })
    .toBuffer();
  const source = Object.assign(ranged(file), { version: compression });
  const limits = { pixels: 20_000, inputBytes: 90_000 };
  await probe(source);
  for (const scale of [1, 1 / 4]) {
    const options = { region: [128 / scale, 0, 128 / scale, 128 / scale], scale, threads: 1 };
    await decode(source, options);
    [source.reads, source.bytesRead] = [0, 0];
    expect((await decode(source, { ...options, limits })).data).toEqual((await decode(file, options)).data);
    expect(source.reads).toBeLessThanOrEqual(2);
    expect(source.bytesRead).toBeLessThan(1.1 * 128 * 128);
  }
  await expect(decode(source, { limits: { inputBytes: 90_000 } })).rejects.toMatchObject(failure("too-large"));
  await expect(decode(source, { limits: { pixels: 20_000 } })).rejects.toMatchObject(failure("too-large"));
});
