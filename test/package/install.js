// npm run test:install. Installs the package into empty folders, from `npm pack` and from the committed tree's git URL,
// and runs examples/ against each. It takes minutes and needs the registry, so `npm test` leaves it out.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { toolEnvironment } from "../../scripts/tools.js";
import { launchBrowser } from "../support/browser.js";
import { inTempFolder, ROOT, run } from "../support/files.js";
import { viaSharp } from "../support/pictures.js";
import { freePort } from "../support/server.js";

const PHOTO = `${ROOT}/samples/photo.jpg`;
/** npm exits with the negated errno, modulo 256. */
const EISDIR_STATUS = 256 - constants.errno.EISDIR;
const TYPED_USE = `
import { BlockwaveError, decode, type EncodeOptions, encode, thumbnail } from "blockwave";
import { blockwave } from "blockwave/hono";
import { diskCache, folder } from "blockwave/node";
import { dct } from "blockwave/transforms";
const options: EncodeOptions = { format: "vq", blockSize: 4 };
export const width: number = (await decode((await encode(new Blob([]), options)).bytes)).width;
const { bytes } = await encode(new Blob([]));
export const uses = [new Response(bytes), new Blob([bytes])];
// @ts-expect-error: there is no such format
export const wrong = () => encode(new Blob([]), { format: "tiff" });
export const served = () => blockwave({ bucket: folder("."), variants: diskCache("cache"), presets: { a: { width: 9 } } });
// @ts-expect-error: a number is no image
export const notAnImage = () => thumbnail(42);
export const rest = [BlockwaveError, blockwave().fetch, (await dct({ width: 1, height: 1, data: [1] })).data[0].toFixed()];
`;

const SERVICE_USE = `
import { blockwave } from "blockwave/hono";
import { folder } from "blockwave/node";
import { Hono } from "hono";
const app = new Hono().route("/media", blockwave({ bucket: folder(${JSON.stringify(`${ROOT}/samples`)}), log() {} }));
console.log(String((await app.request("/media/image/width=320/photo.jpg")).status));
`;

// npm's own settings for this script would reach the installs below.
const env = Object.fromEntries(
  Object.entries(toolEnvironment).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);
const assertThumbnail = async (bytes) => assert.equal((await viaSharp(bytes)).width, 320);

/** Lends `work` the address of a server that `tool` starts. */
async function withServer(tool, args, cwd, work) {
  const port = await freePort();
  const server = spawn(tool, [...args, "--port", port], { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
  const url = `http://127.0.0.1:${port}`;
  try {
    while (!(await fetch(url).catch(() => undefined))) {
      assert.equal(server.exitCode, null, `${tool} ended`);
      await setTimeout(200);
    }
    await work(url);
  } finally {
    if (server.kill()) await once(server, "exit");
  }
}

async function checkPage(url, withUpload = false) {
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    page.on("pageerror", console.error);
    await page.goto(url, { waitUntil: "networkidle" });
    await page.setInputFiles("input", PHOTO);
    await page.waitForFunction(() => document.querySelector("img").naturalWidth === 320);
    if (!withUpload) return;
    await page.route("**/upload", (route) => route.fulfill({ status: 204 }));
    await page.goto(`${url}/upload.html`, { waitUntil: "networkidle" });
    const sent = page.waitForRequest("**/upload");
    await page.setInputFiles("input", `${ROOT}/samples/photo.jpg`);
    assert.equal((await sent).headers()["content-type"], "image/jpeg");
    await page.getByText(/^Sent \d+ bytes/).waitFor();
  } finally {
    await browser.close();
  }
}

async function checkInstalled(cwd) {
  const installed = `${cwd}/node_modules/blockwave`;
  assert.deepEqual(readdirSync(installed).sort(), ["LICENSE", "README.md", "dist", "package.json"]);
  for (const name of ["webgpu", "wrangler", "assemblyscript"])
    assert.ok(!existsSync(`${cwd}/node_modules/${name}`), `${name} was installed`);
  cpSync(`${ROOT}/examples`, cwd, { recursive: true });

  const commands = [
    [`${cwd}/node_modules/.bin/blockwave`, "thumbnail", "--width", "320", PHOTO, "-o"],
    ["deno", "run", "-A", "npm:blockwave", "thumbnail", "--width", "320", PHOTO, "-o"],
    ["node", "library/thumbnail.js", PHOTO],
    ["deno", "run", "-A", "library/thumbnail.js", PHOTO],
  ];
  for (const [index, [tool, ...args]] of commands.entries()) {
    run(tool, [...args, `${index}.jpg`], { cwd, env });
    await assertThumbnail(readFileSync(`${cwd}/${index}.jpg`));
  }

  assert.match(
    readFileSync(`${installed}/dist/options/schema.d.ts`, "utf8"),
    /from 0 to 9\.\s+\* @default 4\s+\*\/\s+effort:/,
  );
  writeFileSync(`${cwd}/use.ts`, TYPED_USE);
  const nodeOnly = ["--lib", "esnext", "--types", "node", "--typeRoots", `${ROOT}/node_modules/@types`];
  for (const flags of [
    ["--module", "nodenext"],
    ["--module", "preserve"],
    ["--module", "nodenext", ...nodeOnly],
  ]) {
    const args = ["--noEmit", "--strict", "--target", "es2022", ...flags, "use.ts", "worker/worker.ts"];
    assert.equal(`${run("tsc", args, { cwd, env, statuses: [0, 1, 2] })}`, "");
  }

  writeFileSync(`${cwd}/service.js`, SERVICE_USE);
  assert.equal(`${run("deno", ["run", "--allow-read", "--allow-env", "service.js"], { cwd, env })}`, "200\n");

  await withServer("vite", ["--host", "127.0.0.1"], `${cwd}/vite`, (url) => checkPage(url, true));
  run("vite", ["build"], { cwd: `${cwd}/vite`, env });
  await withServer("vite", ["preview", "--host", "127.0.0.1"], `${cwd}/vite`, checkPage);
  const serve = ["serve", `${ROOT}/samples`, "--cache", "cache", "--quiet"];
  await withServer(`${cwd}/node_modules/.bin/blockwave`, serve, cwd, async (url) => {
    await assertThumbnail(Buffer.from(await (await fetch(`${url}/image/width=320/photo.jpg`)).arrayBuffer()));
    assert.match(await (await fetch(`${url}/docs`)).text(), /swagger-ui/);
  });
  await withServer(
    "wrangler",
    ["dev", "--var", "ALLOW_ANONYMOUS:true", "--ip", "127.0.0.1", "--inspector-port", "0"],
    `${cwd}/worker`,
    async (url) => {
      const response = await fetch(`${url}/media/v1/thumbnail?width=320&format=webp`, {
        method: "POST",
        body: readFileSync(PHOTO),
      });
      await assertThumbnail(Buffer.from(await response.arrayBuffer()));
    },
  );
}

await inTempFolder(async (folder) => {
  run("npm", ["pack", "--pack-destination", folder], { cwd: ROOT, env });
  const sources = {
    tarball: `${folder}/${readdirSync(folder)[0]}`,
    git: `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`,
  };
  for (const [name, source] of Object.entries(sources)) {
    const cwd = `${folder}/${name}`;
    mkdirSync(cwd);
    writeFileSync(`${cwd}/package.json`, '{ "private": true, "type": "module" }');
    const install = ["install", "--no-audit", "--no-fund", "--allow-git=all", source, "hono@latest"];
    // The tarball needs no install script. A git install does, and must fail without it.
    if (name === "git") run("npm", [...install, "--ignore-scripts"], { cwd, env, statuses: [EISDIR_STATUS] });
    run("npm", name === "git" ? install : [...install, "--ignore-scripts"], { cwd, env });
    assert.ok(!existsSync(`${cwd}/node_modules/blockwave/node_modules/hono`), "hono was installed twice");
    await checkInstalled(cwd);
    console.log(`Installed from the ${name}, every example runs.`);
  }
});
