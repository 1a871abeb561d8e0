import { createServer } from "node:http";
import { Hono } from "hono";
import sharp from "sharp";
import { afterAll, describe, expect, test } from "vitest";
import { blockwave } from "../../dist/edge/index.js";
import { decode, encode, MemoryBudget, signUrl } from "../../dist/index.js";
import { drawn, maxError, psnr, random, synthetic, viaSharp } from "../support/pictures.js";

const photo = synthetic(300, 200);
const next = random(2);
const noise = drawn(2048, 1100, 1, () => 256 * next());
const files = {
  "maps/a b.png": (await encode(photo, { format: "png" })).bytes,
  "map.jph": (await encode(noise, { format: "htj2k", lossless: true, layout: "zoom", tile: 512 })).bytes,
};
files.unnamed = files["map.jph"];

/** Like an R2 binding. */
const bucket = {
  bytesRead: 0,
  etag: "1",
  head: async (key) => (files[key] ? { key, etag: bucket.etag, size: files[key].length } : null),
  async get(key, { range: { offset = 0, length = Infinity } = {} } = {}) {
    const bytes = files[key].subarray(offset, offset + length);
    let at = 0;
    const pull = (stream) => {
      const chunk = bytes.slice(at, at + 65536);
      [at, bucket.bytesRead] = [at + chunk.length, bucket.bytesRead + chunk.length];
      return chunk.length > 0 ? stream.enqueue(chunk) : stream.close();
    };
    return { ...(await bucket.head(key)), body: new ReadableStream({ pull }, { highWaterMark: 0 }) };
  },
};
const serving = (config) => {
  const app = new Hono().route(
    "/m",
    blockwave({ bucket, log() {}, budget: new MemoryBudget(80 * 2 ** 20), ...config }),
  );
  return (path, init) => app.request(new URL(path, "https://a.example/m/iiif/3/").href, init);
};
const get = serving();
const ID = "maps%2Fa%20b.png";
const BASE = `https://a.example/m/iiif/3/${ID}`;
const pixelsOf = async (response) => viaSharp(new Uint8Array(await (await response).arrayBuffer()));

test("info.json follows the file's levels, with the types and headers of the specification", async () => {
  const response = await get("map.jph/info.json");
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": 'application/ld+json;profile="http://iiif.io/api/image/3/context.json"',
    "access-control-allow-origin": "*",
    link: '<http://iiif.io/api/image/3/level2.json>;rel="profile"',
  });
  const info = await response.json();
  expect(Object.keys(info)[0]).toBe("@context");
  expect(info).toMatchObject({
    id: "https://a.example/m/iiif/3/map.jph",
    type: "ImageService3",
    profile: "level2",
    width: 2048,
    height: 1100,
    maxArea: 2097152,
    tiles: [{ width: 512, scaleFactors: [1, 2, 4, 8, 16, 32] }],
  });
  expect(info.sizes.slice(0, 2)).toEqual([
    { width: 64, height: 35 },
    { width: 128, height: 69 },
  ]);
  const plain = await get("map.jph/info.json", { headers: { Accept: "application/json" } });
  expect(plain.headers.get("Content-Type")).toBe("application/json");
  const redirect = await get(ID);
  expect([redirect.status, redirect.headers.get("Location")]).toEqual([303, `${BASE}/info.json`]);
  const listed = await serving({ cors: ["https://b.example"] })("map.jph/info.json");
  expect(listed.headers.get("Access-Control-Allow-Origin")).toBe(null);
});

test.each([
  ["full/max/0/color.jpg", "300x200", "full/max/0/default.jpg"],
  ["square/100,/0/default.png", "100x100", "50,0,200,200/100,100/0/default.png"],
  ["125,15,200,200/max/360/default.webp", "175x185", "125,15,175,185/max/0/default.webp"],
  ["pct:41.6,7.5,66.6,100/,37/90.0/gray.jpg", "37x35", "125,15,175,185/35,37/90/gray.jpg"],
  ["0,0,300,200/pct:50/!180/default.gif", "150x100", "full/150,100/!180/default.gif"],
  ["full/225,100/0/default.jpg", "225x100", "full/225,100/0/default.jpg"],
  ["full/!225,100/0/default.jpg", "150x100", "full/150,100/0/default.jpg"],
  ["full/!900,900/0/default.jpg", "300x200", "full/max/0/default.jpg"],
  ["full/%5E!360,360/0/default.jpg", "360x240", "full/^360,240/0/default.jpg"],
  ["full/^pct:120/0/default.jpg", "360x240", "full/^360,240/0/default.jpg"],
  ["0,0,300,1/30,/0/default.jpg", "30x1", "0,0,300,1/30,1/0/default.jpg"],
])("%s is %s, and canonically %s", async (path, size, canonical) => {
  const response = await get(`${ID}/${path}`);
  const { width, height } = await pixelsOf(response);
  expect(`${width}x${height}`).toBe(size);
  expect(response.headers.get("Link")).toContain(`<${BASE}/${canonical}>;rel="canonical"`);
});

test("region, mirroring, rotation and quality apply in that order", async () => {
  const cut = await sharp(files["maps/a b.png"])
    .extract({ left: 10, top: 20, width: 90, height: 50 })
    .flop()
    .toBuffer();
  const expected = await viaSharp(await sharp(cut).rotate(90).toBuffer());
  expect(maxError((await pixelsOf(get(`${ID}/10,20,90,50/max/!90/default.png`))).data, expected.data)).toBe(0);
  const { data } = await sharp(await (await get(`${ID}/full/max/0/gray.png`)).arrayBuffer())
    .toColourspace("srgb")
    .raw()
    .toBuffer({ resolveWithObject: true });
  expect(data.every((value, at) => value === data[at - (at % 3)])).toBe(true);
});

test.each([
  ["300,0,5,5/max/0/default.jpg", /no pixel/],
  ["0,0,0,5/max/0/default.jpg", /no pixel/],
  ["-1,0,5,5/max/0/default.jpg", /region must/],
  ["full/full/0/default.jpg", /size must/],
  ["full/301,/0/default.jpg", /Put \^/],
  ["full/pct:100.1/0/default.jpg", /Put \^/],
  ["full/pct:0.1/0/default.jpg", /less than a pixel/],
  ["full/^3000,/0/default.jpg", /limit/],
  ["full/max/45/default.jpg", /rotation/],
  ["full/max/450/default.jpg", /rotation/],
  ["full/max/0/bitonal.jpg", /quality/],
  ["full/max/0/default.constructor", /format/],
])("%s is a 400", async (path, words) => {
  const response = await get(`${ID}/${path}`);
  expect([response.status, (await response.json()).detail]).toEqual([400, expect.stringMatching(words)]);
});

test("max keeps to maxArea, and an unknown or unencoded identifier is a 404", async () => {
  const small = serving({ limits: { pixels: 600_000 } });
  expect(await pixelsOf(small(`${ID}/full/^max/0/default.jpg`))).toMatchObject({ width: 949, height: 632 });
  for (const path of ["none/info.json", "none", "maps/a%20b.png/info.json", "maps/a%20b.png/full/max/0/default.jpg"])
    expect((await get(path)).status).toBe(404);
});

test("the maxArea of a transparent picture leaves room for WebP", async () => {
  files["clear.png"] = (await encode(synthetic(8, 8, 4), { format: "png" })).bytes;
  const { maxArea } = await (await get("clear.png/info.json")).json();
  const { status, headers } = await get("clear.png/full/^max/0/default.webp");
  expect([status, Number(headers.get("Blockwave-Width"))]).toEqual([200, Math.floor(Math.sqrt(maxArea))]);
});

describe("by ranges", async () => {
  const TILE = "1024,0,1024,1024/512,512/0/default.png";
  const expected = await decode(files["map.jph"], { region: [1024, 0, 1024, 1024], scale: 1 / 2 });
  const errorOf = async (response) =>
    maxError((await decode(await (await response).arrayBuffer())).data, expected.data);
  const { length } = files["map.jph"];
  const limits = { inputBytes: length / 2 };

  test.each(["map.jph", "unnamed"])("a tile of %s in a bucket is the file's own level", async (key) => {
    bucket.bytesRead = 0;
    expect(await errorOf(serving({ limits })(`${key}/${TILE}`))).toBe(0);
    expect(bucket.bytesRead).toBeLessThan(length / 5);
    expect((await serving({ limits })(`/m/image/width=100/${key}`)).status).toBe(200);
  });

  test("an object that is replaced midway gives no picture", async () => {
    const replacing = { ...bucket, get: async (...args) => ({ ...(await bucket.get(...args)), etag: "2" }) };
    expect((await serving({ bucket: replacing })(`map.jph/${TILE}`)).status).toBe(503);
  });

  let sent = 0;
  const origin = createServer(({ url, headers }, response) => {
    const [, first, last] = (url.startsWith("/ranges") && /(\d+)-(\d+)/.exec(headers.range)) || [];
    const body = first ? files["map.jph"].subarray(+first, +last + 1) : files["map.jph"];
    sent += body.length;
    const range = first && { "Content-Range": `bytes ${first}-${+first + body.length - 1}/${length}` };
    response.writeHead(first ? 206 : 200, { ETag: '"1"', "Content-Length": body.length, ...range }).end(body);
  });
  await new Promise((resolve) => origin.listen(0, "127.0.0.1", resolve));
  afterAll(() => origin.close().closeAllConnections());
  const base = `http://127.0.0.1:${origin.address().port}`;
  const tileAt = (path, config) =>
    serving({ allowedOrigins: [base], ...config })(`${encodeURIComponent(base + path)}/${TILE}`);

  test("an origin gives only those, and one that ignores Range works within the limits", async () => {
    expect(await errorOf(tileAt("/ranges/map.jph", { limits }))).toBe(0);
    expect(sent).toBeLessThan(length / 5);
    expect(await errorOf(tileAt("/ranges/unnamed", { limits }))).toBe(0);
    for (const path of ["/whole/map.jph", "/whole/unnamed"]) {
      expect(await errorOf(tileAt(path))).toBe(0);
      expect((await tileAt(path, { limits })).status).toBe(413);
    }
    expect((await tileAt("/ranges/map.jph", { allowedOrigins: [] })).status).toBe(403);
  });

  test("a size between two levels is filtered", async () => {
    const wanted = await viaSharp(await sharp(files["maps/a b.png"]).resize(210, 140).toBuffer());
    expect(psnr((await pixelsOf(get(`${ID}/full/210,/0/default.png`))).data, wanted.data)).toBeGreaterThan(35);
  });
});

describe("with a signing key", () => {
  const guarded = serving({ signingKey: "k" });
  const TILE = "0,0,64,64/max/0/default.jpg";
  const queryFor = async (path, more) => new URL(await signUrl(new URL(path, BASE), { key: "k", ...more })).search;

  test.each([ID, `${ID}/info.json`, "/m/view?id=maps/a%20b.png", "/m/view?id=maps%2Fa+b.png"])(
    "a signature of %s covers the tiles",
    async (path) => {
      const query = (await queryFor(path)).replace(/\?id=[^&]*&/, "?");
      const { id } = await (await guarded(`${ID}/info.json${query}`)).json();
      const statuses = [`${id}/${TILE}`, `${id}/info.json`, `${ID}/${TILE}${query}`, id];
      const refused = [`${ID}/${TILE}`, `map.jph/${TILE}${query}`, `${id.replace(ID, "map.jph")}/${TILE}`];
      const answers = await Promise.all([...statuses, ...refused].map((one) => guarded(one)));
      expect(answers.map(({ status }) => status)).toEqual([200, 200, 200, 303, 403, 403, 403]);
    },
  );

  test("that of one tile covers no other, and an old one says so", async () => {
    const query = await queryFor(`${ID}/${TILE}`);
    expect((await guarded(`${ID}/${TILE}${query}`)).status).toBe(200);
    expect((await guarded(`${ID}/full/max/0/default.jpg${query}`)).status).toBe(403);
    const old = await guarded(`${ID}/${TILE}${await queryFor(ID, { expiresIn: -5 })}`);
    expect((await old.json()).detail).toMatch(/expired/);
  });
});
