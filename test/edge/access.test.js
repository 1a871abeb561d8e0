// What the services refuse, store and stop by default.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createSlowSvgs } from "../../bench/slow-svgs.js";
import { blockwave, checkSettings } from "../../dist/edge/index.js";
import { encode, MemoryBudget, signUrl } from "../../dist/index.js";
import { diskCache, folder } from "../../dist/node/index.js";
import { inTempFolder } from "../support/files.js";
import { synthetic } from "../support/pictures.js";
import { startServer } from "../support/server.js";
import { appOver, listen, memoryBucket } from "./support.js";

const jpeg = (await encode(synthetic(120, 80))).bytes;
const png = (await encode(synthetic(40, 30, 4), { format: "png" })).bytes;
const files = {
  "a.jpg": jpeg,
  "a.png": png,
  "cut.jpg": jpeg.subarray(0, jpeg.length >> 1),
  "a.txt": Buffer.from("text"),
};
const origin = await listen((path, response) =>
  response.writeHead(path.slice(1) in files ? 200 : 404).end(files[path.slice(1)]),
);
const stalledOrigin = await listen((path, response) => {
  if (path === "/body.jpg") response.writeHead(200).write(jpeg.subarray(0, 100));
});
const getStatus = async (app, ...args) => (await app.request(...args)).status;
const POLL = { timeout: 60_000 };

test("the POST routes need a token or allowAnonymous, and a token always applies", async () => {
  const post = (config, env, headers) =>
    getStatus(blockwave({ log() {}, ...config }), "/v1/info", { method: "POST", body: jpeg, headers }, env);
  expect([await post({}), await post({ signingKey: "key" }), await post({}, { ALLOW_ANONYMOUS: "false" })]).toEqual([
    403, 403, 403,
  ]);
  expect([await post({ allowAnonymous: true }), await post({}, { ALLOW_ANONYMOUS: "true" })]).toEqual([200, 200]);
  const guarded = { allowAnonymous: true, token: "token" };
  expect([await post(guarded), await post(guarded, {}, { Authorization: "Bearer token" })]).toEqual([403, 200]);
  expect(() => checkSettings({}, { ALLOW_ANONYMOUS: "yes please" })).toThrow(/ALLOW_ANONYMOUS/);
});

describe("the variants store", () => {
  const presets = { card: "width=50" };
  async function countStored(path, config, variants = memoryBucket()) {
    const pendingWork = [];
    const app = appOver(files, { presets, variants, ...config });
    expect(await getStatus(app, path, {}, {}, { waitUntil: (work) => pendingWork.push(work) })).toBe(200);
    await Promise.all(pendingWork);
    return (await variants.list({ prefix: "" })).objects.length;
  }

  test.each([
    ["/image/width=51/a.jpg", 0],
    ["/image/preset=card,quality=70/a.jpg", 0],
    ["/iiif/3/a.jpg/full/30,/0/default.jpg", 0],
    ["/image/preset=card/a.jpg", 1],
    ["/image/w=50/a.jpg", 1],
  ])("after %s has %i entries", async (path, expected) => expect(await countStored(path)).toBe(expected));

  test("keeps any signed size", async () =>
    expect(await countStored(await signUrl("/image/width=51/a.jpg", { key: "key" }), { signingKey: "key" })).toBe(1));

  test("keeps any size if it has a size limit", () =>
    inTempFolder(async (directory) =>
      expect(await countStored("/image/width=51/a.jpg", {}, diskCache(directory))).toBe(1),
    ));
});

describe("onerror=redirect", () => {
  const app = blockwave({ log() {}, origin: origin.url });

  test.each([
    ["page=5", 400],
    ["width=100000,height=100000,fit=cover", 413],
    ["allowed-formats=png", 415],
    ["draw=(url=missing.png)", 404],
    ["draw=(url=cut.jpg)", 422],
    ["draw=(url=a.txt)", 415],
    ["target-bytes=1", 400],
  ])("does not give out the original for %s", async (options, expected) =>
    expect(await getStatus(app, `/image/onerror=redirect,${options}/a.jpg`)).toBe(expected),
  );

  test.each(["cut.jpg", "a.txt"])("goes to %s, which no request could convert", async (name) =>
    expect(await getStatus(app, `/image/onerror=redirect,width=9/${name}`)).toBe(307),
  );
});

test("a request can narrow allowedFormats, but not widen it", async () => {
  const app = appOver(files, { allowedFormats: ["jpeg"] });
  const paths = [
    "w=9/a.jpg",
    "w=9/a.png",
    "allowed-formats=png-jpeg/a.png",
    "allowed-formats=png/a.jpg",
    "format=json/a.png",
  ];
  expect(await Promise.all(paths.map((path) => getStatus(app, `/image/${path}`)))).toEqual([200, 415, 415, 415, 415]);
  expect(await getStatus(app, "/v1/info?allowed-formats=png", { method: "POST", body: png })).toBe(415);
  expect(await getStatus(app, "/iiif/3/a.png/info.json")).toBe(415);
});

test("a request can lower timeoutMs, but not raise it", async () => {
  const postStalledBody = async (config, query) => {
    const response = await appOver({}, config).request(`/v1/info?${query}`, {
      method: "POST",
      body: new ReadableStream(),
      duplex: "half",
    });
    return [response.status, /which is (\d+)/.exec((await response.json()).detail)?.[1]];
  };
  expect(await postStalledBody({ timeoutMs: 20 }, "timeout-ms=99999")).toEqual([504, "20"]);
  expect(await postStalledBody({}, "timeout-ms=10")).toEqual([504, "10"]);
});

describe("an origin that stalls", () => {
  test.each(["headers.jpg", "body.jpg"])("at %s is a timeout", async (path) => {
    const app = blockwave({ log() {}, origin: stalledOrigin.url, fetchTimeoutMs: 1e6, timeoutMs: 1e6 });
    expect(await getStatus(app, `/image/w=9,timeout-ms=200/${path}`)).toBe(504);
  });

  test("is not waited for once the client has disconnected", async () => {
    const app = blockwave({ log() {}, origin: stalledOrigin.url, fetchTimeoutMs: 1e6, timeoutMs: 1e6 });
    const client = new AbortController();
    const status = getStatus(app, "/image/w=9/abandoned.jpg", { signal: client.signal });
    await expect.poll(() => stalledOrigin.requests, POLL).toContain("/abandoned.jpg");
    client.abort();
    expect(await status).toBe(499);
  });
});

test("diagnostics reach the client, and fail-on-warning makes them a 422", async () => {
  const app = appOver(files);
  const { headers } = await app.request("/image/format=jpeg/a.png");
  expect(JSON.parse(headers.get("Blockwave-Diagnostics"))).toEqual([
    { code: "alpha-dropped", data: { label: "JPEG" } },
  ]);
  const problem = await (await app.request("/image/format=jpeg,fail-on-warning=true/a.png")).json();
  expect(problem).toMatchObject({ status: 422, code: "warning", data: { diagnostics: [{ code: "alpha-dropped" }] } });
});

test("a shared job goes on for its followers after its first client has disconnected", async () => {
  const budget = new MemoryBudget(2 ** 24, { maxWaitMs: 60_000 });
  const lease = budget.lease(() => {});
  await lease.growTo(2 ** 24);
  const bucket = memoryBucket(files);
  const app = blockwave({ log() {}, bucket, budget });
  const leader = new AbortController();
  const first = app.request("/image/w=31/a.jpg", { signal: leader.signal });
  await expect.poll(() => budget.status.waiting, POLL).toBe(1);
  // `follow` reads the signal once the request has joined.
  const request = new Request("http://localhost/image/w=31/a.jpg");
  const joined = Promise.withResolvers();
  Object.defineProperty(request.signal, "aborted", {
    get: () => Boolean(new Error().stack.includes("flights.js") && joined.resolve()),
  });
  const second = app.fetch(request);
  await joined.promise;
  leader.abort();
  lease.release();
  expect([(await second).headers.get("Blockwave-Cache"), bucket.gets]).toEqual(["hit", 1]);
  await first;
});

test("serve stops a job when its last client disconnects", () =>
  inTempFolder(async (directory) => {
    const endlessSvg = `${Buffer.from(createSlowSvgs(1, ["morphology"]).morphology)}`.replace('"7"', '"400"');
    writeFileSync(`${directory}/a.svg`, endlessSvg);
    const flags = ["--cache-bytes", "0", "--timeout-ms", "1000000", "--allow-anonymous"];
    await using server = await startServer([directory, ...flags], { LIMITS: "cpu-ms=1e12" });
    const isBusy = async () => (await (await fetch(`${server.url}/healthz`)).json()).reservedBytes > 0;
    for (const [path, init] of [
      ["/image/width=1000/a.svg", {}],
      ["/v1/thumbnail?threads=1", { method: "POST", body: endlessSvg }],
    ]) {
      const clients = new AbortController();
      const requests = [1, 2].map(() => fetch(server.url + path, { ...init, signal: clients.signal }).catch(() => {}));
      await expect.poll(isBusy, POLL).toBe(true);
      clients.abort();
      await Promise.all(requests);
      await expect.poll(isBusy, POLL).toBe(false);
    }
    await expect.poll(() => server.records.map(({ status }) => status), POLL).toContain(499);
  }));

test("a link into a dot directory is not followed", () =>
  inTempFolder(async (directory) => {
    mkdirSync(`${directory}/.private`);
    for (const path of [".private/a.jpg", "b.jpg"]) writeFileSync(`${directory}/${path}`, jpeg);
    for (const [target, name] of [
      [".private", "open"],
      [".private/a.jpg", "a.jpg"],
      ["b.jpg", "c.jpg"],
    ])
      symlinkSync(target, `${directory}/${name}`);
    const app = blockwave({ log() {}, bucket: folder(directory) });
    const statuses = await Promise.all(
      ["open/a.jpg", "a.jpg", "c.jpg"].map((path) => getStatus(app, `/image/w=9/${path}`)),
    );
    expect(statuses).toEqual([404, 404, 200]);
  }));
