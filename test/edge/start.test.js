// The bundled Worker on workerd, as `npm start` serves it.

import { readFileSync } from "node:fs";
import { request } from "node:http";
import { afterAll, expect, test } from "vitest";
import { createSlowSvgs } from "../../bench/slow-svgs.js";
import { OUTPUT_FORMATS } from "../../dist/codecs/index.js";
import { decode, encode, thumbnail } from "../../dist/index.js";
import { hasChromium, launchBrowser } from "../support/browser.js";
import { ROOT, readShared } from "../support/files.js";
import { hasShared, need } from "../support/needs.js";
import { synthetic, viaSharp } from "../support/pictures.js";
import { startWorker } from "../support/server.js";
import { bytesOf, listen } from "./support.js";

const origin = await listen((_, response) => response.writeHead(200, { "Content-Encoding": "gzip" }).end("not gzip"));
const worker = await startWorker("--var", `ALLOWED_ORIGINS:${origin.url}`);
afterAll(worker.stop);
const post = (path, body) => fetch(worker.url + path, { method: "POST", body });

test("the URL that it prints shows a thumbnail", async () => {
  const [, url] = worker.output().match(/A thumbnail: +(\S+)/);
  expect(await viaSharp(await bytesOf(await fetch(url)))).toMatchObject({ width: 320, height: 213 });
});

test.runIf(need(hasChromium(), "Chromium"))(
  "the viewer that it prints zooms to full size with no failed tile",
  async () => {
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage({ viewport: { width: 400, height: 300 } });
      const [tiles, faults] = [[], []];
      page.on("response", (response) => (response.ok() ? tiles : faults).push(response.url()));
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
      await page.goto(worker.output().match(/Deep zoom: +(\S+)/)[1]);
      const zoomWhenLoaded = () =>
        page.evaluate(() => {
          const item = globalThis.viewer?.world.getItemAt(0);
          return item?.getFullyLoaded() && item.viewportToImageZoom(viewer.viewport.getZoom(true));
        });
      await expect.poll(zoomWhenLoaded, { timeout: 60_000 }).toBeGreaterThan(0);
      await page.getByRole("button", { name: "100%" }).click();
      await expect.poll(zoomWhenLoaded, { timeout: 60_000 }).toBeCloseTo(1);
      await expect.poll(() => tiles.join(), { timeout: 60_000 }).toMatch(/\/0,0,512,400\/512,400\//);
      expect(faults).toEqual([]);
    } finally {
      await browser.close();
    }
  },
);

test.each([
  ["/healthz", 200, /"ok"/],
  ["/docs", 200, /swagger-ui/],
  ["/docs/swagger-ui-bundle.js", 200, /SwaggerUIBundle/],
  ["/openapi.json", 200, /3\.1\.0/],
  ["/none", 404, /not-found/],
])("GET %s", async (path, status, words) => {
  const response = await fetch(worker.url + path);
  expect([response.status, words.test(await response.text())]).toEqual([status, true]);
});

test.each(OUTPUT_FORMATS)("%s is written as in Node, and read back", async (format) => {
  const png = (await encode(synthetic(70, 50), { format: "png" })).bytes;
  const written = await bytesOf(await post(`/v1/encode?format=${format}`, png));
  expect(written).toEqual((await encode(png, { format, backend: "simd" })).bytes);
  expect((await decode(await bytesOf(await post("/v1/decode", written)))).data).toEqual((await decode(written)).data);
});

test.runIf(hasShared())("six 12 MP photos at once all succeed, beside bad ones", async () => {
  const photo = readShared("corpus/camera/12mp.jpg");
  const { bytes } = await thumbnail(photo, { width: 320 });
  const bad = [post("/v1/thumbnail?width=0", photo), post("/v1/thumbnail", photo.subarray(9))];
  const good = await Promise.all(
    Array.from({ length: 6 }, async () => bytesOf(await post("/v1/thumbnail?width=320", photo))),
  );
  expect(good.map((answer) => Buffer.compare(answer, bytes))).toEqual([0, 0, 0, 0, 0, 0]);
  expect((await Promise.all(bad)).map(({ status }) => status)).toEqual([400, 415]);
});

test.runIf(hasShared())("jobs that do not fit together take turns", async () => {
  const photo = readShared("corpus/camera/12mp.jpg");
  const answers = await Promise.all([1, 2, 3].map(() => post("/v1/encode?quality=60", photo)));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
  expect(await (await fetch(`${worker.url}/healthz`)).json()).toMatchObject({
    reservedBytes: 0,
    wasmBytes: expect.toSatisfy((bytes) => bytes < 96 * 2 ** 20),
  });
});

test("a job whose estimate exceeds timeout-ms is refused in advance", async () => {
  const response = await fetch(`${worker.url}/image/width=320,timeout-ms=1/samples/photo.jpg`);
  expect(await response.json()).toMatchObject({
    status: 504,
    code: "timeout",
    detail: expect.stringMatching(/estimated/),
  });
});

test.each([
  ["morphology", 40],
  ["line chart", 100],
  ["translucent circles", 170],
])("an SVG with %s that would take minutes is refused in advance", async (name, load) => {
  const response = await post("/v1/thumbnail", createSlowSvgs(load, [name])[name]);
  expect(await response.json()).toMatchObject({ status: 413, data: { limit: "cpuMs" } });
});

test("a key that the bucket lacks is not queued", async () =>
  expect((await post("/v1/variants?key=absent.jpg")).status).toBe(404));

test("twenty identical misses are decoded once", async () => {
  const answers = await Promise.all(
    Array.from({ length: 20 }, () => fetch(`${worker.url}/image/w=333/samples/photo.jpg`)),
  );
  const outcomes = answers.map(({ headers }) => headers.get("Blockwave-Cache"));
  expect([outcomes.filter((outcome) => outcome === "miss").length, new Set(outcomes).size]).toEqual([1, 2]);
});

test("it outlives an origin that lies about its encoding, and clients that hang up", async () => {
  expect((await fetch(`${worker.url}/image/w=9/${origin.url}/a.jpg`)).status).toBe(502);
  const photo = readFileSync(`${ROOT}/samples/photo.jpg`);
  const bystanders = Array.from({ length: 30 }, (_, index) => {
    const leaving = request(`${worker.url}/v1/thumbnail?w=50`, {
      method: "POST",
      headers: { "Content-Length": photo.length },
    });
    leaving.on("error", () => {}).write(photo.subarray(0, 1000 * index + 1), () => leaving.destroy());
    return post("/v1/thumbnail?w=50", photo);
  });
  expect(new Set((await Promise.all(bystanders)).map(({ status }) => status))).toEqual(new Set([200]));
});

test.runIf(need(hasChromium(), "Chromium"))(
  "on /docs, a form with its codebook left empty works, and each format downloads intact",
  async () => {
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      const png = Buffer.from((await encode(synthetic(70, 50), { format: "png" })).bytes);
      await page.goto(`${worker.url}/docs`);
      await page.getByText("/v1/encode", { exact: true }).click();
      await page.getByRole("button", { name: "Try it out" }).click();
      await page.getByLabel("Request content type").selectOption("multipart/form-data");
      await page
        .locator("input[type=file]")
        .first()
        .setInputFiles({ name: "a.png", mimeType: "image/png", buffer: png });
      for (const [format, extension] of [
        ["vq", "bwv"],
        ["jpeg2000", "jp2"],
      ]) {
        await page.locator("[data-param-name=format] select").selectOption(format);
        await page.getByRole("button", { name: "Execute" }).click();
        const [download] = await Promise.all([
          page.waitForEvent("download"),
          page.locator(`a[download$=".${extension}"]`).click(),
        ]);
        expect(new Uint8Array(readFileSync(await download.path()))).toEqual(
          (await encode(png, { format, backend: "simd" })).bytes,
        );
      }
    } finally {
      await browser.close();
    }
  },
);
