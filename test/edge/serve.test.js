// `blockwave serve`, with its folder and its cache.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { blockwave } from "../../dist/edge/index.js";
import { encode, probe } from "../../dist/index.js";
import { diskCache, folder, openFile } from "../../dist/node/index.js";
import { photo, RUNTIMES, test } from "../cli/support.js";
import { synthetic } from "../support/pictures.js";
import { bytesOf } from "./support.js";

/** Lends `work` the server's address, and then kills it without warning. */
async function serving(cwd, runtime, work, env = {}) {
  const [tool, ...args] = RUNTIMES[runtime];
  // Deno's launcher is a script, so the whole group must go.
  const options = { cwd, env: { ...process.env, ...env }, detached: true };
  const server = spawn(
    tool,
    [...args, "serve", "site", "--port", "0", "--cache", "cache", "--json", "--quiet", "--allow-anonymous"],
    options,
  );
  const ended = once(server, "exit");
  try {
    const [line] = await once(server.stdout, "data");
    return await work(JSON.parse(line).url);
  } finally {
    process.kill(-server.pid, "SIGKILL");
    await ended;
  }
}

function makeSite(cwd) {
  mkdirSync(`${cwd}/site/.private`, { recursive: true });
  mkdirSync(`${cwd}/site-2`);
  for (const path of ["site/my café.jpg", "site/.private/a.jpg", "site-2/a.jpg"])
    writeFileSync(`${cwd}/${path}`, photo);
  for (const [name, target] of Object.entries({
    "out.jpg": "../a.jpg",
    up: "..",
    beside: "../site-2",
    "in.jpg": "my café.jpg",
  }))
    symlinkSync(target, `${cwd}/site/${name}`);
}

test.for(Object.keys(RUNTIMES))(
  "under %s it serves on loopback, and its cache outlasts a kill",
  async (runtime, { cli: { cwd } }) => {
    makeSite(cwd);
    const ask = async (url) => {
      const response = await fetch(`${url}/image/card/my café.jpg`);
      return [response.headers.get("Blockwave-Cache"), (await probe(await bytesOf(response))).width];
    };
    const env = { PRESETS: '{"card":{"width":30}}' };
    await serving(
      cwd,
      runtime,
      async (url) => {
        expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
        expect(await ask(url)).toEqual(["miss", 30]);
        expect(await (await fetch(`${url}/v1/info`, { method: "POST", body: photo })).json()).toMatchObject({
          width: 120,
        });
        expect(await (await fetch(`${url}/docs`)).text()).toMatch(/swagger-ui/);
        const proxied = await fetch(`${url}/iiif/3/in.jpg/info.json`, { headers: { "X-Forwarded-Proto": "https" } });
        expect((await proxied.json()).id).toBe(`${url.replace("http:", "https:")}/iiif/3/in.jpg`);
        expect((await (await fetch(`${url}/none`)).json()).code).toBe("not-found");
        await expect.poll(() => readdirSync(`${cwd}/cache`).join()).toMatch(/\.variant$/);
      },
      env,
    );
    await serving(cwd, runtime, async (url) => expect(await ask(url)).toEqual(["hit", 30]), env);
  },
);

test("it serves nothing outside its folder", async ({ cli: { cwd } }) => {
  makeSite(cwd);
  await serving(cwd, "node", async (url) => {
    // Unlike fetch, this sends dots as they are.
    const statusOf = async (path) =>
      (await once(get(url, { path: `/image/w=9/${path}`, agent: false }), "response"))[0].resume().statusCode;
    expect(await statusOf("in.jpg")).toBe(200);
    const outside = [
      "out.jpg",
      "up/a.jpg",
      "beside/a.jpg",
      "..%2fa.jpg",
      "%2e%2e%5ca.jpg",
      ".private/a.jpg",
      "a%00.jpg",
      "up",
      encodeURIComponent(`${cwd}/a.jpg`),
    ];
    expect(await Promise.all(outside.map(statusOf))).toEqual(outside.map(() => 404));
    expect(await statusOf("../../../a.jpg")).toBe(404);
  });
});

test("a wrong folder or setting stops it at the start", ({ cli }) => {
  expect(cli("serve none")).toMatchObject({ status: 1, errors: expect.stringMatching(/no folder none/) });
  const { status, stderr } = cli.shell('DEFAULTS=widht=3 "$@" serve . --cache cache');
  expect([status, `${stderr}`]).toEqual([1, expect.stringMatching(/DEFAULTS.*widht/)]);
});

test("a replaced file gives a new thumbnail, and off Cloudflare the budget is not a Worker's", async ({
  cli: { cwd },
}) => {
  const app = blockwave({ log: () => {}, bucket: folder(cwd), variants: diskCache(`${cwd}/cache`) });
  const heightOf = async () => (await app.request("/image/w=30/a.jpg")).headers.get("Blockwave-Height");
  expect(await heightOf()).toBe("20");
  writeFileSync(`${cwd}/a.jpg`, (await encode(synthetic(60, 60))).bytes);
  expect(await heightOf()).toBe("30");
  // The turn holds 100 MB.
  const large = await app.request("/image/w=5800,fit=contain,rotate=90,effort=0,quality=1/a.jpg");
  expect(large.status).toBe(200);
});

test("the cache keeps to its size, least recently used first, and passes over what is spoilt", async ({
  cli: { cwd },
}) => {
  const path = `${cwd}/cache`;
  const cache = diskCache(path, { maxBytes: 3500 });
  const has = async (key, store = cache) => (await store.head(key)) !== null;
  writeFileSync(`${path}/notes.txt`, "not the cache's");
  for (const key of ["a", "b", "c"]) await cache.put(key, new Uint8Array(1000), {});
  await has("a");
  await Promise.all([cache.put("d", new Uint8Array(1000), {}), cache.put("huge", new Uint8Array(4000), {})]);
  expect(await Promise.all(["a", "b", "c", "d", "huge"].map((key) => has(key)))).toEqual([
    true,
    false,
    true,
    true,
    false,
  ]);

  truncateSync(`${path}/c.variant`, 500);
  writeFileSync(`${path}/killed.variant-part`, "half");
  expect(await has("c", diskCache(path))).toBe(false);
  diskCache(path, { maxBytes: 1200 });
  const names = readdirSync(path);
  expect([names.includes("notes.txt"), names.includes("killed.variant-part")]).toEqual([true, false]);
  expect(
    names.filter((name) => name !== "notes.txt").reduce((sum, name) => sum + statSync(`${path}/${name}`).size, 0),
  ).toBeLessThanOrEqual(1200);
});

test("a path may be a file URL, and a wrong one is a typed error", async ({ cli: { cwd } }) => {
  const cache = diskCache(pathToFileURL(`${cwd}/cache`));
  await cache.put("a", photo, {});
  expect((await cache.head("a")).size).toBe(photo.length);
  const codeOf = async (open, path) => (await (async () => open(path))().catch((error) => error)).code;
  for (const open of [folder, diskCache, openFile])
    for (const path of [undefined, new URL("http://127.0.0.1/a")])
      expect(await codeOf(open, path)).toBe("invalid-option");
  expect(await codeOf(folder, `${cwd}/a.jpg/below`)).toBe("io");
});
