// The app's routes, options and guards, with a loopback server as the origin.
import { Hono } from "hono";
import { describe, expect, test } from "vitest";
import { blockwave } from "../../dist/edge/index.js";
import { decode, encode, MemoryBudget, probe, signUrl, thumbnail } from "../../dist/index.js";
import { synthetic } from "../support/pictures.js";
import { bytesOf, listen } from "./support.js";

const photo = (await encode(synthetic(120, 80))).bytes;

const unlisted = await listen((_, response) => response.end(photo));
const origin = await listen((path, response) => {
  const redirects = { "/moved": "/photo.jpg", "/away": `${unlisted.url}/photo.jpg`, "/loop": "/loop" };
  if (redirects[path]) response.writeHead(302, { Location: redirects[path] }).end();
  else if (path.includes("photo.jpg"))
    response.writeHead(200, { ETag: '"1"', "Content-Length": photo.length }).end(photo);
  else if (path === "/stalls") response.write(photo.subarray(0, 900));
  else if (path === "/drops") response.write(photo.subarray(0, 900), () => response.destroy());
  else if (path === "/chunked") response.write(photo, () => response.end());
  else if (path === "/text") response.end("<html>hello</html>");
  else if (path !== "/silent") response.writeHead(path === "/broken" ? 500 : 404).end();
});

const appWith = (config) => blockwave({ log: () => {}, allowAnonymous: true, origin: origin.url, ...config });
const app = appWith({ presets: { card: "width=60,format=png" } });
const post = (path, body = photo, init = {}, target = app) => target.request(path, { method: "POST", body, ...init });

async function expectProblem(pending, status, code, words = /./) {
  const response = await pending;
  expect(await response.json()).toMatchObject({ status, code, detail: expect.stringMatching(words) });
  expect([
    response.status,
    response.headers.get("Content-Type"),
    response.headers.get("X-Content-Type-Options"),
  ]).toEqual([status, "application/problem+json", "nosniff"]);
  return response;
}

describe("POST", () => {
  test("gives the library's bytes, from a raw body or a form", async () => {
    const form = new FormData();
    form.set("file", new Blob([photo]), "photo.txt");
    const { bytes } = await thumbnail(photo, { width: 40, targetBytes: 900 });
    for (const body of [photo, form])
      expect(await bytesOf(await post("/v1/thumbnail?w=40&target-bytes=900", body))).toEqual(bytes);
  });

  test("encodes, decodes and describes", async () => {
    expect(await probe(await bytesOf(await post("/v1/encode?format=vq&block-size=2")))).toMatchObject({ format: "vq" });
    const decoded = await post("/v1/decode?scale=1/2&region=0-0-40-20");
    expect(decoded.headers.get("Content-Type")).toBe("image/png");
    expect(await decode(await bytesOf(decoded))).toEqual(await decode(photo, { scale: 0.5, region: [0, 0, 40, 20] }));
    expect(await (await post("/v1/info")).json()).toEqual(await probe(photo));
  });

  test("each fault has its own status", async () => {
    await expectProblem(post("/v1/encode?qualty=5"), 400, "invalid-option", /Did you mean quality/);
    await expectProblem(post("/v1/encode", "hello"), 415, "unsupported-format");
    await expectProblem(post("/v1/encode", photo.subarray(0, 900)), 422, "corrupt-input");
    await expectProblem(post("/v1/encode", photo, {}, appWith({ limits: { inputBytes: 500 } })), 413, "too-large");
    await expectProblem(
      post("/v1/encode", "--x", { headers: { "Content-Type": "multipart/form-data; boundary=x" } }),
      400,
      "invalid-option",
    );
    await expectProblem(
      post("/v1/encode?format=fractal&search=full&domain-step=1", photo, {}, appWith({ limits: { cpuMs: 1 } })),
      413,
      "too-large",
      /search|domainStep/,
    );
    expect((await expectProblem(app.request("/v1/encode"), 405, "invalid-option")).headers.get("Allow")).toBe("POST");
  });

  test("a full budget is a 503 with Retry-After", async () => {
    const budget = new MemoryBudget(2 ** 22, { maxWaitMs: 30 });
    const lease = budget.lease(() => {});
    await lease.growTo(2 ** 22);
    const response = await expectProblem(post("/v1/thumbnail", photo, {}, appWith({ budget })), 503, "busy");
    expect(response.headers.get("Retry-After")).toBe("2");
  });
});

describe("options in the URL", () => {
  test.each([
    [
      "w=30,h=30,fit=cover,g=0.2x0.9,q=low",
      { width: 30, height: 30, fit: "cover", gravity: { x: 0.2, y: 0.9, mode: "remainder" }, quality: 50 },
    ],
    ["trim=1;2;3;4,flip=hv,rotate=270,anim=false", { trim: [1, 2, 3, 4], flip: "hv", rotate: 270 }],
    ["trim.left=9,trim.width=50,f=baseline-jpeg", { trim: { left: 9, width: 50 } }],
    [
      "w=50,h=50,fit=pad,background=rgb(1,2,3),sharpen=1",
      { width: 50, height: 50, fit: "pad", background: "#010203", sharpen: 1 },
    ],
    ["w=50,h=50,fit=pad,background=%23ff0000", { width: 50, height: 50, fit: "pad", background: "red" }],
    ["card", { width: 60, format: "png" }],
    ["w=40,format=avif", { width: 40, format: "avif" }],
    ["w=40,anim=true,f=webp", { width: 40, format: "webp", anim: true }],
    ["preset=card,w=20", { width: 20, format: "png" }],
  ])("%s", async (text, options) =>
    expect(await bytesOf(await app.request(`/image/${text}/photo.jpg`))).toEqual(
      (await thumbnail(photo, options)).bytes,
    ),
  );

  test.each(["border=wide", "gravity=face", "width=wide", "width=-1", "preset=constructor", "w=1,width=2", "%E0%A4%A"])(
    "%s is a 400 that names it",
    (text) =>
      expectProblem(app.request(`/image/${text}/photo.jpg`), 400, "invalid-option", new RegExp(text.match(/\w+/)[0])),
  );

  test("format=json describes without decoding", async () => {
    const original = { file_size: photo.length, width: 120, height: 80, format: "image/jpeg" };
    expect(await (await app.request("/image/w=60,format=json/photo.jpg")).json()).toEqual({
      width: 60,
      height: 40,
      original,
    });
  });

  test("onerror=redirect goes to the source, but never off the list", async () => {
    const response = await app.request("/image/onerror=redirect/text");
    expect([response.status, response.headers.get("Location")]).toEqual([307, `${origin.url}/text`]);
    await expectProblem(app.request(`/image/onerror=redirect/${unlisted.url}/photo.jpg`), 403, "forbidden");
  });
});

describe("origins", () => {
  const statusOf = async (allowedOrigins, url) =>
    (await blockwave({ log: () => {}, allowedOrigins }).request(`/image/w=9/${url}`)).status;

  test("only what is listed is fetched, redirects included", async () => {
    expect(await statusOf(undefined, `${unlisted.url}/photo.jpg`)).toBe(403);
    expect(await statusOf([origin.url], `${origin.url}/moved`)).toBe(200);
    expect(await statusOf([origin.url], encodeURIComponent(`${origin.url}/photo.jpg?v=2`))).toBe(200);
    expect(await statusOf([origin.url], `${origin.url}/away`)).toBe(403);
    expect(await statusOf([origin.url], `${origin.url}@${unlisted.url.slice("http://".length)}/photo.jpg`)).toBe(403);
    expect(await statusOf([`${origin.url}/public`], `${origin.url}/public/photo.jpg`)).toBe(200);
    for (const path of ["publicity/photo.jpg", "public/..%2fphoto.jpg"])
      expect(await statusOf([`${unlisted.url}/public`], `${unlisted.url}/${path}`)).toBe(403);
    expect(unlisted.requests).toEqual([]);
  });

  test.each(["broken", "loop", "silent", "stalls", "drops"])("one that is %s is a 502", (path) =>
    expectProblem(appWith({ fetchTimeoutMs: 300 }).request(`/image/w=9/${path}`), 502, "upstream-failed"),
  );

  test("a missing picture is a 404", () => expectProblem(app.request("/image/w=9/none.jpg"), 404, "not-found"));

  test.each(["photo.jpg", "chunked"])("the size of %s is capped", (path) =>
    expectProblem(appWith({ limits: { inputBytes: 999 } }).request(`/image/w=9/${path}`), 413, "too-large"),
  );
});

describe("access", () => {
  test("a signed URL works until it expires, and only as it was signed", async () => {
    const signed = appWith({ signingKey: "secret" });
    const url = await signUrl("/image/w=9/photo.jpg?v=2", { key: "secret", expiresIn: 60 });
    const response = await signed.request(url);
    expect([response.status, origin.requests.at(-1)]).toEqual([200, "/photo.jpg?v=2"]);
    expect(response.headers.get("Cache-Control")).toMatch(/max-age=(5\d|60)$/);
    const others = [
      url.replace("w=9", "w=99"),
      url.replace("exp=", "exp=9"),
      url.replace(/&sig.*/, ""),
      await signUrl("/image/w=9/photo.jpg", { key: "guess" }),
    ];
    for (const other of others) await expectProblem(signed.request(other), 403, "forbidden");
    await expectProblem(
      signed.request(await signUrl("/image/w=9/photo.jpg", { key: "secret", expiresIn: -5 })),
      403,
      "forbidden",
      /expired/,
    );
  });

  test("POST needs the token once there is one", async () => {
    const guarded = blockwave({ log: () => {} });
    const send = (headers) =>
      guarded.request("/v1/info", { method: "POST", body: photo, headers }, { API_TOKEN: "t0ken" });
    expect((await send({ Authorization: "Bearer t0ken" })).status).toBe(200);
    for (const headers of [{}, { Authorization: "Bearer t0ke" }]) await expectProblem(send(headers), 403, "forbidden");
  });

  test("CORS is off until origins are named", async () => {
    const allowed = async (target, Origin) =>
      (await target.request("/v1/info", { method: "OPTIONS", headers: { Origin } })).headers.get(
        "Access-Control-Allow-Origin",
      );
    const open = appWith({ cors: ["https://site.example"] });
    expect([
      await allowed(app, "https://site.example"),
      await allowed(open, "https://site.example"),
      await allowed(open, "https://other.example"),
    ]).toEqual([null, "https://site.example", null]);
  });
});

test("it mounts under a prefix, leaves the host's routes alone, and logs one line a request", async () => {
  const lines = [];
  const host = new Hono()
    .route("/media/:site", appWith({ log: (record) => lines.push(record) }))
    .get("/own", (context) => context.text("mine"));
  expect((await host.request("/media/a/image/w=9/photo.jpg?secret=1")).status).toBe(200);
  expect((await host.request("/own")).headers.get("X-Content-Type-Options")).toBeNull();
  expect(lines).toEqual([
    expect.objectContaining({ method: "GET", path: "/media/a/image/w=9/photo.jpg", status: 200, cache: "miss" }),
  ]);
  const { servers, paths } = await (await host.request("/media/a/openapi.json")).json();
  expect(servers).toEqual([{ url: "/media/a" }]);
  expect(paths["/v1/encode"].post.parameters).toContainEqual(
    expect.objectContaining({ name: "block-size", schema: { type: "string", enum: ["2", "4", "8"] } }),
  );
});

test("format=json follows auto-orient=false", async () => {
  const exif = Uint8Array.of(77, 77, 0, 42, 0, 0, 0, 8, 0, 1, 1, 18, 0, 3, 0, 0, 0, 1, 0, 6, 0, 0, 0, 0, 0, 0);
  const { bytes } = await encode(
    { ...synthetic(120, 80), metadata: { exif } },
    { metadata: "keep", autoOrient: false },
  );
  const app = blockwave({ assets: { fetch: async () => new Response(bytes) }, log() {} });
  const heightOf = async (text) => (await (await app.request(`/image/w=60,f=json,${text}/a.jpg`)).json()).height;
  expect([await heightOf("auto-orient=true"), await heightOf("auto-orient=false")]).toEqual([90, 40]);
});

test.each([
  ["f=jpeg2000", "levels=5"],
  ["f=fractal", "domain-step=4"],
])("%s has another ETag with %s, as it has other bytes", async (format, option) => {
  const fetch = async () => new Response(photo, { headers: { ETag: '"1"' } });
  const app = blockwave({ assets: { fetch }, log() {} });
  const [a, b] = await Promise.all(["", option].map((text) => app.request(`/image/w=20,${format},${text}/a.jpg`)));
  expect(new Uint8Array(await a.arrayBuffer())).not.toEqual(new Uint8Array(await b.arrayBuffer()));
  expect(a.headers.get("ETag")).not.toBe(b.headers.get("ETag"));
});

test("a form that takes much of the budget does not wait on itself", async () => {
  const { bytes } = await encode(synthetic(1200, 900), { format: "pnm" });
  const tight = appWith({ budget: new MemoryBudget(4 * bytes.length, { maxWaitMs: 0 }) });
  const form = new FormData();
  form.set("file", new Blob([bytes]));
  expect((await post("/v1/thumbnail?width=50", form, {}, tight)).status).toBe(200);
});
