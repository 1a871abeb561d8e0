// What the service asks of its sources, and what it keeps.
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { blockwave, consumer } from "../../dist/edge/index.js";
import { decode, encode, MemoryBudget, openUrl } from "../../dist/index.js";
import { drawn, pixelAt, synthetic } from "../support/pictures.js";
import { appOver, bytesOf, listen, memoryBucket } from "./support.js";

const photo = async (seed) => (await encode(synthetic(120, 80, 3, { seed }))).bytes;
const plain = async (level) =>
  (
    await encode(
      drawn(8, 8, 1, () => level),
      { format: "png" },
    )
  ).bytes;
const outcomeOf = (response) => response.headers.get("Blockwave-Cache");

/** By path: `bytes`, `etag`, and any `status` and `headers`. */
const pictures = {};
const seen = [];
const origin = await listen((path, response, { headers }) => {
  const { bytes, etag, status = bytes ? 200 : 404, headers: own } = pictures[path] ?? {};
  const answer = etag && headers["if-none-match"] === etag ? 304 : status;
  seen.push({ path, answer, agent: headers["user-agent"] });
  response.writeHead(answer, { ...(etag && { ETag: etag }), ...own }).end(answer === 200 ? bytes : undefined);
});
const answersTo = (path) => seen.filter((one) => one.path === path).map(({ answer }) => answer);
const quiet = { log: () => {}, origin: origin.url };

test("an origin is revalidated, and downloaded only for a new thumbnail", async () => {
  const variants = memoryBucket({}, 1e9);
  const app = blockwave({ ...quiet, variants });
  pictures["/a.jpg"] = { bytes: await photo(1), etag: '"1"' };
  const first = await app.request("/image/w=20/a.jpg");
  await expect.poll(() => variants.objects.size).toBe(1);
  await expect.poll(async () => outcomeOf(await app.request("/image/w=20/a.jpg"))).toBe("variant");
  const conditional = { headers: { "If-None-Match": first.headers.get("ETag") } };
  expect((await app.request("/image/w=20/a.jpg", conditional)).status).toBe(304);
  expect(answersTo("/a.jpg").filter((answer) => answer === 200)).toHaveLength(1);
  expect(outcomeOf(await app.request("/image/w=30/a.jpg"))).toBe("miss");
  pictures["/a.jpg"] = { bytes: await photo(2), etag: '"2"' };
  expect(await bytesOf(await app.request("/image/w=20/a.jpg", conditional))).not.toEqual(await bytesOf(first));
  expect(answersTo("/a.jpg").slice(-3)).toEqual([304, 200, 200]);
  expect(seen[0].agent).toMatch(/^Blockwave\/\d/);
});

test.each(["private, max-age=60", "no-store"])(
  "a source that is %s is never public, and never kept",
  async (policy) => {
    const [bucket, variants] = [memoryBucket(), memoryBucket({}, 1e9)];
    const path = `/${policy.length}.jpg`;
    pictures[path] = { bytes: await photo(1), etag: '"1"', headers: { "Cache-Control": policy } };
    bucket.put("stored.jpg", await photo(1), { httpMetadata: { cacheControl: policy } });
    bucket.put("open.jpg", await photo(1));
    const app = blockwave({ ...quiet, bucket, variants });
    for (const url of [`w=9${path}`, `w=9${path}`, "w=9/stored.jpg", `draw=(url=${path})/open.jpg`]) {
      const { status, headers } = await app.request(`/image/${url}`);
      expect([status, headers.get("Cache-Control"), headers.get("ETag")]).toEqual([200, "private, no-store", null]);
    }
    expect(variants.objects.size).toBe(0);
  },
);

test.each([401, 403])("onerror=redirect covers a source that answers %i", async (status) => {
  pictures[`/${status}`] = { status };
  const [redirected, failed] = await Promise.all(
    ["onerror=redirect", "w=9"].map((text) => blockwave(quiet).request(`/image/${text}/${status}`)),
  );
  expect([redirected.status, redirected.headers.get("Location"), failed.status]).toEqual([
    307,
    `${origin.url}/${status}`,
    502,
  ]);
});

describe("identical misses", () => {
  /** None can end before all have come, since the budget is full until then. */
  async function twentyAtOnce(bytes) {
    const budget = new MemoryBudget(2 ** 24, { maxWaitMs: 60_000 });
    const lease = budget.lease(() => {});
    await lease.growTo(2 ** 24);
    const [bucket, variants] = [memoryBucket({ a: bytes }), memoryBucket({}, 1e9)];
    const app = blockwave({ log: () => {}, bucket, variants, budget });
    const pending = Array.from({ length: 20 }, () => app.request("/image/w=30/a"));
    await expect.poll(() => budget.status.waiting).toBeGreaterThan(0);
    await new Promise((resolve) => setTimeout(resolve, 100));
    lease.release();
    return { answers: await Promise.all(pending), bucket };
  }

  test("are decoded once, and those that waited say hit", async () => {
    const { answers, bucket } = await twentyAtOnce(await photo(1));
    expect([answers.map(outcomeOf).filter((outcome) => outcome === "miss").length, bucket.gets]).toEqual([1, 1]);
    expect(answers.map(outcomeOf)).toContain("hit");
    expect(new Set(await Promise.all(answers.map(async (answer) => String(await bytesOf(answer))))).size).toBe(1);
  });

  test("share a failure too", async () => {
    const { answers } = await twentyAtOnce((await photo(1)).subarray(0, 1200));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([422]));
  });
});

test("the site's pictures come before the Worker's own assets", async () => {
  pictures["/icon.png"] = { bytes: await plain(10) };
  const ASSETS = { fetch: async () => new Response(await plain(200)) };
  const levelOf = async (path) =>
    (await decode(await bytesOf(await blockwave(quiet).request(`/image/f=png/${path}`, {}, { ASSETS })))).data[0];
  expect([await levelOf("icon.png"), await levelOf("only-ours.png")]).toEqual([10, 200]);
});

test("an overlay is held to the allow-list, and its version is part of the key", async () => {
  const bucket = memoryBucket({ "a.png": await plain(0), "mark.png": await plain(100) });
  const app = blockwave({ log: () => {}, bucket, variants: memoryBucket({}, 1e9) });
  const levelOf = async () =>
    pixelAt(await decode(await bytesOf(await app.request("/image/f=png,draw=(url=mark.png)/a.png"))), 4, 4)[0];
  expect(await levelOf()).toBe(100);
  bucket.put("mark.png", await plain(200));
  expect(await levelOf()).toBe(200);
  const statusOf = async (url) => (await app.request(`/image/draw=(url=${encodeURIComponent(url)})/a.png`)).status;
  expect([await statusOf(`${origin.url}/unlisted.png`), await statusOf("none.png")]).toEqual([403, 404]);
  expect(answersTo("/unlisted.png")).toEqual([]);
});

test("POST /v1/variants queues only a key that is there", async () => {
  const sent = [];
  const app = appOver({ "a.jpg": await photo(1) }, { uploads: { send: async (body) => sent.push(body.object.key) } });
  const statusOf = async (key) => (await app.request(`/v1/variants?key=${key}`, { method: "POST" })).status;
  expect([await statusOf("a.jpg"), await statusOf("b.jpg"), sent]).toEqual([202, 404, ["a.jpg"]]);
});

test("a batch that would pass its CPU time postpones the rest, and every batch gets further", async () => {
  const queue = ["a", "b"].map((key) => ({ object: { key } }));
  const [variants, outcomes] = [memoryBucket(), []];
  const consume = consumer({
    ...{ bucket: memoryBucket({ a: await photo(1), b: await photo(2) }), variants, batchCpuMs: 0.001 },
    presets: { small: "w=20", large: "w=40,trim=border" },
    uploads: { send: async (body) => queue.push(body) },
    log: ({ outcome }) => outcomes.push(outcome),
  });
  const written = [];
  while (queue.length > 0 && written.length < 9) {
    const messages = queue
      .splice(0)
      .map((body) => ({ body, attempts: 1, ack() {}, retry: () => outcomes.push("retried") }));
    await consume({ messages }, {});
    written.push(variants.objects.size);
  }
  expect([written, new Set(outcomes)]).toEqual([[1, 2, 3, 4], new Set(["postponed", "done"])]);
});

let handle;
const shifting = await listen((_, response, { headers }) => handle(response, headers));

describe("an origin that frames one file in several ways", () => {
  const ask = (url) => blockwave({ ...quiet, origin: shifting.url }).request(url);
  const widthAt = async (url) => (await ask(url)).headers.get("Blockwave-Width");

  test("is not taken to have changed when a proxy learns its length, or compresses it", async () => {
    const bytes = await photo(1);
    const ways = [
      (response) => response.writeHead(200, { ETag: '"1"' }).end(bytes),
      (response) => response.writeHead(200, { ETag: '"1"', "Content-Length": bytes.length }).end(bytes),
      (response) => response.writeHead(200, { ETag: 'W/"1"', "Content-Encoding": "gzip" }).end(gzipSync(bytes)),
    ];
    for (const way of ways) {
      handle = (response, headers) => (headers["if-none-match"] ? response.writeHead(304).end() : way(response));
      expect(await widthAt("/image/w=20/framed.jpg")).toBe("20");
    }
  });

  test("is asked for the plain file again, where its compressed one has another ETag", async () => {
    const bytes = await photo(1);
    handle = (response, headers) => {
      const range = { ETag: '"1"', "Content-Range": `bytes 0-${bytes.length - 1}/${bytes.length}` };
      if (headers.range) response.writeHead(206, range).end(bytes);
      else if (headers["accept-encoding"] === "identity") response.writeHead(200, { ETag: '"1"' }).end(bytes);
      else response.writeHead(200, { ETag: '"1-gzip"', "Content-Encoding": "gzip" }).end(gzipSync(bytes));
    };
    expect(await widthAt("/image/w=20/apache.tif")).toBe("20");
  });

  test.each([true, false])("an older file in a picture's place is found (304 with a date: %s)", async (isDated) => {
    for (const [width, date] of [
      [9, "Tue, 01 Dec 2020 00:00:00 GMT"],
      [7, "Sun, 01 Nov 2020 00:00:00 GMT"],
    ]) {
      const { bytes } = await encode(synthetic(width, 8));
      const dated = { "Last-Modified": date };
      handle = (response, headers) =>
        Date.parse(headers["if-modified-since"]) >= Date.parse(date)
          ? response.writeHead(304, isDated ? dated : {}).end()
          : response.writeHead(200, dated).end(bytes);
      // Without the date only the download shows it, and that request is a 503.
      if (!isDated) await ask(`/image/w=20/${isDated}.jpg`);
      expect(await widthAt(`/image/w=20/${isDated}.jpg`)).toBe(`${width}`);
    }
  });

  test.each(["short", "sizeless"])("ranges may be %s", async (kind) => {
    const { bytes } = await encode(synthetic(160, 160), { format: "jpeg2000", lossless: true });
    expect(bytes.length).toBeGreaterThan(2 ** 15);
    handle = (response, { range }) => {
      if (!range) return response.writeHead(200, { ETag: '"1"', "Content-Length": bytes.length }).end(bytes);
      const [start, last] = range.match(/\d+/g).map(Number);
      const part = bytes.subarray(start, kind === "short" ? Math.min(last + 1, start + 5000) : last + 1);
      const stated = `bytes ${start}-${start + part.length - 1}/${kind === "short" ? bytes.length : "*"}`;
      response.writeHead(206, { ETag: '"1"', "Content-Range": stated }).end(part);
    };
    const whole = await decode(bytes);
    for (const name of [`${kind}.jp2`, kind]) {
      const answer = await decode(await bytesOf(await ask(`/image/f=png/${name}`)));
      expect(Buffer.compare(answer.data, whole.data)).toBe(0);
    }
    const opened = await decode(await openUrl(`${shifting.url}/a`));
    expect(Buffer.compare(opened.data, whole.data)).toBe(0);
  });

  test("an empty file, which has no range, is called empty", async () => {
    handle = (response, { range }) => response.writeHead(range ? 416 : 200).end();
    expect((await (await ask("/image/w=20/empty.jp2")).json()).detail).toMatch(/is empty/);
  });
});

test("an option that undoes a part of layout=zoom is in the key", async () => {
  const app = appOver({ "a.jpg": await photo(1) });
  const answers = await Promise.all(
    ["", ",index=false", ",tile-parts=false"].map((text) => app.request(`/image/f=htj2k,layout=zoom${text}/a.jpg`)),
  );
  expect(new Set(answers.map(({ headers }) => headers.get("ETag"))).size).toBe(3);
});

test("format=json refuses a page that is not there, as the picture's own URL does", async () => {
  expect((await appOver({ "a.jpg": await photo(1) }).request("/image/f=json,page=1/a.jpg")).status).toBe(400);
});

test("a preset's region may be an object", async () => {
  const presets = { part: { region: { x: 1, y: 2, width: 9, height: 7 } } };
  const { headers } = await appOver({ "a.jpg": await photo(1) }, { presets }).request("/image/part/a.jpg");
  expect([headers.get("Blockwave-Width"), headers.get("Blockwave-Height")]).toEqual(["9", "7"]);
});
