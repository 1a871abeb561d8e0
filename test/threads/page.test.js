// In a page, bundled as a user's Vite project would be, with no configuration.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { build, preview } from "vite";
import { expect, test } from "vitest";
import { launchBrowser } from "../support/browser.js";
import { inTempFolder, ROOT } from "../support/files.js";
import { hasTools } from "../support/needs.js";
import { drawn, random, synthetic } from "../support/pictures.js";
import { freePort } from "../support/server.js";

const PAGE = `<script type="module">
  import { decode, encode, thumbnail } from "blockwave";
  import { pool } from "${ROOT}/dist/backends/threads/pool.js";
  import { synthetic } from "./pictures.js";
  pool.cores = () => 2;
  const isSame = (a, b) => a.length === b.length && a.every((byte, at) => byte === b[at]);
  window.outcome = (async () => {
    const [image, common] = [synthetic(1400, 1100), { backend: "simd" }];
    const options = { format: "jpeg2000", lossless: true, ...common };
    const [one, many] = [await encode(image, { ...options, threads: 1 }), await encode(image, options)];
    const pixels = await decode(new Blob([many.bytes]), common);
    const { parts, jobs } = pool.counts;
    const small = await Promise.all([1, 2, 3].map(() => thumbnail(image, { width: 500, format: "webp", ...common })));
    const later = pool.counts.jobs - jobs;
    const flat = Object.assign(new OffscreenCanvas(9, 5).getContext("2d"), { fillStyle: "#0080ff" });
    flat.fillRect(0, 0, 9, 5);
    const drawables = [await createImageBitmap(flat.canvas), new VideoFrame(flat.canvas, { timestamp: 0 })];
    const files = await Promise.all(drawables.map((drawable) => encode(drawable, { format: "png" })));
    window.drawn = await Promise.all(files.map(async ({ bytes }) => [...(await decode(bytes)).data.subarray(0, 3)]));
    return [isSame(one.bytes, many.bytes), isSame(pixels.data, image.data), parts > 6, jobs, later, small[2].width];
  })();
</script>`;

test.runIf(hasTools("chromium"))("jobs and parts run on threads in a page that is not cross-origin isolated", () =>
  inTempFolder(async (root) => {
    mkdirSync(`${root}/node_modules`);
    symlinkSync(ROOT, `${root}/node_modules/blockwave`);
    writeFileSync(
      `${root}/pictures.js`,
      `export const synthetic = ${synthetic};\nconst drawn = ${drawn};\nconst random = ${random};`,
    );
    writeFileSync(`${root}/index.html`, PAGE);
    await build({ root, logLevel: "error" });
    const server = await preview({ root, logLevel: "error", preview: { host: "127.0.0.1", port: await freePort() } });
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      await page.goto(server.resolvedUrls.local[0]);
      expect(await page.evaluate(() => window.outcome)).toEqual([true, true, true, 2, 3, 500]);
      // An ImageBitmap and a VideoFrame are pictures too.
      expect(await page.evaluate(() => window.drawn)).toEqual(new Array(2).fill([0, 128, 255]));
    } finally {
      await Promise.all([browser.close(), server.close()]);
    }
  }),
);
