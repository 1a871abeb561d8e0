// The browser app, end to end in Chromium, served by the real Worker.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { unzipSync } from "fflate";
import sharp from "sharp";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import "../../dist/formats/heic.js";
import { OUTPUT_FORMATS } from "../../dist/codecs/index.js";
import { decode, encode, probe } from "../../dist/index.js";
import { THUMBNAIL_OPTIONS } from "../../dist/options/schema.js";
import { hasChromium, launchBrowser } from "../support/browser.js";
import { inTempFolder, ROOT, readShared, run, sharedPath } from "../support/files.js";
import { hasShared, hasTools, need } from "../support/needs.js";
import { fromPnm, psnr, synthetic, viaSharp } from "../support/pictures.js";
import { startWorker } from "../support/server.js";
import { actionsOn, fileOf, lighter, named, PATIENCE_MS, present, statsOf, visit } from "./harness.js";

const SAMPLE = join(ROOT, "samples/photo.jpg");
const METHODS = ["jpeg", "jpeg2000", "htj2k", "vq", "fractal", "contourlet"];
const WITH_SERVICE_WORKER = { serviceWorkers: "allow" };

/** With another project's decoder wherever there is one. */
function decodeOutside({ name, bytes }) {
  if (/\.(jpg|png|webp|avif|gif)$/.test(name)) return viaSharp(bytes, (pipeline) => pipeline.removeAlpha());
  if (name.endsWith(".ppm")) return fromPnm(bytes);
  if (name.endsWith(".bmp")) return fromPnm(run("bmptopnm", [], { input: bytes }));
  if (/\.(bwv|y4m)$/.test(name)) return decode(bytes);
  return inTempFolder((cwd) => {
    writeFileSync(join(cwd, name), bytes);
    run("opj_decompress", ["-i", name, "-o", "out.ppm"], { cwd });
    return fromPnm(readFileSync(join(cwd, "out.ppm")));
  });
}

describe.runIf(need(hasChromium(), "Chromium") && hasTools("opj_decompress", "bmptopnm"))("the app", () => {
  let worker, plain, withGpu, photo, photoFile;
  beforeAll(async () => {
    [worker, plain, withGpu] = await Promise.all([
      startWorker(),
      launchBrowser("--disable-gpu"),
      launchBrowser("--enable-unsafe-webgpu"),
    ]);
    photo = await viaSharp(SAMPLE, (pipeline) => pipeline.resize(99, 67));
    photoFile = await fileOf(photo);
  });
  afterAll(() => Promise.all([worker?.stop(), plain?.close(), withGpu?.close()]));
  const inApp = (work, options) => visit(plain, worker.url, options, work);

  async function goOffline({ page, context, relay, installed }) {
    await installed();
    relay.isCut = true;
    await context.setOffline(true);
    const session = await context.newCDPSession(page);
    await session.send("Network.clearBrowserCache");
    await page.goto(`${relay.url}/?utm_source=a&b`);
  }

  /** Each saved file is the picture, and has the size and the PSNR that the app shows. */
  async function expectCodecs({ field, save, figure }, formats, engine) {
    for (const format of formats) {
      await field("Format").selectOption(format);
      const file = await save();
      expect((await probe(file.bytes)).format).toBe(format);
      const measured = psnr((await decodeOutside(file)).data, photo.data);
      expect(measured, format).toBeGreaterThan(27);
      const shown = await figure("PSNR");
      if (measured === Infinity) expect(shown).toBe("Exact");
      else expect(Math.abs(Number.parseFloat(shown) - measured), format).toBeLessThan(format === "avif" ? 1 : 0.3);
      expect(await figure("Bits a pixel")).toBe(((8 * file.bytes.length) / (photo.width * photo.height)).toFixed(2));
      expect(await figure("Engine"), format).toBe(engine);
    }
  }

  test("works offline with every codec, where there is no WebGPU", () =>
    inApp(async (app) => {
      await goOffline(app);
      expect(await app.page.evaluate(async () => Boolean(await navigator.gpu?.requestAdapter()))).toBe(false);
      await app.button("Try the sample").click();
      expect(await viaSharp((await app.save()).bytes)).toMatchObject({ width: 600, height: 400 });
      await app.replace(photoFile);
      await expectCodecs(app, OUTPUT_FORMATS, "WASM SIMD");

      await app.field("Engine").selectOption("reference");
      await expectCodecs(app, ["jpeg"], "WASM reference");
      await app.field("Engine").selectOption("webgpu");
      await expectCodecs(app, ["jpeg"], "WASM SIMD");
      await app.page.getByText("WebGPU is not available").waitFor();
      expect(await app.page.locator("code").first().textContent()).not.toContain("backend");

      for (const path of hasShared() ? ["heic/RGBA_8__128x128.heif", "tiff/strike.tif"] : []) {
        await app.replace(sharedPath(`corpus/${path}`));
        expect((await probe((await app.save()).bytes)).width).toBe((await probe(readShared(`corpus/${path}`))).width);
      }
    }, WITH_SERVICE_WORKER));

  test("works offline on the software adapter, and goes on when the device is lost", () =>
    visit(withGpu, worker.url, WITH_SERVICE_WORKER, async (app) => {
      await goOffline(app);
      await app.open(photoFile);
      expect(await app.figure("Engine")).toBe("WASM SIMD");
      await app.field("Engine").selectOption("webgpu");
      await expectCodecs(app, METHODS, "WebGPU");

      for (const thread of app.page.workers()) {
        await thread.evaluate(() => {
          const { createCommandEncoder } = GPUDevice.prototype;
          GPUDevice.prototype.createCommandEncoder = function () {
            this.destroy();
            return createCommandEncoder.call(this);
          };
        });
      }
      await expectCodecs(app, ["jpeg"], "WASM SIMD");
      await app.page.getByText("The GPU failed, so the job went on in WebAssembly.").waitFor();
    }));

  test("a batch of 50 with one damaged file gives 49 results and one message", () =>
    inApp(async ({ page, open, field, save, relay }) => {
      const files = await Promise.all(
        Array.from({ length: 50 }, (_, index) => fileOf(synthetic(20 + index, 16), `${index}.png`)),
      );
      const markup = "<img src=x onerror=alert(1)>.png";
      files[7] = named(markup, files[7].buffer.subarray(0, 100));
      [files[8].name, files[9].name, files[10].name] = ["twin.png", "Twin.gif", "..\\up.png"];
      await open(files);
      await field("Format").selectOption("webp");
      const zip = unzipSync((await save("Save zip")).bytes);

      const widths = await Promise.all(Object.values(zip).map(async (bytes) => (await sharp(bytes).metadata()).width));
      expect(widths).toEqual(files.map((_, index) => 20 + index).filter((width) => width !== 27));
      expect(Object.keys(zip).slice(6, 10)).toEqual(["6.webp", "twin.webp", "Twin-2.webp", ".._up.webp"]);
      expect(await page.getByRole("alert").allTextContents()).toEqual([
        expect.stringContaining("Part of this PNG is missing or damaged"),
      ]);
      expect(await page.locator(".cautions").textContent()).toContain("leaves out 1 file");
      expect(await page.locator(".failed .name").textContent()).toBe(markup);
      expect(
        relay.requests.filter(({ url }) => !/^\/(assets\/[\w.-]+|icon\.\w+|manifest\.webmanifest)?$/.test(url)),
      ).toEqual([]);
    }));

  test("opens what is dropped or pasted, its own formats, and those that only the browser reads", () =>
    inApp(async ({ page, replace, deliver, save, figure, field, button }) => {
      const svg = (size) => `<svg xmlns="http://www.w3.org/2000/svg" ${size}><path d="M0 0h16v20H0z"/></svg>`;
      const drawing = named("drawing.svg", svg('width="30" height="20"'), "image/svg+xml");
      const expectOpened = async (stem) => {
        await page.getByRole("banner").getByText(`${stem}.`).waitFor();
        const file = await save();
        expect(file.name).toBe(`${stem}.jpg`);
        expect(psnr((await viaSharp(file.bytes)).data, photo.data), stem).toBeGreaterThan(26);
      };
      await deliver("drop", named("dropped.jp2", (await encode(photo, { format: "jpeg2000" })).bytes));
      await expectOpened("dropped");
      await field("Format").selectOption("png");
      await field("Width").fill("10");
      await button("Close").click();
      await deliver("paste", named("pasted.bwv", (await encode(photo, { format: "vq" })).bytes));
      await expectOpened("pasted");
      const png = Buffer.from(photoFile.buffer);
      const icon = Buffer.from([
        0,
        0,
        1,
        0,
        1,
        0,
        photo.width,
        photo.height,
        0,
        0,
        1,
        0,
        32,
        0,
        0,
        0,
        0,
        0,
        22,
        0,
        0,
        0,
      ]);
      icon.writeUInt32LE(png.length, 14);
      await replace(named("foreign.ico", Buffer.concat([icon, png])));
      await expectOpened("foreign");
      await page.getByText("Only a browser reads").waitFor();

      await replace(drawing);
      await field("Format").selectOption("jpeg");
      // Transparency is measured on white, as JPEG stores it.
      expect(await figure("SSIM")).toMatch(/^(0\.99|1\.0)/);
      expect(await page.locator(".caption").first().textContent()).toBe(`Original · ${drawing.buffer.length} B`);
      await page.getByText("Crop, turn and adjust").click();
      await field("Background").fill("rgb(255 200 0 / 0.5)");
      expect(Number.parseFloat(await figure("PSNR"))).toBeGreaterThan(27);
      await field("Format").selectOption("png");
      await field("Width").fill("15");
      expect(await viaSharp((await save()).bytes)).toMatchObject({ width: 15, height: 10, channels: 4 });
      expect(await figure("PSNR")).toBe("Exact");
      expect((await statsOf(page.locator(".picture img").first()))[3]).toMatchObject({ min: 0, max: 255 });

      for (const [size, content, expected] of [
        ['width="100%" viewBox="0 0 200 20"', "", { width: 1024, height: 102 }],
        ['width="100%" height="100%"', '<rect x="500" y="300" width="400" height="300"/>', { width: 900, height: 600 }],
      ]) {
        await replace(named("unsized.svg", svg(size).replace("</svg>", `${content}</svg>`), "image/svg+xml"));
        const { width, height, data } = await viaSharp((await save()).bytes, (pipeline) => pipeline.ensureAlpha());
        expect(Math.abs(width - expected.width) + Math.abs(height - expected.height)).toBeLessThanOrEqual(2);
        if (content) expect(data[4 * (597 * width + 897) + 3]).toBe(255);
      }

      await replace(named("notes.txt", "Not a picture at all."));
      expect(await page.getByRole("alert").textContent()).toContain("no known picture format");
      expect(await button("Download").isDisabled()).toBe(true);
    }));

  test("has a control for every option, and its command and URL give the file that it saves", () =>
    inApp(async ({ page, field, button, choose, save, setFolds }) => {
      await button("Try the sample").click();
      await setFolds(true);
      let helps = "";
      for (const format of [...OUTPUT_FORMATS, "jpeg"]) {
        await field("Format").selectOption(format);
        helps += await page.getByRole("region", { name: "Settings" }).textContent();
      }
      for (const name of ["Looks the same", "Rate", "Size"]) {
        await choose(name);
        helps += await page.getByRole("region", { name: "Settings" }).textContent();
      }
      const missing = Object.entries(THUMBNAIL_OPTIONS).filter(
        ([, { control, help }]) => control.kind !== "code" && !helps.includes(help),
      );
      // One speaks of kB instead, and the other has no box: it stands beside "Quality" and "Size".
      const unattendedOptions = ["allowedFormats", "timeoutMs", "failOnWarning"];
      expect(missing.map(([name]) => name)).toEqual(["targetBytes", "lossless", ...unattendedOptions]);
      expect(helps).not.toMatch(/Hv|Srgb|Pkva|Pgm|Scale-down/);

      await field("Width").fill("-3");
      expect(await page.getByRole("alert").textContent()).toContain("Width must be a whole number");
      expect(await button("Download").isDisabled()).toBe(true);
      for (const [label, text] of Object.entries({
        Width: "120",
        Height: "120",
        "Target size": "2.5",
        Background: "rgb(9, 99, 199)",
      }))
        await field(label).fill(text);
      await field("Fit").selectOption("pad");
      await field("Progressive").selectOption("false");
      const { bytes } = await save();
      expect(bytes.length).toSatisfy((length) => length > 2000 && length <= 2500);

      const [command, url] = await page.locator("code").allTextContents();
      expect(new Uint8Array(await (await fetch(url)).arrayBuffer())).toEqual(bytes);
      const outputOf = (line) =>
        inTempFolder((cwd) => {
          cpSync(SAMPLE, join(cwd, "samples/photo.jpg"));
          const env = { ...process.env, NODE: process.execPath, CLI: join(ROOT, "dist/cli/main.js") };
          run("sh", ["-c", line.replace("npx blockwave", '"$NODE" "$CLI"')], { cwd, env });
          return new Uint8Array(readFileSync(join(cwd, "out/photo.jpg")));
        });
      expect(await outputOf(command)).toEqual(bytes);

      await field("Format").selectOption("jpeg2000");
      await choose("Lossless");
      await field("Container").uncheck();
      expect((await save()).name).toBe("photo.j2k");
      expect(await page.locator("code").first().textContent()).toMatch(/--lossless .*--no-container/);

      for (const format of ["auto", "source"]) {
        await button("Reset").click();
        await field("Format").selectOption(format);
        const saved = await save();
        expect(await outputOf(await page.locator("code").first().textContent())).toEqual(saved.bytes);
      }
    }));

  test("a sample that comes late does not replace the picture that was opened meanwhile", () =>
    inApp(async ({ page, relay, open, button, save }) => {
      const release = relay.holdBack("photo.jpg");
      await button("Try the sample").click();
      await open(photoFile);
      await page.getByRole("banner").getByText(photoFile.name).waitFor();
      const arrived = page.waitForEvent("requestfinished", (request) => request.url().endsWith("photo.jpg"));
      release();
      await arrived;
      expect((await save()).name).toBe("picture.jpg");
    }));

  test("a change of setting cancels the job in progress", () =>
    inApp(async ({ page, open, field, button, save }) => {
      await open(await fileOf(synthetic(2048, 1100, 1), "large.jpeg"));
      await field("Format").selectOption("fractal");
      await page.getByText("Fractal options").click();
      // Many minutes of work, so the test times out unless it is cancelled.
      await field("Engine").selectOption("reference");
      await field("Search").selectOption("full");
      await field("Domain step").fill("1");
      await page.getByText(/Encoding \d+%/).waitFor();
      expect(await button("Download").isDisabled()).toBe(true);
      await field("Format").selectOption("jpeg");
      expect(await sharp((await save()).bytes).metadata()).toMatchObject({ format: "jpeg", width: 2048 });
      // A picture of this size is shown in bands.
      const heights = await page
        .locator(".picture")
        .first()
        .locator("img")
        .evaluateAll((all) => all.map((one) => one.naturalHeight));
      expect(heights).toEqual([1024, 76]);
    }));

  test("the divider, zoom and pan answer to pointer and keys, and the error map shows the errors", () =>
    inApp(async ({ page, open, field, button }) => {
      await open(photoFile);
      const divider = page.getByRole("slider", { name: "Divider" });
      await divider.waitFor();
      // The picture has no size until the frame has been measured, which happens at a repaint.
      await page.locator(".picture img").last().waitFor();
      const boxes = async () =>
        Promise.all((await page.locator(".picture img").all()).map((image) => image.boundingBox()));
      const [[fitted], frame] = [await boxes(), await page.getByRole("application").boundingBox()];
      const drag = async (fromX, toX) => {
        await page.mouse.move(frame.x + fromX, frame.y + 200);
        await page.mouse.down();
        await page.mouse.move(frame.x + toX, frame.y + 200);
        await page.mouse.up();
      };
      await drag(frame.width / 2, frame.width / 4);
      await divider.press("ArrowRight");
      expect(await divider.getAttribute("aria-valuenow")).toBe("27");
      await drag(600, 640);
      expect(await boxes()).toEqual(Array(2).fill({ ...fitted, x: fitted.x + 40 }));
      await page.keyboard.press("+");
      expect((await boxes()).map(({ width }) => width)).toEqual(Array(2).fill(1.5 * fitted.width));
      await page.keyboard.press("0");
      expect(await boxes()).toEqual([fitted, fitted]);
      const zooms = [];
      for (const key of "-------++") {
        await page.keyboard.press(key);
        zooms.push(await page.locator(".zoom").textContent());
      }
      expect(zooms.filter((zoom) => zoom === "100%")).toHaveLength(2);
      await page.keyboard.press("0");

      const brightness = async () => {
        await page.getByText("brighter is worse").waitFor();
        return (await statsOf(page.locator(".picture img").last()))[1].mean;
      };
      await button("Error map").click();
      const usual = await brightness();
      await field("Quality").fill("5");
      expect(await brightness()).toBeGreaterThan(1.5 * usual);
      await field("Format").selectOption("png");
      expect(await brightness()).toBe(0);
    }));

  test.each([
    ["light", { width: 1280, height: 800 }],
    ["dark", { width: 360, height: 700 }],
  ])("every screen works and passes axe-core: %s, %o", (colorScheme, viewport) =>
    inApp(
      async ({ page, open, figure, tab, choose, button, setFolds }) => {
        const audit = async () => {
          const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
          expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html)}`)).toEqual([]);
          expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
        };
        await page.evaluate(axe.source);
        await audit();
        await open(photoFile);
        await figure("PSNR");
        await setFolds(true);
        await audit();
        const small = await page
          .locator(":is(button, select, summary, input[type=text], input[type=range], .segments label):visible")
          .evaluateAll((all) =>
            all
              .filter(
                ({ offsetWidth, offsetHeight }) =>
                  Math.min(offsetWidth, offsetHeight) < (matchMedia("(pointer: coarse)").matches ? 44 : 24),
              )
              .map(({ outerHTML }) => outerHTML),
          );
        expect(small).toEqual([]);
        await setFolds(false);
        const { y, height } = await page.locator(".outcome .primary").boundingBox();
        expect(y + height).toBeLessThanOrEqual(viewport.height);

        await tab("Compare codecs");
        await present(page.locator(".tool[aria-busy=false]"));
        expect(await page.getByRole("cell", { name: "dB" }).count()).toBe(8 * 5);
        const jpegAt85 = await page.getByRole("cell").nth(3).textContent();
        expect(jpegAt85).toBe(`${await figure("Bits a pixel")} ${await figure("PSNR")}`);
        await audit();

        await tab("Inside");
        for (const name of ["DCT blocks", "Wavelets", "Contourlets", "Codebook", "Partition"]) {
          await choose(name);
          const [{ stdev }] = await statsOf(page.getByRole("application", { name }).locator("img"));
          expect(stdev, name).toBeGreaterThan(10);
        }
        await audit();

        await tab("Benchmark");
        await button("Start timing").click();
        expect(await page.getByRole("row", { name: "JPEG encode" }).textContent()).toMatch(/\d ms.*\d ms/);
        await button("Stop").click();
        await audit();
        await tab("Compare codecs");
        expect(await page.getByRole("cell", { name: "dB" }).count()).toBe(8 * 5);

        await open(named("empty.png", ""));
        await page.getByRole("heading", { name: "1 of 2 done, 1 failed" }).waitFor();
        await audit();
      },
      { colorScheme, viewport, hasTouch: viewport.width < 700 },
    ),
  );

  test("a new version waits for open work and then replaces the old, and the Worker's routes stay its own", () =>
    inApp(
      async ({ page, context, relay, installed, open, figure, button }) => {
        await installed();
        const session = await context.newCDPSession(page);
        expect((await session.send("Page.getAppManifest")).errors).toEqual([]);
        await open(photoFile);
        relay.rewrite = (url, body) => {
          if (url === "/sw.js") return lighter(url, body).replace(/(?<="index\.html",revision:")\w+/, "next");
          return url === "/" ? String(body).replace("<title>Blockwave", "<title>Next") : body;
        };
        await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
        await button("Reload now").waitFor();
        expect([await page.title(), await figure("Engine")]).toEqual(["Blockwave", "WASM SIMD"]);

        // Work that begins in another tab while the new version waits holds it back too.
        const second = await context.newPage();
        const inSecond = actionsOn(second);
        await second.goto(relay.url);
        await inSecond.button("Reload now").waitFor();
        await inSecond.open(photoFile);
        const waitingLocks = () =>
          page.evaluate(async () => (await navigator.locks.query()).pending.map(({ mode }) => mode));
        const patience = { timeout: PATIENCE_MS };
        await expect.poll(waitingLocks, patience).toContain("shared");
        // Whatever wakes the old service worker as it stops puts the handover off: a request, or the pointer coming to rest
        // on the first screen's link. So the work ends first, and the pictures are closed by keyboard.
        await Promise.all([figure("PSNR"), inSecond.figure("PSNR")]);
        await button("Close").press("Enter");
        await expect.poll(waitingLocks, patience).toSatisfy((modes) => modes.length > 0 && !modes.includes("shared"));
        await Promise.all([page.waitForEvent("load"), inSecond.button("Close").press("Enter")]);
        expect(await page.title()).toBe("Next");
        const cached = await page.evaluate(async () => {
          const lists = await Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys()));
          return lists.flat().map(({ url }) => url);
        });
        expect(cached.filter((url) => url.includes("index.html"))).toEqual([expect.stringMatching(/=next$/)]);

        for (const path of ["/healthz", "/openapi.json", "/v1/probe", "/image/width=32/samples/photo.jpg", "/docs"]) {
          const other = await context.newPage();
          const response = await other.goto(relay.url + path);
          expect(response.fromServiceWorker(), path).toBe(false);
          if (path === "/docs") await other.getByText("/v1/thumbnail").first().waitFor();
          await other.close();
        }
      },
      { ...WITH_SERVICE_WORKER, rewrite: lighter },
    ));
});
