// One journey in the two other engines: open, compress, download, and check the file.
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inTempFolder, ROOT } from "../support/files.js";
import { hasTools } from "../support/needs.js";
import { psnr, viaSharp } from "../support/pictures.js";
import { firefox, webkit } from "./drivers.js";
import { PATIENCE_MS, startRelay } from "./harness.js";

const SAMPLE = `${ROOT}samples/photo.jpg`;
const patience = { timeout: PATIENCE_MS };

/** WebKit's test browser asks where to save in a window that no driver reaches, so the link's file is taken in the page. */
const CATCH_DOWNLOAD = `
  const [files, create] = [new Map(), URL.createObjectURL];
  URL.createObjectURL = (blob) => [create(blob)].map((url) => (files.set(url, blob), url))[0];
  HTMLAnchorElement.prototype.click = async function () {
    window.caught = { name: this.download, bytes: [...new Uint8Array(await files.get(this.href).arrayBuffer())] };
  };`;

async function journey(launch, download) {
  const relay = await startRelay();
  await inTempFolder(async (folder) => {
    const browser = await launch(folder);
    try {
      await browser.goto(relay.url);
      await browser.type("input[type=file]", SAMPLE);
      await browser.type(".pair input", "300");
      const figures = () => browser.evaluate("return document.querySelector('main').textContent");
      await expect.poll(figures, patience).toMatch(/Pixels300 × 200Score\d+\.\d/);
      const picture = await viaSharp(await download(browser, folder));
      const expected = await viaSharp(SAMPLE, (pipeline) => pipeline.resize(300));
      expect(psnr(picture.data, expected.data)).toBeGreaterThan(30);
      const widths = "return [...document.querySelectorAll('.picture img')].map((image) => image.naturalWidth)";
      expect(await browser.evaluate(widths)).toEqual([300, 300]);
    } finally {
      await browser.stop();
      relay.server.close().closeAllConnections();
    }
  });
}

test.runIf(hasTools("firefox-esr"))("Firefox", () =>
  journey(firefox, async (browser, folder) => {
    await browser.click(".outcome .primary");
    const saved = () => (existsSync(`${folder}/photo.jpg`) ? readFileSync(`${folder}/photo.jpg`) : Buffer.alloc(0));
    await expect.poll(() => saved().subarray(-2).toString("hex"), patience).toBe("ffd9");
    return saved();
  }),
);

test.runIf(hasTools("WebKitWebDriver", "xvfb-run"))("WebKitGTK", () =>
  journey(webkit, async (browser) => {
    await browser.evaluate(CATCH_DOWNLOAD);
    await browser.click(".outcome .primary");
    await expect.poll(() => browser.evaluate("return window.caught?.name"), patience).toBe("photo.jpg");
    return Buffer.from(await browser.evaluate("return caught.bytes"));
  }),
);
