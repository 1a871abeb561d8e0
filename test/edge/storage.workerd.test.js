// Inside workerd, with its own R2, Cache API and assets.
import { createExecutionContext, env, waitOnExecutionContext } from "cloudflare:test";
import { describe, expect, test } from "vitest";
import { OUTPUT_FORMATS } from "../../dist/codecs/index.js";
import { blockwave, consumer } from "../../dist/edge/index.js";
import { decode, encode, probe } from "../../dist/index.js";
import { psnr, synthetic } from "../support/pictures.js";

const quiet = { log: () => {}, allowAnonymous: true };
const photo = async (seed) => (await encode(synthetic(120, 80, 3, { seed }))).bytes;
const variantCount = async () => (await env.VARIANTS.list()).objects.length;

async function get(path, init, host = "a.example", config = {}) {
  const context = createExecutionContext();
  const response = await blockwave({ ...quiet, ...config }).fetch(
    new Request(`https://${host}${path}`, init),
    env,
    context,
  );
  const bytes = new Uint8Array(await response.arrayBuffer());
  await waitOnExecutionContext(context);
  return { status: response.status, bytes, ...Object.fromEntries(response.headers) };
}

test.each(OUTPUT_FORMATS)("the library writes and reads %s", async (format) => {
  const image = synthetic(70, 50);
  expect(psnr((await decode((await encode(image, { format })).bytes)).data, image.data)).toBeGreaterThan(30);
});

test("there is no GPU, and asking for it says so", () =>
  expect(encode(synthetic(8, 8), { backend: "webgpu" })).rejects.toMatchObject({ code: "backend-unavailable" }));

test("an asset is resized", async () => {
  expect(await probe((await get("/image/width=320/samples/photo.jpg")).bytes)).toMatchObject({
    format: "jpeg",
    width: 320,
    height: 213,
  });
});

test("24 tiles at once come from an object that is over the limit of bytes", async () => {
  const { bytes } = await encode(synthetic(1536, 1024), { format: "htj2k", lossless: true, layout: "zoom", tile: 256 });
  await env.SOURCES.put("map.jph", bytes);
  const app = blockwave({ ...quiet, limits: { inputBytes: bytes.length / 4 } });
  const regions = Array.from({ length: 24 }, (_, at) => [256 * (at % 6), 256 * Math.floor(at / 6), 256, 256]);
  const tiles = await Promise.all(
    regions.map(async (region) => {
      const response = await app.request(`https://a.example/iiif/3/map.jph/${region}/max/0/default.png`, {}, env);
      return response.arrayBuffer();
    }),
  );
  for (const [at, region] of regions.entries())
    expect(psnr((await decode(tiles[at])).data, (await decode(bytes, { region })).data)).toBe(Infinity);
});

describe("caching", () => {
  test("goes by a canonical key, then by R2 in another data centre", async () => {
    await env.SOURCES.put("my photo.jpg", await photo(1));
    const config = { presets: { banner: "w=60,h=30,fit=cover" } };
    const first = await get("/image/width=60,height=30,fit=cover/my%20photo.jpg", {}, "a.example", config);
    const again = await get("/image/fit=cover,h=30,q=85,w=60,compression=fast/my%20photo.jpg");
    const elsewhere = await get("/image/width=60,height=30,fit=cover/my%20photo.jpg", {}, "b.example", config);
    expect([first, again, elsewhere].map((answer) => answer["blockwave-cache"])).toEqual(["miss", "hit", "variant"]);
    const same = {
      bytes: first.bytes,
      etag: first.etag,
      "content-type": "image/jpeg",
      "cache-control": "public, max-age=3600",
    };
    expect([again, elsewhere]).toMatchObject([same, same]);
  });

  test("answers HEAD and 304, until the source is replaced", async () => {
    await env.SOURCES.put("b.jpg", await photo(1));
    const first = await get("/image/w=50/b.jpg");
    const conditional = { headers: { "If-None-Match": `"other", W/${first.etag}` } };
    expect(await get("/image/w=50/b.jpg", { method: "HEAD" })).toMatchObject({
      status: 200,
      bytes: new Uint8Array(),
      "content-length": `${first.bytes.length}`,
    });
    expect(await get("/image/w=50/b.jpg", conditional)).toMatchObject({ status: 304, etag: first.etag });
    await env.SOURCES.put("b.jpg", await photo(2));
    const second = await get("/image/w=50/b.jpg", conditional);
    expect([second.status, second["blockwave-cache"]]).toEqual([200, "miss"]);
    expect(second.bytes).not.toEqual(first.bytes);
  });

  test("keeps format=auto apart by Accept", async () => {
    await env.SOURCES.put("c.jpg", await photo(1));
    const answers = [];
    for (const Accept of ["image/webp,*/*", "*/*", "image/webp;q=0", "image/webp"])
      answers.push(await get("/image/w=50,f=auto/c.jpg", { headers: { Accept } }));
    expect(answers.map((answer) => [answer["content-type"], answer.vary, answer["blockwave-cache"]])).toEqual([
      ["image/webp", "Accept", "miss"],
      ["image/jpeg", "Accept", "miss"],
      ["image/jpeg", "Accept", "hit"],
      ["image/webp", "Accept", "hit"],
    ]);
  });

  test("never keeps an error or a partial picture", async () => {
    await env.SOURCES.put("cut.jpg", (await photo(1)).subarray(0, 1200));
    const before = await variantCount();
    for (let round = 0; round < 2; round++) {
      expect(await get("/image/w=50/cut.jpg")).toMatchObject({ status: 422, "cache-control": "no-store" });
      const partial = await get("/image/w=50,partial/cut.jpg");
      expect([partial.status, partial["cache-control"], partial["blockwave-cache"], partial.etag]).toEqual([
        200,
        "no-store",
        "bypass",
        undefined,
      ]);
    }
    expect(await variantCount()).toBe(before);
  });
});

describe("the queue", () => {
  async function deliver(body, overrides = {}, attempts = 1) {
    const seen = { deadLetters: [] };
    const message = {
      body,
      attempts,
      ack: () => Object.assign(seen, { acked: true }),
      retry: (options) => Object.assign(seen, options),
    };
    const config = {
      log: (record) => Object.assign(seen, record),
      deadLetters: { send: async (letter) => seen.deadLetters.push(letter) },
      ...overrides,
    };
    await consumer(config)({ messages: [message] }, env);
    return seen;
  }
  const event = (key) => ({ action: "PutObject", bucket: "blockwave-sources", object: { key } });

  test("writes each preset once, renews it and removes it", async () => {
    const before = await variantCount();
    await env.SOURCES.put("up.jpg", await photo(1));
    expect(await deliver(event("up.jpg"))).toMatchObject({ acked: true, written: 6 });
    expect(await deliver(event("up.jpg"))).toMatchObject({ acked: true, written: 0 });
    expect(await get("/image/preset=avatar/up.jpg")).toMatchObject({
      "blockwave-cache": "variant",
      "blockwave-width": "128",
    });
    await env.SOURCES.put("up.jpg", await photo(2));
    expect(await deliver(event("up.jpg"))).toMatchObject({ written: 6 });
    expect(await variantCount()).toBe(before + 6);
    await env.SOURCES.delete("up.jpg");
    await deliver({ ...event("up.jpg"), action: "DeleteObject" });
    expect(await variantCount()).toBe(before);
  });

  test("retries a passing failure later each time, and sets a lasting one aside", async () => {
    const bucket = { head: () => Promise.reject(new Error("unreachable")) };
    expect(await deliver(event("x.jpg"), { bucket }, 3)).toMatchObject({
      outcome: "retry",
      delaySeconds: 32,
      code: "upstream-failed",
    });
    await env.SOURCES.put("notes.txt", "not a picture");
    expect(await deliver(event("notes.txt"))).toMatchObject({
      acked: true,
      deadLetters: [{ code: "unsupported-format" }],
    });
    expect(await deliver("nonsense")).toMatchObject({ acked: true, deadLetters: [{ code: "invalid-option" }] });
  });
});
