// Cloudflare's URLs, and the formats that go by the client and by the source.
import { readFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { decode, encode, MemoryBudget, probe, thumbnail } from "../../dist/index.js";
import astro from "../../examples/astro/blockwave-service.js";
import nextLoader from "../../examples/next/blockwave-loader.js";
import { blockwaveTransformer } from "../../examples/unpic/blockwave-transformer.js";
import { ROOT, readShared, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { drawn, pixelAt, synthetic } from "../support/pictures.js";
import { appOver, bytesOf } from "./support.js";

const asPng = async (image) => (await encode(image, { format: "png" })).bytes;
const clip = { frames: [1, 2, 3].map((seed) => synthetic(40, 30, 3, { seed })) };
const files = {
  "photo.jpg": (await encode(synthetic(900, 600), { quality: 90 })).bytes,
  "small.jpg": await sharp((await encode(synthetic(90, 60))).bytes)
    .withExif({ IFD0: { Artist: "A secret" } })
    .jpeg({ quality: 20 })
    .toBuffer(),
  // Red and green spell out each column's number.
  "ruler.png": await asPng(drawn(900, 8, 3, (x, _, channel) => [x >> 8, x & 255, 0][channel])),
  "logo.png": await asPng(drawn(20, 10, 4, (_, __, channel) => [255, 0, 0, 255][channel])),
  "my, (logo).png": await asPng(drawn(20, 10, 4, (_, __, channel) => [0, 0, 255, 255][channel])),
  "clip.gif": (await encode(clip, { format: "gif" })).bytes,
  "scan.jp2": (await encode(synthetic(40, 30), { format: "jpeg2000" })).bytes,
  "art.svg": Buffer.from(
    '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>alert(1)</script></svg>',
  ),
};
const app = appOver(files);
const get = (options, path = "photo.jpg", headers = {}, target = app) =>
  target.request(`/image/${options}/${path}`, { headers });
const infoOf = async (pending) => sharp(await bytesOf(await pending)).metadata();

describe("the migration page", () => {
  const page = readFileSync(`${ROOT}/docs/cloudflare-images.md`, "utf8");
  const rows = [...page.matchAll(/^\| `(\S+)` \| (400|\d+ x \d+ \w+) \|/gm)].map(([, options, answer]) => [
    options,
    answer,
  ]);

  async function answerTo(options) {
    const response = await get(options);
    if (!response.ok) return `${response.status}`;
    const type = response.headers.get("Content-Type").match(/\/(\w+)/)[1];
    const { width, height } = type === "json" ? await response.json() : await infoOf(response);
    return `${width} x ${height} ${type}`;
  }

  test("has its table", () => expect(rows.length).toBeGreaterThan(40));
  test.each(rows)("%s gives %s", async (options, answer) => expect(await answerTo(options)).toBe(answer));

  test("its line of defaults keeps the format, the frames and the notice", async () => {
    const [, defaults] = page.match(/DEFAULTS = "(.*)"/);
    const noticed = await sharp(files["photo.jpg"])
      .withExif({ IFD0: { Copyright: "Ours", Artist: "Secret" } })
      .webp()
      .toBuffer();
    const site = appOver({ ...files, "a.webp": noticed }, { defaults });
    expect(await infoOf(get("w=20", "clip.gif", {}, site))).toMatchObject({ format: "gif", pages: 3, width: 20 });
    expect(await infoOf(get("w=20,f=auto", "clip.gif", { Accept: "image/webp" }, site))).toMatchObject({
      format: "webp",
      pages: 3,
    });
    expect(await infoOf(get("w=20,f=auto", "clip.gif", {}, site))).toMatchObject({ format: "gif", pages: 3 });
    const { format, exif } = await infoOf(get("w=20", "a.webp", {}, site));
    expect([format, exif.includes("Ours"), exif.includes("Secret")]).toEqual(["webp", true, false]);
    expect(await infoOf(get("w=20", "scan.jp2", {}, site))).toMatchObject({ format: "jpeg" });
  });
});

test.each([
  ["gravity=0.2x0.5", 120],
  ["G=(X=0.2,Y=0.5)", 120],
  ["gravity=(x=0.2,y=0.5,mode=box-center)", 30],
  ["gravity=Right", 600],
])("%s puts the left edge at %i", async (gravity, left) => {
  const [high, low] = pixelAt(
    await decode(await bytesOf(await get(`W=300,h=8,FIT=Cover,f=PNG,${gravity}`, "ruler.png"))),
    0,
    0,
  );
  expect(256 * high + low).toBe(left);
});

test("format=jpeg is progressive where that fits, and webp at 100 is lossless", async () => {
  const isProgressive = async (...request) => (await infoOf(get(...request))).isProgressive;
  const tight = appOver(files, { budget: new MemoryBudget(3_000_000) });
  expect([
    await isProgressive("f=jpeg"),
    await isProgressive("f=baseline-jpeg"),
    await isProgressive("f=jpeg,effort=0", "photo.jpg", {}, tight),
  ]).toEqual([true, false, false]);
  expect(
    await sharp(await bytesOf(await get("f=webp,q=100", "ruler.png")))
      .raw()
      .toBuffer(),
  ).toEqual(await sharp(files["ruler.png"]).raw().toBuffer());
});

test("an AVIF that is too large becomes a WebP, and says so", async () => {
  const response = await get("f=avif", "photo.jpg", {}, appOver(files, { limits: { memoryBytes: 28 * 2 ** 20 } }));
  expect([response.headers.get("Content-Type"), response.headers.get("Blockwave-Warnings")]).toEqual([
    "image/webp",
    expect.stringMatching(/format=avif/),
  ]);
});

test("a source's format that is too large gives way to a plainer one, with its frames, and says so", async () => {
  const clips = { "clip.webp": (await encode(clip, { format: "webp" })).bytes };
  const app = appOver(clips, { limits: { memoryBytes: 28 * 2 ** 20 } });
  const response = await get("f=source,w=600,fit=contain", "clip.webp", {}, app);
  expect(response.headers.get("Blockwave-Warnings")).toMatch(/format=source.*PNG/);
  expect(await probe(await bytesOf(response))).toMatchObject({ format: "png", width: 600, frames: 3 });
});

test("the width and the quality follow the client's hints, and Vary says which", async () => {
  const widthFor = async (headers) =>
    (await get("w=auto,effort=0", "photo.jpg", headers)).headers.get("Blockwave-Width");
  const clients = [
    { "Sec-CH-Viewport-Width": "280" },
    { "Sec-CH-Viewport-Width": "280", "Sec-CH-DPR": "2" },
    { "User-Agent": "iPhone" },
  ];
  expect(await Promise.all(clients.map(widthFor))).toEqual(["320", "768", "768"]);
  const [fast, slow] = await Promise.all(
    [{}, { ECT: "2g" }].map((headers) => get("w=90,q=(v=80,sc=40)", "photo.jpg", headers)),
  );
  expect(await bytesOf(slow)).toEqual((await thumbnail(files["photo.jpg"], { width: 90, quality: 40 })).bytes);
  expect(fast.headers.get("Vary")).toMatch(/ECT/);
  expect(fast.headers.get("ETag")).not.toBe(slow.headers.get("ETag"));
});

test("backend and threads change neither the answer nor its key", async () => {
  const [plain, other] = await Promise.all(["w=20", "w=20,backend=webgpu,threads=9"].map((options) => get(options)));
  expect([other.status, other.headers.get("ETag")]).toEqual([200, plain.headers.get("ETag")]);
});

test.each([
  ["draw=(url=logo.png,bottom=5,right=5)", [255, 0, 0]],
  ["draw=((url=/logo.png,bottom=5,right=5),(url=my%2C%20%28logo%29.png,bottom=5,right=5))", [0, 0, 255]],
  [encodeURIComponent("draw=(url=logo.png,bottom=5,right=5)"), [255, 0, 0]],
])("%s draws in the corner", async (options, color) =>
  expect(pixelAt(await decode(await bytesOf(await get(`w=90,f=png,${options}`))), 84, 54)).toEqual(color),
);

describe("format=auto", () => {
  const ALL = { Accept: "image/avif,image/webp,*/*" };

  test("gives the best that the client takes", async () => {
    const types = [];
    for (const [options, headers] of [
      ["", ALL],
      ["compression=fast", ALL],
      ["", { Accept: "image/avif;q=0,image/webp" }],
      ["", {}],
    ])
      types.push((await get(`w=60,f=auto,${options}`, "photo.jpg", headers)).headers.get("Content-Type"));
    expect(types).toEqual(["image/avif", "image/webp", "image/webp", "image/jpeg"]);
  });

  test("serves a smaller source without its metadata, unless the pixels are to change", async () => {
    const served = Buffer.from(await bytesOf(await get("w=500,f=auto", "small.jpg")));
    expect((await decode(served)).data).toEqual((await decode(files["small.jpg"])).data);
    expect([files["small.jpg"].includes("A secret"), served.includes("A secret")]).toEqual([true, false]);
    expect((await bytesOf(await get("f=auto,flip=h", "small.jpg"))).length).toBeGreaterThan(served.length);
    expect((await infoOf(get("f=auto", "clip.gif"))).pages ?? 1).toBe(1);
  });

  test.runIf(hasShared())("takes unused alpha for opaque, and keeps used alpha", async () => {
    const site = appOver({ a: readShared("ordinary/opaque-rgba.png"), b: readShared("corpus/graphics/cut-out.png") });
    expect(await infoOf(get("w=100,f=auto", "a", {}, site))).toMatchObject({ format: "jpeg" });
    expect(await infoOf(get("w=100,f=auto", "b", { Accept: "image/webp" }, site))).toMatchObject({
      format: "webp",
      hasAlpha: true,
    });
  });

  test.runIf(hasShared() && hasTools("pngquant")).each(["chart", "logo", "screenshot"])(
    "gives the %s a palette, as small as pngquant's",
    async (name) => {
      const source = readShared(`corpus/graphics/${name}.png`);
      const served = await bytesOf(await get("w=480,f=auto", "a", ALL, appOver({ a: source })));
      const peers = run("pngquant", ["-"], { input: (await thumbnail(source, { width: 480, format: "png" })).bytes });
      expect(await sharp(served).metadata()).toMatchObject({ format: "png", isPalette: true });
      expect(served.length).toBeLessThan(1.1 * peers.length);
    },
  );

  test.runIf(hasShared()).each([320, 1080, 1600, 1920])("an 8 MP WebP at %i px fits a Worker", async (width) => {
    const worker = appOver({ a: readShared("ordinary/8mp.webp") }, { budget: new MemoryBudget(80 * 2 ** 20) });
    expect(await infoOf(get(`w=${width},f=auto,effort=0`, "a", ALL, worker))).toMatchObject({ width });
  });
});

test("with format=source an SVG stays an SVG, and may run no script", async () => {
  const response = await get("w=50,f=source,metadata=keep", "art.svg");
  expect(await (await get("w=50,f=source", "art.svg")).text()).toMatch(/^<svg[^<]*\/>$/);
  expect(response.headers.has("Content-Disposition")).toBe(false);
  expect(Buffer.from(await bytesOf(response))).toEqual(files["art.svg"]);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "image/svg+xml",
    "content-security-policy": expect.stringMatching(/^default-src 'none';(?!.*script).*sandbox$/),
  });
});

describe("settings", () => {
  const detailOf = async (config, options = "w=9") => {
    const response = await get(options, "photo.jpg", {}, appOver(files, config));
    return `${response.status} ${(await response.json()).detail}`;
  };

  test("a preset may be an object, and a URL's rate and format win over those under it", async () => {
    const presets = {
      mark: { width: 90, format: "png", draw: [{ url: "my, (logo).png", top: 0, left: 0 }], trim: [0, 0, 0, 0] },
    };
    const site = appOver(files, { presets, defaults: { quality: 50, progressive: true } });
    expect(pixelAt(await decode(await bytesOf(await get("mark", "photo.jpg", {}, site))), 0, 0)).toEqual([0, 0, 255]);
    expect((await bytesOf(await get("w=90,target-bytes=900", "photo.jpg", {}, site))).length).toBeLessThanOrEqual(900);
  });

  test("a wrong one names itself", async () => {
    expect(await detailOf({ presets: { card: { widht: 9 } } }, "card")).toMatch(/^500 .*preset "card".*widht/);
    expect(await detailOf({ defaults: "format=tiff" })).toMatch(/^500 .*DEFAULTS/);
  });

  test.each(["pixels=1000", '{"pixels":1000}', { pixels: 1000 }])("LIMITS may be %j", async (LIMITS) =>
    expect((await app.request("/image/w=9/photo.jpg", {}, { LIMITS })).status).toBe(413),
  );
});

test.each([
  [
    "Astro",
    astro.getURL(
      { src: { src: "/photo.jpg" }, width: 60, height: 60, format: "webp", quality: "mid" },
      { service: { config: {} } },
    ),
    [60, 60],
  ],
  ["Next.js", nextLoader({ src: "/photo.jpg", width: 60 }), [60, 40]],
  ["unpic", blockwaveTransformer("/photo.jpg", { width: 60, height: 60 }), [60, 60]],
])("the recipe for %s gives a URL that works", async (_, url, [width, height]) =>
  expect(await probe(await bytesOf(await app.request(url)))).toMatchObject({ width, height }),
);
